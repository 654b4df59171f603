"""English synonyms from WordNet 3.0 (Princeton University). Its licence heads the file."""

import gzip
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from alignkit.arrays import Ints

#: One sense on each line, as the phrases that have it. `benchmarks/wordnet.py` writes it.
FILE = Path(__file__).with_name("wordnet.csv.gz")
MOST_SENSES = 4


@cache
def _table() -> pl.DataFrame:
    lines = pl.Series("phrase", gzip.decompress(FILE.read_bytes()).decode().splitlines())
    groups = lines.filter(~lines.str.starts_with("#")).str.split(",").to_frame()
    return groups.with_row_index("sense").explode("phrase")


def senses(phrases: pl.Series) -> Ints:
    """(len(phrases), MOST_SENSES) the numbers of folded phrases' senses, filled up with -1."""
    asked = phrases.to_frame("phrase").with_row_index("row")
    singular = asked.with_columns(pl.col("phrase").str.replace(r"(\pL{3})s$", "$1"))
    rows = pl.concat([asked, singular]).join(_table(), "phrase").select("row", "sense").unique()
    rows = rows.sort("row", "sense").with_columns(place=pl.int_range(pl.len()).over("row"))
    row, sense, place = rows.filter(pl.col("place") < MOST_SENSES).cast(pl.Int64).to_numpy().T
    found = np.full((len(phrases), MOST_SENSES), -1, np.int32)
    found[row, place] = sense
    return found
