"""Rewrites a column of texts quickly, be it the million of a run or the few of a look-up."""

from collections.abc import Callable

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.mapped import Strings
from alignkit.fields import names
from alignkit.fields.indexes import kernels


def folded(texts: pl.Series) -> pl.Series:
    """As `names.folded`, which takes ten times as long over texts in ASCII."""
    return _by(kernels.fold, names.folded(pl.col("text")), texts)


def stripped(texts: pl.Series) -> pl.Series:
    """In lower case, and without spaces or any marks but + and #."""
    bare = pl.col("text").str.to_lowercase().str.replace_all(r"[^\pL\pN+#]+", "")
    return _by(kernels.strip, bare, texts)


def _by(kernel: Callable[..., None], otherwise: pl.Expr, texts: pl.Series) -> pl.Series:
    content, starts = Strings.of(texts)
    out = Strings(np.empty(2 * len(content), np.uint8), np.zeros_like(starts))
    kernel(content, starts, *out)
    plain = out.series()
    if len(rows := foreign_rows(content, starts)):
        others = texts.gather(rows).to_frame("text").select(otherwise)
        plain = plain.scatter(rows, others.to_series())
    return plain


def foreign_rows(content: Ints, starts: Ints) -> Ints:
    """The texts that are not in ASCII."""
    if content.max(initial=0) < 128:
        return starts[:0]
    filled = np.flatnonzero(np.diff(starts))
    return filled[np.maximum.reduceat(content, starts[filled]) >= 128]


def numbered(values: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct values, and each value's place among them."""
    hashes, places = np.unique(values.hash().to_numpy(), return_inverse=True)
    rows = np.empty(len(hashes), np.uint32)  # asking `unique` for these takes three times as long
    rows[places] = np.arange(len(places), dtype=np.uint32)
    return values.gather(rows), places.astype(np.int32)


def rewritten(rewrite: Callable[[str], str | None], texts: pl.Series) -> pl.Series:
    """Python is slow, so it sees a repeated text once."""
    distinct, places = numbered(texts)
    return pl.Series("text", list(map(rewrite, distinct.to_list())), pl.String).gather(places)
