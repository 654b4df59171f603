"""Describes a seed by how it fares against the other candidates for its two nodes."""

import numpy as np

from alignkit import Problem, SeedEvidence, VectorScores
from alignkit.arrays import Floats, Ints, Mask

RIVALS = 32
CROWD = 10  # the nearest rivals, whose mean score measures the crowding, as in CSLS
#: For the source and for the target, `_against_rivals`. Then the score, and the gap in degree.
FEATURES = 8
OVER_CROWD = [0, 3]


def competition(evidence: SeedEvidence, problem: Problem, wanted: Mask) -> Floats:
    """(M, FEATURES), with zeros for the seeds that are not `wanted` (M,). Higher is better."""
    pairs = problem.seeds.pairs
    features = np.zeros((len(pairs), FEATURES), np.float32)
    for rows, scores in evidence.scores():
        if len(rows := rows[wanted[rows]]):
            sources, targets = pairs[rows].T
            degrees = problem.source.degrees[sources], problem.target.degrees[targets]
            features[rows] = np.c_[
                _against_rivals(scores, sources, targets),
                _against_rivals(scores.transposed(), targets, sources),
                scores.at(sources, targets),
                -np.abs(np.log1p(degrees[0]) - np.log1p(degrees[1])),
            ]
    return features


def _against_rivals(scores: VectorScores, nodes: Ints, partners: Ints) -> Floats:
    """(P, 3) a pair's lead over its node's crowd and its best rival, and minus its log rank."""
    asking, places = np.unique(nodes, return_inverse=True)
    best = scores.top(RIVALS + 1, np.isin(np.arange(scores.shape[0]), asking))
    found, values = (part.reshape(len(asking), -1)[places] for part in (best.targets, best.values))
    # The partner goes last, where it is cut off. If it is the only node, it ties with itself.
    order = np.argsort(found == partners[:, None], axis=1, kind="stable")
    rivals = np.take_along_axis(values, order, 1)[:, : max(1, values.shape[1] - 1)]
    leads = scores.at(nodes, partners)[:, None] - rivals
    return np.c_[leads[:, :CROWD].mean(1), leads[:, 0], -np.log1p((leads < 0).sum(1))]
