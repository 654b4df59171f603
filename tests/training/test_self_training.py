import signal
from dataclasses import replace

import numpy as np
import pytest
import torch
from training_fakes import Tiny, build, options

from alignkit import AlignkitError, PseudoLabeler, SparseScores
from alignkit.core.errors import Stopped
from alignkit.core.pairs import among
from alignkit.training.fit import fit


class Turning(PseudoLabeler):
    """Proposes five pairs of free nodes, and other ones each time."""

    turn = 0

    def propose(self, scores, sources, targets):
        self.turn += 1
        ends = (np.flatnonzero(free)[self.turn : self.turn + 5] for free in (sources, targets))
        self.last = SparseScores(scores.shape, *ends, np.full(5, 0.5))
        return self.last

    def state_dict(self):
        return {"turn": self.turn}

    def load_state_dict(self, state):
        self.turn = state["turn"]


def proposing(pairs, values=None):
    class Fixed(PseudoLabeler):
        def propose(self, scores, sources, targets):
            weights = np.ones(len(pairs)) if values is None else values
            return SparseScores(scores.shape, *np.transpose(pairs), weights)

    return Fixed


def labeler(problem, kind=Turning, **given):
    return kind(problem, kind.Options(**given), 0)


def test_each_round_trains_on_its_own_proposals(problem):
    trained, turning = [], labeler(problem, after=2)

    class Watched(Tiny):
        def set_anchors(self, anchors):
            assert len(anchors) == len(problem.seeds)

        def loss(self, batch):
            extra = batch.seeds >= len(problem.seeds)
            assert (batch.anchors[batch.seeds][extra] == 0.5).all()
            trained.append(batch.pairs[extra].numpy() - [0, problem.source.size])
            return super().loss(batch)

    given = options(steps_per_round=1)
    history = fit(*build(problem, Watched, batch_size=999), given, 0, labeler=turning).history
    assert [len(pairs) for pairs in trained] == [0, 0, 5, 5]
    assert [row["pseudo_labels"] for row in history] == [0, 0, 5, 5]
    assert (trained[3] == np.c_[turning.last.sources, turning.last.targets]).all()
    assert history[3]["new_pseudo_labels"] == (~among(trained[3], trained[2])).sum() > 0
    assert turning.turn == 2  # none after the last round


@pytest.mark.parametrize("step", [6, 8])
def test_a_resumed_run_keeps_its_pseudo_labels(problem, tmp_path, monkeypatch, step):
    def train(path):
        parts = build(problem)
        return parts[0].table.weight, fit(*parts, options(), 0, path, labeler=labeler(problem))

    expected, whole = train(None)
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        patch.setenv("MISHAP", f"rank=0 step={step} signal={signal.SIGINT:d}")
        train(tmp_path / "checkpoint.ckpt")
    weights, resumed = train(tmp_path / "checkpoint.ckpt")
    assert torch.equal(weights, expected)
    assert (resumed.history, resumed.resumed_from_step) == (whole.history, step)


def test_seeds_and_forbidden_pairs_are_never_pseudo_labels(problem):
    class Echo(Turning):
        def propose(self, scores, sources, targets):
            seeds = problem.seeds.pairs
            open_seeds = seeds[sources[seeds[:, 0]] & targets[seeds[:, 1]]]
            assert len(open_seeds)
            pairs = np.r_[open_seeds, unseeded]
            return SparseScores(scores.shape, *pairs.T, np.ones(len(pairs)))

    ends = zip(problem.shape, problem.seeds.pairs.T, strict=True)
    unseeded = np.transpose([np.setdiff1d(np.arange(size), nodes)[:3] for size, nodes in ends])
    problem = replace(problem, forbidden=unseeded[:1])
    record = fit(*build(problem), options(rounds=2), 0, labeler=labeler(problem, Echo))
    assert record.history[-1]["pseudo_labels"] == 2


@pytest.mark.parametrize(
    ("pairs", "values", "message"),
    [([[0, 10**6]], None, "a node that"), ([[0, 0]] * 999, None, "999 pairs")],
)
def test_a_faulty_proposal_is_named(problem, pairs, values, message):
    with pytest.raises(AlignkitError, match=f"Fixed.propose returned {message}"):
        fit(*build(problem), options(), 0, labeler=labeler(problem, proposing(pairs, values)))
