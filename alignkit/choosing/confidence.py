"""The probability that a match is right."""

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.choosing.candidates import spacing
from alignkit.problem import Problem
from alignkit.scores import SparseScores


def match_confidence(problem: Problem, listed: SparseScores, chosen: Ints, seeds: Ints) -> Floats:
    """A softmax over the rivals of both nodes."""
    if not len(chosen):
        return np.empty(0)
    odds = np.exp(
        ((listed.values - np.median(listed.values)) / spacing(listed) * 2.0).clip(-80, 80)
    )
    rows, columns = (np.bincount(nodes, odds)[nodes] for nodes in (listed.sources, listed.targets))
    return (odds / np.maximum(rows, columns))[chosen]
