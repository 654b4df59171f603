"""The figures of docs/lookup.md.

ALIGNKIT_DATA=... python -m benchmarks.lookup [TASK ...]   rows that a run never saw
python -m benchmarks.lookup --rows 1000000 --folder DIR    the time among generated records
"""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import alignkit
from benchmarks.harness import measure, print_table
from benchmarks.people import people, spoiled
from benchmarks.suite.cases import Link, f1, read
from benchmarks.suite.tasks import groups

TASKS = (
    *("people-10", "historical-link", "dblp-acm", "dblp-acm-10", "fodors-zagats", "abt-buy"),
    *("amazon-google", "agencies", "yeast-5", "larva"),
)
LEFT_OUT = 5  # every fifth row or node
QUERIES = 300
# A process of its own, so that opening includes the imports.
TIMED = """
import json, sys, time
import alignkit
run, queries = alignkit.open_run(sys.argv[1]), json.load(sys.stdin)
run.scorer
times, found = [time.process_time()], []
for query in queries:
    found += run.lookup(query, top=1).select("candidate", "confidence").rows() or [("", 0)]
    times.append(time.process_time())
print(json.dumps([times, found]))
"""


def split(case: Link) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The source without some rows or nodes, and those as queries. A node names its neighbours."""
    source = read(case.source)
    if "id" in source:
        queries = source.gather_every(LEFT_OUT)
        return source.join(queries, "id", "anti"), queries
    ends = pl.concat(source.select(id=pl.nth(at), other=pl.nth(1 - at)) for at in (0, 1))
    out = ends["id"].unique().sort().gather_every(LEFT_OUT).implode()
    named = ends.filter(pl.col("id").is_in(out), ~pl.col("other").is_in(out))
    queries = named.group_by("id").agg(neighbours=pl.col("other").str.join("|"))
    return source.filter(~pl.nth(0).is_in(out), ~pl.nth(1).is_in(out)), queries.sort("id")


def left_out(case: Link) -> dict[str, float]:
    rest, queries = split(case)
    asked = set(queries["id"])
    if "neighbours" in queries:
        case = replace(case, seeds=[pair for pair in case.truth[::4] if pair[0] not in asked])
    judge = replace(case, truth=[pair for pair in case.truth if pair[0] in asked])
    whole = alignkit.solve(case.problem()).matches.filter(pl.col("source").is_in(asked))
    run = alignkit.solve(replace(case, source=rest).problem())
    best = run.lookup(queries, top=1).filter(pl.col("confidence") > 0.5)
    counts = judge.judged(best.select("query", "candidate", "confidence").rows())
    return {
        "F1 in a run": f1(judge.judged(whole.rows())),
        "F1 looked up": f1(counts),
        "precision": counts["correct"] / counts["judged"],
        "estimated": counts["expected"] / counts["judged"],
    }


def timed(rows: int, folder: Path) -> dict[str, float]:
    """The target has `rows`, and the source a twentieth as many. A run in `folder` is used again.

    Half of the source's rows, and of the queries, have a partner.
    """
    source, target, queries, run = (folder / name for name in ("a.csv", "b.csv", "q.csv", "run"))
    cost = {}
    if not run.exists():
        folder.mkdir(exist_ok=True)
        everyone = people(rows + rows // 40, 0, rng := np.random.default_rng(0))
        spoiled(everyone.tail(rows), rng).write_csv(target)
        ours = everyone.head(rows // 20).sample(fraction=1, shuffle=True, seed=0)
        ours.head(QUERIES).write_csv(queries)
        ours.slice(QUERIES).write_csv(source)
        del everyone, ours
        cost = measure([sys.executable, "-m", "alignkit", "align", source, target, "--out", run])
    asked, command = read(queries), [sys.executable, "-c", TIMED, run]
    given = json.dumps(asked.drop("id").to_dicts())
    times, found = json.loads(subprocess.check_output(command, input=given, text=True))
    claimed = [(own, *row) for own, row in zip(asked["id"], found, strict=True) if row[1] > 0.5]
    truth = [(own, own) for own in asked.join(read(target), "id", "semi")["id"]]
    each = 1000 * np.diff(times)
    return cost | {
        "CPU s to open": times[0],
        "first ms": each[0],
        "least ms": each.min(),
        "median ms": np.median(each),
        "95% ms": np.quantile(each, 0.95),
        "F1": f1(Link(source, target, truth).judged(claimed)),
        "register MB": (run / "state/register.bin").stat().st_size / 1e6,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS)
    parser.add_argument("--rows", type=int)
    parser.add_argument("--folder", type=Path, default=Path("lookup-benchmark"))
    args = parser.parse_args()
    if args.rows:
        print_table([{"rows": f"{args.rows:,}"} | timed(args.rows, args.folder)])
        return
    found = groups(Path(os.environ["ALIGNKIT_DATA"]))
    tasks = found["tables"] | found["structure"]
    print_table({"data": name} | left_out(tasks[name]()[0]) for name in args.tasks)


if __name__ == "__main__":
    main()
