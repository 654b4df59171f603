"""The nodes, pairs and lists of the page, as columns. assets/data.js reads them."""

from typing import Any

import numpy as np
import polars as pl
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import among, distinct, rows_of
from alignkit.review.index import VERDICTS
from alignkit.review.reasons import NEGLIGIBLE, REST, RIVALS, meaning
from alignkit.review.report.nodes import Labels, field_columns, neighbour_columns
from alignkit.review.report.selection import Selection, Selector
from alignkit.review.report.subject import Subject, thousandths

LOG_ODDS_UNIT = 0.01


class Content:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.labels = list(map(Labels.of, subject.graphs, subject.names))
        self.selector = Selector(subject, self.labels)

    def within(self, budget: float) -> dict[str, Any]:
        """The data for a page of about `budget` bytes."""
        subject, chosen = self.subject, self.selector.within(budget)
        number, lists = chosen.numbers, subject.lists
        offered = subject.candidates[chosen.detailed[subject.candidates[:, 0]]]
        rated = np.concatenate([*lists.values(), chosen.answered, subject.forbidden, offered])
        rated = np.sort(chosen.held(rated), axis=1)
        rated = distinct(rated[rated[:, 0] >= 0])
        verdicts, confidence, scores = subject.rate(rated)
        return {
            "graphs": self._graphs(chosen),
            "nodes": self._nodes(chosen),
            "neighbours": neighbour_columns(subject, chosen.detailed, number),
            "fields": field_columns(subject, chosen.detailed, number),
            "pairs": {
                "nodes": number[rated],
                "verdicts": {"texts": VERDICTS, "codes": verdicts},
                "confidence": thousandths(confidence),
                "scores": scores,
            },
            "reasons": self._reasons(rated, chosen),
            "lists": {name: number[chosen.held(pairs)] for name, pairs in lists.items()},
            "trusted": number[chosen.held(subject.trusted)],
            "rules": [
                {"title": rule.title, "joins": rule.joins, "values": rule.values[chosen.listed]}
                for rule in subject.rules
            ],
            "answered": {
                "pairs": number[chosen.answered],
                "no": among(chosen.answered, subject.forbidden).astype(int),
            },
            "totals": {name: len(pairs) for name, pairs in lists.items()}
            | {"answered": len(subject.answered), "nodes": len(subject.entity)},
        }

    def _graphs(self, chosen: Selection) -> list[dict[str, Any]]:
        subject = self.subject
        return [
            {
                "title": subject.titles[at],
                "prefix": self.labels[at].prefix,
                "single": bool(subject.single[at]),
                "directed": subject.graphs[at].directed,
                "size": int(listed.sum()),
            }
            for at, listed in enumerate(subject.by_graph(chosen.listed))
        ]

    def _nodes(self, chosen: Selection) -> dict[str, Any]:
        numbers = self.subject.columns | {
            "entity": self.subject.entity,
            "detailed": chosen.detailed.astype(int),
            "degrees": self.selector.degrees,
        }
        return {name: values[chosen.listed] for name, values in numbers.items()} | {
            "ids": pl.concat(own.ids for own in self.labels).filter(chosen.listed).to_list(),
            "names": pl.concat(own.names for own in self.labels).filter(chosen.listed).to_list(),
        }

    def _reasons(self, pairs: Ints, chosen: Selection) -> dict[str, Any] | None:
        """Each pair's shares that are not negligible, and their total, before any calibration."""
        if not self.subject.reasons:
            return None
        own = (name for shares, _ in self.subject.reasons for name in shares.features)
        features = [name for name in dict.fromkeys([*own, RIVALS]) if name != REST]
        values = np.zeros((len(pairs), len(features)), np.float32)
        for shares, costs in self.subject.reasons:
            rows = rows_of(pairs, shares.pairs)
            found = np.flatnonzero((rows >= 0) & chosen.detailed[pairs].all(1))
            for name, column in zip(shares.features, shares.values[rows[found]].T, strict=True):
                if name != REST:
                    values[found, features.index(name)] += np.nan_to_num(column)
            values[found, features.index(RIVALS)] += costs[rows[found]]
        kept = sp.csr_array(_units(values * (np.abs(values) >= NEGLIGIBLE)))
        return {
            "features": [{"title": name, "meaning": meaning(name)} for name in features],
            "unit": LOG_ODDS_UNIT,
            "starts": kept.indptr,
            "feature": kept.indices,
            "values": kept.data,
            "totals": _units(values.sum(1)),
        }


def _units(log_odds: Floats) -> Ints:
    return (log_odds / LOG_ODDS_UNIT).clip(-32_767, 32_767).round().astype(np.int16)
