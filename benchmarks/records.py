"""The cost and accuracy of whole commands on generated people, with no seeds.

python -m benchmarks.records --rows 100000 1000000 [--duplicates] [--splink PYTHON_WITH_SPLINK]
python -m benchmarks.records --rows 1000000 --workers 1 2
python -m benchmarks.records --rows 2000 --synonyms 8 32 128
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import Any

import polars as pl

from alignkit.review.evaluation.metrics import precision_recall
from benchmarks import people
from benchmarks.harness import measure, print_table

ALIGNKIT = (sys.executable, "-m", "alignkit")


def of_links(out: Path, rows: int) -> dict[str, Any]:
    found = pl.read_csv(out / "matches.tsv", separator="\t", quote_char=None)
    right = int((found["source"] == found["target"]).sum())
    return precision_recall(right, len(found), rows - rows // 2) | _estimated(found)


def of_entities(out: Path) -> dict[str, Any]:
    """Over all pairs of rows that share an entity."""
    found = pl.read_csv(out / "entities.tsv", separator="\t", quote_char=None)
    found = found.with_columns(person=pl.col("node").str.replace("-.*", ""))

    def pairs(*keys: str) -> int:
        sizes = found.group_by(keys).len()["len"].cast(pl.Int64)
        return int((sizes * (sizes - 1) // 2).sum())

    scores = precision_recall(pairs("entity", "person"), pairs("entity"), pairs("person"))
    return scores | _estimated(found.filter(pl.len().over("entity") > 1))


def _estimated(found: pl.DataFrame) -> dict[str, Any]:
    return {"estimated": found["confidence"].mean()} if "confidence" in found else {}


def figures(rows: int, synonyms: int, args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("a.csv", "b.csv")[: 2 - args.duplicates]]
        if args.duplicates:
            people.with_duplicates(rows).write_csv(files[0])
        else:
            for table, file in zip(people.two_tables(rows, synonyms), files, strict=True):
                table.write_csv(file)
            del table
        verb = ("merge", "--duplicates", "a") if args.duplicates else ("align",)
        for workers in args.workers:
            with ExitStack() as stack:
                cluster = (
                    ("--cluster", stack.enter_context(_cluster(workers)).scheduler_address)
                    if workers
                    else ()
                )
                out = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                cost = measure([*ALIGNKIT, *verb, *files, *cluster, "--out", out])
                scores = of_entities(out) if args.duplicates else of_links(out, rows)
            yield (
                {"tool": f"alignkit, workers: {workers}" if workers else "alignkit"} | scores | cost
            )
        if args.splink:
            setup = Path(__file__).with_name("splink_setup.py")
            cost = measure([args.splink, setup, "generated", *files, folder])
            scores = of_entities(Path(folder)) if args.duplicates else of_links(Path(folder), rows)
            yield {"tool": "Splink"} | scores | cost


def _cluster(workers: int) -> Any:
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000])
    parser.add_argument("--synonyms", type=int, nargs="+", default=[0])
    parser.add_argument("--duplicates", action="store_true", help="merge one table")
    parser.add_argument("--workers", type=int, nargs="+", default=[0], help="0 for no cluster")
    parser.add_argument("--splink", metavar="PYTHON")
    args = parser.parse_args()
    print_table(
        {"rows": f"{rows:,}", "synonyms": str(synonyms)} | row
        for rows, synonyms in product(args.rows, args.synonyms)
        for row in figures(rows, synonyms, args)
    )


if __name__ == "__main__":
    main()
