"""Choose the pairs whose answers would help the next run most."""

import numpy as np

from alignkit.arrays import Ints
from alignkit.review.findings import Findings


def choose_questions(findings: Findings, budget: int) -> Ints:
    """(N, 2) up to `budget` pairs, the most useful first."""
    pairs, p = findings.matches, findings.confidence
    value = p * (1 - p) * findings.neighbourhoods.links[0].degrees[pairs[:, 0]]
    order = np.argsort(-value, kind="stable")[:budget]
    return pairs[order[value[order] > 0]]
