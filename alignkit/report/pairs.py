"""The pairs that the page lists, with their evidence, as columns of numbers."""

from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.pairs import distinct, rows_of
from alignkit.review.findings import VERDICTS, Findings

MOST_MATCHES, MOST_REJECTED, MOST_DRAWN = 100_000, 10_000, 24_000
ROWS_PER_DRAWING = 5  # a drawing takes the room of about this many listed matches
EXAMPLES = 6, 3, 2  # agreeing, conflicting and unmatched neighbours drawn on each side
CANDIDATES = 3


def pair_data(findings: Findings, questions: Ints, scale: float) -> dict[str, Any]:
    """The lists, and all that they refer to. `scale`, up to 1, shrinks them to fit the page."""
    problem, seeds = findings.problem, findings.run.seeds
    all_rejected = findings.seeds[findings.rejected]
    rejected = all_rejected[: int(MOST_REJECTED * scale)]
    suggested = findings.run.nodes(
        1, seeds["suggestion"].filter(findings.rejected).head(len(rejected))
    )
    suggestions = np.c_[rejected[:, 0], suggested][suggested >= 0]
    matches = findings.matches[_spread(len(findings.matches), int(MOST_MATCHES * scale))]
    room = int(MOST_DRAWN * scale) - len(matches) // ROWS_PER_DRAWING
    drawn_matches = matches[_spread(len(matches), max(0, room))]

    # Pairs with a drawing come first, so that an example's pair is a row of this table too.
    drawn = distinct(np.r_[rejected, suggestions, questions, drawn_matches])
    pairs = np.r_[drawn, matches[rows_of(matches, drawn) < 0]]
    verdicts, confidence = findings.verdicts(pairs)
    counts = findings.neighbourhoods.counts(pairs)
    examples = findings.neighbourhoods.examples(drawn, EXAMPLES)
    owners, candidates, scores = _candidates(findings, drawn[:, 0])

    def starts(owner: Ints) -> Ints:
        return np.r_[0, np.cumsum(np.bincount(owner, minlength=len(pairs)))]

    sides = []
    for side, graph in enumerate((problem.source, problem.target)):
        used = np.zeros(graph.size, bool)
        used[np.r_[pairs[:, side], examples[side].node, candidates if side else candidates[:0]]] = (
            True
        )
        number = np.cumsum(used) - 1
        kinds, roles = _used_relations(examples[side].role)
        sides.append(
            {
                "ids": findings.ids[side].filter(used).to_list(),
                "names": findings.names(side, np.flatnonzero(used)).fill_null("").to_list(),
                "relations": [graph.relations[kind] for kind in kinds] if graph.relations else [],
                "directed": graph.directed,
                "node": number[pairs[:, side]],
                "conflicting": counts[side, 1],
                "unmatched": counts[side, 2],
                "examples": {
                    "start": starts(examples[side].pair),
                    "node": number[examples[side].node],
                    "role": roles,
                    "status": examples[side].status,
                },
            }
        )
    return {
        "sides": sides,
        "origins": VERDICTS,
        "pairs": {"origin": verdicts, "confidence": confidence, "agreeing": counts[0, 0]},
        "candidates": {"start": starts(owners), "node": number[candidates], "score": scores},
        "matches": rows_of(matches, pairs),
        "rejected": rows_of(rejected, pairs),
        "questions": rows_of(questions, pairs),
        "suggestions": {
            "seed": rows_of(rejected[suggested >= 0], pairs),
            "pair": rows_of(suggestions, pairs),
        },
        "about": _about(
            len(rejected),
            len(all_rejected),
            len(drawn_matches),
            len(matches),
            len(findings.matches),
        ),
    }


def _spread(size: int, most: int) -> Ints:
    return np.linspace(0, size - 1, min(size, most)).round().astype(int)


def _used_relations(roles: Ints) -> tuple[Ints, Ints]:
    """The relations that occur, and the roles numbered among those alone."""
    used = np.bincount(roles >> 1) > 0
    return np.flatnonzero(used), 2 * (np.cumsum(used) - 1)[roles >> 1] + (roles & 1)


def _candidates(findings: Findings, sources: Ints) -> tuple[Ints, Ints, Any]:
    """The best candidates of each of `sources`: its index there, the target and the score."""
    best = findings.run.candidates.filter(pl.col("rank") <= CANDIDATES)
    wanted = findings.ids[0].gather(sources).to_frame("source").with_row_index("owner")
    found = wanted.join(best, on="source").sort("owner", "rank")
    return (
        found["owner"].to_numpy(),
        findings.run.nodes(1, found["target"]),
        found["score"].to_numpy(),
    )


def _about(
    rejected: int, all_rejected: int, drawn: int, listed: int, matches: int
) -> dict[str, str]:
    """A line above each list, which also says what it leaves out."""
    about = {
        "rejected": "Seeds that look wrong, most doubtful first.",
        "matches": "Surest first. Trusted pairs and kept seeds are included.",
        "questions": "The pairs whose answers would help the next run most, the best first.",
    }
    if rejected < all_rejected:
        about["rejected"] += (
            f" This page leaves out the last {all_rejected - rejected:,}; seeds.tsv has them all."
        )
    if listed < matches:
        about["matches"] += (
            f" This page lists an even sample of {listed:,} and leaves out {matches - listed:,};"
            " matches.tsv has them all, and the expected count and precision cover them all."
        )
    if drawn < listed:
        about["matches"] += (
            f" Neighbours are drawn for an even sample of {drawn:,} and left out for the others."
        )
    return about
