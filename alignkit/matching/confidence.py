"""The probability that a match is right, without any test pair.

An encoder has memorised its seeds, so their scores say nothing about other pairs'. The witnesses
are instead a match's lead over its rivals, and whether the other matches bear it out. A logistic
model weighs them twice: the second time, each neighbour counts as far as the first believed it.
"""

import numpy as np
from scipy.special import expit

from alignkit.arrays import Floats, Ints
from alignkit.core.problem import Problem
from alignkit.matching.belief import Belief
from alignkit.matching.neighbours import Neighbours, signatures
from alignkit.scores import SparseScores

# Each sign's weight in the two passes, from `python -m benchmarks.confidence --fit`.
WEIGHTS = {
    "constant": (-1.4, -1.21),
    "score's lead": (0.51, 0.56),
    "tie": (-2.99, -2.31),
    "alike": (0.79, 0.6),
    "unalike": (-0.59, -0.76),
    "degree mismatch": (-0.92, -0.77),
    "agreement": (2.27, 1.6),
    "agreement over chance": (0.72, 1.03),
    "agreement's lead on both sides": (1.8, 1.92),
    "agreement's lead on one side": (1.1, 0.79),
    "mean confidence": (0.94, 1.62),
}
UNKNOWN = 0.5  # every match's confidence before the first pass
FAR = 10  # no lead counts for more


class Witnesses:
    """The signs for and against the `chosen` rows of `listed`, beside the (K, 2) kept seeds."""

    def __init__(
        self,
        problem: Problem,
        listed: SparseScores,
        chosen: Ints,
        seeds: Ints,
        belief: Belief | None,
    ) -> None:
        self.chosen, self.shape = chosen, problem.shape
        self.pairs = pairs = np.c_[listed.sources, listed.targets]
        self.neighbours = Neighbours(problem, pairs, np.r_[pairs[chosen], seeds])
        likeness = np.zeros(len(pairs)) if belief is None else belief.log_odds(*pairs.T)
        self.twins = np.maximum(*(self._twins(problem, side, likeness) for side in (0, 1)))
        lead, _ = self._leads(listed.values / listed.spacing())
        own, named = likeness[chosen], belief is not None
        self.fixed = {
            "constant": np.ones(len(chosen)),
            "score's lead": np.arcsinh(2 * np.maximum(lead, 0)),
            "tie": (np.abs(lead) < 1e-3) | (self.twins > 1),
            "alike": named * np.logaddexp(0, own + 3),
            "unalike": named * np.logaddexp(0, -own - np.log(problem.shape[1])),
            "degree mismatch": _degree_mismatch(problem, pairs[chosen], seeds),
        }

    def confidence(self, seed_confidence: Floats) -> Floats:
        confidence = np.full(len(self.chosen), UNKNOWN)
        for step in range(2):
            signs = self.signs(confidence, seed_confidence)
            odds = sum(weights[step] * signs[name] for name, weights in WEIGHTS.items())
            confidence = np.minimum(expit(odds), 1 / self.twins)
        return confidence

    def signs(self, confidence: Floats, seed_confidence: Floats) -> dict[str, Floats]:
        """(C,) arrays by name, given how far the chosen matches and the seeds are believed."""
        cosine, lift = self.neighbours.agreement(np.r_[confidence, seed_confidence])
        least, most = self._leads(cosine)
        return self.fixed | {
            "agreement": cosine[self.chosen],
            "agreement over chance": lift[self.chosen],
            "agreement's lead on both sides": np.tanh(5 * least),
            "agreement's lead on one side": np.tanh(5 * most),
            "mean confidence": np.full(len(least), np.log(confidence.mean() + 0.01)),
        }

    def _leads(self, values: Floats) -> tuple[Floats, Floats]:
        """The lesser and the greater of a match's leads over the best rival of each end."""
        rivals = values.astype(np.float64)
        rivals[self.chosen] = -np.inf
        leads = []
        for nodes, size in zip(self.pairs.T, self.shape, strict=True):
            best = np.full(size, -np.inf)
            np.maximum.at(best, nodes, rivals)
            leads.append(np.clip(values[self.chosen] - best[nodes[self.chosen]], -FAR, FAR))
        return np.minimum(*leads), np.maximum(*leads)

    def _twins(self, problem: Problem, side: int, likeness: Floats) -> Floats:
        """How many candidates on this side nothing tells from the chosen one, itself included."""
        marks = signatures((problem.source, problem.target)[side])[:, self.pairs[:, side]]
        nodes = self.pairs[:, 1 - side]
        choice = np.zeros(self.shape[1 - side], np.int64)
        choice[nodes[self.chosen]] = self.chosen
        rows = choice[nodes]
        same = (marks == marks[:, rows]).any(0) & (likeness > likeness[rows] - 0.5)
        return np.bincount(nodes, same)[nodes[self.chosen]]


def _degree_mismatch(problem: Problem, pairs: Ints, seeds: Ints) -> Floats:
    """How unusual each pair's ratio of degrees is among the seeds'. One graph may be denser."""
    own, usual = (
        np.log1p(problem.source.degrees[rows[:, 0]]) - np.log1p(problem.target.degrees[rows[:, 1]])
        for rows in (pairs, seeds if len(seeds) else pairs)
    )
    centre = np.median(usual)
    return np.log1p(np.abs(own - centre) / (np.abs(usual - centre).mean() + 0.1))
