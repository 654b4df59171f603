"""The one LightningModule."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.utilities import move_data_to_device
from torch import Tensor

from alignkit.core.errors import AlignkitError, Stopped
from alignkit.core.signals import listen
from alignkit.training.batches import Batches, expect_shape, stream
from alignkit.training.contracts import Sampler, TrainableEncoder
from alignkit.training.leader import Leader
from alignkit.training.options import TrainerOptions

T = TypeVar("T")


class AlignmentModule(LightningModule):
    """Trains an encoder in rounds of fixed length. Lightning sees one epoch of step numbers.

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

    def configure_optimizers(self) -> torch.optim.Optimizer:
        rate = self.encoder.options.learning_rate
        return torch.optim.Adam(self.encoder.parameters(), rate, fused=True)

    def on_fit_start(self) -> None:
        self.sampler.to(self.device)
        self.batches = Batches(
            self.encoder, self.sampler, self.seed, self.global_rank, self.trainer.world_size
        )
        self.losses = torch.zeros((), device=self.device)
        if saved := self._lead(lambda leader: leader.saved):
            self.step = saved["step"]
            self.losses += saved["losses"] / self.trainer.world_size
            self.encoder.load_state_dict(saved["encoder"])
            self.sampler.load_state_dict(saved["sampler"])
            self.trainer.optimizers[0].load_state_dict(saved["optimizer"])
            self.trainer.precision_plugin.load_state_dict(saved["precision"])
            saved.clear()
        self._begin_round()
        self._probe()

    def train_dataloader(self) -> range:
        # Lightning has just set a SIGTERM handler that would exit 0, or hang a lone rank.
        listen(self.signals.append)
        return range(self.step, self.steps)

    def transfer_batch_to_device(self, batch: int, *_: Any, **__: Any) -> int:
        return batch

    def training_step(self, step: int, steps_taken: int) -> Tensor:
        self._seed_globals(1 + self.global_rank)
        batch = self.batches.draw(step, inspect=steps_taken == 0)
        losses = expect_shape(self.encoder.loss(batch), (len(batch.seeds),), self.encoder, "loss")
        loss = (losses * batch.weights).sum()
        self.losses += loss.detach()
        return loss * self.trainer.world_size  # DDP averages the ranks' gradients

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        self.step += 1
        rounds, within = divmod(self.step, self.options.steps_per_round)
        if not within:
            self._finish_round()
        stop = self._agreed_signal()
        if (
            stop
            or self.step == self.steps
            or not (within or rounds % self.options.checkpoint_every)
        ):
            self._save()
        if not within:
            self._lead(Leader.report)
        if stop:
            raise Stopped(f"Stopped after step {self.step}. Add --resume to go on.", stop)

    def _probe(self) -> None:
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

    def _begin_round(self) -> None:
        anchors = self._lead(lambda leader: leader.anchors())
        self.batches.set_anchors(torch.as_tensor(anchors))

    def _finish_round(self) -> None:
        loss = self._summed_loss() / self.options.steps_per_round
        self.losses.zero_()

        def judge(leader: Leader) -> dict[str, Any]:
            self._seed_globals(0)
            leader.finish_round(self.step, loss)
            return move_data_to_device(self.sampler.state_dict(), torch.device("cpu"))

        learnt = self._lead(judge)
        if not self.leader:
            self.sampler.load_state_dict(learnt)
        self._begin_round()

    def _summed_loss(self) -> float:
        """The round's losses so far. A model that has gone NaN is never judged or saved."""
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
        state = {
            "step": self.step,
            "losses": self._summed_loss(),
            "encoder": self.encoder.state_dict(),
            "sampler": self.sampler.state_dict(),
            "optimizer": self.trainer.optimizers[0].state_dict(),
            "precision": self.trainer.precision_plugin.state_dict(),
        }
        self._lead(lambda leader: leader.save(state))

    def _lead(self, work: Callable[[Leader], T]) -> T:
        """Do some work on rank 0, and give every rank its result or its failure."""
        broadcast = self.trainer.strategy.broadcast
        if self.leader is None:
            result: T = broadcast(None)  # type: ignore[assignment]
            if isinstance(result, AlignkitError):
                raise result
            return result
        try:
            result = work(self.leader)
        except Exception as error:
            broadcast(AlignkitError(f"Rank 0 failed: {error}"))
            raise
        broadcast(result)
        return result
