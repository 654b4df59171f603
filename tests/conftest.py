import gc
import io
import logging
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from subprocess import CompletedProcess

import numpy as np
import polars as pl
import pytest

LOGS = "alignkit", "alignkit.progress"
gc.set_threshold(200_000)  # as the command line does: torch's millions of objects all stay


@pytest.fixture(scope="session")
def data_folder():
    if not os.environ.get("ALIGNKIT_DATA"):
        pytest.skip("needs real data: set ALIGNKIT_DATA")
    return Path(os.environ["ALIGNKIT_DATA"])


def pytest_collection_finish():
    gc.freeze()  # every training ends with a collection, which need not search the imports


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if {"data_folder", "browser"} & {*item.fixturenames} or item.get_closest_marker("installs"):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def command():
    """Runs `alignkit WORDS` in this process, which has done the imports."""
    from alignkit.cli import main

    def call(*words):
        out, err, code = io.StringIO(), io.StringIO(), 0
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
            patch.setattr(sys, "argv", ["alignkit", *map(str, words)])
            logs = {log: log.level for log in map(logging.getLogger, LOGS)}
            for log in logs:
                patch.setattr(log, "handlers", [])
                patch.setattr(log, "propagate", log.propagate)
            try:
                main()
            except SystemExit as end:
                code = end.code
            finally:
                for log, level in logs.items():
                    log.setLevel(level)
        return CompletedProcess(words, code, out.getvalue(), err.getvalue())

    return call


@pytest.fixture(scope="session")
def inferences():
    return {}


@pytest.fixture
def shared_consensus(inferences, monkeypatch):
    """Consensus runs once for each problem, for tests of the parts that it only calibrates.

    It does not depend on an encoder's scores, and costs more than all else in such a test.
    """
    from alignkit.model.consensus import handler, matcher, start
    from alignkit.runs.updates.revision import graph_digest

    def once(problem, seeds, options, seed):
        assert problem.warm_start is None and problem.outside is None
        pairs = [problem.forbidden, problem.answered, *vars(seeds).values()]
        fields = problem.fields and repr(problem.fields.parameters), sorted(problem.likeness)
        graphs, settings = [*map(graph_digest, problem.graphs)], (problem.overlap, options, seed)
        key = repr((graphs, [array.tolist() for array in pairs], fields, settings))
        if key not in inferences:
            inferences[key] = start.consensus(problem, seeds, options, seed)
        return inferences[key]

    for user in handler, matcher:
        monkeypatch.setattr(user, "consensus", once)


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
