"""What programs were written against. The recipes beside this file are as they were released."""

from pathlib import Path

import pytest

import alignkit

pytestmark = pytest.mark.usefixtures("shared_consensus")
RECIPES = Path(__file__).with_name("recipes")
NAMES = """
AlignkitError Batch Encoder Graph InputError InputFile Judgement Matcher Matching NoiseHandler
Options PairFeatures Problem Queries Reader Run Sampler Scores SeedEvidence Seeds Similarity
SparseScores TrainableEncoder VectorScores Writer align evaluate hookimpl inspect open_run sweep
train
"""


def test_every_released_name_is_there():
    assert set(NAMES.split()) <= set(alignkit.__all__)
    assert all(getattr(alignkit, name) for name in alignkit.__all__)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cpuga", "rea", "nextalign", "nextalign_cpuga"])
def test_a_released_recipe_trains(name, tmp_path):
    short = ["trainer.rounds=3", "trainer.steps_per_round=10"]
    run = alignkit.train(RECIPES / f"{name}.yaml", short, out=tmp_path)
    assert run.metrics["all_nodes"]["hits@10"] > 0.2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("recipe", "overrides"),
    [
        (RECIPES / "robust.yaml", []),
        (
            "robust",
            ["names=none", "encoder.dim=32", "noise_handler.without=[echo]", "matcher.prior=1"],
        ),
        ("robust", ["names=none", "matcher=nearest"]),
    ],
)
def test_robust_takes_its_released_keys(recipe, overrides, tmp_path):
    run = alignkit.train(recipe, overrides, out=tmp_path)
    assert run.metrics["all_nodes"]["hits@1"] > 0.5
    assert run.embeddings.shape == run.problem.shape
