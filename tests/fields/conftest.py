import shutil

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import alignkit
from alignkit.cli.app import app
from alignkit.core.graph import LABELS, LITERALS, Graph


@pytest.fixture(scope="session")
def nodes():
    """Makes a graph without edges, from its ids or from their number."""

    def make(ids, labels=(), literals=(), **more):
        none = np.empty(0, np.int32)
        return Graph(
            list(map(str, range(ids))) if isinstance(ids, int) else ids,
            none,
            none,
            none,
            labels=pl.DataFrame(list(labels), LABELS, orient="row"),
            literals=pl.DataFrame(list(literals), LITERALS, orient="row"),
            **more,
        )

    return make


@pytest.fixture(scope="session")
def matrix():
    """All values of a similarity."""

    def read(similarity):
        return similarity.at(*np.indices(similarity.shape).reshape(2, -1)).reshape(similarity.shape)

    return read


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


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Writes files, given as `a_csv=frame or text`, and runs a command. Returns what it prints."""
    monkeypatch.chdir(tmp_path)

    def run(command, **files):
        for name, content in files.items():
            text = content if isinstance(content, str) else content.write_csv()
            (tmp_path / ".".join(name.rsplit("_", 1))).write_text(text, "utf-8")
        result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
        return " ".join(result.stdout.split())

    return run


@pytest.fixture
def align(cli, tmp_path):
    """Runs `align` into `run`. Returns the matches' confidence by pair, and what it prints."""

    def run(arguments, **files):
        shutil.rmtree(tmp_path / "run", ignore_errors=True)
        printed = cli(f"align {arguments} --out run", **files)
        rows = alignkit.open_run("run").matches.select("source", "target", "confidence").rows()
        return {(a.split("/")[-1], b.split("/")[-1]): sure for a, b, sure in rows}, printed

    return run
