"""Comparators of short values: codes, numbers, dates and categories."""

from collections.abc import Callable

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from alignkit.arrays import Floats, Ints
from alignkit.fields.contract import Comparator, Field
from alignkit.fields.names import folded, signs
from alignkit.fields.pairwise import Pairwise
from alignkit.fields.parsing import as_code, as_number
from alignkit.io.readers.dates import as_date
from alignkit.search import Similarity

Measure = Callable[[Ints, Ints], Floats]
NEARLY = 0.9  # the most that two different values score
FINEST = 1e-3  # the share of all values within which two numbers are as near as can be


class Codes(Comparator):
    """Identifiers: equal without case and punctuation, or a few typing errors apart."""

    kinds = ("code",)
    proposes = True

    def compare(self, field: Field) -> Similarity | None:
        tables = [
            t.with_columns(value=as_code(pl.col("text"))) for t in (field.source, field.target)
        ]
        return Pairwise(field.shape, tables, _typing)


class Numbers(Comparator):
    """Quantities: the fewer of the field's values lie between two, the more alike they are."""

    kinds = ("number",)

    def compare(self, field: Field) -> Similarity | None:
        tables = [t.with_columns(value=as_number(t["text"])) for t in (field.source, field.target)]
        return Pairwise(field.shape, tables, _nearness)


class Dates(Comparator):
    """Days in any usual format: equal, near in time, one digit off, or day and month swapped."""

    kinds = ("date",)

    def compare(self, field: Field) -> Similarity | None:
        tables = [t.with_columns(value=as_date(t["text"])) for t in (field.source, field.target)]
        return Pairwise(field.shape, tables, _slips_of_date)


class Categories(Comparator):
    """Values from a short list: equal or not."""

    kinds = ("category",)

    def compare(self, field: Field) -> Similarity | None:
        text = pl.col("text")
        value = folded(text.str.replace(r"^(-?\d+)\.0$", "$1")) + signs(text)
        tables = [table.with_columns(value=value) for table in (field.source, field.target)]
        return Pairwise(field.shape, tables)


def _typing(values: pl.Series) -> Measure:
    """One typing error, or a suffix more, is nearly equal. Errors in half the places are not."""
    texts, lengths = values.to_numpy(), values.str.len_chars().to_numpy().astype(np.int32)

    def measure(ours: Ints, theirs: Ints) -> Floats:
        edits = cpdist(texts[ours], texts[theirs], scorer=OSA.distance, dtype=np.int32)
        shorter = np.minimum(lengths[ours], lengths[theirs])
        extra = np.abs(lengths[ours] - lengths[theirs])
        changed = np.maximum(edits - extra, 0) + extra / np.where(shorter >= 4, 3, 1)
        return NEARLY * np.clip(1 - 2 * changed / (shorter + 1), 0, 1)

    return measure


def _nearness(values: pl.Series) -> Measure:
    def measure(ours: Ints, theirs: Ints) -> Floats:
        between = np.abs(ours - theirs) / len(values)
        return NEARLY * np.minimum(np.log(between) / np.log(FINEST), 1)

    return measure


def _slips_of_date(values: pl.Series) -> Measure:
    texts, near = values.to_numpy(), _nearness(values)
    swapped = (values.str.head(4) + values.str.tail(2) + values.str.slice(4, 2)).to_numpy()

    def measure(ours: Ints, theirs: Ints) -> Floats:
        edits = cpdist(texts[ours], texts[theirs], scorer=OSA.distance, dtype=np.int32)
        slip = (edits <= 1) | (swapped[ours] == texts[theirs])
        return np.where(slip, NEARLY, near(ours, theirs) * NEARLY)

    return measure
