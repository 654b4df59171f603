"""Entropic optimal transport on each node's best candidates."""

import numpy as np
import scipy.sparse as sp
from pydantic import Field

from alignkit import Judgement, Matcher, Matching, VectorScores
from alignkit_basics.matchers.csls import NEIGHBOURS, crowding


class Sinkhorn(Matcher):
    """Nodes compete for partners: a node that many want becomes dearer for all."""

    class Options(Matcher.Options):
        candidates: int = Field(30, ge=2)
        """How many candidates each node brings to the competition."""
        temperature: float = Field(0.25, gt=0)
        """The softness of the competition, in units of the usual gap between rivals."""
        balance: float = Field(0.9, gt=0, lt=1)
        """Near 1 every node must find a partner; lower values let more go without."""
        iterations: int = Field(50, ge=1)
        """Rounds of scaling the rows and the columns."""
        partial: bool = False
        """Start from CSLS, and never favour a node because no other wants it."""

    def match(self, scores: VectorScores, judgement: Judgement) -> Matching:
        """Unbalanced scaling (Chizat et al., 2018): a = (K b)^-balance, b = (K' a)^-balance.

        The plan's logarithm is the score plus one price for each node, so that pairs outside the
        sparse K = exp(score / temperature) keep a rank. With `partial`, every node also has the
        choice of no partner, at a CSLS of 0: a = (1 + K b)^-balance, so no price is negative.
        """
        options, problem = self.options, self.problem
        listed = scores.shortlist(options.candidates, problem.free(0), problem.free(1))
        if not len(listed):
            return self.choose(scores, judgement)
        heat = options.temperature * listed.spacing()
        values = listed.values.astype(np.float64)
        if options.partial:
            ours, theirs = (crowding(s.top(NEIGHBOURS)) / 2 for s in (listed, listed.transposed()))
            scores = scores.shifted(-ours, -theirs)
            logits = (values - ours[listed.sources] - theirs[listed.targets]) / heat
        else:
            logits = (values - np.median(listed.values)) / heat
        entries = np.exp(logits.clip(-150, 150)), (listed.sources, listed.targets)
        kernel = sp.csr_array(entries, shape=problem.shape)
        rows, columns = np.ones(problem.shape[0]), np.ones(problem.shape[1])
        for _ in range(options.iterations):
            rows = _scaling(options.partial + kernel @ columns, options.balance)
            columns = _scaling(options.partial + rows @ kernel, options.balance)
        priced = scores.shifted(heat * np.log(rows), heat * np.log(columns))
        return self.choose(priced, judgement)


def _scaling(mass: np.ndarray, balance: float) -> np.ndarray:
    return np.where(mass > 0, mass, 1) ** -balance
