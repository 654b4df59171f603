import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

PASSWORD = "s3cr@t/#pa:ss"
_NUMBERS = count()


@pytest.fixture(scope="session")
def postgresql():
    """The port of a server of our own, on loopback, that asks for a password."""
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    if not programs:
        pytest.skip("needs Debian's postgresql")
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as free:
        folder, port = Path(name), free.getsockname()[1]
        (folder / "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *words):
            command = [programs[-1] / program, "-D", "data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True)

        run("initdb", "-N", "-E", "UTF8", "-U", "ann", "-A", "scram-sha-256", "--pwfile=password")
        free.close()
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F", "start")
        yield port
        run("pg_ctl", "-m", "immediate", "stop")


class Scratch:
    """An empty database. `sql` runs a script in it, or a query whose rows it returns."""

    def __init__(self, address, connect):
        self.address, self.connect = address, connect

    def sql(self, script):
        with closing(self.connect()) as connection:
            for statement in script.split(";\n"):
                cursor = connection.execute(statement)
            rows = cursor.fetchall() if cursor.description else None
            connection.commit()
        return rows


@pytest.fixture
def sqlite(tmp_path):
    path = tmp_path / "my ?shop.sqlite"
    return Scratch(str(path), lambda: sqlite3.connect(path))


@pytest.fixture
def duckdb(tmp_path):
    import duckdb

    return Scratch(str(tmp_path / "shop.duckdb"), lambda: duckdb.connect(tmp_path / "shop.duckdb"))


@pytest.fixture
def server(postgresql):
    import psycopg

    login = {"host": "127.0.0.1", "port": postgresql, "user": "ann", "password": PASSWORD}
    name = f"shop{next(_NUMBERS)}"
    with psycopg.connect(**login, dbname="postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    address = f"postgresql://ann:{PASSWORD}@127.0.0.1:{postgresql}/{name}"
    return Scratch(address, lambda: psycopg.connect(**login, dbname=name))


@pytest.fixture(
    params=[
        "sqlite",
        pytest.param("duckdb", marks=pytest.mark.slow),
        pytest.param("server", marks=[pytest.mark.slow, pytest.mark.xdist_group("postgresql")]),
    ]
)
def database(request):
    return request.getfixturevalue(request.param)
