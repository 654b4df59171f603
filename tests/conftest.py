import gc
import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest

gc.set_threshold(200_000)  # as the command line does: torch's millions of objects all stay


@pytest.fixture(scope="session")
def data_folder():
    if not os.environ.get("ALIGNKIT_DATA"):
        pytest.skip("needs real data: set ALIGNKIT_DATA")
    return Path(os.environ["ALIGNKIT_DATA"])


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if "data_folder" in item.fixturenames or item.get_closest_marker("installs"):
            item.add_marker(pytest.mark.slow)


class Words:
    """Makes up words and records, the same in every run."""

    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.syllables = [first + second for first in "bcdfghklmnprstvz" for second in "aeiou"]

    def __call__(self, count, syllables=4):
        return ["".join(word) for word in self.rng.choice(self.syllables, (count, syllables))]

    def people(self, count):
        """Given names and surnames repeat, so that there are namesakes."""
        rng, given, surnames, towns = self.rng, self(25, 3), self(40, 3), self(30)
        days = np.datetime64("1930-01-01") + rng.integers(25_000, size=count)
        return pl.DataFrame(
            {
                "id": [f"p{row}" for row in rng.permutation(count)],
                "name": [f"{rng.choice(given)} {rng.choice(surnames)}" for _ in range(count)],
                "born": days.astype(str),
                "town": rng.choice(towns, count),
                "phone": rng.integers(10**8, 10**9, count).astype(str),
                "height": rng.normal(170, 9, count).round(1).astype(str),
            }
        )

    def spoiled(self, table, share=0.1):
        """That share of the cells is blank, and as many names have lost a letter."""
        rng, name = self.rng, pl.col("name")
        typed = pl.when(pl.Series(rng.random(len(table)) < share)).then(name.str.slice(1))
        table = table.with_columns(typed.otherwise(name))
        return table.with_columns(
            pl.when(pl.Series(rng.random(len(table)) >= share)).then(column)
            for column in table.columns[2:]
        )

    def tree(self, count):
        """Edges that give each node a parent and, if it can, a second neighbour."""
        return [(node, int(self.rng.integers(node))) for node in range(1, count) for _ in "12"]


@pytest.fixture
def words():
    return Words()
