"""What orders add to the matching of customers: the figures of docs/databases.md.

ALIGNKIT_DATA=... python -m benchmarks.databases
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import polars as pl

import alignkit
from benchmarks.harness import print_table
from benchmarks.suite.cases import Link, Merge, f1, read

SYSTEMS = "billing", "crm", "shop"
READINGS = {"customers alone": "customers.parquet", "with their orders": ""}


def linked(files: dict[str, Path], truth: pl.DataFrame) -> float:
    ours, theirs = (truth.filter(graph=name) for name in files)
    pairs = ours.join(theirs, "entity").select("node", "node_right").rows()
    matches = alignkit.solve(alignkit.load_problem(*files.values())).matches
    matches = matches.filter(~pl.col("source").str.starts_with("orders:"))
    found = matches.select(pl.col("source", "target").str.strip_prefix("customers:"), "confidence")
    return f1(Link(*files.values(), pairs, one_each=True).judged(found.rows()))


def merged(files: dict[str, Path], truth: pl.DataFrame) -> float:
    with tempfile.TemporaryDirectory() as out:
        entities = alignkit.merge(files, duplicates=list(files), out=out).entities
    entities = entities.with_columns(pl.col("node").str.strip_prefix("customers:"))
    return f1(Merge([], truth).judged(entities))


def rows(day: Path, folder: Path) -> Iterator[dict]:
    for name in SYSTEMS:
        (folder / name).mkdir()
        shutil.copy(day / f"{name}.parquet", folder / name / "customers.parquet")
        shutil.copy(day / f"{name}_orders.parquet", folder / name / "orders.parquet")
    jobs = [("align", linked, names) for names in combinations(SYSTEMS, 2)]
    jobs += [("merge", merged, names) for names in (SYSTEMS[1:], SYSTEMS)]
    for command, job, names in jobs:
        yield {"job": f"{command} {', '.join(names)}"} | {
            title: job({name: folder / name / file for name in names}, read(day / "truth.csv"))
            for title, file in READINGS.items()
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(rows(Path(os.environ["ALIGNKIT_DATA"], "suite/customers/day0"), Path(scratch)))
