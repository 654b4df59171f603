"""Self-training on mutual nearest neighbours."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

from alignkit import PseudoLabeler, SparseScores, VectorScores
from alignkit.arrays import Floats, Ints, Mask
from alignkit_basics.matchers.csls import crowding


class MutualNeighbours(PseudoLabeler):
    """Pairs the nodes that are each other's nearest, once hubs are corrected for by CSLS."""

    class Options(PseudoLabeler.Options):
        neighbours: PositiveInt = 10
        """How many nearest nodes measure the crowding around a node."""
        lead: NonNegativeFloat = 1.0
        """How far a pair must be ahead of both nodes' runners-up, in usual gaps between rivals."""
        decay: float = Field(1.0, ge=0, le=1)
        """The factor by which `lead` shrinks after each proposal."""
        search_dim: PositiveInt = 192
        """Wider vectors are projected to this width to find candidates, then scored in full."""

    proposals = 0

    def state_dict(self) -> dict[str, Any]:
        return {"proposals": self.proposals}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.proposals = state["proposals"]

    def propose(self, scores: VectorScores, sources: Mask, targets: Mask) -> SparseScores:
        least_lead = self.options.lead * self.options.decay**self.proposals
        self.proposals += 1
        listed = self._projected(scores).shortlist(self.options.neighbours, sources, targets)
        if not len(listed):
            return listed
        listed = replace(listed, values=scores.at(listed.sources, listed.targets))
        ours, theirs = (
            crowding(side.top(self.options.neighbours)) for side in (listed, listed.transposed())
        )
        crowded = ours[listed.sources] + theirs[listed.targets]
        listed = replace(listed, values=listed.values - crowded / 2)
        lead = np.minimum(
            *(_leads(ends, listed.values) for ends in (listed.sources, listed.targets))
        )
        chosen = listed.select(lead > least_lead * listed.spacing())
        return replace(chosen, values=np.ones(len(chosen), np.float32))

    def _projected(self, scores: VectorScores) -> VectorScores:
        """A random orthogonal projection, which keeps products and L2 distances in expectation."""
        width, wanted = scores.source.shape[1], self.options.search_dim
        if scores.metric == "l1" or width <= wanted:
            return scores
        basis = np.linalg.qr(np.random.default_rng(self.seed).normal(size=(width, wanted))).Q
        basis = (basis * (width / wanted) ** 0.5).astype(np.float32)
        return replace(scores, source=scores.source @ basis, target=scores.target @ basis)


def _leads(nodes: Ints, values: Floats) -> Floats:
    """(P,) how far each node's best pair is ahead of its next; minus infinity for the others."""
    order = np.lexsort((-values, nodes))
    nodes, ranked = nodes[order], values[order]
    gaps = np.where(np.diff(nodes, append=-1) == 0, -np.diff(ranked, append=0), np.inf)
    leads = np.empty(len(order))
    leads[order] = np.where(np.diff(nodes, prepend=-1) != 0, gaps, -np.inf)
    return leads
