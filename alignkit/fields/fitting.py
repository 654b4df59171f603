"""From a survey to the fitted `FittedFields`. Each large type of node gets weights of its own."""

import numpy as np

from alignkit.arrays import Ints
from alignkit.core.pairs import among, distinct
from alignkit.fields.comparisons import agreement
from alignkit.fields.lookalikes import Probes
from alignkit.fields.mixture import Candidates, Mixture
from alignkit.fields.model import FittedFields
from alignkit.fields.survey import Survey
from alignkit.fields.types import is_term
from alignkit.search import SparseScores

RANDOM_PAIRS = 20_000
OWN_FIT = 100  # the nodes that a type needs on both sides to get weights of its own


def fit_fields(survey: Survey, overlap: float | None = None) -> FittedFields:
    """`overlap` is the share of the smaller graph's nodes that have a partner, if it is known."""
    problem, layout, comparisons = survey.problem, survey.layout, survey.comparisons
    seeds, forbidden = problem.seeds.pairs[:, layout.order], problem.forbidden[:, layout.order]
    found = distinct(np.concatenate([np.c_[one.sources, one.targets] for one in survey.proposals]))
    proposed, within = np.split(found, [np.searchsorted(found[:, 0], layout.rows)])
    probed = layout.probes[within[:, 0] - layout.rows]
    listed = distinct(np.r_[proposed, seeds])
    trusted = among(listed, seeds[problem.seeds.trusted])
    keep = trusted | survey.types.allowed(*listed[:, layout.order].T) & ~among(listed, forbidden)
    listed, trusted = listed[keep], trusted[keep]

    row_group, column_group = _groups(survey, one_group=overlap is not None)
    terms = is_term(problem.graphs[layout.turned])
    rng, fits = np.random.default_rng(0), []
    probabilities, votes = np.zeros((2, len(listed)), np.float32)
    for group in range(row_group.max() + 1):
        searched = (column_group == group) | (group not in column_group)
        rows, columns = np.flatnonzero(row_group == group), np.flatnonzero(searched)
        ours = row_group[listed[:, 0]] == group
        pairs = listed[ours]
        candidates = Candidates(
            pairs[:, 0].copy(),
            pairs[:, 1].copy(),
            agreement(comparisons, *pairs.T),
            among(pairs, seeds).astype(np.int8) + trusted[ours],
            among(pairs, proposed),
        )
        random = distinct(np.c_[rng.choice(rows, RANDOM_PAIRS), rng.choice(columns, RANDOM_PAIRS)])
        random = random[~among(random, np.r_[pairs, forbidden])]
        own, probes = (
            within[searched[probed] & searched[within[:, 1]] & (probed != within[:, 1])],
            None,
        )
        if len(own):
            weight = len(rows) / searched[layout.probes].sum()
            probes = Probes(own[:, 0].copy(), agreement(comparisons, *own.T), weight)
        of_terms = bool(terms[rows].mean() > 0.5)
        fit, probabilities[ours], votes[ours] = Mixture(
            candidates,
            probes,
            agreement(comparisons, *random.T),
            (len(rows), len(columns)),
            # A term has little but its name, so no other field is drowned out by it.
            np.array([1 if of_terms else one.share for one in comparisons]),
            one_to_one=not survey.is_one_graph,
            true_pairs=None if overlap is None else overlap * layout.rows,
            of_terms=of_terms,
        ).fit()
        fits.append(fit)
    sources, targets = listed[:, layout.order].T.copy()
    scores = SparseScores(problem.shape, sources, targets, probabilities)
    return FittedFields(scores, votes, among(listed, proposed), survey, fits, row_group)


def _groups(survey: Survey, one_group: bool) -> list[Ints]:
    """For rows and columns, the fit that each belongs to, or -1. Small types share one."""
    groups = survey.types.groups()[survey.layout.order]
    sizes = [np.bincount(side, minlength=max(g.max() for g in groups) + 1) for side in groups]
    apart = (np.minimum(*sizes) >= OWN_FIT) & (not one_group)
    label = np.where(apart, np.arange(len(apart)), -1)
    used = np.unique(label[groups[0]])
    number = np.where(np.isin(label, used), np.searchsorted(used, label), -1)
    return [number[side] for side in groups]
