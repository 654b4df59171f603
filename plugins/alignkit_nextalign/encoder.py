"""The NeXtAlign encoder and its loss."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, normalize, softplus

from alignkit import Batch, InputError, Problem, TrainableEncoder, VectorScores
from alignkit.arrays import Floats
from alignkit_nextalign.options import NextAlignOptions
from alignkit_nextalign.positions import ADJACENT, Positions
from alignkit_nextalign.relgcn import Attention, Attributes, shared_attributes
from alignkit_nextalign.scoring import FourTerms

BLOCK = 8192  # rows computed at once
#: The end that asks and the graph that it draws from: within each network, then across.
DRAWS = (0, 0), (1, 1), (0, 1), (1, 0)


class NextAlign(TrainableEncoder):
    """A node's position relative to the anchors, through a linear layer. Anchors are merged."""

    Options = NextAlignOptions  # type: ignore[assignment]
    memorises = False

    def __init__(self, problem: Problem, options: NextAlignOptions, seed: int) -> None:
        super().__init__(problem, options, seed)
        if not len(problem.seeds):
            raise InputError("The nextalign encoder places nodes by the seeds: give it some.")
        generator = torch.Generator().manual_seed(seed)
        self.positions = Positions(problem, options)
        self.attention = None
        if options.model in ("full", "relgcn_c"):
            self.attention = Attention(problem, options.alpha, generator)
        self.attributes = None
        if options.attributes and shared_attributes(problem):
            self.attributes = Attributes(problem, options, generator)
        # An orthogonal start keeps the angles between positions, also for seeds admitted later.
        layer = torch.empty(len(problem.seeds), options.dim, device="cpu")
        nn.init.orthogonal_(layer, max(layer.shape) ** 0.5, generator)
        self.layer = nn.Parameter(layer)
        self.terms = FourTerms(options.score)
        # One bias for each kind of loss, starting from the score that counts as even odds.
        even = 0.4 if options.score == "dot" else -1.0
        self.bias = nn.Parameter(torch.full((3,), -even * options.sharpness, device="cpu"))
        self.set_anchors(torch.as_tensor(problem.seeds.trusted, device="cpu"))

    @classmethod
    def memory(cls, problem: Problem, options: NextAlignOptions) -> Mapping[str, float]:
        nodes, seeds = sum(problem.shape), len(problem.seeds)
        columns, width = min(options.columns, seeds), options.dim * (1 + (options.score == "l1"))
        drawn = 4 * min(options.batch_size, seeds) * (options.negatives + 2)
        return {
            "columns": 16.0 * (nodes + seeds) * (columns + ADJACENT),  # twice while they are built
            # A noise handler reads all nodes' vectors once for each of five folds.
            "dim": 4.0 * nodes * (6 * options.dim + 2 * width) + 24.0 * seeds * options.dim,
            "attributes": 40.0 * nodes * len(shared_attributes(problem)) * options.attributes,
            "batch_size": 16.0 * drawn * width + 24.0 * min(drawn, nodes) * columns,
        }

    def set_anchors(self, anchors: Tensor) -> None:
        self.positions.set_anchors(anchors)

    def forward(self, nodes: Tensor) -> Tensor:
        return self._embed(self._attention(), nodes)

    def _attention(self) -> Tensor:
        anchors = self.positions.weights
        return torch.ones_like(anchors) if self.attention is None else self.attention(anchors)

    def _embed(self, attention: Tensor, nodes: Tensor) -> Tensor:
        rows, places = _distinct(self.positions.rows[nodes])
        table = torch.cat([self._vectors(attention, block) for block in rows.split(BLOCK)])
        return embedding(places, table)

    def _vectors(self, attention: Tensor, rows: Tensor, hidden: Tensor | None = None) -> Tensor:
        vectors = self.positions(rows, attention, self.layer, hidden)
        if self.attributes is not None:
            vectors = vectors + self.attributes(rows)
        return normalize(vectors, self.options.norm)

    def score(self, source: Tensor, target: Tensor) -> Tensor:
        return self.terms(source, target)

    def loss(self, batch: Batch) -> Tensor:
        """J_a + J_x + J_ax, and the same logistic loss on the seed itself while it is hidden.

        Only the asking anchor is merged. The nodes drawn for it are read as unmatched nodes are.
        """
        options, attention = self.options, self._attention()
        embed = self._for_samplers(attention, batch)
        contexts = [batch.positives(side, graph, 1, embed)[:, 0] for side, graph in DRAWS]
        negatives = [
            _distinct(batch.negatives(side, graph, options.negatives, embed))
            for side, graph in DRAWS
        ]
        # One pass for all rows, since each pass costs a gradient of the whole linear layer.
        rows = [*batch.pairs.T, *self.positions.rows[batch.pairs].T, *contexts]
        rows += [distinct for distinct, _ in negatives]
        vectors = self._vectors(attention, torch.cat(rows), hidden=batch.seeds.repeat(2))
        parts = vectors.split([len(part) for part in rows])
        apart, merged, context, tables = parts[:2], parts[2:4], parts[4:8], parts[8:]

        def logistic(kind: int, query: Tensor, positive: Tensor, draw: int) -> Tensor:
            graph = DRAWS[draw][1]
            true = self.terms(positive, query, graph)
            false = self.terms.listed(tables[draw], negatives[draw][1], query, graph)
            true, false = (options.sharpness * s.float() + self.bias[kind] for s in (true, false))
            return softplus(-true) + softplus(false).sum(1)

        losses = [
            logistic(0, merged[side], context[side], side)
            + options.cross_weight * logistic(1, merged[side], context[2 + side], 2 + side)
            + options.pair_weight * logistic(2, apart[side], apart[1 - side], 2 + side)
            for side in (0, 1)
        ]
        return losses[0] + losses[1]

    def _for_samplers(self, attention: Tensor, batch: Batch) -> Callable[[Tensor], Tensor]:
        """`forward`, but with the batch's ends worked out once: every draw asks for them."""
        with torch.no_grad():
            ends = self._embed(attention, batch.pairs.T)

        def embed(nodes: Tensor) -> Tensor:
            for side in (0, 1):
                if nodes.is_set_to(batch.pairs[:, side]):
                    return ends[side]
            return self._embed(attention, nodes)

        return embed

    def encode(self, anchors: Floats) -> VectorScores:
        device = self.layer.device
        with torch.no_grad():
            self.set_anchors(torch.as_tensor(anchors, device=device))
            vectors = self(torch.arange(sum(self.problem.shape), device=device))
            factors = self.terms.factors(*vectors.split(self.problem.shape))
        source, target = (part.float().cpu().numpy() for part in factors)
        return VectorScores(source, target, self.options.score, device=str(device))


def _distinct(rows: Tensor) -> tuple[Tensor, Tensor]:
    """A list that covers `rows`, and the place of each in it."""
    if rows.is_cpu:
        return rows.unique(return_inverse=True)
    # On a GPU, repeats cost less than the wait for their number.
    return rows.flatten(), torch.arange(rows.numel(), device=rows.device).view(rows.shape)
