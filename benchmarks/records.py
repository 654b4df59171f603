"""The cost of generated records: of many rows, and of many synonyms for each.

python -m benchmarks.records --rows 1000000
python -m benchmarks.records --rows 2000 --synonyms 8 32 128
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from alignkit.review.evaluation.metrics import precision_recall
from benchmarks.harness import measure, print_table

SYLLABLES = [first + second for first in "bcdfghklmnprstvz" for second in "aeiou"]


def people(count: int, synonyms: int, rng: np.random.Generator) -> pl.DataFrame:
    """Five fields, with words drawn from skewed vocabularies."""

    def words(size: int) -> pl.Series:
        vocabulary = pl.Series(["".join(word) for word in rng.choice(SYLLABLES, (size, 3))])
        return vocabulary.gather((size * rng.random(count) ** 3).astype(int))

    def digits(low: int, high: int) -> pl.Series:
        return pl.Series(rng.integers(low, high, count)).cast(pl.String)

    columns = {
        "id": "p" + pl.Series(rng.permutation(count)).cast(pl.String),
        "name": words(5000) + " " + words(50_000),
        "born": pl.Series(rng.integers(-15_000, 15_000, count)).cast(pl.Date).cast(pl.String),
        "street": digits(1, 200) + " " + words(20_000) + " road",
        "town": words(3000),
        "phone": digits(10**8, 10**9),
    }
    if synonyms:
        others = [words(2000) + " " + words(2000) for _ in range(synonyms)]
        columns["synonyms"] = pl.select(pl.concat_str(others, separator="|")).to_series()
    return pl.DataFrame(columns)


def spoiled(table: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """In each field, a tenth of the cells is blank and a tenth has lost a character."""
    for column in ("name", "born", "street", "town", "phone"):
        fate, at, text = rng.random(len(table)), rng.integers(5, size=len(table)), table[column]
        typed = text.str.head(pl.Series(at)) + text.str.slice(pl.Series(at + 1))
        kept = pl.when(pl.Series(fate > 0.2)).then(text).when(pl.Series(fate > 0.1)).then(typed)
        table = table.with_columns(kept.alias(column))
    return table


def figures(rows: int, synonyms: int) -> dict[str, str | float]:
    """Half of each table has a partner, which has the same id."""
    rng = np.random.default_rng(0)
    everyone = people(rows + rows // 2, synonyms, rng)
    with tempfile.TemporaryDirectory() as folder:
        source, target, out = (Path(folder, name) for name in ("a.csv", "b.csv", "run"))
        everyone.head(rows).write_csv(source)
        spoiled(everyone.tail(rows), rng).write_csv(target)
        del everyone
        cost = measure([sys.executable, "-m", "alignkit", "align", source, target, "--out", out])
        matches = pl.read_csv(out / "matches.tsv", separator="\t", quote_char=None)
    right = int((matches["source"] == matches["target"]).sum())
    scores = precision_recall(right, len(matches), rows - rows // 2)
    row = {"rows": f"{rows:,}", "synonyms": str(synonyms)}
    return row | scores | {"estimated precision": matches["confidence"].mean()} | cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--synonyms", type=int, nargs="+", default=[0])
    args = parser.parse_args()
    print_table(figures(args.rows, synonyms) for synonyms in args.synonyms)


if __name__ == "__main__":
    main()
