import os
import signal
from dataclasses import replace

import numpy as np
import pytest
import torch
from training_fakes import Drifting, Remembering, Tiny, build, options

from alignkit import AlignkitError, Judgement, SparseScores
from alignkit.core.errors import Stopped
from alignkit.training.fit import fit


def test_training_lowers_the_loss_and_records_each_round(problem):
    logged = []
    record = fit(
        *build(problem), options(holdout=0), 0, log=lambda r: logged.append(len(r.history))
    )
    assert logged == [1, 2, 3, 4]
    assert [row["step"] for row in record.history] == [3, 6, 9, 12]
    assert list(record.history[0]) == ["round", "step", "loss", "admitted", "middle"]
    assert record.history[-1]["loss"] < record.history[1]["loss"]
    weights, trusted = record.judgement.weights, problem.seeds.trusted
    assert (weights[trusted] == 1).all()
    assert record.history[-1]["admitted"] == (weights[~trusted] > 0.5).sum()


def test_held_out_seeds_train_only_in_the_last_rounds(problem):
    trained = []

    class Watched(Tiny):
        def loss(self, batch):
            trained.append(set(batch.seeds.tolist()))
            return super().loss(batch)

    encoder, sampler, handler = build(problem, Watched, batch_size=1000)
    fit(encoder, sampler, handler, options(holdout=0.4, rejoin_rounds=1), 0)
    assert [(seen.round, seen.rounds) for seen in handler.seen] == [(0, 3), (1, 3), (2, 3)]
    held, trusted = (set(np.flatnonzero(m)) for m in (handler.seen[0].fair, problem.seeds.trusted))
    assert held < trusted and len(held) == round(0.4 * len(trusted))
    assert [len(held & rows) for rows in trained] == [0] * 9 + [len(held)] * 3


@pytest.mark.parametrize(("rejoin", "judged"), [(0, [4, 5]), (1, [])])
def test_added_rounds_are_judged_only_while_fair_seeds_remain(problem, tmp_path, rejoin, judged):
    for rounds in (4, 6):
        encoder, sampler, handler = build(problem)
        given = options(rounds=rounds, rejoin_rounds=rejoin)
        fit(encoder, sampler, handler, given, 0, tmp_path / "checkpoint.ckpt")
    assert [evidence.round for evidence in handler.seen] == judged


def test_nothing_is_held_out_from_an_encoder_that_cannot_memorise(problem):
    class Forgetful(Tiny):
        memorises = False

    encoder, sampler, handler = build(problem, Forgetful)
    fit(encoder, sampler, handler, options(), 0)
    assert len(handler.seen) == sampler.lessons == 4
    assert (handler.seen[0].fair == problem.seeds.trusted).all()


def test_an_encoder_that_merges_anchors_is_read_with_each_seed_hidden(problem):
    class Merging(Tiny):
        def set_anchors(self, anchors):
            self.merged = torch.arange(len(self.means))
            sources, targets = torch.as_tensor(self.problem.seeds.pairs)[anchors > 0].T
            self.merged[targets + self.problem.source.size] = sources

        def forward(self, nodes):
            return super().forward(self.merged[nodes])

    class Strict(Remembering):
        def judge(self, evidence):
            assert (evidence.seeds()[1] < 0).all()  # a merged pair would score 0
            return super().judge(evidence)

    encoder, sampler, handler = build(problem, Merging, handler=Strict)
    weights = fit(encoder, sampler, handler, options(holdout=0), 0).judgement.weights
    assert len(handler.seen) == 4
    assert (encoder.encode(weights).at(*problem.seeds.pairs.T) == 0).any()


@pytest.mark.parametrize("precision", [32, "bf16-mixed"])
def test_a_resumed_fit_repeats_dropout_and_keeps_the_judgement(
    problem, tmp_path, monkeypatch, precision
):
    class Believing(Remembering):
        def judge(self, evidence):
            judgement = super().judge(evidence)
            beliefs = SparseScores(problem.shape, *problem.seeds.pairs.T, judgement.weights)
            return replace(
                judgement, confidence=judgement.weights / 2, beliefs=beliefs, warnings=("Mind.",)
            )

    def train(path):
        parts = build(problem, handler=Believing, dropout=0.3)
        record = fit(*parts, options(precision=precision), 0, path)
        return parts[0].table.weight, record

    expected, whole = train(None)
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        patch.setenv("MISHAP", f"rank=0 step=10 signal={signal.SIGINT:d}")
        train(tmp_path / "checkpoint.ckpt")
    weights, resumed = train(tmp_path / "checkpoint.ckpt")
    assert torch.equal(weights, expected)
    assert (resumed.history, resumed.resumed_from_step) == (whole.history, 10)
    assert resumed.judgement.warnings == ("Mind.",)
    assert (resumed.judgement.confidence == whole.judgement.confidence).all()
    assert (resumed.judgement.beliefs.values == whole.judgement.beliefs.values).all()


def test_mixed_precision_covers_the_steps_and_not_the_filtering(problem):
    kinds = set()

    class Watched(Tiny):
        def forward(self, nodes):
            kinds.add((self.training, (self.means @ self.table.weight).dtype))
            return super().forward(nodes)

    fit(*build(problem, Watched), options(precision="bf16-mixed"), 0)
    assert kinds == {(True, torch.bfloat16), (False, torch.float32)}


def test_fit_leaves_the_process_as_it_was(problem, tmp_path, monkeypatch):
    def state():
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        return torch.get_rng_state().tolist(), handlers, dict(os.environ), torch.get_num_threads()

    monkeypatch.chdir(tmp_path)
    fit(*build(problem), options(rounds=1), 0)  # torch sets variables of its own on first use
    before = state()
    fit(*build(problem, dropout=0.5), options(rounds=1), 1)
    assert state() == before
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("base", "method", "spoil", "message"),
    [
        (Tiny, "forward", lambda vectors: vectors[1:], r"shape \(5, 8\).*\(6, 8\)"),
        (Tiny, "score", lambda scores: scores[..., None], r"shape \(2, 4, 1\)"),
        (Tiny, "loss", lambda losses: losses.mean(), r"shape \(\)"),
        (Drifting, "negatives", lambda nodes: nodes[:, :2], r"shape \(\d+, 2\)"),
        (Drifting, "negatives", lambda nodes: nodes.tolist(), "list"),
        (Drifting, "negatives", lambda nodes: nodes * 0, "queries.span"),
        (Remembering, "judge", lambda j: Judgement(j.weights[1:]), "one for each seed"),
        (Remembering, "judge", lambda j: Judgement(j.weights * np.nan), "NaN"),
        (Remembering, "judge", lambda j: j.weights, "not a Judgement"),
    ],
)
def test_a_component_that_returns_the_wrong_thing_is_named(problem, base, method, spoil, message):
    broken = type("Broken", (base,), {method: lambda *given: spoil(getattr(base, method)(*given))})
    kind = {Tiny: "encoder", Drifting: "sampler", Remembering: "handler"}[base]
    with pytest.raises(AlignkitError, match=rf"Broken\.{method} .*{message}"):
        fit(*build(problem, **{kind: broken}), options(), 0)
