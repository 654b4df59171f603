"""Classes as components, reports of unused settings, and the reuse of a finished run."""

import numpy as np
import pytest
import torch
from training_fakes import Drifting, Tiny

import alignkit
from alignkit import InputError

pytestmark = pytest.mark.usefixtures("shared_consensus")
TRAINER = {"accelerator": "cpu", "rounds": 2, "steps_per_round": 2}
RECIPE = {
    "data": {"dataset": "demo"},
    "names": "none",
    "encoder": {"name": Tiny, "dim": 4},
    "trainer": TRAINER,
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return alignkit.train(RECIPE, out=tmp_path_factory.mktemp("run"))


def test_a_class_is_a_component_and_the_run_names_its_origin(run):
    assert run.embeddings.source.shape[1] == 4
    assert run.recipe["encoder"]["name"] == "training_fakes:Tiny"
    assert run.info["plugins"]["encoder"]["package"] == "training_fakes"
    assert run.info["plugins"]["matcher"]["version"] == run.info["versions"]["alignkit"]
    assert not [warning for warning in run.info["warnings"] if "used" in warning]


@pytest.mark.parametrize(
    ("given", "message"),
    [(Drifting, r"no subclass of alignkit\.Encoder"), ("nowhere:Mine", "PYTHONPATH")],
)
def test_a_wrong_class_is_refused(problem, given, message):
    with pytest.raises(InputError, match=message):
        alignkit.solve(problem, {"encoder": given})


def test_an_encoder_loads_from_a_run(run):
    vectors = alignkit.load_encoder(run.folder)(torch.arange(run.problem.source.size))
    np.testing.assert_array_equal(vectors.detach(), run.embeddings.source)


def test_another_matcher_needs_no_training(run, tmp_path, monkeypatch):
    monkeypatch.setattr(Tiny, "loss", None)
    changes = {"trainer.from_run": run.folder, "matcher": "csls"}
    again = alignkit.train(run.folder / "recipe.yaml", changes, out=tmp_path)
    assert again.history == run.history
    np.testing.assert_array_equal(again.embeddings.source, run.embeddings.source)
    assert not again.candidates.equals(run.candidates)
    assert (tmp_path / "checkpoint.ckpt").is_file()


@pytest.mark.parametrize(
    ("change", "message"),
    [({"encoder.dim": 5}, r"encoder\.dim was 4"), ({"benchmark.noise": 0.1}, "the seeds differ")],
)
def test_a_run_that_trained_otherwise_is_no_start(run, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        alignkit.train(RECIPE, {"trainer.from_run": run.folder, **change}, out=tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_unused_options_and_samplers_are_reported(problem):
    class Pulling(Tiny):
        def loss(self, batch):
            return -self.score(self(batch.pairs[:, 0]), self(batch.pairs[:, 1]))

    encoder = {"name": Pulling, "margin": 9, "dim": 3}
    recipe = {"encoder": encoder, "sampler": "hard", "trainer": TRAINER}
    warnings = " ".join(alignkit.solve(problem, recipe).info["warnings"])
    assert "sampler 'hard' was not used" in warnings
    assert "never read them: encoder.margin." in warnings


def test_settings_of_training_are_reported_where_nothing_trains(problem):
    changes = ["trainer.patience=3", "pseudo_labeler=mutual"]
    warnings = alignkit.solve(problem, "robust", changes).info["warnings"]
    assert (
        "Not used, since this recipe trains nothing: trainer.patience, pseudo_labeler." in warnings
    )


def test_validation_pairs_come_from_a_file_and_leave_out_test_pairs(cli, tmp_path):
    lines = (cli.home / "test.tsv").read_text().splitlines(True)
    (tmp_path / "validation.tsv").write_text("".join(lines[:11]))
    (tmp_path / "test.tsv").write_text("".join(lines[:1] + lines[9:]))
    files = [cli.home / f"{name}.tsv" for name in ("source", "target", "trusted")]
    run = alignkit.align(
        *files,
        test=tmp_path / "test.tsv",
        recipe={"encoder": Tiny, "trainer": TRAINER},
        overrides={"data.validation": tmp_path / "validation.tsv"},
        out=tmp_path / "run",
    )
    assert len(run.problem.validation) == 8
    assert all(0 < row["val_mrr"] <= 1 for row in run.history)
