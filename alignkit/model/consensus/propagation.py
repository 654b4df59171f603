"""The `propagation` encoder."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp
from pydantic import Field, PositiveInt

from alignkit.arrays import Floats
from alignkit.core.contracts import Encoder
from alignkit.core.graph import Graph
from alignkit.core.problem import Problem
from alignkit.model.consensus.kernels.vectors import (
    blend,
    random_labels,
    spread,
    symmetric_normalised,
    to_unit,
)
from alignkit.model.consensus.slots import half_edges
from alignkit.search import VectorScores


class _Steps:
    """One graph's sparse operators: node to node, node to relation and relation to node."""

    def __init__(self, graph: Graph) -> None:
        self.along = symmetric_normalised(graph.adjacency)
        self.kinds: sp.csr_array | None = None
        if len(graph.relations) > 1:
            nodes, _, kinds = half_edges(graph, graph.directed)
            self.kinds = sp.csr_array(
                (np.ones(len(nodes), np.float32), (nodes, kinds)),
                (graph.size, kinds.max(initial=0) + 1),
            ).sqrt()
            self.holders = self.kinds.T.tocsr()


class Propagation(Encoder):
    """Spreads a random label from each anchor over nodes and relations. It has no parameters.

    With X (n, d) the labels and A the normalised adjacency, a node's position is its row of
    sum_t (1 - restart)^t A^t X: a random walk with restart, projected to d dimensions. Where edges
    have relations, each relation also takes the labels of its nodes and hands them back.
    """

    class Options(Encoder.Options):
        dim: PositiveInt = 128
        """The width of the labels. Narrow ones blur anchors together."""
        steps: PositiveInt = 3
        """How far labels travel."""
        restart: float = Field(0.15, ge=0, lt=1)
        """The walk's chance of returning to its anchor."""
        relation_weight: float = Field(0.3, ge=0)
        """What the labels from relations count, beside 1 for those from nodes."""

    @classmethod
    def memory(cls, problem: Problem, options: Options) -> dict[str, float]:
        return {"dim": 4.0 * options.dim * (sum(problem.shape) + 2 * max(problem.shape))}

    @cached_property
    def _steps(self) -> list[_Steps]:
        return [_Steps(self.problem.source), _Steps(self.problem.target)]

    def encode(self, anchors: Floats) -> VectorScores:
        pairs = self.problem.seeds.pairs
        labels = random_labels(np.random.default_rng(self.seed), len(pairs), self.options.dim)
        typed = all(steps.kinds is not None for steps in self._steps)
        positions = []
        for side, steps in enumerate(self._steps):
            shape = self.problem.shape[side], len(pairs)
            start = sp.csr_array((anchors, (pairs[:, side], np.arange(len(pairs)))), shape)
            positions.append(self._walk(steps, spread(start, labels), typed))
        return VectorScores(positions[0], positions[1], "dot")

    def _walk(self, steps: _Steps, wave: Floats, typed: bool) -> Floats:
        position = wave.copy()
        for step in range(1, self.options.steps + 1):
            wave = spread(steps.along, wave)
            blend(position, wave, (1 - self.options.restart) ** step, unit=False)
        to_unit(position)
        if typed and steps.kinds is not None:
            returned = to_unit(spread(steps.kinds, to_unit(spread(steps.holders, position))))
            blend(position, returned, self.options.relation_weight, unit=True)
        return position
