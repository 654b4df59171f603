"""NetTrans (Zhang, Tong, Xia, Xiong and Xu, "Neural Cross-Network Transformation", KDD 2020)."""

from collections.abc import Mapping

import numpy as np
import scipy.sparse as sp
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus

from alignkit import Batch, InputError, Problem, TrainableEncoder
from alignkit_basics.baselines.convolution import Symmetric, contrast
from alignkit_basics.baselines.triples import rows_of
from alignkit_basics.gcn.adjacency import adjacency


class NetTrans(TrainableEncoder):
    """Diffuses a vector for each anchor, and decodes the pooled source into the target."""

    class Options(TrainableEncoder.Options):
        dim: PositiveInt = 128
        """The width of a node's vector."""
        batch_size: PositiveInt = 300
        """Seeds in a step, over all devices together."""
        margin: PositiveFloat = 1.0
        """The margin of the ranking loss, for vectors whose L1 norm is 1."""
        hops: PositiveInt = 4
        """Steps of personalised PageRank, of which the authors' code has 10."""
        pooling: float = Field(0.2, gt=0, le=1)
        """The share of the source's nodes that become supernodes."""
        context_weight: NonNegativeFloat = 0.1
        """The weight of the loss that keeps an anchor near its neighbours."""

    memorises = False
    metric = "l1"
    ends: Tensor
    weights: Tensor

    def __init__(self, problem: Problem, options: Options, seed: int) -> None:
        super().__init__(problem, options, seed)
        if not len(problem.seeds):
            raise InputError("The nettrans encoder places nodes by the seeds: give it some.")
        self.matrix = Symmetric(adjacency(problem, False))
        self.links = Symmetric(problem.source.adjacency + sp.eye_array(problem.source.size))
        ends = problem.seeds.pairs + np.array([0, problem.source.size])
        self.register_buffer("ends", torch.from_numpy(ends), persistent=False)
        self.register_buffer("weights", torch.zeros(len(ends), device="cpu"), persistent=False)
        layer = torch.empty(len(ends), options.dim, device="cpu")
        self.layer = nn.Parameter(nn.init.orthogonal_(layer, max(layer.shape) ** 0.5))
        self.importance = nn.Linear(options.dim, 1, bias=False, device="cpu")
        self.decoder = nn.Linear(options.dim, options.dim, bias=False, device="cpu")

    @classmethod
    def memory(cls, problem: Problem, options: Options) -> Mapping[str, float]:
        return {"dim": 4.0 * options.dim * 30 * sum(problem.shape)}

    def set_anchors(self, anchors: Tensor) -> None:
        self.weights = anchors.float().clone()

    def _pooled(self, source: Tensor) -> Tensor:
        """(n1, d) supernodes gather their neighbours, and hand the means back to them."""
        scores = self.importance(source).float()
        least = scores.topk(max(1, int(self.options.pooling * len(scores))), 0).values[-1]
        gates = (scores - least).relu().tanh()  # 0 for all but the supernodes
        sizes = self.links(torch.ones_like(gates))
        return self.links(gates * self.links(source) / sizes) / sizes

    def table(self) -> Tensor:
        weights, size = self.weights[:, None], self.problem.source.size
        start = self.layer.new_zeros(self.matrix.height, self.options.dim)
        hidden = start = start.index_add(
            0, self.ends.T.flatten(), (weights * self.layer).repeat(2, 1)
        )
        for _ in range(self.options.hops):
            hidden = self.matrix(hidden).lerp(start, 0.5)
        hidden = normalize(hidden, p=1, eps=1e-6)
        sent = self.decoder(rows_of(self._pooled(hidden[:size]), self.ends[:, 0])).float()
        return hidden.index_add(0, self.ends[:, 1], weights * sent)

    def forward(self, nodes: Tensor) -> Tensor:
        return rows_of(self.table(), nodes)

    def loss(self, batch: Batch) -> Tensor:
        options, table = self.options, self.table()
        true, false = contrast(self, batch, table)
        losses = (false - true + options.margin).relu().mean(1)
        for side in (0, 1):
            ask = side, side, 1, lambda nodes: rows_of(table.detach(), nodes)
            nodes = batch.pairs[:, side, None], batch.positives(*ask), batch.negatives(*ask)
            anchor, near, far = rows_of(table, torch.cat(nodes, 1)).unbind(1)
            context = softplus(-self.score(anchor, near)) + softplus(self.score(anchor, far))
            losses = losses + options.context_weight * context
        return losses
