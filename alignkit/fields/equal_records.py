"""The entities that were found, and how records join them that only copy another."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from alignkit.arrays import Floats, Ints, Mask
from alignkit.fields import mixture
from alignkit.fields.fit import Fit
from alignkit.fields.group_odds import GroupOdds
from alignkit.fields.mixture import Rivals
from alignkit.fields.survey import Survey
from alignkit.fields.weights import agreement


@dataclass(frozen=True, eq=False)
class Entities:
    """Attributes:
    groups, confidence: (N,) each node's entity, and the probability that it belongs there.
    pairs, probability: (L, 2) the pairs that were weighed, and (L,) what each says by itself.
    shares: (L, F + 3) their log-odds: the base rate, the comparisons, look-alikes and conflicts,
        and in a further column what answers have taught, if the fit has a lesson.
    """

    groups: Ints
    confidence: Floats
    pairs: Ints
    probability: Floats
    shares: Floats
    fit: Fit


def with_copies(
    found: Entities, survey: Survey, judge: GroupOdds, rarity: Floats, rivals: Rivals, vouched: Mask
) -> Entities:
    """Equal records are one entity, unless their values say too little to tell."""
    counted = survey.distinct == np.arange(len(survey.owner))
    fit, copies = found.fit, np.flatnonzero(~counted)
    first = survey.distinct[copies]
    pairs = agreement(survey.similarities(first, first), rarity, first, first)
    scores, full = fit.weights.scores(pairs)
    level = Rivals(rivals.best[first]).levels(fit.spacing)[:, mixture.RIVALS]
    # What copies are like is known, and their number shows how often a record has one.
    exact = replace(
        fit,
        shares=np.eye(mixture.KINDS)[0],
        base_rate=float(logit((len(copies) + 0.5) / (len(counted) + 1))),
    )
    odds = exact.log_odds(exact.ratios(scores, full, level), 1 / judge.population)
    alone, same = np.bincount(found.groups, counted)[found.groups] <= 1, odds > 0
    same |= vouched[copies]
    groups, confidence = found.groups.copy(), found.confidence.copy()
    groups[copies[same]] = groups[first[same]]
    confidence[copies] = np.where(
        same, expit(odds) * np.where(alone, 1, confidence)[first], expit(-odds)
    )
    confidence[first[same & alone[first]]] = confidence[copies[same & alone[first]]]
    links = np.r_[found.pairs, np.c_[first, copies]], np.r_[found.probability, expit(odds)]
    return Entities(
        groups,
        confidence,
        *links,
        np.r_[found.shares, judge.shares(fit, pairs, odds, odds, odds)],
        fit,
    )
