"""Which tables are records, which are edges, and what a record's cells become."""

import json

import polars as pl
import pytest

from alignkit import InputError
from alignkit.io.readers.dates import as_date

FIRST = ["Ann", "Bob", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"]
LAST = ["Lee", "Moss", "Nash", "Orr", "Pike", "Quinn", "Roe", "Sato"]
NAMES = [f"{first} {last}" for first, last in zip(FIRST, LAST, strict=True)]
FIRMS = [f"{last} {'and Sons ' * (at % 3)}Ltd" for at, last in enumerate(LAST)]


def table(header, row):
    rows = (row.format(n=at + 1, first=FIRST[at], last=LAST[at]) for at in range(8))
    return "\n".join([header, *rows])


def values(graph):
    """What each column gives the comparators."""
    rows = pl.concat([graph.literals, graph.written])
    return {key: set(part["value"]) for (key,), part in rows.group_by("key")}


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        (["name"], NAMES),
        (["Customer Name"], NAMES),
        (["Customers of 2020", "", "name"], NAMES),
        (["customer"], NAMES),
        ([], NAMES),
        (["Company"], FIRMS),
        ([], [firm.lower() for firm in FIRMS]),
        (["name"], [name.replace(" ", ", ") for name in NAMES]),
        (["company"], [*FIRMS, "Acme, Inc."]),
        (["town"], LAST),
        ([], LAST),
    ],
)
def test_one_column_is_a_list_of_names(graph, heading, names):
    found = graph("\r\n".join([*heading, *names]))
    assert sorted(found.ids) == sorted(found.labels["text"]) == sorted(names)
    assert not len(found.heads)


@pytest.mark.parametrize(
    "text",
    [
        table("id,Source,Site,count,Column2", "r{n},web,{last} School,{n}0,"),
        table("id,name,emails", "r{n},{first} {last},a{n}@x.org; b{n}@x.org"),
        table("sep=,\nid,name,emails,", "r{n},{first},a{n}@x.org; b{n}@x.org,"),
        table("company,town", "{last} Ltd,Oslo"),
        table("company,", "{last} Ltd,"),
        table("first_name,last_name,town", "{first},{last},Oslo"),
        table("first,last,town,job", "{first},{last},Oslo,cook"),
        table("town,first,last,Source", "Oslo,{first},{last},web"),
    ],
)
def test_tables_of_records(loader, text):
    reading = loader(source=text)
    assert reading.graph("source").size == 8
    assert reading.files["source"].facts["rows are"] == "records"


@pytest.mark.parametrize(
    "text",
    [
        table("Friends", "{first} Ann") + "\nAnn Bob\nBob Cy",
        table("from to", "{first} {last}"),
        table("id,source,target,name,year", "{n},{first},{last},knows,1999"),
        table("Edges", "a{n} b{n}"),
    ],
)
def test_tables_of_edges(loader, text):
    reading = loader(source=text)
    assert len(reading.graph("source").heads) >= 7
    assert reading.files["source"].facts["rows are"] == "edges"


def test_biogrid_is_read_by_its_symbols(edges):
    kinds = ("Entrez Gene", "BioGRID ID", "Official Symbol", "Synonyms")
    ends = [f"{kind} Interactor {end}" for kind in kinds for end in "AB"]
    header = "\t".join(["#BioGRID Interaction ID", *ends, "Score"])
    text = table(header, "{n}\t1{n}\t2{n}\t3{n}\t4{n}\t{first}\t{last}\t-\t-\t-")
    assert edges(text) == set(zip(FIRST, LAST, strict=True))


def test_a_header_alone_is_an_empty_table(graph):
    for header in ("id,name,town\n", "name\n", "id,height,town,job\n"):
        with pytest.raises(InputError, match="no rows below the header"):
            graph(header)


def test_codes_stay_as_written(graph):
    text = table("id,name,zip,phone", "r{n},{first},6060{n},+472233445{n}")
    text += "".join(f"\ns{n},Al,6061{n},+4722334400" for n in range(9))
    found = values(graph(text + "\nt,Al,60608-1234,+4722334400"))
    assert {"60601", "60608-1234"} <= found["zip"] and "+4722334451" in found["phone"]


@pytest.mark.parametrize(
    ("column", "key", "is_evidence"),
    [
        ("rec_id", "rec-{n}-{last}", False),
        ("customer_id", "C-10{n}", False),
        ("", "{n}", False),
        ("customer_id", "C-{n}0{n}7", True),
        ("product_no", "100{n}", True),
    ],
)
def test_only_a_real_key_is_evidence(graph, column, key, is_evidence):
    found = graph(table(f"{column},name,town,job", key + ",{first},Oslo,cook"))
    assert key.format(n=1, last="Lee") in found.ids
    assert values(found).keys() - {"name", "town", "job"} == ({column} if is_evidence else set())


@pytest.mark.parametrize(
    "texts",
    [
        ["15-11-80", "1-2-03"],
        ["11/15/80", "2/1/03 14:00"],
        ["80-11-15", "03-02-01"],
        ["15-Nov-80", "1 February 2003"],
    ],
)
def test_years_of_two_digits(texts):
    assert as_date(pl.Series([*texts, "12-34-56"])).to_list() == ["19801115", "20030201", None]


@pytest.mark.parametrize("wrap", [lambda rows: rows, lambda rows: {"count": 2, "data": rows}])
def test_a_json_array_is_a_table(graph, edges, seeds, wrap):
    def file(*rows):
        return "rows.json", "\ufeff" + json.dumps(wrap(rows), indent=1).replace("\n", "\r\n")

    ann = {"id": 1, "name": "Ann", "home": {"zip": "0123"}, "tags": ["a", "b"]}
    found = values(graph(file(ann, {"id": 2, "name": "Bob", "home": None})))
    assert found == {"name": {"Ann", "Bob"}, "home.zip": {"0123"}, "tags": {"a", "b"}}
    assert edges(file({"from": "a", "to": "b"})) == {("a", "b")}
    assert seeds(file({"source": "a", "target": "x"})) == {("a", "x"): None}


def test_a_message_about_edges_names_the_option_for_records(graph):
    with pytest.raises(InputError, match=r"no target.*data.source_rows=records"):
        graph("ann,oslo\nbob,")
