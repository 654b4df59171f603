"""What a model's features mean, and how much of a pair's log-odds its rivals really cost.

The default method books all that follows the weighing of the evidence as one feature, `REST`. It
holds the competition for the two nodes, which speaks against a pair, and the calibration, which
only flattens large sums.
"""

import re

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.model.matching import Contributions

REST, RIVALS = "rivals and calibration", "rivals"
REAL_RIVAL = 0.01  # the least probability that the page writes as a number
NEGLIGIBLE = 0.05  # log-odds
BLOCK = 2**16  # pairs that are looked up at once, and the most points of a curve

#: By a pattern for the feature's whole name. A field that goes by its own name needs none.
MEANINGS = {
    "base rate": "where a pair starts, since few of all possible pairs are matches",
    r"all values( \(.*\))?": "the words of the two whole records, whichever field they stand in",
    r"codes in text( \(.*\))?": "model numbers and other codes inside the names",
    r"numerals|.+ \(numerals\)": "the numbers inside the values, such as 2, II or Jr",
    "look-alikes": "how the pair stands against the nearest other records, and against relatives",
    "given as a seed": "the pair is a seed, which counts as far as the other seeds proved right",
    RIVALS: "other likely partners of either node, which compete with this pair",
    "shared neighbours": "neighbours of the two nodes that are matched to each other",
    "unshared neighbours": "neighbours whose match is no neighbour of the other node",
    "degrees": "how many neighbours each node has, and how close the two numbers are",
    "matches two steps away": "whether the neighbours' neighbours are matched to each other",
    "kinds of edge": "whether the two nodes have edges of corresponding relations",
    "conflicts and doubts": "a limit for another identifier, an opposite sign or a loose synonym",
    "conflicts": "a limit for differing in an individual field, as relatives do",
    "answers": "what your answers about other pairs have taught about pairs like this one",
    "no known seeds": "a limit, since the run had to guess its own starting pairs",
    r"names of neighbours( \(.*\))?": "how alike the names of the two nodes' neighbours are",
    r".+ \(names\)( \(.*\))?": "how alike the names of the neighbours along this relation are",
    r".+ \(words\)": "the same field, compared word by word",
    r".+ \(meaning\)": "the same field, by what a sentence model takes it to mean",
    r".+ \(senses\)": "the same field, word by word, with synonyms and translations",
    "parents, domain, range and definition": "how alike the ontologies place and define the terms",
    "stated disjointness": "a limit, since with a surer match it would join disjoint classes",
    r".+ \(parts\)": "the same field, by the share of its rarer words that both have",
}


def meaning(feature: str) -> str | None:
    return next((text for name, text in MEANINGS.items() if re.fullmatch(name, feature)), None)


def contested(pairs: Ints, likely: Ints, owner: Ints, entity: Ints) -> Mask:
    """(P,) whether either node is also in a `likely` pair with another entity of the same graph.

    Nodes are numbered through all graphs, and `owner` and `entity` are (N,).
    """
    found = np.zeros(len(pairs), bool)
    if not len(pairs):
        return found
    nodes, others = np.r_[likely, likely[:, ::-1]].T
    for graph in np.flatnonzero(np.bincount(owner[others])):
        # Unless the least and the greatest of a node's likely entities are the other's, it has one.
        own, entities = owner[others] == graph, np.int32(entity.max() + 1)
        least, most = np.full(len(owner), entities), np.full(len(owner), np.int32(-1))
        for extreme, bound in (np.minimum, least), (np.maximum, most):
            extreme.at(bound, nodes[own], entity[others[own]].astype(np.int32))
        for first in range(0, len(pairs), BLOCK):
            ends = pairs[first : first + BLOCK].T
            for node, other in ends, ends[::-1]:
                rows = np.flatnonzero(owner[other] == graph)
                node, other = node[rows], entity[other[rows]]
                found[first + rows] |= (least[node] < other) | (most[node] > other)
    return found


def rival_costs(shares: Contributions, has_rival: Mask) -> Floats:
    """(P,) the part of `REST` that is due to rivals, and 0 for a pair that has none.

    The pairs without a rival show the calibration g, as final = g(evidence). It rises and keeps
    even odds even, so its points are the two columns, each sorted. Then

        cost = min(g^-1(final) - evidence, 0).
    """
    if REST not in shares.features:
        return np.zeros(len(has_rival))
    final = shares.values.sum(1)
    evidence = final - shares.values[:, shares.features.index(REST)]
    step = 1 + np.count_nonzero(~has_rival) // BLOCK
    after, before = (np.sort(np.append(sums[~has_rival], 0))[::step] for sums in (final, evidence))
    costs = np.interp(final, after, before - after)
    costs += final - evidence
    return np.minimum(costs, 0, out=costs) * has_rival
