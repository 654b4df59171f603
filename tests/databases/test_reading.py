"""Tables, whole databases and folders as graphs."""

from pathlib import Path

import polars as pl
import pytest

from alignkit import InputError
from alignkit.core.registry import Registry
from alignkit.io.databases.address import database_at
from alignkit.io.databases.connections import connected, quoted
from alignkit.io.readers.load import Loader, read_pair_ids
from alignkit.io.readers.options import DataOptions

REGISTRY = Registry()
SHOP = """
CREATE TABLE customers (name TEXT, code TEXT PRIMARY KEY, born DATE);
CREATE TABLE products (id INTEGER PRIMARY KEY, title TEXT, price REAL);
CREATE TABLE orders (
    year INTEGER, serial INTEGER, buyer TEXT REFERENCES customers (code), price REAL,
    PRIMARY KEY (year, serial));
CREATE TABLE contains (
    year INTEGER, serial INTEGER, product INTEGER REFERENCES products (id),
    FOREIGN KEY (year, serial) REFERENCES orders (year, serial));
CREATE TABLE unused (id INTEGER PRIMARY KEY);
INSERT INTO customers VALUES ('Ann Lee', '007', '1970-01-02'), ('Bo Chen', '7', NULL);
INSERT INTO products VALUES (1, 'Kettle', 20.5), (2, 'Lamp', 8);
INSERT INTO orders VALUES (2020, 1, '007', 28.5), (2021, 1, NULL, 8);
INSERT INTO contains VALUES (2020, 1, 1), (2020, 1, 2), (2021, 1, 2)"""


def read(given, **options):
    data = DataOptions(**{f"source_{key}": value for key, value in options.items()})
    loader = Loader(data, {"source": given}, REGISTRY)
    return loader.graph("source"), loader.files["source"]


def edges(graph):
    rows = zip(graph.heads, graph.kinds, graph.tails, strict=True)
    return {(graph.ids[u], graph.relations[kind], graph.ids[v]) for u, kind, v in rows}


def values(graph, name):
    return dict(graph.values.filter(node=graph.index[name])["key", "value"].rows())


def test_rows_are_typed_nodes_and_keys_are_edges(database):
    database.sql(SHOP)
    graph, file = read(database.address)
    assert edges(graph) == {
        ("orders:2020,1", "orders.buyer", "customers:007"),
        ("orders:2020,1", "contains", "products:1"),
        ("orders:2020,1", "contains", "products:2"),
        ("orders:2021,1", "contains", "products:2"),
    }
    assert graph.size == 6
    ann = {"name": "Ann Lee", "code": "007", "born": "1970-01-02", "node_type": "customers"}
    assert values(graph, "customers:007") == ann
    assert values(graph, "products:1") == {
        "title": "Kettle",
        "price": "20.5",
        "node_type": "products",
    }
    assert graph.feature_names.count("price") == 1
    assert "key year, serial; buyer -> customers" in file.facts["table orders"]
    assert file.facts["table contains"].startswith("3 rows are edges")


def test_one_table_goes_by_its_primary_key(database):
    database.sql(SHOP)
    graph, _ = read(f"{database.address}#customers")
    assert sorted(graph.ids) == ["007", "7"]
    assert values(graph, "7") == {"name": "Bo Chen", "code": "7"}
    with pytest.raises(InputError, match="Did you mean 'customers'"):
        read(f"{database.address}#customer")


def test_a_running_number_is_an_id_and_no_evidence(sqlite):
    sqlite.sql(
        "CREATE TABLE people (town TEXT, person_id INTEGER PRIMARY KEY);\n"
        "INSERT INTO people VALUES ('Bath', 1), ('York', 2)"
    )
    assert values(read(f"{sqlite.address}#people")[0], "2") == {"town": "York"}
    assert values(read(sqlite.address)[0], "people:2").keys() == {"town", "node_type"}


def test_a_view_gives_pairs_and_a_table_gives_edges(database):
    database.sql(
        "CREATE TABLE knows (id INTEGER PRIMARY KEY, source TEXT, target TEXT);\n"
        "INSERT INTO knows VALUES (1, 'a', 'b'), (2, 'b', 'c');\n"
        "CREATE VIEW seeds AS SELECT source, target FROM knows"
    )
    assert sorted(read(f"{database.address}#knows")[0].ids) == ["a", "b", "c"]
    pairs = read_pair_ids(f"{database.address}#seeds", "seeds", REGISTRY)
    assert pairs["source", "target"].rows() == [("a", "b"), ("b", "c")]
    with pytest.raises(InputError, match="Add #TABLE: knows, seeds"):
        read_pair_ids(database.address, "seeds", REGISTRY)


def test_names_stay_names(database):
    table, column = 'a"; DROP TABLE kept; --', "%(x)s ? :y 'é' ^.*$"
    database.sql(
        "CREATE TABLE kept (id INTEGER PRIMARY KEY);\nINSERT INTO kept VALUES (1);\n"
        f"CREATE TABLE {quoted(table)} (id INTEGER PRIMARY KEY, {quoted(column)} TEXT);\n"
        f"INSERT INTO {quoted(table)} VALUES (1, 'x')"
    )
    assert values(read(f"{database.address}#{table}")[0], "1") == {column: "x"}
    assert sorted(read(database.address)[0].ids) == [f"{table}:1", "kept:1"]


def test_an_input_cannot_be_changed(database):
    database.sql(SHOP)
    with (
        pytest.raises(InputError, match=r"(?i)read-?only"),
        connected(database_at(database.address)) as connection,
    ):
        connection.drop("unused")


def test_sqlite_may_mix_types_and_leave_keys_dangling(sqlite):
    sqlite.sql(
        "CREATE VIRTUAL TABLE search USING fts5(text);\nINSERT INTO search VALUES ('x');\n"
        "CREATE TABLE People (id BLOB PRIMARY KEY, size, photo BLOB, boss REFERENCES people);\n"
        "INSERT INTO People VALUES (x'01', 7, zeroblob(99), NULL), (x'02', 'XL', NULL, x'01'),"
        "(x'03', 1.5, NULL, x'09')"
    )
    graph, file = read(sqlite.address)
    assert graph.size == 3
    assert edges(graph) == {("People:02", "People.boss", "People:01")}
    assert [values(graph, f"People:0{n}")["size"] for n in "123"] == ["7", "XL", "1.5"]
    assert "People: columns of bytes, left out" in file.notes
    assert "values of boss that People lacks, left out: 1 (such as '09')" in file.warnings[0]


@pytest.mark.slow
@pytest.mark.xdist_group("postgresql")
@pytest.mark.parametrize("engine", ["duckdb", "server"])
def test_rich_types_and_other_schemas(engine, request):
    database, key = request.getfixturevalue(engine), "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    database.sql(
        "CREATE SCHEMA sales;\nCREATE TABLE sales.people (who UUID PRIMARY KEY, owed DECIMAL(9, 2),"
        "tags TEXT[], extra JSON, seen TIMESTAMPTZ, away INTERVAL, vip BOOLEAN);\n"
        f"INSERT INTO sales.people VALUES ('{key}', 1.25, ARRAY['a'], '{{\"a\": 1}}', "
        "'2020-06-15 12:00:00+00', '2 days', true)"
    )
    found = values(read(f"{database.address}#sales.people")[0], key)
    assert found.pop("seen").startswith("2020-06-1") and found.pop("away").startswith("2 days")
    assert found == {"who": key, "owed": "1.25", "tags": "a", "extra": '{"a": 1}', "vip": "true"}


@pytest.mark.parametrize("content", [None, b"SQLite format 3\0" + b"\xff" * 999, b"a,b\n" * 99])
def test_a_missing_or_damaged_file_is_refused_and_left_alone(tmp_path, content):
    path = tmp_path / "a.sqlite"
    if content:
        path.write_bytes(content)
    with pytest.raises(InputError, match="not a database" if content else "no such file"):
        read(f"{path}#people")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [content] * bool(content)


@pytest.fixture
def folder(tmp_path):
    count = range(1, 31)
    tables = {
        "customers": {"id": count, "name": [f"Name {n}" for n in count]},
        "products": {"sku": [f"P-{n}" for n in count], "price": [n + 0.5 for n in count]},
        "orders": {
            "id": range(1, 21),
            "customer_id": range(11, 31),
            "quantity": [1, 2, 3, 4] * 5,
            "item": ["P-1", "P-2"] * 10,
        },
    }
    for name, columns in tables.items():
        pl.DataFrame(columns).write_csv(tmp_path / f"{name}.csv")
    pl.DataFrame({"who": [1, 2], "what": ["P-5", "P-6"]}).write_parquet(tmp_path / "likes.parquet")
    return tmp_path


def test_a_folders_keys_are_found_but_a_quantity_is_none(folder):
    graph, file = read(folder)
    assert graph.relations == ["likes.what", "orders.customer_id", "orders.item"]
    assert ("orders:1", "orders.customer_id", "customers:11") in edges(graph)
    assert "item -> products (found)" in file.facts["table orders"]


def test_stated_keys_overrule_found_ones(folder):
    graph, _ = read(folder, keys="likes.who:customers,orders.item:")
    assert graph.relations == ["likes", "orders.customer_id"]
    assert ("customers:1", "likes", "products:P-5") in edges(graph)
    assert read(folder, tables="customers")[0].size == 30
    for keys, message in {
        "orders.quantity": "is the key of several rows",
        "orders.itme:products": "Did you mean 'orders.item'",
        "orders.item:prodcts": "Did you mean 'products'",
    }.items():
        with pytest.raises(InputError, match=message):
            read(folder, keys=keys)


@pytest.mark.slow
def test_arrow_duckdb_and_pandas_objects():
    import duckdb

    frame = pl.DataFrame({"id": ["a", "b"], "name": ["Ann", "Bo"]})
    arrow = frame.to_arrow()
    for given in arrow, arrow.to_reader(), duckdb.from_arrow(arrow), frame.to_pandas():
        assert values(read(given)[0], "b") == {"name": "Bo"}
    for nodes in frame, arrow, frame.to_pandas():
        graph, _ = read([("a", "b")], nodes=nodes)
        assert (values(graph, "b"), len(graph.heads)) == ({"name": "Bo"}, 1)
    assert DataOptions(source_nodes=frame).model_dump(mode="json")["source_nodes"] is None


def test_a_hash_may_stand_in_a_files_name(sqlite):
    sqlite.sql(SHOP)
    path = Path(sqlite.address).rename(Path(sqlite.address).with_name("no#1.data"))
    assert (read(path)[0].size, read(f"{path}#products")[0].size) == (6, 2)
