"""Exports into databases, and passwords."""

import pickle
import subprocess
import sys

import polars as pl
import pytest

from alignkit import InputError
from alignkit.io.databases.address import Address, database_at
from alignkit.io.databases.connections import quoted
from alignkit.io.databases.writing import write_tables
from alignkit.results.merged.collection import graph_names

ODD = '%s ? "; --'
FRAME = pl.DataFrame({"entity": [1], ODD: ["007\t'\\N"], "sure": [0.5], "chosen": [True]})


def test_tables_are_written_together_and_replaced_only_on_request(database):
    place = database_at(database.address)
    write_tables(place, {ODD: FRAME}, replace=False)
    assert database.sql(f"SELECT * FROM {quoted(ODD)}") == FRAME.rows()
    with pytest.raises(InputError, match="already has a table"):
        write_tables(place, {"new": FRAME, ODD: FRAME.clear()}, replace=False)

    database.sql("CREATE VIEW blocked AS SELECT 1 AS one")
    with pytest.raises(InputError, match="blocked"):  # after two tables were written
        write_tables(place, {ODD: FRAME.clear(), "new": FRAME, "blocked": FRAME}, replace=True)
    assert database.sql(f"SELECT * FROM {quoted(ODD)}") == FRAME.rows()

    write_tables(place, {"new": FRAME}, replace=False)
    write_tables(place, {ODD: FRAME.clear()}, replace=True)
    assert database.sql(f"SELECT * FROM {quoted(ODD)}") == []


@pytest.mark.parametrize(
    ("given", "shown", "password"),
    [
        ("postgresql://u:p%40w@h:1/db#t", "postgresql://u@h:1/db#t", "p@w"),
        ("postgres://u:a@b/c#d:e@h/db", "postgres://u@h/db", "a@b/c#d:e"),
        ("postgresql:/u:pw@h/db", "postgresql:/u@h/db", "pw"),
        ("postgresql://h:1/db?password=p@w#t", "postgresql://h:1/db#t", "p@w"),
        ("postgresql://h/db?password=pw&user=u", "postgresql://h/db?user=u", "pw"),
        ("data.seeds=mysql://u:pw@h/db", "data.seeds=mysql://u@h/db", "pw"),
        ("postgresql://u@h:1/db#t", "postgresql://u@h:1/db#t", None),
        ("C:/ann@home/a.csv", "C:/ann@home/a.csv", None),
    ],
)
def test_an_address_keeps_its_password_out_of_its_text(given, shown, password):
    address = Address(given)
    assert (address, address.passwords.get("password")) == (shown, password)
    assert pickle.dumps(address) == pickle.dumps(Address(shown))


def test_a_table_goes_by_its_database_unless_that_is_ambiguous():
    paths = "crm.sqlite#people", "postgresql://u:pw@h/dw?a=b#shop", "postgresql://h/dw#web", "x.csv"
    assert graph_names(paths) == ["crm", "shop", "web", "x"]


@pytest.mark.slow
@pytest.mark.xdist_group("postgresql")
def test_no_password_reaches_a_run_or_a_message(server, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    names = ["Ann Lee", "Bo Chen", "Cy Diaz", "Di Evans", "Ed Fox", "Flo Gray"]
    rows = ", ".join(f"({at}, '{name}')" for at, name in enumerate(names))
    server.sql(
        f"CREATE TABLE crm (id INT PRIMARY KEY, name TEXT);\nINSERT INTO crm VALUES {rows};\n"
        "CREATE VIEW shop AS SELECT id + 10 AS id, name FROM crm;\n"
        "CREATE VIEW known AS SELECT id AS source, id + 10 AS target FROM crm"
    )
    url = server.address
    inputs = f"{url}#crm", f"{url}#shop"
    for code, words in [
        (0, ["align", *inputs, "--trusted", f"{url}#known", "--out", "run", "logger=wandb"]),
        (0, ["export", "run", "--out", url]),
        (0, ["inspect", url]),
        (2, ["export", "run", "--out", url]),
        (2, ["export", "run", "--format", "xlsx", "--out", url]),
        (2, ["inspect", url.replace("s3cr", "s3cr-wrong")]),
        (2, ["align", *inputs, url]),
        (2, ["merge", *inputs, inputs[0]]),
    ]:
        command = [sys.executable, "-m", "alignkit", *words]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == code, done.stderr
        assert "s3cr" not in done.stdout + done.stderr
    assert server.sql("SELECT name FROM golden ORDER BY name") == [(name,) for name in names]
    assert server.sql("SELECT count(*), count(DISTINCT entity) FROM entities") == [(12, 6)]
    assert "ann@127.0.0.1" in (tmp_path / "run" / "recipe.yaml").read_text()
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in files if b"s3cr" in path.read_bytes()] == []
