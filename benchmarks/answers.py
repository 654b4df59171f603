"""What true answers to a review sheet gain, on the tasks of the suite.

    ALIGNKIT_DATA=... python -m benchmarks.answers [--budget 50] [--control] [PATTERN ...]

Answers are simulated from the truth. F1 is scored without the pairs that were asked, and under
`untouched` without any pair that shares a node with one. `--control` also gives the same answers
to a run that only obeys them, and draws no lesson.
"""

import argparse
import logging
import os
import tempfile
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import combinations
from pathlib import Path
from statistics import mean
from typing import Any
from unittest.mock import patch

import polars as pl

import alignkit
from alignkit.fields.teaching import Decisions
from benchmarks.suite.cases import Link, Merge
from benchmarks.suite.tasks import ONE_TABLE, SUITE_TABLES, groups

SMALL = ("transactions, 10%", "historical-link, 10%", "abt-buy, 10%", "amazon-google, 10%")
Pairs = set[tuple[str, str]]


def run(case: Link | Merge, out: Path, answers: pl.DataFrame | None = None) -> Any:
    if isinstance(case, Link):
        return alignkit.align(
            case.source, case.target, answers=answers, overrides=case.overrides, out=out
        )
    return alignkit.merge(case.files, duplicates=[case.files[0].stem], answers=answers, out=out)


def within(entities: pl.DataFrame) -> Pairs:
    members = entities.group_by("entity").agg(pl.col("node").sort())["node"].to_list()
    return {pair for nodes in members for pair in combinations(nodes, 2)}


def claimed(result: Any) -> Pairs:
    if isinstance(result, alignkit.Merge):
        return within(result.entities)
    return set(result.matches.select("source", "target").rows())


def truth_of(case: Link | Merge) -> Pairs:
    return set(case.truth) if isinstance(case, Link) else within(case.truth)


def true_answers(case: Link | Merge, sheet: pl.DataFrame) -> pl.DataFrame:
    """The sheet's pairs, spelled as in the truth, and whether it has them."""
    ends = "source", "target"
    if isinstance(case, Merge):
        sheet = sheet.select(source=pl.min_horizontal(ends), target=pl.max_horizontal(ends))
    truth = truth_of(case)
    return sheet.select(*ends, answer=pl.Series([row in truth for row in sheet[ends].rows()]))


def f1(found: Pairs, truth: Pairs, left_out: Iterable[tuple[str, str]] = ()) -> float:
    found, truth = found.difference(left_out), truth.difference(left_out)
    return 2 * len(found & truth) / max(len(found) + len(truth), 1)


def sheet_of(result: Any, budget: int) -> pl.DataFrame:
    return pl.read_csv(result.review(budget), separator="\t", quote_char=None, infer_schema=False)


def gains(case: Link | Merge, first: Any, sheet: pl.DataFrame, out: Path) -> dict[str, float]:
    """F1 before, and what the sheet's true answers add to it."""
    is_link, truth, answers = isinstance(case, Link), truth_of(case), true_answers(case, sheet)
    asked = answers["source", "target"].rows()
    before, after = claimed(first), claimed(run(case, out, answers))

    def nodes(pairs: Iterable[tuple[str, str]]) -> set[tuple[int, str]]:
        return {(side * is_link, node) for pair in pairs for side, node in enumerate(pair)}

    met = nodes(asked)
    touched = {pair for pair in before | after | truth if nodes([pair]) & met}
    return {
        "before": f1(before, truth, asked),
        "gain": f1(after, truth, asked) - f1(before, truth, asked),
        "untouched": f1(after, truth, touched) - f1(before, truth, touched),
    }


def measured(case: Link | Merge, budget: int, control: bool) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        first = run(case, Path(scratch, "first"))
        sheet = sheet_of(first, budget)
        row = gains(case, first, sheet, Path(scratch, "second"))
        if control:
            with patch.object(Decisions, "taught", return_value=None):
                row["control"] = gains(case, first, sheet, Path(scratch, "control"))["gain"]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="PATTERN")
    parser.add_argument("--budget", type=int, default=50)
    parser.add_argument("--control", action="store_true")
    given = parser.parse_args()
    logging.getLogger("alignkit").setLevel(logging.ERROR)
    suite = groups(Path(os.environ["ALIGNKIT_DATA"]))
    kinds = {
        "single tables": {name: suite["entities"][name] for name in ONE_TABLE},
        "pairs of tables": {name: suite["tables"][name] for name in SUITE_TABLES},
        "small overlaps": {name: suite["samples"][f"{name} overlap"] for name in SMALL},
    }

    def show(name: str, rows: list[dict[str, float]]) -> dict[str, float]:
        means = {key: mean(row[key] for row in rows) for key in rows[0]}
        print(f"{name:24}", *(f"{key} {value:+.3f} " for key, value in means.items()), flush=True)
        return means

    for kind, tasks in kinds.items():
        rows = [
            show(name, [measured(case, given.budget, given.control) for case in task()])
            for name, task in tasks.items()
            if any(fnmatchcase(name, pattern) for pattern in given.patterns)
        ]
        if rows:
            show(f"mean of {kind}", rows)


if __name__ == "__main__":
    main()
