"""Both graphs' edges, and random samples of them."""

from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from alignkit import Batch, InputError, Problem

GROUP = 128  # edges that share their negatives, so that one matrix product scores them all
Truncation = Literal[1, 2, 4, 8, 16, 32, 64, 128]


class Triples(nn.Module):
    """(E,) heads, kinds and tails, the source's first. The graphs share no relation."""

    heads: Tensor
    kinds: Tensor
    tails: Tensor

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        source, target = problem.graphs
        self.counts, self.shape = (len(source.heads), len(target.heads)), problem.shape
        if not all(self.counts):
            raise InputError("This encoder learns from edges, and a graph has none. Use robust.")
        self.relations = [max(1, len(graph.relations)) for graph in problem.graphs]
        shifts = {"heads": source.size, "kinds": self.relations[0], "tails": source.size}
        for name, shift in shifts.items():
            joint = np.r_[getattr(source, name), getattr(target, name).astype(np.int64) + shift]
            self.register_buffer(name, torch.from_numpy(joint), persistent=False)

    def draw(self, batch: Batch, count: int) -> tuple[Tensor, Tensor]:
        """About `count` edges: their heads, tails and strangers (3, 2, G, GROUP), and their kinds.

        Each graph gives G groups. A stranger is a random node of the edge's graph.
        """
        groups = -(-min(count, sum(self.counts)) // (2 * GROUP))
        edges, nodes = batch.shared_random(2, 2, groups, GROUP)
        rows, strangers = _within(self.counts, edges), _within(self.shape, nodes)
        return torch.stack([self.heads[rows], self.tails[rows], strangers]), self.kinds[rows]


def energies(ends: Tensor, relations: Tensor, truncation: int) -> tuple[Tensor, Tensor]:
    """TransE's |h + r - t|^2 for triples (..., S, 1), and for corruptions (..., S, S / truncation).

    `ends` (3, ..., S, d) has the unit vectors of heads, tails and strangers. The first half of a
    group lose their tail and the others their head, to the best of `truncation` strangers.
    """
    (heads, tails, strangers), half = ends, ends.shape[-2] // 2
    forth = heads + relations
    asked = torch.cat([forth[..., :half, :], (tails - relations)[..., half:, :]], -2)
    nearest = (asked @ strangers.mT).unflatten(-1, (truncation, -1)).max(-2).values
    false = asked.square().sum(-1, keepdim=True) + 1 - 2 * nearest
    return (forth - tails).square().sum(-1, keepdim=True), false


def rows_of(table: Tensor, rows: Tensor) -> Tensor:
    """`table[rows]`, with a much faster gradient on a CPU."""
    return table.index_select(0, rows.flatten()).unflatten(0, rows.shape)


def _within(sizes: tuple[int, int], uniform: Tensor) -> Tensor:
    first, second = ((u * n).long().clamp(max=n - 1) for u, n in zip(uniform, sizes, strict=True))
    return torch.stack([first, second + sizes[0]])
