"""What comparators must do."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Floats
from alignkit.fields.contract import VALUES, Field
from alignkit.search import Similarity, SparseScores
from alignkit.testing.contract import Subject
from alignkit.testing.guards import seeded_globals

#: Three values of each kind that have little in common.
TEXTS = {
    "name": ["Ada Lovelace", "Zürich 2", "北京大学 1898"],
    "text": ["A quiet room with a view.", "Steel frame, folds flat", "née à Besançon"],
    "code": ["KTC-D320", "0099812", "x7/yy"],
    "number": ["1.5", "-20", "3e6"],
    "date": ["1815-12-10", "23/06/1912", "2001-01-31"],
    "place": ["51.5072, -0.1276", "47.3769, 8.5417", "-33.8688, 151.2093"],
    "category": ["red", "A+", "green"],
    "set": ["oak; elm", "Lee, Wu, Diaz", "jazz"],
    "record": ["Ada Lovelace", "1912-06-23", "KTC-D320"],
}
DIRTY = "#REF! (see note 2"


def toy_fields() -> list[Field]:
    """Nodes 0 to 2 equal their namesakes. Source 3 and target 4 have no value."""

    def table(rows: list[tuple[int, str]]) -> pl.DataFrame:
        return pl.DataFrame([(node, "toy", text, 1) for node, text in rows], VALUES, orient="row")

    fields = [
        Field(
            "toy",
            kind,
            (5, 6),
            table([*enumerate(texts), (4, DIRTY)]),
            table([*enumerate(texts), (3, texts[0]), (3, texts[1]), (5, DIRTY)]),
            is_label=kind == "name",
        )
        for kind, texts in TEXTS.items()
    ]
    vectors = np.eye(6, dtype=np.float32)[:5], np.eye(6, dtype=np.float32)
    vectors[0][3] = vectors[1][4] = np.nan
    return [*fields, Field("toy", "vector", (5, 6), table([]), table([]), vectors=vectors)]


class ComparatorContract(Subject):
    def build(self) -> Any:
        return self.component(self.component.Options(**self.options))

    def fields(self) -> list[Field]:
        fields = list(filter(self.build().accepts, [self.sample] if self.sample else toy_fields()))
        self.require(fields, "it accepts no field. Set `kinds`, or give a Field as sample=")
        return fields

    def compared(self) -> Iterator[tuple[Field, Similarity, Floats]]:
        for field in self.fields():
            similarity = self.build().compare(field)
            self.require(isinstance(similarity, Similarity), "compare() must give a Similarity")
            yield field, similarity, self.all_values(field, similarity)

    def all_values(self, field: Field, similarity: Similarity) -> Floats:
        sources, targets = np.indices(field.shape).reshape(2, -1)
        values = similarity.at(sources, targets)
        fits = isinstance(values, np.ndarray) and values.shape == sources.shape
        self.require(fits, "at() must give an array with a value for each pair")
        return values.reshape(field.shape)

    def check_options(self) -> None:
        options = self.component.Options(**self.options)
        again = self.component.Options(**json.loads(options.model_dump_json()))
        self.require(again == options, "its options must read back from a recipe unchanged")

    def check_values(self) -> None:
        for _, similarity, values in self.compared():
            valid = np.isneginf(values) | ((values >= 0) & (values <= 1 + 1e-5))
            self.require(valid.all(), "at() must give values in [0, 1], or minus infinity")
            none = np.empty(0, np.int64)
            self.require(not len(similarity.at(none, none)), "at() must take empty arrays")
            if not self.sample:
                best = values[:3, :3].diagonal() >= values[:3, :3].max(1)
                self.require(best.all(), "no value may be more alike than an equal one")

    def check_missing_values(self) -> None:
        """A 0 would count against the pair."""
        for field, _, values in self.compared():
            known = np.outer(*(_has_value(field, side) for side in (0, 1)))
            rule = "at() must give minus infinity where a node has no value"
            self.require(np.isneginf(values[~known]).all(), rule)

    def check_empty_side(self) -> None:
        for field in self.fields():
            if field.vectors is None:
                found = self.build().compare(replace(field, target=field.target.clear()))
                silent = found is None or np.isneginf(self.all_values(field, found)).all()
                self.require(silent, "it must say nothing where one side has no values")

    def check_search(self) -> None:
        for field, similarity, values in self.compared():
            sources, targets = (np.arange(size) != at for at, size in enumerate(field.shape))
            best = similarity.top(1, sources, targets)
            self.require(isinstance(best, SparseScores), "top() must give SparseScores")
            self.require(len(set(best.sources)) == len(best), "top(k) may give a source only k")
            within = sources[best.sources].all() and targets[best.targets].all()
            self.require(within, "top() must keep to the nodes that it is given")
            same = np.allclose(best.values, values[best.sources, best.targets], atol=1e-4)
            self.require(same, "top() and at() must give a pair the same value")
            found = len(similarity.top(1)) or not self.component.proposes
            self.require(found, "with `proposes`, top() must find equal values")

    def check_repeats(self) -> None:
        results = []
        for seed in (1, 2):
            with seeded_globals(seed):
                results.append(np.concatenate([values for *_, values in self.compared()]))
        self.require(
            np.allclose(results[0], results[1]), "its values must be the same in every run"
        )


def _has_value(field: Field, side: int) -> Any:
    if field.vectors is not None:
        return ~np.isnan(field.vectors[side]).all(1)
    return np.isin(np.arange(field.shape[side]), (field.source, field.target)[side]["node"])
