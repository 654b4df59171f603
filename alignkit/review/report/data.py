"""The nodes, pairs and lists of the page, as columns. assets/data.js reads them."""

from typing import Any

import numpy as np

from alignkit.arrays import Ints, Mask
from alignkit.core.pairs import among, distinct, rows_of
from alignkit.core.problem import SIDES
from alignkit.review.index import VERDICTS, ResultIndex
from alignkit.review.questions import choose_questions
from alignkit.review.records import records
from alignkit.review.report.nodes import Labels, coded, field_columns, neighbour_columns
from alignkit.review.report.selection import Selection, Selector

QUESTIONS = 60
LOG_ODDS_UNIT = 0.01


class PageData:
    """A run's lists as (P, 2) pairs, with -1 for a node that has no counterpart."""

    def __init__(self, index: ResultIndex) -> None:
        self.index, run = index, index.run
        self.labels = list(map(Labels.of, index.ids, index.names))
        self.questions = choose_questions(index, QUESTIONS)
        self.rejected = index.seeds[index.rejected]
        suggested = run.nodes(1, run.seeds["suggestion"].filter(index.rejected))
        self.suggestions = np.c_[self.rejected[:, 0], suggested]
        self.unmatched = sources, targets = [run.unmatched.filter(graph=side) for side in SIDES]
        self.nearest = [
            run.pairs(sources.select(source="node", target="candidate")),
            run.pairs(targets.select(source="candidate", target="node")),
        ]
        self.lists = [self.questions, self.rejected, self.suggestions, *self.nearest]
        self.lists += [index.problem.answered, index.matches[::-1]]
        sample = index.matches[np.random.default_rng(0).permutation(len(index.matches))]
        self.selector = Selector(index, self.labels, [*self.lists, sample])

    def within(self, budget: float) -> dict[str, Any]:
        """The data for a page of about `budget` bytes."""
        index, chosen = self.index, self.selector.within(budget)
        candidates = index.candidates[0][chosen.detailed[0][index.candidates[0][:, 0]]]
        rated = np.concatenate([*self.lists, index.seeds, index.problem.forbidden, candidates])
        rated = distinct(rated[chosen.holds(rated)])
        titles, values = records(index.run, chosen.detailed)
        lists = {
            "matches": index.matches[::-1],
            "questions": self.questions,
            "rejected": self.rejected,
        }
        totals = {name: len(pairs) for name, pairs in lists.items()} | {
            "unmatched": len(index.run.unmatched),
            "answered": len(index.problem.answered),
            "nodes": sum(index.problem.shape),
        }
        return {
            "sides": [
                self._nodes(side, chosen) | {"fields": field_columns(table, chosen.numbers[side])}
                for side, table in enumerate(values)
            ],
            "fields": titles,
            "pairs": {"nodes": chosen.numbered(rated)} | self._ratings(rated),
            "contributions": self._contributions(rated, chosen.detailed[0]),
            **{name: chosen.numbered(pairs[chosen.holds(pairs)]) for name, pairs in lists.items()},
            "suggestions": chosen.numbered(self.suggestions[chosen.holds(self.rejected)]),
            "answered": {
                "pairs": chosen.numbered(chosen.answered),
                "no": among(chosen.answered, index.problem.forbidden).astype(int),
            },
            "totals": totals,
        }

    def _nodes(self, side: int, chosen: Selection) -> dict[str, Any]:
        graph, adjacency = (
            self.index.problem.graphs[side],
            self.index.neighbourhoods.adjacency[side],
        )
        listed, detailed = chosen.listed[side], chosen.detailed[side]
        shown = listed[self.nearest[side][:, side]]
        return self.labels[side].columns(listed) | {
            "detailed": detailed[listed].astype(int),
            "degrees": adjacency.degrees[listed],
            "neighbours": neighbour_columns(
                graph, adjacency, np.flatnonzero(detailed), chosen.numbers[side]
            ),
            "unmatched": {
                "pairs": chosen.numbered(self.nearest[side][shown]),
                "reasons": coded(self.unmatched[side]["reason"].filter(shown)),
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
        words = {"texts": VERDICTS, "codes": verdicts}
        return {"verdicts": words, "confidence": confidence, "scores": scores}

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
