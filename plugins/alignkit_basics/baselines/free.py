"""The base of the baselines that have a free vector for each node, and read the edges."""

from typing import Any, Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from alignkit import Problem, TrainableEncoder
from alignkit_basics.baselines.triples import Triples


class FreeVectors(TrainableEncoder):
    """Long steps and weight decay do in a few hundred steps what the papers take thousands for."""

    class Options(TrainableEncoder.Options):
        dim: PositiveInt = 64
        """The width of a node's own vector."""
        start: Literal["random", "names", "features"] = "random"
        """What the nodes' vectors start from: chance, their names' spelling, or their numbers."""
        edges: PositiveInt = 8192
        """Edges in a step, half from each graph."""
        learning_rate: PositiveFloat = 0.3
        """AdamW's first step size for the nodes' vectors. It falls to 0."""
        decay: NonNegativeFloat = 0.3
        """AdamW's weight decay, which makes the nodes' vectors forget their random start."""
        shared_rate: PositiveFloat = 0.03
        """The first step size for what nodes share, such as relations and layers."""

    metric = "dot"

    def __init__(self, problem: Problem, options: Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        self.triples = Triples(problem)
        self.vectors = nn.Parameter(self.started(self.random(sum(problem.shape)), options.start))

    def random(self, rows: int) -> Tensor:
        """(rows, d) vectors of about unit length."""
        return torch.randn(rows, self.options.dim, device="cpu") / self.options.dim**0.5

    def configure_optimizers(self) -> Any:
        options, named = self.options, dict(self.named_parameters())
        tables = [named.pop(name) for name in ("vectors", "contexts") if name in named]
        groups = [
            {"params": tables, "lr": options.learning_rate, "weight_decay": options.decay},
            {"params": list(named.values()), "lr": options.shared_rate, "weight_decay": 0.0},
        ]
        optimizer = torch.optim.AdamW(groups, fused=True)
        falling = LambdaLR(optimizer, lambda step: 1 - step / max(1, self.planned_steps))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": falling, "interval": "step"}}

    def score(self, source: Tensor, target: Tensor) -> Tensor:
        return (source * target).sum(-1)
