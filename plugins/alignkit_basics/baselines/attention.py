"""Graph networks for knowledge graphs, which weigh a node's neighbours by attention."""

from abc import abstractmethod
from collections.abc import Mapping

import numpy as np
import scipy.sparse as sp
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import elu, normalize

from alignkit import Batch, Problem
from alignkit_basics.baselines.convolution import Symmetric, contrast
from alignkit_basics.baselines.free import FreeVectors
from alignkit_basics.baselines.triples import GROUP, energies, rows_of
from alignkit_basics.gcn.adjacency import adjacency


class Attention(FreeVectors):
    """Free node vectors pass through layers, and come out at unit length."""

    class Options(FreeVectors.Options):
        negatives: PositiveInt = 1
        """Negatives for each end of a seed."""
        decay: NonNegativeFloat = 0.5
        """AdamW's weight decay, which makes the nodes' vectors forget their random start."""
        relation_weight: NonNegativeFloat = 1.0
        """The weight of the loss on triples, beside that of the seeds."""

    @classmethod
    def memory(cls, problem: Problem, options: Options) -> Mapping[str, float]:
        batch = min(options.batch_size, min(problem.shape)) * 2 * (1 + options.negatives)
        rows = {
            "dim": 50 * sum(problem.shape),
            "batch_size": 15 * batch,
            "edges": 30 * options.edges,
        }
        return {key: 4.0 * options.dim * count for key, count in rows.items()}

    @abstractmethod
    def table(self) -> Tensor:
        """(n1 + n2, D) all nodes' vectors."""

    def forward(self, nodes: Tensor) -> Tensor:
        return rows_of(self.table(), nodes)


def attended(matrix: Symmetric, hidden: Tensor, query: Tensor, hops: int = 1) -> Tensor:
    """(n, d) the mean of the rows h_j that `hops` steps reach, weighed by exp(tanh(query . h_j)).

    A graph attention logit is a term of the receiver plus one of the sender. Without a rectifier
    the first cancels in the softmax, so that no tensor needs a row for each edge or path.
    """
    odds = (hidden @ query).tanh().exp()[:, None]
    sums, totals = hidden * odds, odds
    for _ in range(hops):
        sums, totals = matrix(sums), matrix(totals)
    return sums / totals


class AliNet(Attention):
    """A gate mixes a node's neighbours with those two steps away (AliNet)."""

    class Options(Attention.Options):
        margin: PositiveFloat = 1.5
        """The squared distance beyond which a negative costs nothing."""
        balance: PositiveFloat = 1.0
        """The weight of a seed's negatives, all together, beside its own distance."""

    def __init__(self, problem: Problem, options: Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        self.matrix, dim = Symmetric(adjacency(problem, False)), options.dim
        self.query = nn.Parameter(torch.zeros(dim, device="cpu"))
        self.gate = nn.Parameter(torch.zeros(2, dim, device="cpu"))

    def table(self) -> Tensor:
        """The input and both layers, side by side."""
        start = normalize(self.vectors)
        near, far = self.matrix(start), attended(self.matrix, start, self.query, hops=2)
        first = near.lerp(far, torch.addcmul(self.gate[0], far, self.gate[1]).sigmoid()).tanh()
        return torch.cat([start, normalize(first), normalize(self.matrix(first))], 1) / 3**0.5

    def loss(self, batch: Batch) -> Tensor:
        options, table = self.options, self.table()
        true, false = (2 - 2 * cosines for cosines in contrast(self, batch, table))
        losses = true[:, 0] + options.balance * (options.margin - false).relu().mean(1)
        if not options.relation_weight:
            return losses
        # A relation is the mean of its triples' h - t, at unit length.
        nodes, kinds = self.triples.draw(batch, options.edges)
        steps, kinds = torch.sub(*rows_of(table, nodes[:2].flatten(1))), kinds.flatten()
        sums = steps.new_zeros(sum(self.triples.relations), steps.shape[1]).index_add(
            0, kinds, steps
        )
        errors = (steps - rows_of(normalize(sums), kinds)).square().sum(1)
        return losses + options.relation_weight * errors.mean()


class MuGnn(Attention):
    """Two channels: attention to neighbours, and to relations that the other graph has (MuGNN)."""

    class Options(Attention.Options):
        margin: PositiveFloat = 1.0
        """How much further than its partner a negative must be from a node, in L2."""
        layers: PositiveInt = 2
        """Rounds of aggregation."""

    entries: Tensor

    def __init__(self, problem: Problem, options: Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        links = sp.block_diag([g.adjacency + sp.eye_array(g.size) for g in problem.graphs], "csr")
        self.matrix, size = Symmetric(links), links.shape[0]
        # (2, E) the two entries of the matrix on which each triple falls.
        numbered = sp.csr_array((np.arange(links.nnz), links.indices, links.indptr), (size, size))
        ends = self.triples.heads.numpy().copy(), self.triples.tails.numpy().copy()
        entries = np.stack([numbered[ends], numbered[ends[::-1]]])
        self.register_buffer("entries", torch.from_numpy(entries), persistent=False)
        shape = sum(self.triples.relations), options.dim
        self.relations = nn.Parameter(torch.randn(shape, device="cpu") / 100)
        self.queries = nn.Parameter(torch.zeros(options.layers, options.dim, device="cpu"))

    @torch.no_grad()
    def _shared(self) -> Tensor:
        """For each entry, exp of its relations' best cosine with one of the other graph."""
        ours, theirs = normalize(self.relations).split(self.triples.relations)
        cosines = (ours @ theirs.T).float()
        best = torch.cat([cosines.amax(1), cosines.amax(0)])[self.triples.kinds].repeat(2)
        ones = torch.ones_like(self.matrix.values)  # a node's own vector counts in full
        return ones.scatter_reduce_(
            0, self.entries.flatten(), best, "amax", include_self=False
        ).exp()

    def table(self) -> Tensor:
        hidden, shared = normalize(self.vectors), self._shared()
        totals = self.matrix(torch.ones_like(hidden[:, :1]), shared)
        for query in self.queries:
            across = self.matrix(hidden, shared) / totals
            hidden = elu(attended(self.matrix, hidden, query).lerp(across, 0.5))
        return normalize(hidden)

    def loss(self, batch: Batch) -> Tensor:
        options, table = self.options, self.table()
        true, false = (
            (2 - 2 * c).clamp(min=1e-4).sqrt() for c in contrast(self, batch, table, True)
        )
        losses = (true + options.margin - false).relu().mean(1)
        if not options.relation_weight:
            return losses
        nodes, kinds = self.triples.draw(batch, options.edges)
        true, false = energies(rows_of(table, nodes), rows_of(self.relations, kinds), GROUP // 2)
        return losses + options.relation_weight * (true + options.margin - false).relu().mean()
