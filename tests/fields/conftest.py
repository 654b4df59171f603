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
