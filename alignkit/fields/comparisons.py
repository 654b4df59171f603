"""Comparators applied to fields: the similarities that the model weighs."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.errors import AlignkitError
from alignkit.fields.contract import Comparator, Field
from alignkit.fields.discovery import Found
from alignkit.search import Similarity

MOST_PROBES = 20_000
AGREES_FROM = 0.7  # the similarity from which a value's rarity begins to count


class Layout:
    """The smaller graph's nodes are `rows`, which search among the larger's, the `columns`.

    After its own nodes, `rows` has probes: copies of some columns. What a probe finds beside itself
    shows how alike two different things can be.
    """

    def __init__(self, shape: tuple[int, int], with_probes: bool) -> None:
        self.turned = shape[0] > shape[1]
        self.order = slice(None, None, -1 if self.turned else 1)
        self.rows, self.columns = min(shape), max(shape)
        count = min(self.columns, MOST_PROBES, max(self.rows, 5000)) if with_probes else 0
        self.probes = np.sort(np.random.default_rng(0).permutation(self.columns)[:count])
        self.shape = self.rows + count, self.columns

    def field(self, found: Found) -> Field:
        ours, theirs = found.tables[self.order]
        row_of = np.full(self.columns, -1, np.int32)
        row_of[self.probes] = self.rows + np.arange(len(self.probes))
        copies = theirs.with_columns(node=row_of[theirs["node"].to_numpy()])
        ours = pl.concat([ours, copies.filter(pl.col("node") >= 0)])
        vectors = None
        if found.vectors:
            near, far = found.vectors[self.order]
            vectors = np.r_[near, far[self.probes]], far
        return Field(found.name, found.kind, self.shape, ours, theirs, found.is_label, vectors)

    def extended(self, sides: list[Any]) -> list[Any]:
        """Arrays over the source's and the target's nodes, as arrays over rows and columns."""
        ours, theirs = sides[self.order]
        return [np.r_[ours, theirs[self.probes]], theirs]


@dataclass(frozen=True, eq=False)
class Comparison:
    """One comparator on one field, over the rows and columns of a `Layout`.

    Attributes:
        rarity: for each row and each column, the log of how much rarer its value is than usual.
        share: 1 over the number of comparisons of its field, which repeat each other.
    """

    name: str
    similarity: Similarity
    proposes: bool
    description: dict[str, Any]
    rarity: list[Floats] | None = None
    share: float = 1.0


class Agreement(NamedTuple):
    """P pairs in F comparisons.

    Attributes:
        similarity: (P, F) in [0, 1], NaN where a value is missing.
        rarity: (P, F) what the agreeing value's rarity adds to the log Bayes factor.
    """

    similarity: Floats
    rarity: Floats

    def select(self, rows: Ints | Mask) -> "Agreement":
        return Agreement(*(np.asfortranarray(part[rows]) for part in self))


def agreement(comparisons: list[Comparison], rows: Ints, columns: Ints) -> Agreement:
    shape = len(rows), len(comparisons)
    found = Agreement(np.empty(shape, np.float32, "F"), np.zeros(shape, np.float32, "F"))
    for at, one in enumerate(comparisons):
        values = one.similarity.at(rows, columns)
        known = np.isfinite(values)
        found.similarity[:, at] = np.where(known, np.clip(values, 0, 1), np.nan)
        if one.rarity:
            close = np.flatnonzero(values > AGREES_FROM)
            share = (values[close] - AGREES_FROM) / (1 - AGREES_FROM)
            rarity = np.minimum(one.rarity[0][rows[close]], one.rarity[1][columns[close]])
            found.rarity[close, at] = share * rarity
    return found


def compare(found: Found, comparators: dict[str, Comparator], layout: Layout) -> list[Comparison]:
    """What each comparator that accepts the field makes of it."""
    field = layout.field(found)
    made: list[Comparison] = []
    for name, comparator in comparators.items():
        if not comparator.accepts(field) or (similarity := comparator.compare(field)) is None:
            continue
        if not isinstance(similarity, Similarity):
            method = f"{type(comparator).__name__}.compare"
            raise AlignkitError(f"{method} returned {type(similarity).__name__}, not a Similarity.")
        title = f"{found.name} ({name})" if made else found.name
        keys = {"source": found.keys[0], "target": found.keys[1]}
        description = {"name": title, "kind": found.kind, "comparator": name, **keys}
        rarity = None
        if not made and found.kind not in ("record", "vector"):
            sizes = [layout.rows, layout.columns][layout.order]
            rarity = layout.extended(list(map(_rarity, found.tables, sizes)))
        proposes = comparator.proposes
        made.append(Comparison(title, similarity, proposes, description, rarity))
    return [replace(one, share=1 / len(made)) for one in made]


def _rarity(table: pl.DataFrame, size: int) -> Floats:
    """Winkler's adjustment: agreeing on a value of frequency f is worth log(sum f^2 / f) more."""
    value = pl.col("text").str.to_lowercase().hash()
    values = table.group_by("node").agg(value.sum())
    counts = values.select(pl.len().over("text")).to_series().to_numpy()
    rarity = np.zeros(size, np.float32)
    if len(counts):
        rarity[values["node"].to_numpy()] = np.log(counts.mean() / counts)
    return rarity
