"""What the benchmarks share: task files, timed commands, one scorer for all tools, and tables."""

import argparse
import json
import multiprocessing
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from alignkit.core.graph import Graph
from alignkit.core.problem import Inputs
from alignkit.review.evaluation.metrics import calibration_error, precision_recall

ALIGNKIT = (sys.executable, "-m", "alignkit")
PAIR = ["source", "target"]

# On Linux a child's peak memory starts at its parent's, so a small process does the starting.
_LAUNCHER = """
import json, os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with open(sys.argv[1], "w") as file:
    json.dump([time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 1e9], file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Task:
    """Headerless tab-separated files. `seeds` holds the untrusted seeds alone, and `known` every
    true pair; a file that would be empty is None."""

    source: Path
    target: Path
    seeds: Path | None
    trusted: Path | None
    test: Path | None
    known: Path | None


def parser(description: str | None) -> argparse.ArgumentParser:
    """A script's arguments, so far `--baseline`."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument(
        "--baseline",
        metavar="COMMAND",
        nargs="?",
        const=shlex.join([sys.executable, str(Path(__file__).with_name("baseline.py"))]),
        help="also run baseline.py, or COMMAND SOURCE TARGET --seeds F [--trusted F] --out DIR",
    )
    return arguments


def write_task(inputs: Inputs, folder: Path, seed: int = 0) -> Task:
    """Write the structure alone, under fresh names and in a fresh order."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng([seed, 2])
    problem, truth = inputs.problem, inputs.truth

    def names(prefix: str, count: int) -> pl.Series:
        return prefix + pl.Series(rng.permutation(count)).cast(pl.String)

    def write(name: str, columns: list[pl.Series]) -> Path:
        table = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
        path = folder / f"{name}.tsv"
        table[rng.permutation(len(table))].write_csv(path, separator="\t", include_header=False)
        return path

    def write_graph(name: str, graph: Graph, ids: pl.Series) -> Path:
        linked = np.zeros(graph.size, bool)
        linked[graph.heads] = linked[graph.tails] = True
        lone = np.flatnonzero(~linked)  # a self loop keeps such a node in an edge list
        ends = np.array([np.r_[graph.heads, lone], np.r_[graph.tails, lone]])
        if not graph.directed:
            ends = rng.permuted(ends, axis=0)
        columns = [ids.gather(end) for end in ends]
        if graph.relations:
            kinds = np.r_[graph.kinds, 0 * lone]
            columns.insert(1, names(f"{name[0]}r", len(graph.relations)).gather(kinds))
        return write(name, columns)

    ids = names("s", problem.source.size), names("t", problem.target.size)
    seeds, trusted = problem.seeds.pairs, problem.seeds.trusted
    pairs = {
        "seeds": seeds[~trusted],
        "trusted": seeds[trusted],
        "test": truth.test,
        "known": truth.known,
    }
    return Task(
        write_graph("source", problem.source, ids[0]),
        write_graph("target", problem.target, ids[1]),
        *(
            write(name, [ids[side].gather(rows[:, side]) for side in (0, 1)]) if len(rows) else None
            for name, rows in pairs.items()
        ),
    )


def measure(command: Sequence[str | Path]) -> dict[str, float]:
    """Run a command: `seconds`, `cpu_seconds`, and `peak_gb` of its largest process."""
    words = [str(word) for word in command]
    with tempfile.TemporaryDirectory() as scratch:
        cost = Path(scratch, "cost.json")
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, cost, *words], capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"{shlex.join(words)} failed:\n{done.stderr[-4000:]}")
        figures = json.loads(cost.read_text())
    return dict(zip(("seconds", "cpu_seconds", "peak_gb"), figures, strict=True))


def alone(function, *arguments):
    """The function's result from a process of its own, whose memory is free afterwards."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def run_baseline(command: str, task: Task, out: Path) -> dict[str, float]:
    """The cost and the scores of another tool."""
    return measure([*shlex.split(command), *_arguments(task, out)]) | score(task, out)


def run_alignkit(task: Task, out: Path, *words: str) -> dict[str, float]:
    """The cost and the scores of `alignkit align`. `words` are further flags and overrides."""
    return measure([*ALIGNKIT, "align", *_arguments(task, out), *words]) | score(task, out)


def _arguments(task: Task, out: Path) -> list[str | Path]:
    flags = {"--seeds": task.seeds, "--trusted": task.trusted, "--out": out}
    given = [word for flag, path in flags.items() if path for word in (flag, path)]
    return [task.source, task.target, *given]


def score(task: Task, out: Path) -> dict[str, float]:
    """Score any tool's folder: `hits@1`, `match_f1`, `ece` and, with untrusted seeds, `seed_f1`.

    Hits@1 is from source to target, and a tie for first place is a miss. Matches are judged on
    the test pairs' sources; `listed` is the share of all matches that are known pairs.
    """
    test = _read_pairs(task.test)
    candidates = _read_table(out / "candidates.tsv", "score")
    best = candidates.filter(pl.col("score") == pl.col("score").max().over("source"))
    hits = best.filter(pl.col("source").is_unique()).join(test, PAIR, "semi")
    del candidates

    claimed = _read_table(out / "matches.tsv", "confidence")
    matches = claimed.join(test, "source", "semi")
    right = _among(matches, test).to_numpy()
    scores = {
        "hits@1": len(hits) / len(test),
        "match_f1": precision_recall(int(right.sum()), len(matches), len(test))["f1"],
        "ece": calibration_error(matches["confidence"].to_numpy(), right),
    }
    if task.known:
        scores["listed"] = float(_among(claimed, _read_pairs(task.known)).to_numpy().mean())
    if task.seeds and task.known:
        seeds = _read_pairs(task.seeds).unique()
        verdicts = _read_table(out / "seeds.tsv", "confidence")
        kept = _among(seeds, verdicts.filter(pl.col("verdict") == "kept"))
        true = _among(seeds, _read_pairs(task.known))
        counts = (int(mask.sum()) for mask in (kept & true, kept, true))
        scores |= {
            "seed_f1": precision_recall(*counts)["f1"],
            "seeds_kept": int(kept.sum()) / len(kept),
        }
    return scores


def _read_pairs(path: Path | None) -> pl.DataFrame:
    if path is None:
        raise ValueError("The task has no test pairs to score against.")
    schema = dict.fromkeys(PAIR, pl.String)
    return pl.read_csv(path, separator="\t", quote_char=None, has_header=False, schema=schema)


def _read_table(path: Path, number: str) -> pl.DataFrame:
    table = pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False)
    return table.cast({number: pl.Float64})


def _among(pairs: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    keys = [table["source"] + "\t" + table["target"] for table in (pairs, others)]
    return keys[0].is_in(keys[1].implode())


def spread(values: Iterable[float], digits: int = 3) -> str:
    """The mean, and with several values their sample standard deviation."""
    values = list(values)
    mean = f"{statistics.fmean(values):.{digits}f}"
    return f"{mean} ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else mean


def print_table(rows: Iterable[Mapping[str, str | float]]) -> None:
    """Print Markdown. Rows that agree in all their text become one, with mean and spread."""
    rows = list(rows)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    groups: dict[frozenset[tuple[str, str]], list[Mapping[str, str | float]]] = {}
    for row in rows:
        text = frozenset((key, value) for key, value in row.items() if isinstance(value, str))
        groups.setdefault(text, []).append(row)

    def cell(group: list[Mapping[str, str | float]], column: str) -> str:
        values = [row[column] for row in group if column in row]
        if not values or isinstance(values[0], str):
            return str(values[0]) if values else ""
        return spread(map(float, values), 1 if column.endswith("seconds") else 3)

    body = [[cell(group, column) for column in columns] for group in groups.values()]
    for line in [columns, ["---"] * len(columns), *body]:
        print(f"| {' | '.join(line)} |", flush=True)
