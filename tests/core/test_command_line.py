import json
import subprocess
import sys

import polars as pl
import pytest

import alignkit

SHORT = "matcher.rounds=2", "matcher.max_rounds=2", "matcher.final_rounds=1"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A run in a process of its own, and that process, which lists its imports."""
    place = tmp_path_factory.mktemp("work")
    words = [
        "-X",
        "importtime",
        "-m",
        "alignkit",
        "train",
        "robust",
        "benchmark.trusted_fraction=0.2",
    ]
    done = subprocess.run(
        [sys.executable, *words, *SHORT], capture_output=True, text=True, cwd=place
    )
    assert done.returncode == 0, done.stderr
    (folder,) = (place / "runs").iterdir()
    return alignkit.open_run(folder), done


def test_robust_imports_no_trainer(finished):
    loaded = set(finished[1].stderr.split())
    assert "numba" in loaded
    assert not {"torch", "pytorch_lightning", "pandas", "matplotlib"} & loaded


def test_the_summary_says_what_was_found_and_where(finished):
    run, printed = finished[0], finished[1].stdout
    assert f"Matched {len(run.matches)} pairs" in printed
    assert "Estimated precision" in printed
    assert run.folder.name in printed


def test_the_tables_keep_their_promises(finished):
    run, _ = finished
    assert run.matches.columns == ["source", "target", "confidence"]
    assert run.matches["source"].is_unique().all() and run.matches["target"].is_unique().all()
    trusted = run.seeds.filter(verdict="trusted")
    assert len(trusted.join(run.matches, ["source", "target"])) == len(trusted) > 0
    assert run.seeds.filter(verdict="rejected").join(run.matches, ["source", "target"]).is_empty()
    for side in ("source", "target"):
        assert run.candidates.join(trusted, side).is_empty()
    assert run.candidates["rank"].max() == 10
    assert run.candidates.select((pl.col("score").diff().over("source") <= 0).all()).item()


def test_the_stored_recipe_repeats_the_run(finished, tmp_path):
    run, _ = finished
    again = alignkit.train(run.folder / "recipe.yaml", out=tmp_path)
    assert again.matches.equals(run.matches)
    assert again.metrics == run.metrics


def test_bad_input_exits_2_and_overwrites_nothing(finished, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run, _ = finished
    before = (run.folder / "matches.tsv").stat().st_mtime_ns
    for words, cause in [
        (["train", "robust", "--out", run.folder], "--resume"),
        (["train", "robust", "encoder.dmi=3"], "encoder.dim"),
        (["align", "absent.tsv", "absent.tsv"], "absent.tsv"),
    ]:
        done = command(*words)
        assert done.returncode == 2
        assert cause in done.stderr and "Traceback" not in done.stderr
    assert (run.folder / "matches.tsv").stat().st_mtime_ns == before
    assert not list(tmp_path.iterdir())


def test_a_later_format_or_a_damaged_file_is_named(finished, tmp_path):
    info = finished[0].info
    (tmp_path / "run.json").write_text(json.dumps(info | {"format_version": 99}))
    with pytest.raises(alignkit.InputError, match="Upgrade"):
        alignkit.open_run(tmp_path)
    (tmp_path / "run.json").write_text(json.dumps(info))
    with pytest.raises(alignkit.InputError, match=r"scores\.npz"):
        _ = alignkit.open_run(tmp_path).scores


def test_list_gives_components_with_their_options(command):
    listed = json.loads(command("list", "--json").stdout)
    (gcn,) = (entry for entry in listed["encoders"] if entry["name"] == "gcn")
    assert gcn["package"] == "alignkit_basics"
    assert gcn["options"]["dim"]["help"]
    assert "cpuga" in [recipe["name"] for recipe in listed["recipes"]]
    assert "demo" in [dataset["name"] for dataset in listed["datasets"]]


def test_help_imports_nothing_heavy():
    script = "import sys, alignkit.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "typer" in loaded.split()
    assert not {"torch", "numpy", "polars", "pydantic"} & set(loaded.split())
