"""Chooses a run's matches, hands them to a writer, and puts the file in place."""

import filecmp
import logging
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Mask
from alignkit.core.errors import AlignkitError, InputError, unknown
from alignkit.core.graph import Graph
from alignkit.core.problem import SIDES
from alignkit.core.registry import Registry
from alignkit.io.writers.contract import Writer
from alignkit.io.writers.iris import with_iris
from alignkit.results.merged.collection import Collection, graph_name
from alignkit.results.merged.graph import MergedGraph, fuse_pair
from alignkit.results.merged.writers import GRAPH_FORMATS
from alignkit.results.result import Result

log = logging.getLogger("alignkit")
_ROUNDING = 1e-9  # so that 0.95 and 0.85 have a mean of 0.9


@dataclass(frozen=True)
class Cut:
    """Which matches to export: those that are sure enough, and as many as keep a precision."""

    min_confidence: float = 0.0
    precision: float | None = None

    def __post_init__(self) -> None:
        limits = {"least confidence": self.min_confidence, "precision": self.precision or 0}
        for what, value in limits.items():
            if not 0 <= value <= 1:
                raise InputError(f"The {what} must be from 0 to 1, not {value:g}.")

    def __str__(self) -> str:
        least = f"-{self.min_confidence:g}" if self.min_confidence else ""
        return least + (f"-precision-{self.precision:g}" if self.precision else "")

    def keeps(self, confidence: Floats, trusted: Mask) -> Mask:
        """The trusted, and the longest list of the surest others with that mean confidence.

        The trusted stay out of the mean, as in the summary, or they would pay for wrong matches.
        """
        order, kept = np.argsort(-confidence, kind="stable"), trusted.copy()
        surplus = ((confidence - (self.precision or 0)) * ~trusted)[order].cumsum()
        kept[order[surplus >= -_ROUNDING]] = True
        return kept & (confidence >= self.min_confidence)


def export(
    run: Result,
    format: str,
    path: str | Path | None = None,
    min_confidence: float = 0.0,
    precision: float | None = None,
    prefixes: Mapping[str, str] | None = None,
) -> Path:
    """Write the chosen matches or the graph that they merge, by default into the run's folder.

    `prefixes` gives the IRIs of compact ids, over what the run's inputs declared.
    """
    cut, graphs = Cut(min_confidence, precision), run.problem.graphs
    trusted = run.matches["source"].is_in(run.seeds.filter(verdict="trusted")["source"].implode())
    matches = run.matches.filter(
        cut.keeps(run.matches["confidence"].to_numpy(), trusted.to_numpy())
    )
    path = (run.folder or Path()) if path is None else Path(path)
    if format not in GRAPH_FORMATS:
        labelled = matches.select("source", "target", "confidence", *map(_label, SIDES, graphs))
        declared = [{**graph.prefixes, **(prefixes or {})} for graph in graphs]
        written = write_matches(labelled, declared, format, path, cut)
    else:
        names = [graph_name(run.recipe["data"].get(side) or side) for side in SIDES]
        collection = Collection(
            dict(zip(names if len(set(names)) == 2 else SIDES, graphs, strict=True))
        )
        merged = fuse_pair(collection, run.pairs(matches), matches["confidence"].to_numpy())
        written = write_graph(merged, format, path, cut, prefixes)
    log.info("Exported %s of %s matches.", f"{len(matches):,}", f"{len(run.matches):,}")
    return written


def writer_of(format: str) -> type[Writer]:
    registry = Registry()
    if format not in registry.names("writer") and not registry.failures:
        raise unknown("writer", format, [*registry.names("writer"), *GRAPH_FORMATS])
    writer: type[Writer] = registry.load("writer", format)
    return writer


def write_matches(
    matches: pl.DataFrame, declared: Sequence[Mapping[str, str]], format: str, path: Path, cut: Cut
) -> Path:
    """`matches` has the columns that a writer gets, and `declared` each side's prefixes.

    `path` may be a folder, in which the file is then named after the `cut`.
    """
    writer, labels = writer_of(format)(), pl.col("source_label", "target_label")
    matches = matches.with_columns(labels.str.replace_all(r"[\s\p{Cc}]+", " "))
    if writer.needs_iris:
        matches, writer.prefixes = with_iris(matches, declared, format)
    return _placed(partial(writer.write, matches), path, f"matches{cut}{writer.suffix}")


def write_graph(
    merged: MergedGraph, format: str, path: Path, cut: Cut, prefixes: Mapping[str, str] | None
) -> Path:
    write, suffix = GRAPH_FORMATS[format]
    declared = {name: {**own, **(prefixes or {})} for name, own in merged.prefixes.items()}
    return _placed(partial(write, replace(merged, prefixes=declared)), path, f"merged{cut}{suffix}")


def _placed(write: Callable[[Path], None], path: Path, name: str) -> Path:
    if path.is_dir():
        path /= name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Written aside first, so that a refusal or a full disk leaves no half of a file.
        with tempfile.TemporaryDirectory(prefix=".export-", dir=path.parent) as scratch:
            write(draft := Path(scratch, path.name))
            if not path.exists():
                draft.rename(path)
            elif not _same(draft, path):
                raise InputError(f"{path} exists already. Remove it, or name another with --out.")
    except OSError as error:
        cause = error.strerror or error
        raise AlignkitError(f"Cannot write {path}: {cause}. Name another with --out.") from error
    return path


def _same(draft: Path, path: Path) -> bool:
    if draft.is_dir():
        return all(_same(file, path / file.name) for file in draft.iterdir())
    return path.is_file() and filecmp.cmp(draft, path, shallow=False)


def _label(column: str, graph: Graph) -> pl.Expr:
    """Each node's main label."""
    main = graph.labels.unique("node", keep="first")
    ids, texts = pl.Series(graph.ids, dtype=pl.String).gather(main["node"]), main["text"]
    label = pl.col(column).replace_strict(ids, texts, default=None, return_dtype=pl.String)
    return label.alias(f"{column}_label")
