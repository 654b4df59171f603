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
from alignkit.fields.indexes.folding import folded
from alignkit.fields.indexes.pairwise import Measure, Pairwise
from alignkit.fields.names import signs
from alignkit.fields.parsing import as_code, as_number, as_place, without_decimals
from alignkit.io.readers.dates import as_date, date_orders
from alignkit.search import Similarity

NEARLY = 0.9  # the most that two different values score
FINEST = 1e-3  # the share of all values within which two numbers are as near as can be
QUANTILES = np.linspace(0, 1, 2001)
METRES = (20, 50_000)  # within which two places are as near as can be, and beyond which as far


_SIGNS = signs(pl.col("text"))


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
        values = field.prepared.pop(self, None)
        values = self.parse(field.target["text"]) if values is None else values
        table = pl.DataFrame([field.target["node"], field.target["weight"], values.alias("value")])
        return Parsed(field.shape[1], table, state)

    def query(self, rows: Parsed, index: Parsed) -> Similarity | None:
        tables = [rows.table, index.table]
        return Pairwise((rows.size, index.size), tables, partial(self.measure, index.state))


class Codes(OfValues):
    """Identifiers: equal without case and punctuation, or a few typing errors apart."""

    kinds = ("code",)
    proposes = True

    def parse(self, texts: pl.Series) -> pl.Series:
        return as_code(texts)

    def measure(self, state: State, values: pl.Series) -> Measure:
        """One typing error or a suffix more is nearly equal. Errors in half the places are not."""
        texts = values.to_numpy()
        lengths = values.str.len_chars().to_numpy().astype(np.int32)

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
        field.prepared[self] = self.parse(field.target["text"])
        values = field.prepared[self].drop_nulls().unique().cast(pl.Float64).to_numpy()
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
        state = super().fit(field) | {"orders": np.array(date_orders(field.target["text"]))}
        days = field.prepared[self].drop_nulls()
        days = days.sample(min(len(days), len(QUANTILES)), shuffle=True, seed=0)
        rows = np.arange(len(days))
        chance = _slips(days)(rows, np.roll(rows, 1)).sum() / (len(days) + 1)
        return state | {"slip": NEARLY * _nearness(np.array(chance / 10))}

    def index(self, field: Field, state: State) -> Parsed:
        """A few new dates cannot show whether the day comes first."""
        if self not in field.prepared and "orders" in state:
            field.prepared[self] = as_date(field.target["text"], state["orders"].tolist())
        return super().index(field, state)

    def measure(self, state: State, values: pl.Series) -> Measure:
        near, is_slip = super().measure(state, values), _slips(values)
        return lambda ours, theirs: np.maximum(
            state["slip"] * is_slip(ours, theirs), NEARLY * near(ours, theirs)
        )


class Categories(OfValues):
    """Values from a short list: equal or not."""

    kinds = ("category",)

    def parse(self, texts: pl.Series) -> pl.Series:
        plain = folded(without_decimals(texts))
        return plain + texts.to_frame("text").select(_SIGNS).to_series()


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


def _slips(days: pl.Series) -> Measure:
    """Whether two of the days, which have eight digits, are one typing error or a swap apart."""
    numbers = days.cast(pl.Int64).to_numpy()
    swapped = numbers // 10**4 * 10**4 + numbers % 100 * 100 + numbers // 100 % 100
    digits = numbers[:, None] // 10 ** np.arange(8) % 10 @ 256 ** np.arange(8)  # one in each byte

    def is_slip(ours: Ints, theirs: Ints) -> Floats:
        one, other = digits[ours], digits[theirs]
        differ = one ^ other
        shift = np.frexp(differ & -differ)[1] - 1 & 56  # to the first digit that differs
        one, other, rest = one >> shift, other >> shift, differ >> shift
        turned = (one & 255 == other >> 8 & 255) & (one >> 8 & 255 == other & 255)
        return (rest < 2**8) | (rest < 2**16) & turned | (swapped[ours] == numbers[theirs])

    return is_slip
