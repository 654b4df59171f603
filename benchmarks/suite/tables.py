"""Keeps the suite's last saved figures, and writes the docs' tables from them.

A table stands between the lines `<!-- suite: NAME -->` and `<!-- end -->`.
"""

import json
import re
from pathlib import Path
from typing import Any

from filelock import FileLock

from benchmarks.suite.samples import SAMPLES
from benchmarks.suite.tasks import INCOMPLETE, SAMPLED

ROOT = Path(__file__).parents[2]
RESULTS = Path(__file__).with_name("results.json")
PAGES = (ROOT / "README.md", ROOT / "docs/results.md", ROOT / "docs/confidence.md")
#: F1 of other tools, as published or as `benchmarks.linkage` and `benchmarks.merge` measure it.
OTHERS = {
    "dblp-acm": ("Splink, configured", 0.985),
    "people-10": ("Splink, configured", 1.0),
    "anatomy": ("Matcha", 0.941),
    "historical-50k": ("Splink, configured", 0.828),
    "chicago-childcare": ("dedupe, with labels", 0.914),
    "customers": ("Splink, with a hand-written veto", 0.936),
    "dbp-5l": ("greedy joining of the pairwise runs", 0.900),
}
#: F1 of benchmarks/baseline.py, the mean of three splits, from `benchmarks.robust --baseline`.
PLAIN = {
    "zh_en, 40% wrong seeds": 0.818,
    "ja_en, 40% wrong seeds": 0.793,
    "fr_en, 40% wrong seeds": 0.845,
    "zh_en, 80% wrong seeds": 0.585,
    "zh_en, right seeds": 0.853,
    "ACM-DBLP, 40% wrong seeds": 0.531,
    "ACM-DBLP, right seeds": 0.603,
    "foursquare-twitter, 40% wrong seeds": 0.164,
    "foursquare-twitter, right seeds": 0.363,
    "phone-email, 40% wrong seeds": 0.048,
    "phone-email, right seeds": 0.098,
    "generated, sparse": 0.818,
    "generated, unequal": 0.697,
    "generated, partnerless": 0.700,
    "real-noise, llm": 0.885,
    "real-noise, matcher": 0.867,
    "contea": 0.494,
}
JOBS = {
    "tables": "link two tables",
    "entities": "find entities",
    "named graphs": "match named graphs",
    "structure": "match by structure",
}
Row = dict[str, Any]


def saved() -> dict[str, Row]:
    return json.loads(RESULTS.read_text())


def save(name: str, row: Row) -> None:
    """One line for each task, so that a change reads well in git."""
    with FileLock(RESULTS.with_suffix(".lock")):
        lines = (f"{json.dumps(k)}: {json.dumps(v)}" for k, v in (saved() | {name: row}).items())
        (partial := RESULTS.with_suffix(".partial")).write_text("{\n" + ",\n".join(lines) + "\n}\n")
        partial.replace(RESULTS)


def write_docs() -> None:
    for page in filter(Path.exists, PAGES):
        page.write_text(filled(page.read_text()))


def filled(page: str) -> str:
    def table(found: re.Match[str]) -> str:
        header, *rows = {"overview": _overview, "samples": _samples}.get(found[2], _group)(found[2])
        lines = (f"| {' | '.join(cells)} |\n" for cells in (header, ["---"] * len(header), *rows))
        return found[1] + "".join(lines)

    return re.sub(r"(<!-- suite: (.*) -->\n)(?:\|.*\n)*", table, page)


def _share(value: float | None) -> str:
    return "" if value is None else "1" if value == 1 else f"{value:.3f}".removeprefix("0")


def _strongest(name: str, row: Row) -> tuple[str, float]:
    others = ("TF-IDF", row.get("tfidf") or 0), ("plain consensus", PLAIN.get(name, 0))
    return max(*others, OTHERS.get(name, ("", 0)), key=lambda other: other[1])


def _group(group: str) -> list[list[str]]:
    columns = {
        "F1": "f1",
        "TF-IDF": "tfidf",
        "plain": "plain",
        "Hits@1": "hits@1",
        "seed F1": "seed f1",
        "estimated overlap": "estimated overlap",
        "precision": "precision",
        "estimated": "estimated precision",
        "recall": "recall",
    }
    columns |= (
        {"B-cubed": "b-cubed"} if group == "entities" else {"its estimate": "estimated recall"}
    )
    rows = {
        name: row | {"plain": PLAIN.get(name)}
        for name, row in saved().items()
        if row.get("group") == group
    }
    columns = {
        title: key for title, key in columns.items() if any(r.get(key) for r in rows.values())
    }
    table = [["task", *columns, "pairs claimed", "CPU s"]]
    for name, row in rows.items():
        title = name + " †" * name.startswith(INCOMPLETE)
        shares = (_share(row.get(key)) for key in columns.values())
        table.append([title, *shares, f"{row['claimed']:,}", f"{row['seconds']:.0f}"])
    return table


def _samples(_: str) -> list[list[str]]:
    def cell(row: Row) -> str:
        return _share(row["f1"]) if "f1" in row else str(row.get("claimed", ""))

    rows = saved()
    body = (
        [name, cell(rows[name]), *(cell(rows.get(f"{name}, {s}", {})) for s in SAMPLES)]
        for name in SAMPLED
    )
    return [["tables", "whole", *SAMPLES], *body]


def _overview(_: str) -> list[list[str]]:
    """For each job, the rows with the median and the least lead over the strongest other."""
    table = [["job", "row", "data", "F1", "strongest comparison"]]
    for group, job in JOBS.items():
        rows = [
            (name, row["f1"], *_strongest(name, row))
            for name, row in saved().items()
            if row.get("group") == group and "f1" in row
        ]
        rows = sorted((row for row in rows if row[3]), key=lambda row: row[1] - row[3])
        for which, (name, f1, other, theirs) in (
            ("typical", rows[len(rows) // 2]),
            ("worst", rows[0]),
        ):
            table.append([job, which, name, _share(f1), f"{other} {_share(theirs)}"])
    return table
