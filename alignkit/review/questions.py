"""Choose the pairs whose answers would help the next run most."""

import heapq

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.review.findings import Findings, distinct

UNRATED = 0.05  # stands for the confidence of a candidate that the run gave none
REMAINING = 0.5  # of a node's need for an anchor, after a sure yes next to it
POOL = 20  # times the budget: the pairs that compete in the greedy choice


def choose_questions(findings: Findings, budget: int) -> Ints:
    """(N, 2) up to `budget` open pairs, the most useful first."""
    pairs, chance = _open_pairs(findings)
    links = findings.neighbourhoods.links
    needs = [_needs(findings, side) for side in (0, 1)]
    reach = [(links[side].matrix @ needs[side])[pairs[:, side]] for side in (0, 1)]
    worth = _worth(chance, *reach)
    pool = np.argsort(-worth, kind="stable")[: POOL * budget]

    # Worth only falls as questions are chosen, so a stale figure is an upper bound (lazy greedy).
    queue = list(zip((-worth[pool]).tolist(), pool.tolist(), strict=True))
    chosen: list[int] = []
    rivals: list[int] = []
    asked: set[tuple[int, int]] = set()
    while queue and len(chosen) < budget:
        _, row = heapq.heappop(queue)
        nodes = list(enumerate(pairs[row].tolist()))
        if asked.intersection(nodes):
            rivals.append(row)
            continue
        around = [links[side].of(node) for side, node in nodes]
        now = -_worth(chance[row], needs[0][around[0]].sum(), needs[1][around[1]].sum())
        if queue and (now, row) > queue[0]:
            heapq.heappush(queue, (now, row))
            continue
        chosen.append(row)
        asked.update(nodes)
        for need, neighbours in zip(needs, around, strict=True):
            need[neighbours] *= 1 - (1 - REMAINING) * chance[row]
    return pairs[(chosen + rivals)[:budget]]


def _worth(chance: Floats, source_reach: Floats, target_reach: Floats) -> Floats:
    return chance * (1 - chance) * np.minimum(source_reach, target_reach)


def _needs(findings: Findings, side: int) -> Floats:
    doubt = np.ones(findings.problem.shape[side])
    doubt[findings.matches[:, side]] -= findings.confidence
    return doubt


def _open_pairs(findings: Findings) -> tuple[Ints, Floats]:
    """Matches, seeds and each source's best candidate that no answer has settled."""
    problem = findings.problem
    best = findings.pairs(findings.run.candidates.filter(pl.col("rank") == 1))
    pairs = distinct(np.r_[findings.matches, findings.seeds, best])
    pairs = pairs[problem.free(0)[pairs[:, 0]] & problem.free(1)[pairs[:, 1]]]
    return pairs, np.nan_to_num(findings.verdicts(pairs)[1], nan=UNRATED)
