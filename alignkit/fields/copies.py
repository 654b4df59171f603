"""Finds candidates that are copies of each other, of which any is a right partner.

They would otherwise split a node's probability, and pass for each other's rivals.
"""

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.fields import constants
from alignkit.fields.competition import is_best
from alignkit.fields.fit import Fit
from alignkit.fields.mixture import Rivals
from alignkit.fields.relatives import Conflicts
from alignkit.fields.survey import Survey
from alignkit.fields.weights import Agreement


def lesser_copies(survey: Survey, fit: Fit, pairs: Ints, scores: Floats, seeded: Mask) -> Mask:
    """(P,) the pairs whose node has a better pair, or a seed, with a copy of the same record."""
    size, conflicts, found = (
        len(survey.owner),
        Conflicts(survey.comparisons),
        np.zeros(len(pairs), bool),
    )
    best = Rivals.of(size, pairs.ravel(), np.repeat(scores, 2)).best
    vouched = np.bincount(pairs[seeded].ravel(), minlength=size) > 0  # a seed is half the proof
    gap = (
        np.nan_to_num(-np.diff(best)) > (constants.COPY_GAP * fit.spacing / (1 + vouched))[:, None]
    )
    last = gap.shape[1] - 1 - gap[:, ::-1].argmax(1)
    floor = np.where(gap.any(1), best[np.arange(size), last], np.inf)
    for nodes, others in pairs.T, pairs.T[::-1]:
        # A record that another node wants as much is that node's to compete for.
        leads = (scores >= floor[nodes]) & ~(best[others, 1] > scores - fit.spacing)
        first = is_best(nodes, np.where(leads, scores + 1e3 * seeded, -np.inf))
        chosen = np.zeros(size, np.int64)
        chosen[nodes[first]] = others[first]
        rows = np.flatnonzero(leads & ~first)
        ends = chosen[nodes[rows]], others[rows]
        alike = survey.similarities(*ends)
        score, full = fit.weights.scores(Agreement(alike, np.zeros_like(alike)))
        same = (score > constants.LOOSELY_ALIKE * full) & ~_differ_elsewhere(survey, *ends)
        found[rows] |= same & (conflicts.costs(alike, fit.conflicts).sum(1) > np.log(0.5))
    return found


def _differ_elsewhere(survey: Survey, ours: Ints, theirs: Ints) -> Mask:
    """Whether two records of one graph differ in a category that the other graph lacks."""
    differ = np.zeros(len(ours), bool)
    for values in survey.unpaired if len(ours) else ():
        differ |= (values[ours] != values[theirs]) & (np.minimum(values[ours], values[theirs]) > 0)
    return differ
