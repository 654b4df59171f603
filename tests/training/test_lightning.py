"""What an encoder's author, and a user of Lightning, may add to the loop."""

import signal

import numpy as np
import polars as pl
import pytest
import torch
from pytorch_lightning import Callback
from pytorch_lightning.callbacks import EarlyStopping
from training_fakes import Remembering, Tiny, build, options

from alignkit import AlignkitError, InputError
from alignkit.core.errors import Stopped
from alignkit.training.fit import fit

SCHEDULERS = torch.optim.lr_scheduler


class Scheduled(Tiny):
    interval = "step"

    def configure_optimizers(self):
        self.optimizer = torch.optim.SGD(self.parameters(), 1.0)
        if self.interval == "plateau":
            halving = SCHEDULERS.ReduceLROnPlateau(self.optimizer, factor=0.5, patience=0)
            config = {"scheduler": halving, "monitor": "round"}
        else:
            halving = SCHEDULERS.ExponentialLR(self.optimizer, 0.5)
            config = {"scheduler": halving, "interval": self.interval}
        return {"optimizer": self.optimizer, "lr_scheduler": config}

    def loss(self, batch):
        self.log("rate", self.optimizer.param_groups[0]["lr"])
        return super().loss(batch)

    def on_round_end(self, metrics):
        self.log("left", self.planned_steps - metrics["step"])


@pytest.mark.parametrize(
    ("interval", "rates"),
    [
        ("step", [7 / 12 / 8**n for n in range(4)]),
        ("epoch", [1, 0.5, 0.25, 0.125]),
        ("plateau", [1, 1, 0.5, 0.25]),
    ],
)
@pytest.mark.parametrize("stop", [6, 8])
def test_an_own_schedule_and_metrics_survive_a_resume(
    problem, tmp_path, monkeypatch, interval, rates, stop
):
    kind, path = type("Own", (Scheduled,), {"interval": interval}), tmp_path / "checkpoint.ckpt"
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        patch.setenv("MISHAP", f"rank=0 step={stop} signal={signal.SIGINT:d}")
        fit(*build(problem, kind), options(), 0, path)
    history = fit(*build(problem, kind), options(), 0, path).history
    assert [row["rate"] for row in history] == pytest.approx(rates)
    assert [row["left"] for row in history] == [9, 6, 3, 0]


def test_two_optimisers_are_refused(problem):
    class Twice(Tiny):
        def configure_optimizers(self):
            return [super().configure_optimizers(), super().configure_optimizers()]

    with pytest.raises(AlignkitError, match=r"Twice\.configure_optimizers returned 2"):
        fit(*build(problem, Twice), options(), 0)


def test_clipping_bounds_a_step(problem):
    encoder, *rest = build(problem, Scheduled)
    before = encoder.table.weight.detach().clone()
    fit(encoder, *rest, options(rounds=1, steps_per_round=1, gradient_clip_val=0.01), 0)
    assert (encoder.table.weight - before).norm().item() == pytest.approx(0.01, rel=0.01)


def test_callbacks_see_rounds_as_epochs_and_may_stop_the_run(problem, tmp_path):
    seen, path = [], tmp_path / "checkpoint.ckpt"

    class Watcher(Callback):
        def on_train_epoch_end(self, trainer, module):
            rounds = int(trainer.callback_metrics["round"])
            seen.append((trainer.current_epoch, trainer.global_step, rounds))

    fit(*build(problem), options(rounds=1, callbacks=[Watcher()]), 0, path)
    callbacks = [Watcher(), EarlyStopping("loss", min_delta=99, patience=1)]
    record = fit(*build(problem), options(rounds=9, callbacks=callbacks), 0, path)
    assert seen == [(0, 3, 1), (1, 6, 2), (2, 9, 3)]
    assert len(record.history) == 3 == torch.load(path)["step"] / 3


def test_a_recipe_names_callbacks_and_loggers(problem, tmp_path):
    given = options(
        loggers=[{"class": "CSVLogger", "save_dir": str(tmp_path), "name": "mine"}],
        callbacks=[{"name": "ModelCheckpoint", "monitor": "loss"}, "LearningRateMonitor"],
    )
    history = fit(*build(problem), given, 0).history
    table = pl.read_csv(tmp_path / "mine/version_0/metrics.csv")
    assert table["loss"].drop_nulls().to_list() == pytest.approx([row["loss"] for row in history])
    assert set(table["lr-Adam"].drop_nulls()) == {0.01}
    assert len(list(tmp_path.rglob("*.ckpt"))) == 1


@pytest.mark.parametrize("given", ["Missing", "pathlib:Path", 3, {"name": "Timer", "speed": 1}])
def test_what_is_no_callback_is_refused(problem, given):
    with pytest.raises(InputError, match=r"trainer\.callbacks: cannot use"):
        fit(*build(problem), options(callbacks=[given]), 0)


def test_a_handler_reads_embeddings_and_each_seeds_loss(problem):
    class Distant(Tiny):
        def loss(self, batch):
            return -self.score(self(batch.pairs[:, 0]), self(batch.pairs[:, 1]))

    class Reading(Remembering):
        def judge(self, evidence):
            source, target = evidence.embeddings()
            sources, targets = problem.seeds.pairs.T
            self.found = evidence.losses(), (source[sources] - target[targets]).abs().sum(1)
            return super().judge(evidence)

    parts = build(problem, Distant, handler=Reading, dropout=0.5)
    fit(*parts, options(rounds=1), 0)
    torch.testing.assert_close(*parts[2].found)


def test_withheld_seeds_are_ranked_and_never_trained_on(problem):
    trained = set()

    class Watched(Tiny):
        def loss(self, batch):
            trained.update(batch.seeds.tolist())
            return super().loss(batch)

    encoder, *rest = build(problem, Watched, batch_size=999)
    record = fit(encoder, *rest, options(validation_share=0.25), 0)
    trusted = np.flatnonzero(problem.seeds.trusted)
    pairs = problem.seeds.pairs[np.setdiff1d(trusted, list(trained))]
    assert len(pairs) == round(0.25 * len(trusted))

    scores, ranks = encoder.encode(record.judgement.weights), []
    for side, oriented, ends in ((1, scores, pairs), (0, scores.transposed(), pairs[:, ::-1])):
        rivals = np.union1d(np.flatnonzero(problem.free(side)), ends[:, 1])
        for node, partner in ends:
            values = oriented.at(np.full(len(rivals), node), rivals)
            ranks.append((values >= values[rivals == partner]).sum())
    assert record.history[-1]["val_mrr"] == pytest.approx(np.mean(1 / np.array(ranks)))
    assert record.history[-1]["val_hits@10"] == pytest.approx(np.mean(np.array(ranks) <= 10))


def test_patience_stops_the_run_and_restores_the_best_round(problem, tmp_path, monkeypatch):
    states, curve = [], iter([0.1, 0.3, 0.2, 0.3])
    monkeypatch.setattr(
        "alignkit.training.validation.Validation.metrics", lambda *_: {"val_mrr": next(curve)}
    )

    class Watched(Tiny):
        def on_round_end(self, metrics):
            states.append(self.table.weight.detach().clone())

    for _ in ("run", "resume"):
        encoder, *rest = build(problem, Watched)
        given = options(rounds=9, patience=2, validation_share=0.2)
        assert len(fit(encoder, *rest, given, 0, tmp_path / "checkpoint.ckpt").history) == 4
        assert torch.equal(encoder.table.weight, states[1])


def test_patience_needs_validation_pairs(problem):
    with pytest.raises(InputError, match="validation_share"):
        fit(*build(problem), options(patience=2), 0)
