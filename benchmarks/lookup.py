"""Rows that are looked up in a run that never saw them, beside a run that had them: docs/lookup.md.

ALIGNKIT_DATA=... python -m benchmarks.lookup [TASK ...]
"""

import argparse
import os
import time
from dataclasses import replace
from pathlib import Path

import polars as pl

import alignkit
from benchmarks.harness import print_table
from benchmarks.suite.cases import Link, f1, read
from benchmarks.suite.tasks import groups

TASKS = ("people-10", "historical-link", "dblp-acm", "abt-buy", "amazon-google")
LEFT_OUT = 5  # every fifth row


def measured(case: Link) -> dict[str, float]:
    source = read(case.source)
    queries = source.gather_every(LEFT_OUT)
    asked = set(queries["id"])
    judge = replace(case, truth=[pair for pair in case.truth if pair[0] in asked])
    whole = alignkit.solve(case.problem()).matches.filter(pl.col("source").is_in(asked))
    run = alignkit.solve(replace(case, source=source.join(queries, "id", "anti")).problem())
    best = run.lookup(queries, top=1).filter(pl.col("confidence") > 0.5)
    counts = judge.judged(best.select("query", "candidate", "confidence").rows())
    started = time.process_time()
    run.lookup(queries[0])
    return {
        "F1 in a run": f1(judge.judged(whole.rows())),
        "F1 looked up": f1(counts),
        "precision": counts["correct"] / counts["judged"],
        "estimated": counts["expected"] / counts["judged"],
        "CPU s for one": time.process_time() - started,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS)
    names, tables = parser.parse_args().tasks, groups(Path(os.environ["ALIGNKIT_DATA"]))["tables"]
    print_table({"data": name} | measured(tables[name]()[0]) for name in names)


if __name__ == "__main__":
    main()
