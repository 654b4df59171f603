"""Golden records and their provenance."""

import sqlite3
from contextlib import closing

import polars as pl
import pytest

from alignkit import InputError
from alignkit.results.merged.schema import completed, corresponding

SCHEMA = [
    {"name": "name", "columns": {"crm": ["first", "last"], "shop": ["name"], "web": ["who"]}},
    {"name": "updated / seen", "columns": {"crm": ["updated"], "shop": ["seen"]}},
]


@pytest.fixture
def merge(merge_of):
    crm = {
        "id": ["c1", "c2"],
        "first": ["A.", "=Bo"],
        "last": ["Léger", "Chen"],
        "email": ["old@a.example", None],
        "city": ["Bath", "unknown"],
        "entity": ["person", None],
        "updated": ["2021-03-04", None],
    }
    shop = {
        "id": ["s1"],
        "name": ["LEGER, A"],
        "Email": ["n@a.example"],
        "city": ["Bath Spa"],
        "seen": ["25/12/2021"],
    }
    web = {"id": ["w1"], "who": ["Annabel Leger"], "email": ["old@a.example"]}
    inputs = {"crm": pl.DataFrame(crm), "shop": pl.DataFrame(shop), "web": pl.DataFrame(web)}
    inputs["web"] = inputs["web"].with_columns(title=pl.lit("Dr"))
    return merge_of(inputs, [["c1", "s1", "w1"]], schema=SCHEMA)


def test_the_default_takes_the_commonest_and_then_the_most_complete(merge):
    path = merge.export("golden")
    first, alone = pl.read_csv(path).to_dicts()
    assert first == {
        "entity": 0,
        "name": "A. Léger",
        "updated": "2021-03-04",
        "city": "Bath Spa",
        "email": "old@a.example",
        "entity_2": "person",
        "title": "Dr",
    }
    assert (alone["name"], alone["city"]) == ("=Bo Chen", None)
    provenance = pl.read_csv(path.with_name("golden.provenance.csv"))
    assert provenance.filter(entity=0, field="name").drop("entity", "field").rows() == [
        ("A. Léger", "crm", "c1", "first + last", True, True),
        ("LEGER, A", "shop", "s1", "name", False, True),
        ("Annabel Leger", "web", "w1", "who", False, True),
    ]
    assert not provenance.filter(field="title")["disputed"].any()


@pytest.mark.parametrize(
    ("rules", "field", "expected"),
    [
        ({"who": "longest"}, "name", "Annabel Leger"),
        ({"*": "prefer:shop,crm"}, "email", "n@a.example"),
        ({"*": "longest", "city": "prefer:web,crm"}, "city", "Bath"),
        ({"email": "newest:updated"}, "email", "n@a.example"),
        ({"last": "all"}, "name", "A. Léger | Annabel Leger"),
    ],
)
def test_a_rule_chooses_for_its_field(merge, tmp_path, rules, field, expected):
    path = merge.export("golden", tmp_path / "out.parquet", rules=rules)
    assert pl.read_parquet(path)[field][0] == expected


def test_what_is_refused_leaves_no_file(merge, tmp_path):
    for rules, message in [
        ({"emial": "all"}, "Did you mean 'email'"),
        ({"email": "longets"}, "Did you mean 'longest'"),
        ({"email": "prefer:shp"}, "Did you mean 'shop'"),
        ({"email": "newest:city"}, "needs a column of dates"),
    ]:
        with pytest.raises(InputError, match=message):
            merge.export("golden", rules=rules)
    (tmp_path / "golden.provenance.csv").write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        merge.export("golden")
    assert [path.name for path in tmp_path.iterdir()] == ["golden.provenance.csv"]


def test_a_database_gets_all_tables_or_the_named_one(merge, tmp_path):
    path = merge.export("database", tmp_path / "out.sqlite")
    merge.export("database", f"{path}#links")
    merge.export("golden", f"{path}#people", min_confidence=0.95)
    with pytest.raises(InputError, match="is a database"):
        merge.export("csv", path)
    with closing(sqlite3.connect(path)) as db:
        names = [name for (name,) in db.execute("SELECT name FROM sqlite_master")]
        rows = {name: db.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in names}
    assert rows.pop("golden_provenance") == rows.pop("people_provenance") > 0
    assert rows == {"matches": 3, "entities": 4, "golden": 2, "links": 3, "people": 4}


def test_correspondences_of_pairs_make_one_schema():
    def model(*pairs):
        return {"fields": {"comparisons": [{"source": a, "target": b} for a, b in pairs]}}

    known = corresponding(
        [
            (("a", "b"), model(([], []), (["first", "last"], ["name", "synonym"]))),
            (("b", "c"), model((["name"], ["who"]))),
            (("a", "c"), None),
        ]
    )
    present = {"a": ["first", "last"], "b": ["name", "synonym"], "c": ["who"]}
    assert completed(known, present) == [
        ("name", {"a": ["first", "last"], "b": ["name"], "c": ["who"]}),
        ("synonym", {"b": ["synonym"]}),
    ]


def test_the_merged_graph_in_networkx(merge_of):
    merge = merge_of({"a": [("x", "y")], "b": [("u", "v")]}, [["x", "u"]])
    graph = merge.to_networkx()
    assert (graph.nodes[0]["id:a"], graph.nodes[0]["id:b"], len(graph)) == ("x", "u", 3)
    assert sorted(name for *_, name in graph.edges(0, data="graph")) == ["a", "b"]
    assert len(merge.to_networkx(min_confidence=0.95)) == 4
