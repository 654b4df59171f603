"""The tutorial's commands, and the service on the run that they make."""

import json
import re
import runpy
import shlex
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, closing
from pathlib import Path

import httpx
import polars as pl
import psutil
import pytest
from typer.testing import CliRunner

import alignkit
from alignkit.cli.app import app

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("tutorial")]
ROOT = Path(__file__).parents[2]


def blocks(language):
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    return "".join(re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    work = shutil.copytree(ROOT / "examples/tutorial", tmp_path_factory.mktemp("tutorial") / "work")
    with chdir(work):
        for program, *words in map(shlex.split, blocks("sh").splitlines()):
            if program == "python":
                runpy.run_path(*words)
            else:
                result = CliRunner().invoke(app, words, catch_exceptions=False)
                assert result.exit_code == 0, result.output
    for name in "crm", "shop":  # a look-up needs neither
        (work / f"{name}.sqlite").rename(work / f"moved-{name}.sqlite")
    return work


def test_the_tutorial_does_what_it_says(folder):
    with closing(sqlite3.connect(folder / "result.sqlite")) as database:
        (records,) = database.execute("SELECT count(*) FROM golden").fetchone()
        disputes = database.execute(blocks("sql")).fetchall()
    assert 590 <= records <= 610
    assert {graph for _, field, _, graph, chosen in disputes if chosen and field == "city"} == {
        "crm"
    }
    sure = pl.read_csv(folder / "found.csv").filter(pl.col("confidence") > 0.5)
    assert sure["query", "candidate"].cast(pl.Int64).rows() == [(1, 2)]
    with chdir(folder):
        exec(blocks("python"), names := {})
    assert names["found"]["candidate"].to_list() == ["1"]


def test_on_a_merge_a_candidate_is_an_entity(folder):
    tables = {
        "crm": f"{folder}/moved-crm.sqlite#customers",
        "shop": f"{folder}/moved-shop.sqlite#accounts",
    }
    merge = alignkit.merge(tables, out=folder / "merge")
    found = merge.lookup(folder / "signups.csv", graph="shop", top=1)
    assert str(found["candidate"][0]) == str(merge.entities.filter(graph="crm", node="2")[0, 0])
    golden = pl.read_csv(merge.export("golden"))
    assert golden["entity"].to_list() == merge.entities["entity"].unique().sort().to_list()
    assert len({"dob", "born"} & set(golden.columns)) == 1


def test_eight_clients_get_the_answers_of_one(folder):
    values = alignkit.open_run(folder / "run").problem.source.values
    records = [dict(rows["key", "value"].rows()) for rows in values.partition_by("node")[:10]]
    command = [sys.executable, "-m", "alignkit", "serve", folder / "run", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(re.search(r"http://[\d.:]+", s)[0] for s in process.stderr if "Serving" in s)

            def ask_all(_=None):
                with httpx.Client(base_url=url, trust_env=False, timeout=300) as client:
                    return [
                        client.post("/lookup", json=r).raise_for_status().json() for r in records
                    ]

            alone, memory = ask_all(), []
            with ThreadPoolExecutor(8) as clients:
                for _ in range(2):
                    assert list(clients.map(ask_all, range(8))) == [alone] * 8
                    memory.append(psutil.Process(process.pid).memory_info().rss)
            assert memory[1] < 1.1 * memory[0]
            assert sum(bool(rows) and rows[0]["confidence"] > 0.9 for rows in alone) >= 2

            born = [{"pid": "dob", "v": "28/04/1986"}]
            form = {"queries": json.dumps({"q": {"query": "Noor Ashridge", "properties": born}})}
            answer = httpx.post(f"{url}/reconcile", data=form, trust_env=False, timeout=300).json()
            best = answer["q"]["result"][0]
            assert (best["id"], best["name"], best["match"]) == ("1", "Noor Ashridge", True)
        finally:
            process.terminate()
