"""The two RelGCN layers with parameters: over node identities, and over attributes.

    h_u = sqrt(alpha) sum_b W_g h_b / sqrt(|N(u)| |N(b)|) + sqrt(1 - alpha) W_0 h_u

where W_g belongs to the graph of the edge. A merged node sums over its neighbours in both graphs.
"""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, normalize

from alignkit import Problem
from alignkit.arrays import Floats
from alignkit_nextalign.diffusion import normalised
from alignkit_nextalign.options import NextAlignOptions

WIDTH = 8  # of the identity layer, whose output is reduced to one number for each anchor


class Attention(nn.Module):
    """c_ua = softmax over the anchors a of w' [u || a], from a RelGCN on one-hot vectors.

    The term of u cancels in the softmax, so only the anchors' rows are computed.
    """

    starts: Tensor
    neighbours: Tensor
    shares: Tensor

    def __init__(self, problem: Problem, alpha: float, generator: torch.Generator) -> None:
        super().__init__()
        sources, targets = problem.seeds.pairs.T
        around = sp.hstack(
            [normalised(problem.source)[sources], normalised(problem.target)[targets]]
        )
        own = (1 - alpha) ** 0.5 * sp.eye_array(len(sources))
        edges = sp.csr_array(sp.hstack([alpha**0.5 * around, own]))
        used, neighbours = np.unique(edges.indices, return_inverse=True)
        for name, array in {
            "starts": edges.indptr[:-1].astype(np.int64),
            "neighbours": neighbours.astype(np.int64),
            "shares": edges.data.astype(np.float32),
        }.items():
            self.register_buffer(name, torch.from_numpy(array), persistent=False)
        # On one-hot input, W_0, W_1 and W_2 are one table with a row for each node that is heard.
        self.identities = nn.Parameter(
            torch.randn(len(used), WIDTH, generator=generator, device="cpu")
        )
        self.query = nn.Parameter(torch.zeros(WIDTH, device="cpu"))

    def forward(self, anchors: Tensor) -> Tensor:
        """(M,) attention, scaled to a weighted mean of 1 over the anchors."""
        hidden = embedding_bag(
            self.neighbours,
            self.identities,
            self.starts,
            mode="sum",
            per_sample_weights=self.shares,
        )
        odds = (normalize(hidden, 1) @ self.query).float().exp()
        return odds * anchors.sum() / (odds * anchors).sum().clamp(min=1e-12)


def shared_attributes(problem: Problem) -> list[str]:
    return sorted(set(problem.source.feature_names) & set(problem.target.feature_names))


def _standardised(problem: Problem, norm: int) -> list[Floats]:
    """Each graph's (n, F) shared attributes, on one scale and in rows of length 1."""
    names, parts = shared_attributes(problem), []
    for graph in (problem.source, problem.target):
        assert graph.features is not None
        parts.append(graph.features[:, [graph.feature_names.index(name) for name in names]])
    # Counts and prices have long tails. A missing value counts as the mean.
    given = np.ma.masked_invalid(np.concatenate(parts))
    damped = np.sign(given) * np.log1p(np.abs(given))
    values = ((damped - damped.mean(0)) / damped.std(0)).filled(0).astype(np.float32)
    values /= np.maximum(np.linalg.norm(values, norm, axis=1, keepdims=True), 1e-12)
    return np.split(values, [problem.source.size])


class Attributes(nn.Module):
    """A RelGCN on the F attributes that both graphs have, joined with the linear layer after it."""

    inputs: Tensor

    def __init__(
        self, problem: Problem, options: NextAlignOptions, generator: torch.Generator
    ) -> None:
        super().__init__()
        values = _standardised(problem, options.norm)
        own = [(1 - options.alpha) ** 0.5 * part for part in values]
        heard = [
            options.alpha**0.5 * normalised(graph) @ part
            for graph, part in zip((problem.source, problem.target), values, strict=True)
        ]
        sources, targets = problem.seeds.pairs.T
        inputs = options.attribute_weight * np.block(
            [
                [own[0], heard[0], np.zeros_like(heard[0])],
                [own[1], np.zeros_like(heard[1]), heard[1]],
                [(own[0][sources] + own[1][targets]) / 2, heard[0][sources], heard[1][targets]],
            ]
        )
        self.register_buffer("inputs", torch.from_numpy(inputs).float(), persistent=False)
        # W_1 and W_2 start equal, so that equal attributes begin as evidence for a match.
        start = torch.randn(2, own[0].shape[1], options.dim, generator=generator, device="cpu")
        self.layer = nn.Parameter(torch.cat([start[0], start[1], start[1]]))

    def forward(self, rows: Tensor) -> Tensor:
        """(K, d) for K rows, numbered as in `Positions`."""
        return self.inputs[rows] @ self.layer
