"""What surrounds the `groups` (N,) of records, by the `pairs` (P, 2) that were compared."""

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.pairs import distinct, grouped
from alignkit.fields import mixture
from alignkit.fields.agglomeration import summed
from alignkit.fields.fit import Fit
from alignkit.fields.group_odds import LEVEL, SCORE, SEEDS
from alignkit.fields.mixture import Rivals
from alignkit.fields.survey import Survey

SAMPLED_LINKS = 5  # between two groups that a search brought together


def between_groups(survey: Survey, groups: Ints, counted: Mask, rng: np.random.Generator) -> Ints:
    """Links of large groups to their nearest others, which their own members crowded out."""
    nodes = rng.permutation(np.flatnonzero(counted))
    nodes = nodes[np.argsort(groups[nodes], kind="stable")]
    sizes = np.bincount(groups[nodes])
    firsts = np.cumsum(sizes) - sizes
    if sizes.max() <= mixture.RIVALS:
        return survey.candidates[:0]
    chosen = np.bincount(nodes[firsts[sizes > 0]], minlength=len(groups)) > 0
    found = [survey.search(one, mixture.KEPT, chosen) for one in survey.searches]
    ends = groups[np.concatenate([np.c_[one.sources, one.targets] for one in found])]
    ends = distinct(np.sort(ends[sizes[ends].max(1) > mixture.RIVALS], axis=1))
    ends = np.repeat(ends, SAMPLED_LINKS, axis=0)
    return survey.allowed_of(nodes[firsts[ends] + rng.integers(sizes[ends])])


def rivals_of(groups: Ints, pairs: Ints, scores: Floats) -> tuple[Rivals, Ints, Floats]:
    """Each node's scores for other entities; and (2 P,) each end's for the other end's."""
    nodes, others = pairs.ravel(), groups[pairs[:, ::-1].ravel()]
    ends, sums, rows = summed(
        np.c_[nodes, others], np.repeat(np.c_[np.ones_like(scores), scores], 2, 0)
    )
    means, foreign = sums[:, 1] / sums[:, 0], groups[ends[:, 0]] != ends[:, 1]
    rivals = Rivals.of(len(groups), ends[foreign, 0], means[foreign])
    # A record that met only its own entity has the rivals that its fellows met.
    lacking = np.isnan(rivals.best[:, mixture.RIVALS - 1])
    needed = foreign & (np.bincount(groups, lacking) > 0)[groups[ends[:, 0]]]
    met, sums, _ = summed(np.c_[groups[ends[needed, 0]], ends[needed, 1]], sums[needed])
    shared = Rivals.of(len(groups), met[:, 0], sums[:, 1] / sums[:, 0]).best[groups[lacking]]
    rivals.best[lacking] = np.fmax(rivals.best[lacking], shared)
    return rivals, nodes, np.where(foreign, means, -np.inf)[rows]


def choices(
    survey: Survey, groups: Ints, pairs: Ints, fit: Fit, sums: Floats
) -> tuple[Ints, Floats, Ints]:
    """(U, 2) records and entities that they could be in, the sums, and the places at stake."""
    both = np.c_[pairs.ravel(), groups[pairs[:, ::-1].ravel()]]
    ends, rows = grouped(both)
    hopeful = np.repeat(sums[:, SCORE] > sums[:, LEVEL] - 2 * fit.spacing, 2) | np.repeat(
        sums[:, SEEDS] > 0, 2
    )
    kept = np.flatnonzero(
        ((np.bincount(rows, hopeful) > 0) | (groups[ends[:, 0]] == ends[:, 1]))[rows]
    )
    ends, sums, _ = summed(both[kept], sums[kept // 2])
    graph = np.where(survey.repeats[owner := survey.owner[ends[:, 0]]], -1, owner)
    if (graph < 0).all():
        return ends, sums, np.arange(len(ends))
    slots = np.where(graph >= 0, ends[:, 1] * len(survey.graphs) + graph, -1 - np.arange(len(ends)))
    return ends, sums, np.unique(slots, return_inverse=True)[1]
