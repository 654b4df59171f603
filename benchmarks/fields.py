"""Tables of records, RDF instances and ontologies, with the default recipe: docs/fields.md.

    ALIGNKIT_DATA=... python -m benchmarks.fields [--seeds] [TASK ...]

Every match is judged, seeds included. `--seeds` gives each task 50 right pairs, or a quarter of its
pairs if that is fewer, as untrusted seeds.
"""

import argparse
import os
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

import alignkit
from alignkit.review.evaluation.metrics import precision_recall
from benchmarks.harness import print_table

Pair = tuple[str, str]
SEEDS = 50
TABLES = (
    "dblp-acm",
    "dblp-acm-10",
    "dblp-acm-0",
    "people-10",
    "people-duplicates",
    "abt-buy",
    "walmart-amazon",
)


@dataclass(frozen=True)
class Case:
    """`judged` says which matches the truth covers: `all`, those of `papers`, or those that touch
    a `listed` node."""

    source: Path
    target: Path
    truth: Path
    judged: str = "all"
    overrides: dict[str, str] = field(default_factory=dict)


def tasks(data: Path) -> dict[str, list[Case]]:
    """The cases of one task are pooled."""
    found = {}
    for name in TABLES:
        folder = data / "records" / name
        found[name] = [Case(folder / "a.csv", folder / "b.csv", folder / "truth.csv")]
        if (folder / "a_edges.csv").exists():
            nodes = {"data.source_nodes": "a_nodes.csv", "data.target_nodes": "b_nodes.csv"}
            paths = {key: str(folder / file) for key, file in nodes.items()}
            files = (folder / file for file in ("a_edges.csv", "b_edges.csv", "truth.csv"))
            found[f"{name}-graph"] = [Case(*files, "papers", paths)]
    works = (data / "doremus" / file for file in ("source.ttl", "target.ttl", "reference.rdf"))
    found["doremus"] = [Case(*works, "listed")]
    found["conference"] = [
        Case(*(truth.with_name(f"{name}.owl") for name in truth.stem.split("-")), truth)
        for truth in sorted(data.glob("conference/*.rdf"))
    ]
    organs = (data / "anatomy" / file for file in ("mouse.owl", "human.owl", "reference.rdf"))
    found["anatomy"] = [Case(*organs)]
    songs = (data / "many/music" / file for file in ("a.csv", "e.csv", "truth.tsv"))
    found["music"] = [Case(*songs)]
    return found


def true_pairs(path: Path) -> list[Pair]:
    if path.suffix == ".csv":
        return pl.read_csv(path, infer_schema=False).rows()
    if path.suffix == ".tsv":  # entities, each with its nodes in several graphs
        nodes = pl.read_csv(path, separator="\t", infer_schema=False)
        pairs = nodes.filter(graph="a").join(nodes.filter(graph="e"), "entity")
        return pairs.select("node", "node_right").sort("node").rows()
    ends = re.findall(r"<entity[12]\s+rdf:resource=[\"'](.*?)[\"']", path.read_text())
    return list(zip(ends[::2], ends[1::2], strict=True))


def seeds_of(case: Case, truth: list[Pair]) -> list[Pair]:
    if (given := case.truth.with_name("seeds50.csv")).exists():
        return true_pairs(given)
    rows = np.random.default_rng(0).permutation(len(truth))[: min(SEEDS, len(truth) // 4)]
    return [truth[row] for row in rows]


def counts(case: Case, with_seeds: bool) -> dict[str, float]:
    truth, started = true_pairs(case.truth), time.process_time()
    seeds = seeds_of(case, truth) if with_seeds else []
    problem = alignkit.load_problem(
        case.source, case.target, seeds or None, overrides=case.overrides
    )
    result = alignkit.solve(problem)
    seconds, matches = time.process_time() - started, result.matches
    if case.judged != "all":
        if case.judged == "listed":
            ours, theirs = zip(*truth, strict=True)
        else:
            tables = (case.truth.with_name(name) for name in ("a.csv", "b.csv"))
            ours, theirs = (pl.read_csv(table)["id"].to_list() for table in tables)
        matches = matches.filter(pl.col("source").is_in(ours) | pl.col("target").is_in(theirs))
    return {
        "matches": len(matches),
        "right": len(set(matches.select("source", "target").rows()) & set(truth)),
        "expected": float(matches["confidence"].sum()),
        # Matches are one-to-one, so of a record's several duplicates only one can be found.
        "true": min(len({pair[side] for pair in truth}) for side in (0, 1)),
        "rejected": len(result.seeds.filter(verdict="rejected")),
        "cpu_seconds": seconds,
    }


def figures(cases: list[Case], with_seeds: bool = False) -> dict[str, str | float]:
    total: Counter[str] = Counter()
    for case in cases:
        total.update(counts(case, with_seeds))
    row: dict[str, str | float] = {"matches": f"{total['matches']:,}"}
    if total["true"] and total["matches"]:
        row |= precision_recall(total["right"], total["matches"], total["true"])
    if total["matches"]:
        row["estimated precision"] = total["expected"] / total["matches"]
    if with_seeds:
        row["seeds rejected"] = str(total["rejected"])
    return row | {"cpu_seconds": total["cpu_seconds"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", nargs="*")
    parser.add_argument("--seeds", action="store_true")
    args, every = parser.parse_args(), tasks(Path(os.environ["ALIGNKIT_DATA"]))
    print_table({"data": name} | figures(every[name], args.seeds) for name in args.task or every)


if __name__ == "__main__":
    main()
