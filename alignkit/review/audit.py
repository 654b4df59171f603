"""Draws a random sample of a result's pairs, and turns the filled sheet into a precision."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.errors import InputError
from alignkit.core.pairs import among, distinct
from alignkit.core.registry import Registry
from alignkit.io.readers.columns import PAIRS, plain
from alignkit.io.readers.load import Loader
from alignkit.io.readers.options import DataOptions
from alignkit.results.result import Result
from alignkit.review.answers import read_answers
from alignkit.review.evaluation.sample import sample_precision
from alignkit.review.index import ResultIndex
from alignkit.review.sheet import rows_of_sheet, save_sheet
from alignkit.review.telling import REASONS

log = logging.getLogger("alignkit")


@dataclass(frozen=True, eq=False)
class Claims:
    """The pairs that a run or a merge found, without those that it was told to trust.

    Attributes:
        pairs: (K, 2) nodes.
        describe: the rows of a sheet for some pairs.
        locate: the pairs that a table's `source` and `target` name, with -1 for an unknown id.
    """

    pairs: Ints
    describe: Callable[[Ints], pl.DataFrame]
    locate: Callable[[pl.DataFrame], Ints]
    folder: Path | None


def claims_of_run(run: Result) -> Claims:
    index, seeds = ResultIndex(run), run.problem.seeds
    found = index.matches[~among(index.matches, seeds.pairs[seeds.trusted])]
    return Claims(distinct(found), lambda pairs: rows_of_sheet(index, pairs), run.pairs, run.folder)


def write_sample(claims: Claims, size: int, path: str | Path | None, seed: int = 0) -> Path:
    """The rows are in random order, so the first of them are a random sample too."""
    if size < 1:
        raise InputError(f"A sample has at least 1 pair, not {size}.")
    if not len(claims.pairs):
        raise InputError("There is nothing to audit: no pair was found beyond the trusted ones.")
    drawn = claims.pairs[np.random.default_rng(seed).permutation(len(claims.pairs))[:size]]

    def rows() -> pl.DataFrame:
        return claims.describe(drawn).with_columns(asked_as=pl.lit("random sample"))

    return save_sheet(rows, len(drawn), claims.folder, path, "audit")


def audit(claims: Claims, sheet: Any, data: DataOptions | None = None) -> dict[str, Any]:
    """The `precision` and `precision_interval` of the claims, by a filled sample of them."""
    answers = read_answers(sheet, data)
    _check_drawn_at_random(Loader(data or DataOptions(), {"answers": sheet}, Registry()))
    pairs, said_yes = claims.locate(answers.with_columns(_unquoted())), answers["answer"].to_numpy()
    claimed = among(pairs, claims.pairs)
    if not claimed.any():
        raise InputError(
            "The sheet answers none of the pairs that were found. Type yes or no in its answer "
            "column, and name the run that it was drawn from, not one that was given its answers."
        )
    if not claimed.all():
        log.warning(
            f"{(~claimed).sum():,} answers are about pairs that this run did not find, and are "
            f"left out (the first: {answers['place'].filter(~claimed)[0]}). The interval holds "
            "only for a sample of this very run."
        )
    yes, no = distinct(pairs[claimed & said_yes]), distinct(pairs[claimed & ~said_yes])
    if (disputed := among(pairs, no) & said_yes).any():
        place = answers["place"].filter(disputed)[0]
        raise InputError(f"{place}: this pair is answered both yes and no. Remove one answer.")
    return sample_precision(len(yes), len(yes) + len(no), len(claims.pairs))


def _unquoted() -> pl.Expr:
    """Spreadsheets put quotes around a cell with a comma or a quote, even between tabs."""
    ends = pl.col("source", "target")
    inner = ends.str.slice(1).str.strip_suffix('"').str.replace_all('""', '"')
    return pl.when(ends.str.contains(r'^".*[",].*"$')).then(inner).otherwise(ends)


def _check_drawn_at_random(loader: Loader) -> None:
    table = loader.table("answers", PAIRS)
    names = list(map(plain, table.names or []))
    if "askedas" in names and table.text(names.index("askedas")).is_in(REASONS).any():
        raise table.file.error(
            "`alignkit review` chose these questions, so they are no sample of the result. Draw "
            "one with `alignkit audit RUN --sample N`."
        )
    blank = table.text(names.index("answer")).is_null()
    skipped = blank & ((~blank).cum_sum(reverse=True) > 0)
    if skipped.any():
        log.warning(
            f"{skipped.sum():,} rows were skipped (the first: line "
            f"{table.lines.filter(skipped)[0]}). If they were the hard ones, the precision is "
            "overstated."
        )
