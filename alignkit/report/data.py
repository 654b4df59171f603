"""The nodes, pairs and lists of the page, as columns. assets/data.js reads them."""

from os.path import commonprefix
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints, Mask
from alignkit.core.pairs import among, distinct, rows_of
from alignkit.core.problem import SIDES
from alignkit.report.selection import Selection, Selector
from alignkit.review.index import VERDICTS, ResultIndex
from alignkit.review.questions import choose_questions
from alignkit.review.records import records
from alignkit.review.relations import relation_name

QUESTIONS = 60
MOST_FIELDS, VALUE_LENGTH = 40, 400  # of one node
LOG_ODDS_UNIT = 0.01


class PageData:
    """A node's number on the page is its place among the listed nodes of its side."""

    def __init__(self, index: ResultIndex) -> None:
        self.index, run = index, index.run
        self.questions = choose_questions(index, QUESTIONS)
        self.rejected = index.seeds[index.rejected]
        suggested = run.nodes(1, run.seeds["suggestion"].filter(index.rejected))
        self.suggestions = np.c_[self.rejected[:, 0], suggested]
        self.unmatched = [run.unmatched.filter(graph=side) for side in SIDES]
        self.nearest = [
            np.c_[run.nodes(0, table[ends[0]]), run.nodes(1, table[ends[1]])]
            for table, ends in zip(
                self.unmatched, (("node", "candidate"), ("candidate", "node")), strict=True
            )
        ]
        least_sure, sample = (
            index.matches[::-1],
            np.random.default_rng(0).permutation(index.matches),
        )
        lists = [self.questions, self.rejected, self.suggestions, *self.nearest, least_sure, sample]
        self.selector = Selector(index, [*lists, index.problem.answered])

    def within(self, budget: float) -> dict[str, Any]:
        """The data for a page of about `budget` bytes."""
        index, chosen = self.index, self.selector.within(budget)
        # One more entry at the end, so that -1 stays -1.
        numbers = [np.append(np.where(mask, np.cumsum(mask) - 1, -1), -1) for mask in chosen.listed]

        def numbered(pairs: Ints) -> Ints:
            return np.c_[numbers[0][pairs[:, 0]], numbers[1][pairs[:, 1]]]

        def on_page(pairs: Ints) -> Mask:
            return (numbered(pairs) >= 0).all(1)

        def listed(pairs: Ints) -> Ints:
            return numbered(pairs[on_page(pairs)])

        candidates = index.candidates[0][chosen.detailed[0][index.candidates[0][:, 0]]]
        rated = np.concatenate(
            [
                index.matches,
                index.seeds,
                index.problem.forbidden,
                self.questions,
                self.suggestions,
                *self.nearest,
                candidates,
            ]
        )
        rated = distinct(rated[on_page(rated)])
        titles, values = records(index.run, chosen.detailed)
        sides = []
        for side, nearest in enumerate(map(numbered, self.nearest)):
            shown = nearest[:, side] >= 0
            reasons = _coded(self.unmatched[side]["reason"].filter(shown))
            sides.append(
                self._nodes(side, chosen, numbers[side])
                | {"fields": _fields(values[side], numbers[side])}
                | {"unmatched": {"pairs": nearest[shown], "reasons": reasons}}
            )
        return {
            "sides": sides,
            "fields": titles,
            "pairs": {"nodes": numbered(rated)} | self._ratings(rated),
            "contributions": self._contributions(rated, chosen.detailed[0]),
            "matches": listed(index.matches[::-1]),
            "questions": listed(self.questions),
            "rejected": listed(self.rejected),
            "suggestions": numbered(self.suggestions[on_page(self.rejected)]),
            "answered": {
                "pairs": numbered(chosen.answered),
                "no": among(chosen.answered, index.problem.forbidden).astype(int),
            },
            "totals": {
                "matches": len(index.matches),
                "questions": len(self.questions),
                "rejected": len(self.rejected),
                "unmatched": len(index.run.unmatched),
                "answered": len(index.problem.answered),
                "nodes": sum(index.problem.shape),
            },
        }

    def _nodes(self, side: int, chosen: Selection, number: Ints) -> dict[str, Any]:
        graph, listed = self.index.problem.graphs[side], chosen.listed[side]
        ids, names = self.index.ids[side].filter(listed), self.index.names[side].filter(listed)
        prefix = commonprefix([str(ids.min() or ""), str(ids.max() or "")])  # noqa: RUF071
        prefix = prefix[: max(map(prefix.rfind, "/#")) + 1]
        ids = ids.str.strip_prefix(prefix)

        adjacency = self.index.neighbourhoods.adjacency[side]
        detailed = np.flatnonzero(chosen.detailed[side])
        owners, entries = adjacency.around(detailed)
        kept = listed[adjacency.nodes[entries]]
        owners, entries = number[detailed][owners[kept]], entries[kept]
        roles = adjacency.roles[entries]
        used = np.bincount(roles >> 1) > 0
        kinds = np.flatnonzero(used) if graph.relations else []
        return {
            "prefix": prefix,
            "ids": ids.to_list(),
            "names": names.set(names == ids.str.replace_all("_", " "), None)
            .fill_null("")
            .to_list(),
            "named": names.is_not_null().to_numpy().astype(int),
            "detailed": chosen.detailed[side][listed].astype(int),
            "degrees": adjacency.degrees[listed],
            "directed": graph.directed,
            "relations": [relation_name(graph.relations[kind]) for kind in kinds],
            "neighbours": {
                "starts": _starts(owners, len(ids)),
                "nodes": number[adjacency.nodes[entries]],
                "roles": 2 * (np.cumsum(used) - 1)[roles >> 1] + (roles & 1),
            },
        }

    def _ratings(self, pairs: Ints) -> dict[str, Any]:
        verdicts, confidence = self.index.verdicts(pairs)
        candidates, _, scores = self.index.candidates
        scores = np.append(scores, np.nan)[rows_of(pairs, candidates)]
        others = [scores] if self.index.run.score_kind == "probability" else []
        for table, nearest in zip(self.unmatched, self.nearest, strict=True):
            found = (nearest >= 0).all(1)
            known = np.append(table["confidence"].to_numpy()[found], np.nan)
            others.append(known[rows_of(pairs, nearest[found])])
        for other in others:
            confidence = np.where(np.isnan(confidence), other, confidence)
        verdicts = {"texts": VERDICTS, "codes": verdicts}
        return {"verdicts": verdicts, "confidence": confidence, "scores": scores}

    def _contributions(self, pairs: Ints, detailed: Mask) -> dict[str, Any] | None:
        if (contributions := self.index.run.contributions) is None:
            return None
        rows = np.where(detailed[pairs[:, 0]], rows_of(pairs, contributions.pairs), -1)
        units = np.nan_to_num(contributions.values[rows[rows >= 0]] / LOG_ODDS_UNIT)
        return {
            "features": contributions.features,
            "unit": LOG_ODDS_UNIT,
            "starts": len(contributions.features) * np.r_[0, np.cumsum(rows >= 0)],
            "values": units.clip(-32_767, 32_767).round().astype(np.int16),
        }


def _fields(table: pl.DataFrame, number: Ints) -> dict[str, Any]:
    table = table.filter(pl.int_range(pl.len()).over("node") <= MOST_FIELDS)
    value = table["value"]
    clipped = value.zip_with(
        value.str.len_chars() <= VALUE_LENGTH, value.str.head(VALUE_LENGTH) + "…"
    )
    return {
        "starts": _starts(number[table["node"].to_numpy()], number.max() + 1),
        "fields": table["field"].to_numpy(),
        "values": _coded(clipped),
        "most": MOST_FIELDS,
    }


def _starts(owners: Ints, size: int) -> Ints:
    """Where each owner's rows begin, for rows that are sorted by owner."""
    return np.r_[0, np.cumsum(np.bincount(owners, minlength=size))]


def _coded(column: pl.Series) -> dict[str, Any]:
    """Each distinct text once, and every row's index among them."""
    return {"texts": column.unique().sort().to_list(), "codes": column.rank("dense").to_numpy() - 1}
