"""Finds matches that together contradict what an ontology states to be disjoint.

If a and c have a member in common, as a class and its parent do, then their partners b and d have
one too. So the matches (a, b) and (c, d) cannot both hold if b and d, or classes above them, are
disjoint. The same goes for the other direction.
"""

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.graph import Graph
from alignkit.core.pairs import among
from alignkit.core.problem import Problem
from alignkit.io.readers.terms import OWL, RDFS, TYPE
from alignkit.search import SparseScores

DISJOINT = "stated disjointness"
SLIP = 0.1  # the share of such pairs that are right all the same, since axioms have mistakes too


def edges_of(graph: Graph, *relations: str) -> sp.csr_array:
    """(n, n) true from head to tail."""
    kinds = [at for at, name in enumerate(graph.relations) if name in relations]
    rows = np.flatnonzero(np.isin(graph.kinds, kinds))
    ends = graph.heads[rows], graph.tails[rows]
    return sp.csr_array((np.ones(len(rows), bool), ends), (graph.size, graph.size))


def ancestors(graph: Graph) -> sp.csr_array:
    """(n, n) true for each node itself and for all the classes above it."""
    parents = edges_of(graph, f"{RDFS}subClassOf", TYPE)
    above = reached = sp.eye_array(graph.size, dtype=bool, format="csr")
    while reached.nnz:
        reached = (reached @ parents) > above
        above = above + reached
    return above


def contradictions(graphs: tuple[Graph, Graph], pairs: Ints, others: Ints) -> sp.csr_array:
    """(len(pairs), len(others)) true where the two cannot both be matches."""

    found = sp.csr_array((len(pairs), len(others)), dtype=bool)
    stated = [edges_of(graph, f"{OWL}disjointWith") for graph in graphs]
    if not any(one.nnz for one in stated):
        return found
    above = [ancestors(graph) for graph in graphs]
    for side, other in (0, 1), (1, 0):
        if not stated[side].nnz:
            continue
        below = above[other].T.tocsr()
        rows, columns = (below[pairs[:, other]] @ below[others[:, other]].T).nonzero()
        excluded = above[side] @ (stated[side] + stated[side].T)
        # A class that its own ontology already rules out says nothing about a match.
        sound = (excluded * above[side]).sum(1) == 0
        ours, theirs = pairs[rows, side], others[columns, side]
        clash = ((excluded[ours] * above[side][theirs]).sum(1) > 0) & sound[ours] & sound[theirs]
        clash &= pairs[rows, other] != others[columns, other]  # those are rivals
        found += sp.csr_array((clash[clash], (rows[clash], columns[clash])), found.shape)
    return found


def contradicted(graphs: tuple[Graph, Graph], pairs: Ints, matches: Ints) -> Mask:
    """(len(pairs),) which pairs one of the matches rules out."""
    return contradictions(graphs, pairs, matches).sum(1) > 0


def factors(problem: Problem, probabilities: SparseScores) -> Floats:
    """(P,) factors on the probabilities, after which no two likely pairs contradict each other.

    Trusted pairs stay. Of the others, that stays first which most outweighs those that it
    contradicts, so a homonym that contradicts several matches gives way to them. A pair of
    probability q that gives way to one of p >= q is left with q (1 - p) / (1 - p q) <= 1/2.
    """
    found, likely = np.ones(len(probabilities)), np.flatnonzero(probabilities.values > 0.5)
    pairs = np.c_[probabilities.sources[likely], probabilities.targets[likely]]
    against = contradictions(problem.graphs, pairs, pairs)
    rows = np.flatnonzero(np.diff(against.indptr))
    against, likely = against[rows][:, rows], likely[rows]
    trusted = among(pairs[rows], problem.seeds.pairs[problem.seeds.trusted])
    sure = probabilities.values[likely].astype(float).clip(max=1 - 1e-6)
    undecided = np.ones(len(rows), bool)
    while undecided.any():
        kept = np.argmax(undecided * (trusted + sure / (sure + against @ (sure * undecided))))
        lost = against.indices[against.indptr[kept] : against.indptr[kept + 1]]
        lost = lost[undecided[lost] & ~trusted[lost]]
        rival = np.maximum(sure[kept], sure[lost])
        found[likely[lost]] = ((1 - rival) / (1 - rival * sure[lost])).clip(SLIP, 0.499)
        undecided[kept] = undecided[lost] = False
    return found
