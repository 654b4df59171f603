"""The one LightningModule."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.utilities import move_data_to_device
from torch import Tensor

from alignkit.compute.allocator import release_freed_memory
from alignkit.core.errors import AlignkitError, Stopped
from alignkit.core.signals import listen
from alignkit.training import crew, trainer_state
from alignkit.training.agreement import check_agreement
from alignkit.training.batches import Batches, expect_shape, stream
from alignkit.training.columns import Columns, splits_columns
from alignkit.training.contracts import Sampler, TrainableEncoder
from alignkit.training.leader import Leader
from alignkit.training.options import TrainerOptions
from alignkit.training.seed_filtering import Row
from alignkit.training.split import Split

T = TypeVar("T")


class AlignmentModule(LightningModule):
    """Trains an encoder in rounds of fixed length. To Lightning a round is an epoch.

    A step depends only on the state that a checkpoint holds and on (seed, step), so a run can
    stop after any step, and go on with any number of ranks.
    """

    def __init__(
        self,
        encoder: TrainableEncoder,
        sampler: Sampler,
        options: TrainerOptions,
        seed: int,
        leader: Leader | None,
        signals: list[int],
    ) -> None:
        super().__init__()
        self.encoder, self.options, self.seed = encoder, options, seed
        self.leader, self.signals = leader, signals
        # Past nn.Module's own setter: DDP must not adopt a sampler that is a module.
        self.sampler: Sampler
        object.__setattr__(self, "sampler", sampler)
        # An encoder may leave parameters unused, and DDP, told so, complains if it finds none.
        self.unused = torch.nn.Parameter(torch.zeros(()))
        self.step, self.steps = 0, options.rounds * options.steps_per_round
        self.first_step = 0

    def setup(self, stage: str) -> None:
        if self.trainer.world_size > 1:
            check_agreement(self.encoder, self.sampler, self.options, self.seed)

    def configure_optimizers(self) -> Any:
        self.encoder.planned_steps = self.steps
        chosen = self.encoder.configure_optimizers()
        if (count := _count_optimizers(chosen)) != 1:
            raise AlignkitError(
                f"{type(self.encoder).__name__}.configure_optimizers returned {count} optimisers. "
                "Return one, with a parameter group for each rate."
            )
        return chosen

    def configure_gradient_clipping(self, optimizer: Any, *_: Any, **__: Any) -> None:
        if limit := self.options.gradient_clip_val:
            # Lightning's own clipping refuses a fused optimiser, whose gradients it leaves scaled.
            scaler = getattr(self.trainer.precision_plugin, "scaler", None)
            if scaler and getattr(optimizer, "_step_supports_amp_scaling", False):
                scaler.unscale_(optimizer)
            self.columns.clip_gradients(limit)

    def on_fit_start(self) -> None:
        self.sampler.to(self.device)
        place, parts = (self.global_rank, self.trainer.world_size), (self.encoder, self.sampler)
        if splits_columns(self.encoder, self.options, self.trainer.world_size):
            self.batches = Batches(*parts, self.seed, split=Split(*place))
        else:
            self.batches = Batches(*parts, self.seed, *place)
        self.columns = Columns(self.encoder, self.batches.split)
        self.losses = torch.zeros((), device=self.device)
        if saved := self._lead(lambda leader: leader.saved):
            self.step = self.first_step = saved["step"]
            self.losses += saved["losses"] / self.trainer.world_size
            self.encoder.load_state_dict(saved["encoder"])
            self.sampler.load_state_dict(saved["sampler"])
            vars(self.encoder)["_logged"] = saved.get("logged", {})
            trainer_state.restore(self.trainer, saved, self.options.steps_per_round)
            saved.clear()
            if self._lead(Leader.stops_early):
                self.steps = self.step
        self.columns.divide_state(self.trainer.optimizers[0])
        self._probe()

    def train_dataloader(self) -> range:
        """The steps that are left of the round."""
        # Lightning has just set a SIGTERM handler that would exit 0, or hang a lone rank.
        listen(self.signals.append)
        length = self.options.steps_per_round
        return range(self.step, min(self.steps, (self.step // length + 1) * length))

    def transfer_batch_to_device(self, batch: int, *_: Any, **__: Any) -> int:
        return batch

    def on_train_epoch_start(self) -> None:
        # The last round is saved only now, once schedulers and callbacks have had their turn.
        if self.step > self.first_step:
            rounds = self.step // self.options.steps_per_round
            self._pause(save=not rounds % self.options.checkpoint_every, report=True)
        self._seed_globals(0)
        anchors, labels = self._lead(Leader.begin_round)
        self.batches.set_anchors(torch.as_tensor(anchors), labels)
        self.columns.divide()

    def training_step(self, step: int, _: int) -> Tensor:
        self._seed_globals(1 + self.global_rank)
        batch = self.batches.draw(step, inspect=step == self.first_step)
        losses = expect_shape(self.encoder.loss(batch), (len(batch.seeds),), self.encoder, "loss")
        # The ranks' losses add up to the step's. Those that split the columns all have the same.
        loss = (losses * batch.weights).sum() / batch.split.ranks
        self.losses += loss.detach()
        return loss * self.batches.ranks  # DDP averages the ranks' gradients

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        self.step += 1
        if not self.step % self.options.steps_per_round:
            self._finish_round()
        elif self.trainer.world_size == 1 or self.device.type == "cpu":
            self._pause(save=False, report=False)  # between GPUs, agreeing would make the host wait

    def on_train_end(self) -> None:
        self._pause(save=True, report=True)

    def _pause(self, save: bool, report: bool) -> None:
        """The one place where the ranks agree to stop for a signal."""
        stop = self._agreed_signal()
        if stop or save:
            self._save()
        if report:
            self._lead(Leader.report)
        if stop:
            raise Stopped(f"Stopped after step {self.step}. Add --resume to go on.", stop)

    def _probe(self) -> None:
        anchors = torch.as_tensor(self._lead(Leader.anchors))
        self.batches.set_anchors(anchors)
        nodes = self.batches.pairs[[0, 0, 0]].flatten()
        self.encoder.eval()
        with torch.no_grad():
            vectors = self.encoder(nodes)
            width = vectors.shape[-1] if isinstance(vectors, Tensor) and vectors.ndim > 1 else 1
            vectors = expect_shape(vectors, (6, width), self.encoder, "forward")
            scores = self.encoder.score(vectors[:2, None], vectors[None, 2:])
            expect_shape(scores, (2, 4), self.encoder, "score")
        self.encoder.train()

    def _seed_globals(self, purpose: int) -> None:
        """Make dropout and the like repeat after a resume. `fit` restores the generators."""
        seed = stream(self.seed, self.step, purpose, 3)
        torch.default_generator.manual_seed(seed)
        if self.device.type == "cuda":
            torch.cuda.manual_seed(seed)

    def _finish_round(self) -> None:
        self.columns.join()
        release_freed_memory()  # or the gaps between the steps' blocks would add up
        loss, logged = self._summed_loss() / self.options.steps_per_round, self._take_logged()
        self.losses.zero_()

        def finish(leader: Leader) -> tuple[Row, dict[str, Any], bool]:
            self._seed_globals(0)
            row = leader.finish_round(self.step, loss, logged)
            learnt = move_data_to_device(self.sampler.state_dict(), torch.device("cpu"))
            return row, learnt, leader.stops_early()

        row, learnt, stop = self._lead(finish)
        if not self.leader:
            self.sampler.load_state_dict(learnt)
        self._take_logged()  # what passes for the handler logged is no part of training
        self._seed_globals(0)
        self.encoder.on_round_end(dict(row))
        row |= self._take_logged()  # on rank 0 this is the history's own row
        trainer_state.publish(self.trainer, self.trainer.strategy.broadcast(row))
        self.trainer.should_stop |= stop

    def _take_logged(self) -> Row:
        logged = vars(self.encoder).pop("_logged", {})
        return {name: float(total) / count for name, (total, count) in logged.items()}

    def _summed_loss(self) -> float:
        """The round's losses so far. A model that has gone NaN is never read or saved."""
        total = float(self.trainer.strategy.reduce(self.losses.clone(), reduce_op="sum"))
        if not math.isfinite(total + sum(float(p.detach().sum()) for p in self.parameters())):
            raise AlignkitError(
                f"The loss or the weights of {type(self.encoder).__name__} turned NaN or infinite "
                f"by step {self.step}. Lower encoder.learning_rate, or use trainer.precision=32."
            )
        return total

    def _agreed_signal(self) -> int:
        number = max(self.signals, default=0)
        if self.trainer.world_size == 1:
            return number
        flag = torch.tensor(number, device=self.device)
        torch.distributed.all_reduce(flag, torch.distributed.ReduceOp.MAX)
        return int(flag)

    def _save(self) -> None:
        self.columns.join()
        state = {
            "step": self.step,
            "losses": self._summed_loss(),
            "encoder": self.encoder.state_dict(),
            "sampler": self.sampler.state_dict(),
            "logged": vars(self.encoder).get("_logged", {}),
        }
        state |= trainer_state.of(self.trainer, self.columns)
        self._lead(lambda leader: leader.save(state))

    def _lead(self, work: Callable[[Leader], T]) -> T:
        """Do some work on rank 0, and give every rank its result or its failure."""
        if self.leader is None:
            return crew.assist()
        return crew.lead(partial(work, self.leader), self.trainer.world_size)


def _count_optimizers(chosen: Any) -> int:
    """Lightning takes one, a sequence of them, or a list of them and a list of schedulers."""
    if not isinstance(chosen, tuple | list):
        return int(chosen is not None)
    return len(chosen[0] if chosen and isinstance(chosen[0], list) else chosen)
