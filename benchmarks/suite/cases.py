"""The kinds of case in the suite. Each runs the default recipe and counts what is right."""

import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import alignkit
from alignkit.core.pairs import among
from alignkit.review.evaluation.metrics import seed_metrics
from benchmarks.suite import tfidf

Pair = tuple[str, str]
#: Sums, so that the cases of a task can be pooled.
Counts = Counter[str]


def read(path: Path | pl.DataFrame) -> pl.DataFrame:
    if isinstance(path, pl.DataFrame):
        return path
    if path.suffix == ".parquet":
        return pl.read_parquet(path)
    return pl.read_csv(path, separator="\t" if path.suffix == ".tsv" else ",", infer_schema=False)


def true_pairs(path: Path) -> list[Pair]:
    if path.suffix == ".rdf":
        ends = re.findall(r"<entity[12]\s+rdf:resource=[\"'](.*?)[\"']", path.read_text())
        return list(zip(ends[::2], ends[1::2], strict=True))
    if path.suffix == ".tsv":
        rows = (tuple(line.split("\t")[:2]) for line in path.read_text().splitlines())
        return [row for row in rows if row != ("source", "target")]
    return read(path).rows()


@dataclass(frozen=True)
class Link:
    """Two inputs and their true pairs.

    Attributes:
        source, target: files, graphs, or tables that are written to files first.
        scope: if the truth is incomplete, the nodes of each side whose matches are judged.
        one_each: whether finding one of a node's several partners is all that recall asks for.
    """

    source: Path | pl.DataFrame | alignkit.Graph
    target: Path | pl.DataFrame | alignkit.Graph
    truth: list[Pair]
    scope: tuple[set[str], set[str]] | None = None
    one_each: bool = False
    seeds: Path | list[Pair] | None = None
    overrides: dict[str, Any] = field(default_factory=dict)

    def problem(self) -> alignkit.Problem:
        if isinstance(self.source, alignkit.Graph):
            none = alignkit.Seeds(np.empty((0, 2), np.int64), np.empty(0, bool), np.empty(0))
            return alignkit.Problem(self.source, self.target, none)
        with tempfile.TemporaryDirectory() as scratch:
            files = [self.source, self.target]
            for side, table in enumerate(files):
                if isinstance(table, pl.DataFrame):
                    files[side] = Path(scratch, f"{side}.csv")
                    table.write_csv(files[side])
            return alignkit.load_problem(*files, self.seeds, overrides=self.overrides)

    def run(self, overrides: list[str]) -> Counts:
        started = time.process_time()
        result = alignkit.solve(self.problem(), overrides=overrides)
        seconds = time.process_time() - started
        counts = self.judged(result.matches.select("source", "target", "confidence").rows())
        return Counter({**counts, **_estimated_recall(result), "seconds": seconds})

    def judged(self, matches: list[tuple[str, str, float]]) -> Counts:
        truth = set(self.truth)
        if self.scope:
            matches = [m for m in matches if m[0] in self.scope[0] or m[1] in self.scope[1]]
        ends = [len({pair[side] for pair in truth}) for side in (0, 1)]
        return Counter(
            claimed=len(matches),
            right=sum(match[:2] in truth for match in matches),
            true=min(ends) if self.one_each else len(truth),
            judged=len(matches),
            correct=sum(match[:2] in truth for match in matches),
            expected=sum(match[2] for match in matches),
        )

    def baseline(self) -> Counts:
        matches = tfidf.mutual_best(*self.problem().graphs)
        cuts = (self.judged([m for m in matches if m[2] >= cut]) for cut in tfidf.THRESHOLDS)
        return max(cuts, key=f1)


@dataclass(frozen=True)
class Drawn:
    """Graphs with test pairs and any seeds, matched by structure alone.

    Of a `complete` truth every match that is no seed is judged, and else those of test sources.
    """

    inputs: Callable[[], Any]
    complete: bool = False

    def run(self, overrides: list[str]) -> Counts:
        started, inputs = time.process_time(), self.inputs()
        problem, test = inputs.problem, inputs.truth.test
        result = alignkit.solve(problem, overrides=["names=none", *overrides])
        seconds, pairs = time.process_time() - started, result.pairs(result.matches)
        seeded = among(pairs, problem.seeds.pairs)
        judged = ~seeded if self.complete else np.isin(pairs[:, 0], test[:, 0])
        right = int(among(pairs[judged], inputs.truth.known if self.complete else test).sum())
        hidden = (~among(inputs.truth.known, problem.seeds.pairs)).sum()
        kept = ~among(problem.seeds.pairs, result.pairs(result.seeds.filter(verdict="rejected")))
        counts = {
            "claimed": int(judged.sum()),
            "judged": int(judged.sum()),
            "right": right,
            "correct": right,
            "true": int(hidden) if self.complete else len(test),
            "expected": float(result.matches["confidence"].to_numpy()[judged].sum()),
            "first": int((result.scores.ranks(test, [problem.free(1)]) == 1).sum()),
            "ranked": len(test),
            "seconds": seconds,
        }
        if verdicts := seed_metrics(problem, kept, inputs.truth):
            counts |= {"seed f1": verdicts["seeds"]["f1"], "seeded": 1}
        if self.complete:
            counts |= {"overlap": result.info["summary"]["estimated_overlap"] or 0, "cases": 1}
        return Counter(counts)

    def baseline(self) -> Counts:
        return Counter()


@dataclass(frozen=True)
class Merge:
    """Tables and their true entities, as `entity`, `graph` and `node`.

    All pairs of listed rows are judged. A member is right if most of its fellows are its kind, and
    a row that stands alone is right if it truly does.
    """

    files: list[Path]
    truth: pl.DataFrame
    duplicates: bool = True
    trusted: pl.DataFrame | None = None

    def run(self, overrides: list[str]) -> Counts:
        names = [file.stem for file in self.files] if self.duplicates else []
        started = time.process_time()
        with tempfile.TemporaryDirectory() as out:
            merge = alignkit.merge(
                self.files, trusted=self.trusted, duplicates=names, overrides=overrides, out=out
            )
            counts = self.judged(merge.entities)
        counts["seconds"] = time.process_time() - started
        return counts

    def judged(self, entities: pl.DataFrame) -> Counts:
        rows = entities.join(self.truth.rename({"entity": "true"}), ["graph", "node"])
        if self.trusted is not None:
            rows = rows.join(self.trusted, ["graph", "node"], "anti")
        found, true, both = (
            rows.select(pl.len().over(keys).cast(pl.Int64)).to_series().to_numpy()
            for keys in ("entity", "true", ["entity", "true"])
        )
        confidence, alone = rows["confidence"].to_numpy(), found == 1
        return Counter(
            {
                "claimed": int((found - 1).sum()) // 2,
                "right": int((both - 1).sum()) // 2,
                "true": int((true - 1).sum()) // 2,
                "judged": int((~alone).sum()),
                "correct": int((2 * (both - 1) >= found - 1)[~alone].sum()),
                "expected": float(confidence[~alone].sum()),
                "alone": int(alone.sum()),
                "rightly alone": int((true[alone] == 1).sum()),
                "expected alone": float(confidence[alone].sum()),
                "rows": len(rows),
                "cubed precision": float((both / found).sum()),
                "cubed recall": float((both / true).sum()),
            }
        )

    def baseline(self) -> Counts:
        if len(self.files) > 1:
            return Counter()
        table = read(self.files[0])
        nodes = table.select(graph=pl.lit(self.files[0].stem), node=pl.first(), confidence=1.0)
        groups = tfidf.components(table.drop("id"))
        return max((self.judged(nodes.with_columns(entity=one)) for one in groups), key=f1)


def _estimated_recall(result: alignkit.Alignment) -> dict[str, float]:
    if not (recall := result.info["summary"]["estimated_recall"]):
        return {"withheld": 1}
    found = result.matches["confidence"].sum()
    return {"expected found": found, "expected true": found / recall}


def f1(counts: Counts) -> float:
    return 2 * counts["right"] / max(counts["claimed"] + counts["true"], 1)
