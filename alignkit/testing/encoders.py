"""What encoders must do, with or without parameters."""

from typing import Any

import torch
from torch import Tensor

from alignkit.core.contracts import Judgement
from alignkit.runs.factory import checked_embeddings
from alignkit.testing.contract import SEED, Contract, Results
from alignkit.testing.guards import strand
from alignkit.testing.ranks import on_two_ranks
from alignkit.testing.toys import ToySampler, toy_weights
from alignkit.training.batches import Batches
from alignkit.training.columns import Columns, splits_columns
from alignkit.training.contracts import TrainableEncoder
from alignkit.training.options import TrainerOptions
from alignkit.training.split import Split

LOSS = "a seed's loss"


class EncoderContract(Contract):
    def exercise(self, part: Any, device: str = "cpu") -> Results:
        scores = checked_embeddings(part, Judgement(toy_weights(part.problem)))
        return {"the source vectors": scores.source, "the target vectors": scores.target}

    def check_anchors(self) -> None:
        """The core hides a seed by encoding without it, which must leave no trace either way."""
        fresh, used = self.build(), self.build()
        if fresh.trainable:  # the core encodes in evaluation mode, where dropout is off
            fresh, used = fresh.eval(), used.eval()
        used.encode(toy_weights(used.problem)[::-1].copy())
        first, second = (EncoderContract.exercise(self, part) for part in (fresh, used))
        self.require_same(first, second, "whichever anchors came before")


class TrainableEncoderContract(EncoderContract):
    def prepare_for_gpu(self, part: Any) -> None:
        strand(part, self.build(part.problem).to("meta"))

    def losses(self, part: Any, step: int = 0, rank: int = 0, ranks: int = 1) -> Tensor:
        batches = Batches(part, ToySampler(part.problem), SEED, rank, ranks)
        batches.set_anchors(torch.from_numpy(toy_weights(part.problem)))
        batch = batches.draw(step)
        gpus = [batch.pairs.device] if batch.pairs.is_cuda else []
        with torch.random.fork_rng(gpus):  # as in training, where dropout repeats too
            torch.default_generator.manual_seed(step)
            if batch.pairs.is_cuda:
                torch.cuda.manual_seed(step)
            losses: Tensor = part.loss(batch)
        self.require_shape(losses, (len(batch.seeds),), "loss(), one for each seed of the batch,")
        self.require(losses.requires_grad, "loss() must have a gradient")
        return losses

    def train(self, part: Any, steps: range) -> None:
        part.train()
        for step in steps:
            part.zero_grad()
            self.losses(part, step).mean().backward()
            with torch.no_grad():  # no optimiser, whose state would have to be resumed as well
                for weights in part.parameters():
                    if weights.grad is not None:
                        weights -= 0.1 * weights.grad

    def exercise(self, part: Any, device: str = "cpu") -> Results:
        if device != "cpu":
            part.to(device)
        self.embed(part.eval(), device)
        self.train(part, range(2))
        return super().exercise(part.eval())

    @torch.no_grad()
    def embed(self, part: Any, device: str) -> None:
        part.set_anchors(torch.as_tensor(toy_weights(part.problem), device=device))
        last = sum(part.problem.shape) - 1
        nodes = torch.tensor([last, 0, 3, 0, last - 1], device=device)
        some = part(nodes).clone()
        self.require_shape(some, (5, some.shape[-1]), "forward() of 5 nodes")
        self.require_shape(part.score(some[:2, None], some[None, 2:]), (2, 3), "score()")
        among_all = part(torch.arange(last + 1, device=device))[nodes]
        what = "a node's vector"
        self.require_same({what: some}, {what: among_all}, "whichever others are asked for")

    def check_gradients(self) -> None:
        for problem in self.problems:
            part = self.build(problem)
            self.train(part, range(2))
            gradients = {n: p.grad for n, p in part.named_parameters() if p.grad is not None}
            moving = any(gradient.any() for gradient in gradients.values())
            self.require(moving, "loss() must have a gradient that is not zero")
            for name, gradient in gradients.items():
                self.require(gradient.isfinite().all(), f"the gradient of {name} must be finite")

    def check_ranks(self) -> None:
        """What DDP relies on: dense, lasting tensors, and a loss that can be divided."""
        part = self.build().eval()
        before = list(part.parameters())
        whole = self.losses(part).detach()
        halves = torch.cat([self.losses(part, rank=rank, ranks=2).detach() for rank in (0, 1)])
        self.require_same({LOSS: whole}, {LOSS: halves}, "whichever seeds share its batch")
        kept = list(map(id, before)) == list(map(id, part.parameters()))
        self.require(kept, "it must neither add nor replace a parameter after it is built")
        for name, buffer in part.named_buffers():
            self.require(buffer.layout == torch.strided, f"the buffer {name} must be dense")

    def check_columns(self) -> None:
        """If it splits its columns, two ranks find the losses and the gradients of one."""
        if self.component.splits_columns is TrainableEncoder.splits_columns:
            return
        for problem in self.problems:
            whole, *parts = (self.build(problem).eval() for _ in range(3))
            if not splits_columns(whole, TrainerOptions(), 2):
                continue
            expected = self.step(whole, Split())
            for split, found in on_two_ranks(self.step, parts):
                for what, value in expected.items():
                    error = found[what] - (value if what == LOSS else split.own(value))
                    same = error.abs().max() <= 1e-3 * value.abs().max() + 1e-5
                    self.require(same, f"{what} must be the same on two ranks that split columns")

    def step(self, part: Any, split: Split) -> Results:
        Columns(part, split).divide()
        batches = Batches(part, ToySampler(part.problem, embeds=True), SEED, split=split)
        batches.set_anchors(torch.from_numpy(toy_weights(part.problem)))
        losses = part.loss(batches.draw(0))
        (losses.mean() / split.ranks).backward()
        gradients = {f"the gradient of {n}": p.grad for n, p in part.named_parameters()}
        return {LOSS: losses} | {k: v for k, v in gradients.items() if v is not None}

    def check_resume(self) -> None:
        first, second = self.build(), self.build()
        self.train(first, range(2, 4))
        second.load_state_dict(self.checkpointed(first))
        self.require_same(self.exercise(first), self.exercise(second), "after a resume")
