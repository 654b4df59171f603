"""Comparators of short values: codes, numbers, dates, categories and places."""

from abc import abstractmethod
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from alignkit.arrays import Floats, Ints
from alignkit.fields.contract import Comparator, Field, State
from alignkit.fields.indexes.pairwise import Measure, Pairwise
from alignkit.fields.names import folded, signs
from alignkit.fields.parsing import as_code, as_number, as_place
from alignkit.io.readers.dates import as_date
from alignkit.search import Similarity

NEARLY = 0.9  # the most that two different values score
FINEST = 1e-3  # the share of all values within which two numbers are as near as can be
QUANTILES = np.linspace(0, 1, 2001)
METRES = (20, 50_000)  # within which two places are as near as can be, and beyond which as far


class Parsed(NamedTuple):
    """The values of `size` nodes, as `Pairwise` takes them."""

    size: int
    table: pl.DataFrame
    state: State


class OfValues(Comparator):
    """Value against value. Unless a subclass has a `measure`, they are equal or not."""

    @abstractmethod
    def parse(self, texts: pl.Series) -> pl.Series:
        """Null where a text holds no value."""

    def measure(self, state: State, values: pl.Series) -> Measure:
        """A function that compares two arrays of positions among the distinct `values`."""
        return lambda ours, _: np.zeros(len(ours), np.float32)

    def index(self, field: Field, state: State) -> Parsed:
        table = field.target.select("node", "weight", value=self.parse(field.target["text"]))
        return Parsed(field.shape[1], table, state)

    def query(self, rows: Parsed, index: Parsed) -> Similarity | None:
        tables = [rows.table, index.table]
        return Pairwise((rows.size, index.size), tables, partial(self.measure, index.state))


class Codes(OfValues):
    """Identifiers: equal without case and punctuation, or a few typing errors apart."""

    kinds = ("code",)
    proposes = True

    def parse(self, texts: pl.Series) -> pl.Series:
        return pl.select(as_code(pl.lit(texts))).to_series()

    def measure(self, state: State, values: pl.Series) -> Measure:
        """One typing error or a suffix more is nearly equal. Errors in half the places are not."""
        texts, lengths = values.to_numpy(), values.str.len_chars().to_numpy().astype(np.int32)

        def typing(ours: Ints, theirs: Ints) -> Floats:
            edits = cpdist(texts[ours], texts[theirs], scorer=OSA.distance, dtype=np.int32)
            shorter = np.minimum(lengths[ours], lengths[theirs])
            extra = np.abs(lengths[ours] - lengths[theirs])
            changed = np.maximum(edits - extra, 0) + extra / np.where(shorter >= 4, 3, 1)
            return NEARLY * np.clip(1 - 2 * changed / (shorter + 1), 0, 1)

        return typing


class Numbers(OfValues):
    """Quantities: the fewer of the field's values lie between two, the more alike they are."""

    kinds = ("number",)

    def parse(self, texts: pl.Series) -> pl.Series:
        return as_number(texts)

    def fit(self, field: Field) -> State:
        values = self.parse(field.target["text"]).drop_nulls().unique().cast(pl.Float64).to_numpy()
        return {"quantiles": np.quantile(values if len(values) else [0.0], QUANTILES)}

    def measure(self, state: State, values: pl.Series) -> Measure:
        place = np.interp(values.cast(pl.Float64).to_numpy(), state["quantiles"], QUANTILES)
        return lambda ours, theirs: NEARLY * _nearness(np.abs(place[ours] - place[theirs]))


class Dates(Numbers):
    """Days in any usual format: equal, near in time, one digit off, or day and month swapped."""

    kinds = ("date",)

    def parse(self, texts: pl.Series) -> pl.Series:
        return as_date(texts)

    def fit(self, field: Field) -> State:
        """Among the days of one season, a digit off is as common as any other difference."""
        days = self.parse(field.target["text"]).drop_nulls()
        days = days.sample(min(len(days), len(QUANTILES)), shuffle=True, seed=0)
        rows = np.arange(len(days))
        chance = _is_slip(days, rows, np.roll(rows, 1)).sum() / (len(days) + 1)
        return super().fit(field) | {"slip": NEARLY * _nearness(np.array(chance / 10))}

    def measure(self, state: State, values: pl.Series) -> Measure:
        near = super().measure(state, values)
        return lambda ours, theirs: np.maximum(
            state["slip"] * _is_slip(values, ours, theirs), NEARLY * near(ours, theirs)
        )


class Categories(OfValues):
    """Values from a short list: equal or not."""

    kinds = ("category",)

    def parse(self, texts: pl.Series) -> pl.Series:
        text = pl.col("text")
        value = folded(text.str.replace(r"^(-?\d+)\.0$", "$1")) + signs(text)
        return texts.to_frame("text").select(value).to_series()


class Places(OfValues):
    """Latitude and longitude: the nearer on the globe, the more alike."""

    kinds = ("place",)

    def parse(self, texts: pl.Series) -> pl.Series:
        return as_place(texts)

    def measure(self, state: State, values: pl.Series) -> Measure:
        north, east = (
            np.radians(values.str.split(" ").list.get(at).cast(pl.Float64).to_numpy())
            for at in (0, 1)
        )
        points = np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]

        def nearness(ours: Ints, theirs: Ints) -> Floats:
            metres = 6.371e6 * np.linalg.norm(points[ours] - points[theirs], axis=1)
            return np.interp(np.log1p(metres), np.log(METRES), [NEARLY, 0])

        return nearness


def _nearness(share_between: Floats) -> Floats:
    return np.log(share_between.clip(FINEST, 1)) / np.log(FINEST)


def _is_slip(days: pl.Series, ours: Ints, theirs: Ints) -> Floats:
    texts = days.to_numpy()
    swapped = (days.str.head(4) + days.str.tail(2) + days.str.slice(4, 2)).to_numpy()
    edits = cpdist(texts[ours], texts[theirs], scorer=OSA.distance, dtype=np.int32)
    return (edits <= 1) | (swapped[ours] == texts[theirs])
