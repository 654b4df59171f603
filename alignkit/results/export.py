"""Chooses a run's matches, hands them to a writer, and puts the file in place."""

import filecmp
import logging
import tempfile
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from alignkit.core.errors import AlignkitError, InputError
from alignkit.core.graph import Graph
from alignkit.core.registry import Registry
from alignkit.io.writers.contract import Writer
from alignkit.io.writers.iris import with_iris
from alignkit.results.result import Result

log = logging.getLogger("alignkit")
_ROUNDING = 1e-9  # so that 0.95 and 0.85 have a mean of 0.9


def export(
    run: Result,
    format: str,
    path: str | Path | None = None,
    min_confidence: float = 0.0,
    precision: float | None = None,
    prefixes: Mapping[str, str] | None = None,
) -> Path:
    """Write the chosen matches, by default into the run's folder.

    `prefixes` gives the IRIs of compact ids, over what the run's inputs declared.
    """
    writer: Writer = Registry().load("writer", format)()
    for what, value in (("least confidence", min_confidence), ("precision", precision or 0)):
        if not 0 <= value <= 1:
            raise InputError(f"The {what} must be from 0 to 1, not {value:g}.")
    name = "matches" + (f"-{min_confidence:g}" if min_confidence else "")
    name += f"-precision-{precision:g}" if precision else ""
    path = (run.folder or Path()) if path is None else Path(path)
    if path.is_dir():
        path /= name + writer.suffix

    matches = run.matches.filter(pl.col("confidence") >= min_confidence)
    if precision:
        matches = _at_precision(matches, run.seeds.filter(verdict="trusted"), precision)
    matches = matches.select(
        "source",
        "target",
        "confidence",
        _label("source", run.problem.source),
        _label("target", run.problem.target),
    )
    if writer.needs_iris:
        graphs = run.problem.source, run.problem.target
        declared = [{**graph.prefixes, **(prefixes or {})} for graph in graphs]
        matches, writer.prefixes = with_iris(matches, declared, format)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Written aside first, so that a refusal or a full disk leaves no half of a file.
        with tempfile.TemporaryDirectory(prefix=".export-", dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            writer.write(matches, draft)
            if not path.exists():
                draft.rename(path)
            elif not filecmp.cmp(draft, path, shallow=False):
                raise InputError(f"{path} exists already. Remove it, or name another with --out.")
    except OSError as error:
        cause = error.strerror or error
        raise AlignkitError(f"Cannot write {path}: {cause}. Name another with --out.") from error
    log.info("Exported %s of %s matches.", f"{len(matches):,}", f"{len(run.matches):,}")
    return path


def _at_precision(matches: pl.DataFrame, trusted: pl.DataFrame, precision: float) -> pl.DataFrame:
    """The trusted pairs, and the longest list of the surest others with that mean confidence.

    Trusted pairs stay out of the mean, as in the summary, or they would pay for wrong matches.
    """
    found = ~pl.col("source").is_in(trusted["source"].implode())
    surplus = ((pl.col("confidence") - precision) * found).cum_sum()
    surest_first = matches.sort("confidence", descending=True, maintain_order=True)
    return surest_first.filter(~found | (surplus >= -_ROUNDING))


def _label(column: str, graph: Graph) -> pl.Expr:
    """Each node's main label, on one line."""
    main = graph.labels.unique("node", keep="first")
    ids = pl.Series(graph.ids, dtype=pl.String).gather(main["node"])
    texts = main["text"].str.replace_all(r"[\s\p{Cc}]+", " ")
    label = pl.col(column).replace_strict(ids, texts, default=None, return_dtype=pl.String)
    return label.alias(f"{column}_label")
