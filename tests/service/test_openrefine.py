"""A real client reconciles a column against the service."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time

import httpx
import numpy as np
import polars as pl
import pytest

import alignkit

pytestmark = pytest.mark.slow


@pytest.fixture
def openrefine(tmp_path):
    """Calls a command of an OpenRefine that we start on loopback."""
    if not shutil.which("openrefine"):
        pytest.skip("needs Debian's openrefine")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = ["-i", "127.0.0.1", "-p", str(port), "-d", tmp_path, "-x", "refine.headless=true"]
    url = f"http://127.0.0.1:{port}/command/core/"
    with (
        subprocess.Popen(["openrefine", *words], start_new_session=True) as process,
        httpx.Client(base_url=url, trust_env=False, timeout=300) as client,
    ):
        try:
            while not (token := _token(client)):
                assert process.poll() is None
                time.sleep(0.5)
            yield lambda name, **parts: client.post(name, params={"csrf_token": token}, **parts)
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def _token(client):
    try:
        return client.get("get-csrf-token").json()["token"]
    except httpx.TransportError:
        return None


def test_openrefine_matches_by_name_and_another_column(serving, openrefine):
    letters = np.random.default_rng(0).choice(list("abcdefghiklmnoprstu"), (3, 200, 7))
    given, family, cities = (pl.Series(map("".join, own)) for own in letters)
    others = pl.DataFrame({"id": given, "name": given + " " + family, "city": cities})
    anns = {"id": ["c1", "c2"], "name": ["Ann Lee"] * 2, "city": ["Bath", "York"]}
    problem = alignkit.load_problem(others, pl.concat([others, pl.DataFrame(anns)]))
    client = serving(alignkit.solve(problem))
    rows = "who,town\nAnn Lee,Bath\nann lee,York\nAnn Lee,\nNobody,Hull\n"
    created = openrefine("create-project-from-upload", files={"project-file": ("a.csv", rows)})
    project = {"project": created.headers["location"].rpartition("=")[2]}
    url, manifest = str(client.base_url.join("/reconcile")), client.get("/reconcile").json()

    guessed = openrefine(
        "guess-types-of-column", data=project | {"columnName": "who", "service": url}
    )
    (kind,) = guessed.json()["types"]
    config = {
        "mode": "standard-service",
        "service": url,
        "identifierSpace": manifest["identifierSpace"],
        "schemaSpace": manifest["schemaSpace"],
        "type": {"id": kind["id"], "name": kind["name"]},
        "autoMatch": True,
        "columnDetails": [{"column": "town", "propertyName": "city", "propertyID": "city"}],
        "limit": 0,
    }
    asked = {"columnName": "who", "config": json.dumps(config), "engine": '{"facets": []}'}
    assert openrefine("reconcile", data=project | asked).json()["code"] == "pending"
    for _ in range(600):
        table = openrefine("get-rows", data=project | {"start": 0, "limit": 9}).json()
        if "r" in table["rows"][0]["cells"][0]:
            break
        time.sleep(0.5)
    found = [table["pool"]["recons"][row["cells"][0]["r"]] for row in table["rows"]]
    assert [cell["j"] for cell in found] == ["matched", "matched", "none", "none"]
    assert [cell["m"]["id"] for cell in found[:2]] == ["c1", "c2"]
    assert {c["id"] for c in found[2]["c"] if 40 < c["score"] < 60} == {"c1", "c2"}
    assert all(c["score"] < 30 for c in found[3].get("c", []))
