"""Runs the default recipe, with no options, on every data set and on samples of the tables.

    ALIGNKIT_DATA=... python -m benchmarks.suite [--quick] [PATTERN ...] [KEY=VALUE ...] [--save]

A pattern names tasks or groups, as in `cora`, `"abt-buy*"` or `samples`. Beside each F1 stand the
one last saved and that of TF-IDF with its best threshold. Times are CPU seconds. `--save` stores
the figures, and writes the docs' tables from them.
"""

import argparse
import logging
import os
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

from benchmarks.suite import tables
from benchmarks.suite.cases import Counts, f1
from benchmarks.suite.tasks import QUICK, groups

SHARES = {
    "precision": ("correct", "judged"),
    "estimated precision": ("expected", "judged"),
    "recall": ("right", "true"),
    "estimated recall": ("expected found", "expected true"),
    "alone": ("rightly alone", "alone"),
    "estimated alone": ("expected alone", "alone"),
    "hits@1": ("first", "ranked"),
    "seed f1": ("seed f1", "seeded"),
    "estimated overlap": ("overlap", "cases"),
}
HEADER = "   F1  last tfidf | prec.  est. |  rec.  est. | alone  est. cubed | claimed  seconds"


def figures(counts: Counts) -> dict[str, float]:
    found = {name: counts[a] / counts[b] for name, (a, b) in SHARES.items() if counts[b]}
    if counts["withheld"]:
        found.pop("estimated recall", None)
    if counts["true"]:
        found["f1"] = f1(counts)
    if counts["rows"]:
        precision, recall = counts["cubed precision"], counts["cubed recall"]
        found["b-cubed"] = 2 * precision * recall / (precision + recall) / counts["rows"]
    found = {name: round(value, 3) for name, value in found.items()}
    return found | {"claimed": counts["claimed"], "seconds": round(counts["seconds"], 1)}


def line(name: str, row: dict[str, float], last: dict[str, float]) -> str:
    shown = row | {"last": last.get("f1")}
    blocks = (
        ("f1", "last", "tfidf"),
        ("precision", "estimated precision"),
        ("recall", "estimated recall"),
        ("alone", "estimated alone", "b-cubed"),
    )
    cells = (
        " ".join("     " if shown.get(key) is None else f"{shown[key]:.3f}" for key in block)
        for block in blocks
    )
    return f"{name:40}{' | '.join(cells)} | {row.get('claimed', 0):7} {row.get('seconds', 0):8.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="PATTERN | KEY=VALUE")
    parser.add_argument("--quick", action="store_true", help="a subset that takes a minute")
    parser.add_argument("--baseline", action="store_true", help="run TF-IDF in place of alignkit")
    parser.add_argument("--save", action="store_true")
    given = parser.parse_args()
    overrides = [word for word in given.words if "=" in word]
    if overrides and given.save:
        parser.error("only runs with no options are saved")
    patterns = [word for word in given.words if "=" not in word] or (QUICK if given.quick else "*")
    logging.getLogger("alignkit").setLevel(logging.ERROR)

    changes = {}
    print(f"{'':40}{HEADER}")
    for group, tasks in groups(Path(os.environ["ALIGNKIT_DATA"])).items():
        for name, task in tasks.items():
            if not any(fnmatchcase(name, pattern) or group == pattern for pattern in patterns):
                continue
            counts: Counts = Counter()
            for case in task():
                counts.update(case.baseline() if given.baseline else case.run(overrides))
            last = tables.saved().get(name, {})
            if given.baseline:
                row = last | {"tfidf": round(f1(counts), 3) if counts["true"] else None}
            else:
                row = {"group": group, "tfidf": last.get("tfidf")} | figures(counts)
            print(line(name, row, last), flush=True)
            if "f1" in row and "f1" in last:
                changes[name] = row["f1"] - last["f1"]
            if given.save:
                tables.save(name, row)
    if given.save:
        tables.write_docs()
    if changes:
        worst, mean = min(changes, key=changes.__getitem__), sum(changes.values()) / len(changes)
        print(f"F1 against the last saved: mean {mean:+.3f}, worst {changes[worst]:+.3f} ({worst})")


if __name__ == "__main__":
    main()
