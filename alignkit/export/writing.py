"""Chooses a run's matches, hands them to a writer, and puts the file in place."""

import filecmp
import logging
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from alignkit.errors import AlignkitError, InputError
from alignkit.export.contract import Writer
from alignkit.graph import Graph
from alignkit.registry import Registry

if TYPE_CHECKING:
    from alignkit.run.result import Run

log = logging.getLogger("alignkit")


def export(
    run: "Run", format: str, path: str | Path | None = None, min_confidence: float = 0.0
) -> Path:
    """Write the matches of at least that confidence, by default into the run's folder."""
    writer: Writer = Registry().load("writer", format)()
    if not 0 <= min_confidence <= 1:
        raise InputError(f"The least confidence must be from 0 to 1, not {min_confidence:g}.")
    name = f"matches{f'-{min_confidence:g}' if min_confidence else ''}{writer.suffix}"
    path = run.folder if path is None else Path(path)
    if path.is_dir():
        path /= name

    matches = run.matches.filter(pl.col("confidence") >= min_confidence).select(
        "source",
        "target",
        "confidence",
        _label("source", run.problem.source),
        _label("target", run.problem.target),
    )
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


def _label(column: str, graph: Graph) -> pl.Expr:
    """Each node's main label, on one line."""
    main = graph.labels.unique("node", keep="first")
    ids = pl.Series(graph.ids, dtype=pl.String).gather(main["node"])
    texts = main["text"].str.replace_all(r"[\s\p{Cc}]+", " ")
    label = pl.col(column).replace_strict(ids, texts, default=None, return_dtype=pl.String)
    return label.alias(f"{column}_label")
