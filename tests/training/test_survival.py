"""What a run survives, through the command line, in one process."""

import json
import os
import shutil
from signal import SIGCONT, SIGINT, SIGKILL, SIGSTOP, SIGTERM

import psutil
import pytest

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("command_line")]
RESULTS = ("matches.tsv", "candidates.tsv", "seeds.tsv", "metrics.json", "history.csv")


def results(folder):
    return {name: (folder / name).read_bytes() for name in RESULTS}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def resumed_from(folder):
    return json.loads((folder / "run.json").read_text())["resumed_from_step"]


def mishap(step, signal):
    return {"MISHAP": f"rank=0 step={step} signal={signal:d}"}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def finished(plain, out):
    return shutil.copytree(plain, out)


@pytest.mark.parametrize(
    ("moment", "step"),
    [
        pytest.param({"at_rename": ("started.json", 1, SIGKILL)}, 0, id="claiming the folder"),
        pytest.param({"env": mishap(2, SIGKILL)}, 0, id="before the first checkpoint"),
        pytest.param({"env": mishap(8, SIGKILL)}, 6, id="within a round"),
        pytest.param({"at_rename": ("checkpoint.ckpt", 2, SIGKILL)}, 3, id="saving"),
        pytest.param({"at_rename": ("seeds.tsv", 1, SIGKILL)}, 12, id="writing results"),
    ],
)
def test_resume_after_sigkill_gives_the_uninterrupted_result(cli, plain, out, moment, step):
    cli(out, **moment).ends(-SIGKILL)
    assert not (out / "run.json").exists()
    cli(out, "--resume").ends(0)
    assert results(out) == results(plain)
    assert (resumed_from(out), resumed_from(plain)) == (step, 0)
    assert {path.name for path in out.iterdir()} == {path.name for path in plain.iterdir()}


def test_sigterm_and_ctrl_c_save_the_very_step(cli, plain, out):
    cli(out, env=mishap(4, SIGTERM)).ends(143, "step 4", "--resume")
    cli(out, "--resume", env=mishap(7, SIGINT)).ends(130, "step 11")
    cli(out, "--resume", at_rename=("matches.tsv", 1, SIGTERM)).ends(143)
    assert not (out / "run.json").exists()
    cli(out, "--resume").ends(0)
    assert results(out) == results(plain)


def test_resume_goes_on_for_more_rounds_but_not_for_fewer(cli, finished):
    cli(finished, "--resume", "trainer.rounds=6").ends(0, "round 6/6")
    assert resumed_from(finished) == 12
    assert len((finished / "history.csv").read_text().splitlines()) == 1 + 6
    assert "rounds: 6" in (finished / "recipe.yaml").read_text()
    cli(finished, "--resume").ends(2, "trainer.rounds=4", "round 6")


def test_resume_refuses_another_recipe_or_input(cli, finished, tmp_path):
    before, fewer = contents(finished), tmp_path / "fewer.tsv"
    fewer.write_text("".join((cli.home / "seeds.tsv").read_text().splitlines(True)[:-1]))
    job = cli(finished, "--resume", "encoder.dim=9", "--seeds", fewer)
    job.ends(2, "encoder.dim was 8 and is now 9", "'seeds' has changed")
    assert contents(finished) == before


def test_the_recorded_recipe_repeats_the_run(cli, plain, out):
    cli.start(["train", plain / "recipe.yaml", "--out", out]).ends(0)
    assert results(out) == results(plain)


def test_a_full_disk_leaves_the_checkpoint_and_results_whole(cli, finished):
    before = contents(finished)
    limit = (finished / "checkpoint.ckpt").stat().st_size // 2
    job = cli(finished, "--resume", "trainer.rounds=5", file_limit=limit)
    job.ends(1, "Cannot write", "checkpoint.ckpt", "Free some space")
    assert contents(finished) == before
    cli(finished, "--resume", file_limit=limit).ends(1, "Cannot write", "Free some space")
    assert contents(finished) == before


def test_a_read_only_folder_is_named_and_left_whole(cli, finished):
    before = contents(finished)
    finished.chmod(0o555)
    try:
        job = cli(finished, "--resume", "trainer.rounds=5", locked_out=True)
        job.ends(1, "Permission denied", "Make the folder writable")
    finally:
        finished.chmod(0o755)
    assert contents(finished) == before


def test_a_damaged_checkpoint_is_named_and_the_one_before_it_serves(cli, plain, out):
    cli(out, env=mishap(8, SIGKILL)).ends(-SIGKILL)
    latest = out / "checkpoint.ckpt"
    damaged = bytearray(latest.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    latest.write_bytes(damaged)
    before = contents(out)
    cli(out, "--resume").ends(1, "checkpoint.ckpt is damaged", "checkpoint.previous.ckpt")
    assert contents(out) == before
    latest.unlink()
    cli(out, "--resume").ends(0)
    assert (results(out), resumed_from(out)) == (results(plain), 3)


def test_two_runs_cannot_share_a_folder(cli, plain, out):
    first = cli(out, at_rename=("checkpoint.ckpt", 2, SIGSTOP))
    while first.code is None and psutil.Process(first.process.pid).status() != "stopped":
        first.process.join(0.05)
    cli(out, "--resume").ends(2, "Another run is using")
    cli(out).ends(2, "not empty")
    os.kill(first.process.pid, SIGCONT)
    first.ends(0)
    assert results(out) == results(plain)


def test_someone_elses_folder_is_refused_even_with_resume(cli, out):
    out.mkdir()
    (out / "recipe.yaml").write_text("mine")
    cli(out, "--resume").ends(2, "no run to resume")
    assert contents(out) == {out / "recipe.yaml": b"mine"}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (["encoder.dim=10000000000"], ["GB of memory", "Lower encoder.dim"]),
        (["trainer.num_nodes=2"], ["torchrun or srun"]),
    ],
)
def test_a_job_that_cannot_run_is_refused_and_leaves_no_folder(cli, out, changes, words):
    cli(out, *changes).ends(2, *words)
    assert not out.exists()


def test_no_seed_to_train_on_leaves_no_folder(cli, out):
    arguments = [word for word in cli.arguments(out) if not str(word).startswith("--trusted")]
    cli.start(arguments).ends(2, "no seed to train on", "--trusted")
    assert not out.exists()


def test_a_nan_loss_stops_the_run(cli, out):
    cli(out, "encoder.learning_rate=1.0e+38").ends(1, "NaN", "encoder.learning_rate")
    assert not (out / "run.json").exists()
