"""Divides the columns of an encoder's parameters and optimiser state among the ranks."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from alignkit.training.contracts import TrainableEncoder
from alignkit.training.options import TrainerOptions
from alignkit.training.split import Split


def splits_columns(encoder: TrainableEncoder, options: TrainerOptions, ranks: int) -> bool:
    """Whether the ranks divide the columns, and not the batch as DDP does."""
    return (
        ranks > 1
        and options.divide == "auto"
        and options.precision != "16-mixed"  # each rank's scaler would skip other steps
        and "splits_columns" in vars(type(encoder))  # a subclass's own loss may know nothing of it
        and encoder.splits_columns()
        and all(weights.ndim and weights.shape[-1] >= ranks for weights in encoder.parameters())
    )


class Columns:
    """The parameters are divided during a round's steps, and the optimiser's state throughout.

    Between rounds the encoder is whole, so that handlers, callbacks and checkpoints need not know.
    """

    def __init__(self, encoder: TrainableEncoder, split: Split) -> None:
        self.split, self.divided = split, False
        self._widths: dict[Tensor, int] = {p: p.shape[-1] for p in encoder.parameters()}

    def divide(self) -> None:
        if self.split.ranks > 1:
            for weights in self._widths:
                weights.grad, weights.data = None, self._own(weights.data)
            self.divided = True

    def join(self) -> None:
        if self.divided:
            for weights, width in self._widths.items():
                weights.grad, weights.data = None, self.split.join(weights.data, width)
            self.divided = False

    def divide_state(self, optimizer: torch.optim.Optimizer) -> None:
        """Keep this rank's part of a whole state, such as a checkpoint's."""
        if self.split.ranks > 1:
            for weights, state in optimizer.state.items():
                state.update(_mapped(state, weights, lambda value, _: self._own(value)))

    def whole_state(self, optimizer: torch.optim.Optimizer) -> dict[str, Any]:
        """The `state_dict` that one process would have."""
        saved = optimizer.state_dict()
        if self.split.ranks > 1:
            listed = [weights for group in optimizer.param_groups for weights in group["params"]]
            saved["state"] = {
                number: _mapped(state, listed[number], self._joined)
                for number, state in sorted(saved["state"].items())
            }
        return saved

    def clip_gradients(self, limit: float) -> None:
        gradients = [weights.grad for weights in self._widths if weights.grad is not None]
        length = self.split.norm(torch.stack([gradient.norm() for gradient in gradients]))
        torch.nn.utils.clip_grads_with_norm_(list(self._widths), limit, length)

    def _own(self, whole: Tensor) -> Tensor:
        return self.split.own(whole).clone(memory_format=torch.contiguous_format)

    def _joined(self, part: Tensor, weights: Tensor) -> Tensor:
        return self.split.join(part, self._widths[weights]).cpu()


def _mapped(
    state: dict[str, Any], weights: Tensor, change: Callable[[Tensor, Tensor], Tensor]
) -> dict[str, Any]:
    """Changes what an optimiser keeps for each entry of `weights`, and not its count of steps."""
    return {
        name: change(value, weights) if getattr(value, "ndim", 0) == weights.ndim else value
        for name, value in state.items()
    }
