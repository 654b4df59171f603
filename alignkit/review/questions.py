"""Choose the pairs whose answers would help the next run most.

A pair believed with probability p turns out right with that probability, and then adds the missing
1 - p of an anchor for all its neighbours. Its worth is therefore

    p (1 - p) sqrt(min(reach(u), reach(v))),    reach(u) = sum of need(a) over u's neighbours a,

where need(a) = (1 - a's best probability) / sqrt(degree(a)): one more anchor matters most to a
doubtful node with few neighbours. The outer root is there because a hub tells few nodes apart.

An answer also teaches the model of the fields. Those questions are chosen in `telling`, and
for tables, which have no neighbours to help, they are all that is asked.
"""

import heapq
from collections.abc import Iterator

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import distinct, rows_of
from alignkit.fields.teaching import pair_decisions
from alignkit.review.index import ResultIndex
from alignkit.review.reasons import REST
from alignkit.review.telling import compared, reason, telling

CANDIDATES = 2  # of each source, that may be asked about
UNRATED = 0.05  # the chance of a best candidate, where scores are not probabilities
SEEDED = 10  # even a wrong seed shows that one of its nodes has a partner, so a yes is likelier
RELIEF = 0.9  # the share of its need that a node loses by a yes next to it
LEAST_REACH = 1e-6  # so that nodes with no edges, such as records, are ordered by their doubt
MOST_SOURCES = 200_000  # of a table, among which questions are chosen
POOL = 20  # times the budget: the pairs that compete in the greedy choice


def choose_questions(index: ResultIndex, budget: int) -> Ints:
    """(N, 2) up to `budget` open pairs, the most useful first."""
    return questions_with_reasons(index, budget)[0]


def questions_with_reasons(index: ResultIndex, budget: int) -> tuple[Ints, list[str]]:
    """The same, and why each is asked."""
    pairs, chance = _open_pairs(index)
    period = 4 if any(len(graph.heads) for graph in index.problem.graphs) else 1
    chosen: dict[int, str] = {}
    asked: set[tuple[int, int]] = set()
    teaching = _telling(index, pairs, chance, budget)
    offers = [
        (row for row in _doubtful(index, pairs, chance, budget) if row not in chosen),
        (row for row in teaching if asked.isdisjoint(enumerate(pairs[row].tolist()))),
    ]
    while len(chosen) < budget:
        first = int(len(chosen) % period == 1 % period)
        found = next(((row, kind) for kind in (first, 1 - first) for row in offers[kind]), None)
        if found is None:
            break
        row, teaches = found
        chosen[row] = reason(chance[row]) if teaches else "doubtful"
        asked.update(enumerate(pairs[row].tolist()))
    return pairs[list(chosen)], list(chosen.values())


def _telling(index: ResultIndex, pairs: Ints, chance: Floats, budget: int) -> Iterator[int]:
    """Rows of `pairs` by what they teach, if the run compared any fields."""
    shares = index.run.contributions
    if shares is None or not (columns := compared(shares.features, index.run.model)):
        return
    values = shares.at(pairs)
    rows = np.flatnonzero(~np.isnan(values).any(1))
    odds = values[rows] @ (np.array(shares.features) != REST)
    ends: Ints = pairs[rows] + np.array([0, index.problem.shape[0]])
    decisions = pair_decisions(ends, odds, values[rows][:, columns], chance[rows])
    yield from (int(rows[row]) for row in telling(decisions, budget))


def _doubtful(index: ResultIndex, pairs: Ints, chance: Floats, budget: int) -> list[int]:
    """Up to `budget` rows of `pairs`, by their worth."""
    adjacency = index.neighbourhoods.adjacency
    needs, reach, seeded = [], [], np.zeros(len(pairs), bool)
    for side, nodes in enumerate(pairs.T):
        best = (~index.problem.free(side)).astype(float)
        np.maximum.at(best, nodes, chance)
        needs.append((1 - best) / np.sqrt(adjacency[side].degrees.clip(1)))
        reach.append(adjacency[side].sums(needs[side])[nodes])
        seeded |= np.isin(nodes, index.seeds[:, side])
    stake = chance * (1 - chance) * np.where(seeded, SEEDED, 1)
    worth = stake * np.sqrt(LEAST_REACH + np.minimum(*reach))
    pool = np.argsort(-worth, kind="stable")[: POOL * budget]

    # Worth only falls as questions are chosen, so a stale figure is an upper bound (lazy greedy).
    queue = list(zip((-worth[pool]).tolist(), pool.tolist(), strict=True))
    chosen: list[int] = []
    rivals: list[int] = []  # second questions about a node, which a yes to the first would waste
    asked: set[tuple[int, int]] = set()
    while queue and len(chosen) < budget:
        _, row = heapq.heappop(queue)
        ends = list(enumerate(pairs[row].tolist()))
        if asked.intersection(ends):
            rivals.append(row)
            continue
        around = [(needs[side], adjacency[side].of(node)) for side, node in ends]
        reach_left = min(need[near].sum() for need, near in around)
        entry = -stake[row] * np.sqrt(LEAST_REACH + reach_left), row
        if queue and entry > queue[0]:
            heapq.heappush(queue, entry)
            continue
        chosen.append(row)
        asked.update(ends)
        for need, near in around:
            need[near] *= 1 - RELIEF * chance[row]
    return (chosen + rivals)[:budget]


def _open_pairs(index: ResultIndex) -> tuple[Ints, Floats]:
    """Matches, seeds and best candidates that no answer has settled, and the chance of a yes."""
    problem = index.problem
    candidates, ranks, scores = index.candidates
    best = ranks <= CANDIDATES
    most = problem.shape[0] if len(problem.source.heads) else MOST_SOURCES
    best &= candidates[:, 0] < most  # nodes are in random order, and these teach as much as all
    candidates, ranks, scores = candidates[best], ranks[best], scores[best]
    pairs = np.r_[index.matches, index.seeds, candidates]
    pairs = distinct(pairs[pairs[:, 0] < most])
    pairs = pairs[problem.free(0)[pairs[:, 0]] & problem.free(1)[pairs[:, 1]]]
    are_chances = index.run.score_kind == "probability"
    guesses = scores if are_chances else UNRATED / ranks
    guessed = np.append(guesses, 0)[rows_of(pairs, candidates)]
    rated = index.verdicts(pairs)[1]
    return pairs, np.where(np.isnan(rated), guessed, rated)
