"""BRIGHT-U (Yan, Zhang and Tong, "A Bridging Algorithm for Network Alignment", WWW 2021)."""

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import normalize

from alignkit import InputError, Problem, TrainableEncoder
from alignkit_nextalign.options import NextAlignOptions
from alignkit_nextalign.positions import Positions

BLOCK = 8192  # rows computed at once


class Bright(TrainableEncoder):
    """A node's random walk scores to the anchors, through a linear layer that both graphs share."""

    class Options(TrainableEncoder.Options):
        dim: PositiveInt = 256
        """The width of a node's vector."""
        learning_rate: PositiveFloat = 0.003
        """Adam's step size."""
        batch_size: PositiveInt = 128
        """Seeds in a step, over all devices together."""
        margin: PositiveFloat = 1.0
        """The margin of the ranking loss, for vectors whose L1 norm is 1."""

    memorises = False
    metric = "l1"

    def __init__(self, problem: Problem, options: Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        if not len(problem.seeds):
            raise InputError("The bright encoder places nodes by the seeds: give it some.")
        self.positions = Positions(problem, NextAlignOptions(model="rwr", power=1, centre=False))
        layer = torch.empty(len(problem.seeds), options.dim, device="cpu")
        self.layer = nn.Parameter(nn.init.orthogonal_(layer, max(layer.shape) ** 0.5))

    def set_anchors(self, anchors: Tensor) -> None:
        self.positions.set_anchors(anchors)

    def forward(self, nodes: Tensor) -> Tensor:
        weights = self.positions.weights
        rows = [self.positions(part, weights, self.layer) for part in nodes.split(BLOCK)]
        return normalize(torch.cat(rows), p=1)
