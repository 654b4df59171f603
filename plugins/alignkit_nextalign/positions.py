"""Where nodes stand relative to the anchors, in the graph that merges each anchor's two ends."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, normalize

from alignkit import Problem
from alignkit_nextalign.diffusion import normalised, restart_walks, strongest
from alignkit_nextalign.options import NextAlignOptions

ADJACENT = 32  # the most anchors that RelGCN-U lists for a node
SAMPLE = 4096  # nodes from which a graph's mean position is taken; their order is random


class Positions(nn.Module):
    """RWR scores and RelGCN-U's output as sparse rows over the M seeds.

    The tables have a row for each of the n nodes, then one for each seed's merged node. They never
    change: `set_anchors` only says which row a node reads and how far each column counts.
    """

    walk_seeds: Tensor
    walk_values: Tensor
    hop_seeds: Tensor
    hop_values: Tensor
    ends: Tensor
    weights: Tensor
    rows: Tensor
    means: Tensor

    def __init__(self, problem: Problem, options: NextAlignOptions) -> None:
        super().__init__()
        self.options, self.shape = options, problem.shape
        pairs, count = problem.seeds.pairs, len(problem.seeds)
        sides = list(zip((problem.source, problem.target), pairs.T, strict=True))

        settings = options.restart, options.walk_length, options.columns
        walks = [restart_walks(graph, nodes, *settings) for graph, nodes in sides]
        first = np.arange(walks[0][0].shape[1]) == 0
        walks.append((np.outer(np.arange(count), first), np.outer(np.ones(count), first)))
        walk_seeds = np.concatenate([seeds for seeds, _ in walks], dtype=np.int32)
        walk_values = np.concatenate([values for _, values in walks], dtype=np.float32)
        walk_values **= options.power

        # One layer of RelGCN-U on the anchors' one-hot vectors. A merged node hears both graphs.
        hops = [options.alpha**0.5 * normalised(graph)[:, nodes] for graph, nodes in sides]
        own = (1 - options.alpha) ** 0.5 * sp.eye_array(count)
        hops.append(hops[0][pairs[:, 0]] + hops[1][pairs[:, 1]] + own)
        hop_seeds, hop_values = strongest(sp.vstack(hops, "csr"), min(ADJACENT, options.columns))

        for name, array in {
            "walk_seeds": walk_seeds,
            "walk_values": walk_values,
            "hop_seeds": hop_seeds,
            "hop_values": hop_values,
            "ends": pairs + np.array([0, problem.source.size]),
            "weights": np.zeros(count, np.float32),
            "rows": np.arange(sum(problem.shape)),
            "means": np.zeros((2, 2, count), np.float32),  # by graph, then by table
        }.items():
            self.register_buffer(name, torch.from_numpy(array), persistent=False)

    def set_anchors(self, anchors: Tensor) -> None:
        """Merge the ends of every seed above 0.5. A node in several joins the weightiest."""
        self.weights = anchors.float().clone()
        size, device = len(self.rows), anchors.device
        order = self.weights.argsort(stable=True)
        standing = torch.where(self.weights > 0.5, order.argsort(), -1).repeat_interleave(2)
        best = torch.full_like(self.rows, -1)
        best.scatter_reduce_(0, self.ends.flatten(), standing, "amax")
        self.rows = torch.where(best < 0, torch.arange(size, device=device), size + order[best])
        if self.options.centre:
            self.means = torch.stack([self._mean(0), self._mean(1)])

    def _mean(self, graph: int) -> Tensor:
        start, count = graph * self.shape[0], min(SAMPLE, self.shape[graph])
        tables = self._read(torch.arange(start, start + count, device=self.rows.device))
        zeros = torch.zeros_like(self.weights)
        sums = [zeros.index_add(0, seeds.flatten(), values.flatten()) for seeds, values in tables]
        return torch.stack(sums) / count

    def _read(self, rows: Tensor, hidden: Tensor | None = None) -> list[tuple[Tensor, Tensor]]:
        """The seeds and normalised values of the RWR table, then those of RelGCN-U."""
        tables = []
        for all_seeds, all_values in (
            (self.walk_seeds, self.walk_values),
            (self.hop_seeds, self.hop_values),
        ):
            seeds = all_seeds.index_select(0, rows).long()
            values = all_values.index_select(0, rows).mul_(self.weights.take(seeds))
            if hidden is not None:
                first = slice(len(hidden))
                values[first].masked_fill_(seeds[first] == hidden[:, None], 0)
            tables.append((seeds, normalize(values, self.options.norm, out=values)))
        return tables

    def forward(
        self, rows: Tensor, attention: Tensor, layer: Tensor, hidden: Tensor | None = None
    ) -> Tensor:
        """(K, d): (RWR + attention * RelGCN-U - the graph's mean) @ layer.

        `attention` is (M,), `layer` (M, d). The first H rows each ignore a seed, `hidden` (H,).
        """
        model = self.options.model
        walk_scale = float(model in ("full", "rwr"))
        hop_scale = attention * {"full": self.options.relgcn_weight, "rwr": 0}.get(model, 1)
        walks, (hop_seeds, hops) = self._read(rows, hidden)
        tables = [walks] if walk_scale else []
        tables.append((hop_seeds, hops * hop_scale.take(hop_seeds)))
        means = (walk_scale * self.means[:, 0] + hop_scale * self.means[:, 1]) @ layer
        in_source, unmerged = rows < self.shape[0], rows < len(self.rows)
        graphs = torch.stack([in_source, unmerged & ~in_source], 1).to(means.dtype)
        return torch.addmm(_product(tables, layer), graphs, means, alpha=-1)


def _product(tables: list[tuple[Tensor, Tensor]], layer: Tensor) -> Tensor:
    """The sum of sparse tables, times a dense matrix. Fairly full rows go faster as dense ones."""
    if len(layer) <= 6 * sum(seeds.shape[1] for seeds, _ in tables):
        dense = layer.new_zeros(len(tables[0][0]), len(layer))
        for seeds, values in tables:
            dense.scatter_add_(1, seeds, values)
        return dense @ layer
    bags = [embedding_bag(s, layer, mode="sum", per_sample_weights=values) for s, values in tables]
    return torch.stack(bags).sum(0)
