"""Estimates the share of nodes that have a partner, from decoys.

Seeds show only nodes that have one. A hidden seed with its partner taken away, a decoy, shows a node
that has none. If hidden seeds, decoys and all other nodes get a match at the rates a, d and o, then

    share of the other nodes that have a partner = (o - d) / (a - d)
"""

import numpy as np

from alignkit.arrays import Floats
from alignkit_consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit_consensus.regression import Choices
from alignkit_consensus.rounds import Fold


def match_rates(fold: Fold, side: int, hidden: Choices, weights: Floats) -> Floats:
    """(a, d, o), each times the number of right seeds that it rests on.

    The rate o is that of nodes with as many matched neighbours as the seeds have. Otherwise nodes
    that the matches have not reached yet would count as partnerless, and caution would halt them.
    """
    setting, candidates = fold.setting, fold.evidence.candidates
    size, ends = setting.shape[side], setting.pairs[fold.held.hidden, side]
    nodes = (candidates.sources, candidates.targets)[side]
    mass = np.bincount(nodes, fold.posterior.marginals.probability**HYPER.sureness_exponent, size)
    grade = (2 * np.log2(fold.evidence.ends[side].placed + 1)).astype(int)
    others = np.bincount(setting.pairs[:, side], minlength=size) == 0
    usual = (np.bincount(grade, mass * others) + 1) / (np.bincount(grade, others) + 1)
    decoys = hidden.without_partners()
    false = np.bincount(
        decoys.group, decoys.probabilities(weights) ** HYPER.sureness_exponent, len(ends)
    )
    return np.array([mass[ends], false, usual[grade[ends]]]) @ hidden.counts


def partnered_share(rates: Floats) -> float:
    seeds, decoys, others = rates
    share = (others - decoys + 0.5) / (max(seeds - decoys, 0) + 0.5)
    return float(np.clip(share, HYPER.least_overlap, 1))
