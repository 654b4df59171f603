"""Each check catches the mistake that it is for."""

import pytest

from alignkit import AlignkitError, Judgement, NoiseHandler, Reader
from alignkit.testing import checks
from tests.plugin_authors import faulty

MISTAKES = [
    (faulty.EmbedsAll, "shapes", r"EmbedsAll: forward\(\).* must have shape"),
    (faulty.AveragesLoss, "shapes", r"AveragesLoss: loss\(\).* must have shape"),
    (faulty.CutsGradient, "gradients", "CutsGradient: .* must have a gradient"),
    (faulty.NanGradient, "gradients", "NanGradient: .* must be finite"),
    (faulty.ForgetsDevice, "devices", "aten.add.* would stay on the CPU"),
    (faulty.ForgetsBuffer, "devices", "would stay on the CPU"),
    (faulty.SparseBuffer, "ranks", "the buffer matrix must be dense"),
    (faulty.MixesBatch, "ranks", "whichever seeds share its batch"),
    (faulty.ReplacesParameter, "ranks", "nor replace a parameter"),
    (faulty.ForgetsOtherColumns, "columns", "on two ranks that split columns"),
    (faulty.SplitsWithoutEmbed, "columns", "must pass the sampler an `embed`"),
    (faulty.DropsNode, "shapes", "DropsNode.encode returned vectors of shapes"),
    (faulty.KeepsAnchors, "anchors", "whichever anchors came before"),
    (faulty.OneNegative, "shapes", "OneNegative.negatives returned shape"),
    (faulty.DrawsPartner, "shapes", "neither the query nor its partner"),
    (faulty.GlobalDraws, "repeats", "for the same `seed`"),
    (faulty.GlobalDraws, "global_state", "torch's global generator"),
    (faulty.GlobalDraws, "ranks", "on one rank and on two"),
    (faulty.NeverMoves, "devices", "would stay on the CPU"),
    (faulty.ForgetsLessons, "resume", "after a resume"),
    (faulty.JudgesUntrustedOnly, "shapes", "JudgesUntrustedOnly.judge returned weights of shape"),
    (faulty.ForgetsRounds, "resume", "after a resume"),
    (faulty.SavesArrays, "resume", "only tensors and plain Python values"),
    (faulty.EditsSeeds, "global_state", "problem.seeds.trusted"),
    (faulty.RepeatsPairs, "shapes", "not one-to-one"),
    (faulty.CountsFromOne, "sample", "tails must be below 2"),
    (faulty.NumbersForIds, "sample", "text columns"),
    (faulty.LowersIds, "awkward_ids", "'a' and 'A' apart"),
]


@pytest.mark.parametrize(("component", "name", "message"), MISTAKES)
def test_a_mistake_is_caught(component, name, message):
    sample = __file__ if issubclass(component, Reader) else None
    by_name = {check.__name__: check for check in checks(component, sample=sample)}
    with pytest.raises((AssertionError, AlignkitError), match=message):
        by_name[f"check_{name}"]()


@pytest.mark.parametrize("component", [faulty.Table, faulty.Dropping, faulty.Constant])
def test_the_same_components_pass_without_the_mistakes(component):
    for check in checks(component):
        check()


def test_a_handler_may_read_all_that_the_evidence_documents():
    class Curious(NoiseHandler):
        def judge(self, evidence):
            source, target = evidence.embeddings()
            assert (len(source), len(target)) == self.problem.shape
            ((rows, scores),) = evidence.scores()
            assert (len(rows), scores.shape) == (len(self.problem.seeds), self.problem.shape)
            return Judgement((-evidence.losses()).sigmoid().cpu().numpy())

    for check in checks(Curious):
        check()


def test_a_class_that_is_no_component_is_refused():
    with pytest.raises(TypeError, match="dict is no component"):
        checks(dict)
