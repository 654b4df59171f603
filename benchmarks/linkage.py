"""alignkit beside Splink on two tables of records, with no labelled pairs for either.

    ALIGNKIT_DATA=... python -m benchmarks.linkage [--python PYTHON_WITH_SPLINK]

Each tool is a whole command on the same files. Splink's set-up is in `splink_setup.py`.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import polars as pl

from alignkit.review.evaluation.metrics import precision_recall
from benchmarks.harness import measure, print_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable)
    splink = parser.parse_args().python, Path(__file__).with_name("splink_setup.py")
    rows = []
    for name in ("people-10", "dblp-acm"):
        folder = Path(os.environ["ALIGNKIT_DATA"], "records", name)
        truth = set(pl.read_csv(folder / "truth.csv").rows())
        tables = folder / "a.csv", folder / "b.csv"
        commands = {
            "alignkit": (sys.executable, "-m", "alignkit", "align", *tables, "--out"),
            "Splink": (*splink, name, *tables),
        }
        for tool, command in commands.items():
            with tempfile.TemporaryDirectory() as out:
                cost = measure([*command, out])
                matches = pl.read_csv(Path(out, "matches.tsv"), separator="\t", quote_char=None)
            right = len(truth & set(matches.select("source", "target").rows()))
            scores = precision_recall(right, len(matches), len(truth))
            rows.append({"data": name, "tool": tool} | scores | cost)
    print_table(rows)


if __name__ == "__main__":
    main()
