"""Conflicts that no amount of other agreement makes up for. Each caps a pair's probability."""

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.similarity.columns import SYNONYM
from alignkit.similarity.names import folded, signs
from alignkit.similarity.pairwise import Pairwise

OPPOSITE_SIGNS = 0.2
OTHER_IDENTIFIER = 0.4
LOOSE_NAME = 0.88
FEWEST_MATCHES = 20  # that show a code to be an identifier
UNRELATED = 0.5  # codes less alike than this are not one with a typing error


class Signs:
    """Tells CD4+ from CD4-, and C++ from C, which are equal once punctuation is folded."""

    def __init__(self, labels: list[pl.DataFrame], shape: tuple[int, int]) -> None:
        self.marks, self.rest = ([np.zeros(size, np.uint64) for size in shape] for _ in range(2))
        self.telling = [np.zeros(size, bool) for size in shape]
        text = pl.col("text")
        tables = [
            t.filter(pl.col("node").is_first_distinct()).with_columns(marks=signs(text))
            for t in labels
        ]
        if not any((table["marks"] != "").any() for table in tables):
            return
        for side, table in enumerate(tables):
            nodes, marks = table["node"].to_numpy(), table["marks"]
            self.marks[side][nodes] = marks.hash().to_numpy() * (marks != "").to_numpy()
            self.rest[side][nodes] = table.select(folded(text).hash()).to_series().to_numpy()
            self.telling[side][nodes] = marks.str.contains(r"[+#']").to_numpy()

    def conflict(self, sources: Ints, targets: Ints) -> Mask:
        """A stray hyphen alone is no sign, and other names may differ for other reasons."""
        differ = self.marks[0][sources] != self.marks[1][targets]
        both = (self.marks[0][sources] > 0) & (self.marks[1][targets] > 0)
        telling = self.telling[0][sources] | self.telling[1][targets]
        return differ & telling & (both | (self.rest[0][sources] == self.rest[1][targets]))


class LooseNames:
    """Finds pairs whose only equal names are an acronym, or a synonym that is not exact."""

    def __init__(self, labels: list[pl.DataFrame], shape: tuple[int, int]) -> None:
        self.equal = None
        if any((table["weight"] < SYNONYM).any() for table in labels):
            self.equal = Pairwise(
                shape, [t.with_columns(value=folded(pl.col("text"))) for t in labels]
            )

    def __call__(self, sources: Ints, targets: Ints) -> Mask:
        if self.equal is None:
            return np.zeros(len(sources), bool)
        weight = self.equal.at(sources, targets)
        return (weight > 0) & (weight < SYNONYM**2 - 1e-4)


def identifiers(kinds: list[str], similarity: Floats) -> list[int]:
    """The comparisons of codes in which many matches agree, and hardly any disagrees.

    `similarity` is (K, F) for K matches.
    """
    agree, differ = (similarity == 1).sum(0), (similarity < UNRELATED).sum(0)
    reliable = (agree >= FEWEST_MATCHES) & (differ <= 0.005 * agree + (agree < 200))
    return [at for at, kind in enumerate(kinds) if kind == "code" and reliable[at]]


def ceiling(signs_conflict: Mask, codes: Floats, loosely_named: Mask) -> Floats:
    """(P,) from P pairs' conflicts, and their (P, I) similarities in the identifiers."""
    other = (codes < UNRELATED).any(1) & ~(codes == 1).any(1)
    return np.select(
        [signs_conflict, other, loosely_named], [OPPOSITE_SIGNS, OTHER_IDENTIFIER, LOOSE_NAME], 1.0
    )
