"""Two tables of records, through the command line. Equal ids mark the true pairs."""

import numpy as np
import polars as pl
import pytest

import alignkit
from alignkit import InputError

TABLES = "a.csv b.csv"


def right(matches):
    return sum(source == target.removesuffix("-copy") for source, target in matches)


@pytest.fixture
def tables(words):
    """400 people each, of whom 100 are in both."""
    people = words.people(700)
    return {"a_csv": people[:400], "b_csv": words.spoiled(people[300:])}


def test_namesakes_are_vetoed_and_the_confidence_is_true(align, tables):
    matches, _ = align(TABLES, **tables)
    assert tables["a_csv"][:300]["name"].is_in(tables["b_csv"]["name"].implode()).sum() > 50
    assert right(matches) >= 98 and len(matches) <= 102
    assert np.mean([*matches.values()]) == pytest.approx(right(matches) / len(matches), abs=0.05)


def test_tables_with_no_one_in_common_get_hardly_a_match(align, words):
    people = words.people(800)
    assert len(align(TABLES, a_csv=people[:400], b_csv=people[400:])[0]) <= 4


def test_fields_correspond_under_other_names_and_formats(align, cli, tables):
    day = pl.col("born").str.to_date().dt.strftime("%d/%m/%Y")
    other = tables["b_csv"].select("id", "name", dob=day, place="town", contact="phone")
    shown = cli(f"inspect {TABLES}", a_csv=tables["a_csv"], b_csv=other)
    for line in ("born / dob date", "town / place category", "phone / contact code"):
        assert line in shown
    assert "height: no counterpart" in shown
    assert right(align(TABLES)[0]) >= 97


def test_options_correct_what_was_found(cli, tables):
    tables["b_csv"] = tables["b_csv"].with_columns(size=pl.col("height").reverse()).drop("height")
    options = "fields.kinds.town=name fields.pairs.height=size fields.ignore=phone"
    shown = cli(f"inspect {TABLES} {options}", **tables)
    for line in ("town name, by names", "height / size number", "phone: in fields.ignore"):
        assert line in shown
    assert "by dates" not in cli(f"inspect {TABLES} comparators=names,codes")
    with pytest.raises(InputError, match="town"):
        cli(f"inspect {TABLES} fields.kinds.twon=code")


@pytest.mark.parametrize(("column", "kind"), [("height", "numbers"), ("born", "dates")])
def test_a_dirty_cell_is_reported_with_its_line(align, tables, column, kind):
    tables["a_csv"] = tables["a_csv"].clone()
    tables["a_csv"][350, column] = "ask her"
    matches, printed = align(TABLES, **tables)
    assert f"cells of {column} that are not {kind}, taken as missing: 1 (line 352" in printed
    assert right(matches) >= 98


def test_placeholders_match_nothing(align, words):
    names = [*words(40), "N/A", "NULL", "unknown", "NaN"]
    table = pl.DataFrame({"id": [f"p{row}" for row in range(44)], "name": names})
    assert {source for source, _ in align(TABLES, a_csv=table, b_csv=table)[0]} == set(
        table["id"][:40]
    )


def test_a_long_number_tells_namesakes_apart(align, words):
    table = words.people(60).select("id", "name", "phone")
    for row in range(3):
        table[row, "name"], table[row, "phone"] = "john smith", f"12345678{row}"
    assert right(align(TABLES, a_csv=table, b_csv=table.reverse())[0]) == 60


def test_another_identifier_outweighs_an_equal_name(align, words):
    table = words.people(60).select("id", member="phone", name=pl.Series(words(60, 6)))
    other = table.clone()
    other[0, "member"] = "900000007"
    matches, _ = align(TABLES, a_csv=table, b_csv=other)
    assert right(matches) == len(matches) == 59


def test_a_rare_value_counts_more_than_a_common_one(align, words):
    table = words.people(200).with_columns(town=pl.Series(["Oslo"] * 150 + words(25) * 2))
    align(TABLES, a_csv=table, b_csv=table)
    run = alignkit.open_run("run")
    common, rare = (
        run.explain(table["id"][row]).contributions.filter(feature="town")["log_odds"].item()
        for row in (0, 199)
    )
    assert rare > common + 0.5


def test_right_seeds_among_duplicates_are_kept(align, words):
    people = words.people(500)
    copies = words.spoiled(people[:200], 0.3).with_columns(pl.col("id") + "-copy")
    seeds = pl.DataFrame({"source": people["id"][:40], "target": copies["id"][:40]})
    other = pl.concat([people[:200], copies, people[400:]])
    matches, _ = align(f"{TABLES} --seeds s.csv", a_csv=people[:400], b_csv=other, s_csv=seeds)
    assert right(matches) == len(matches) == 200
    assert len(matches.keys() & set(seeds.rows())) >= 38


def test_explain_shows_both_records_and_each_share(align, cli, tables):
    source, target = next(iter(align(TABLES, **tables)[0]))
    shown = cli(f"explain run {source}")
    ends = {"a_csv": source, "b_csv": target}
    phones = (tables[file].filter(id=node)["phone"][0] for file, node in ends.items())
    assert " ".join(["phone", *filter(None, phones)]) in shown
    shares = dict(alignkit.open_run("run").explain(source).contributions.rows())
    assert shares["name"] > 0 > shares["base rate"] and {"born", "town"} <= shares.keys()


def test_a_table_that_could_be_edges_gets_a_question(align, words):
    text = "".join(f"{a},{b},{c}\n" for a, b, c in zip(words(9), words(9), words(9), strict=True))
    with pytest.raises(InputError, match="source_rows=records or"):
        align(TABLES, a_csv=text, b_csv=text)
    headless = " ".join(f"data.{side}_header=false" for side in ("source", "target"))
    matches, _ = align(f"{TABLES} data.source_rows=records data.target_rows=records {headless}")
    assert right(matches) == 9


@pytest.mark.parametrize(("column", "sign"), [("bitscore", 1), ("evalue", -1)])
def test_outside_scores_count_as_a_field(align, words, column, sign):
    table = pl.DataFrame({"id": [f"p{row}" for row in range(80)], "name": words(40) * 2})
    rows = [
        (f"p{row}", f"p{other}", 500 + sign * (200 * (row == other) + words.rng.random()))
        for row in range(80)
        for other in (row, (row + 40) % 80, (row + 1) % 80)
    ]
    scores = pl.DataFrame(rows, ["query", "hit", column], orient="row")
    assert right(align(TABLES, a_csv=table, b_csv=table)[0]) < 60
    assert right(align(f"{TABLES} data.scores=hits.csv", hits_csv=scores)[0]) == 80


def test_types_are_learnt_and_can_be_chosen(align, words):
    ids, names = [f"p{row}" for row in range(121)], words(121, 5)

    def table(paper, person, last):
        types = [paper] * 60 + [person] * 60 + [last]
        return pl.DataFrame({"id": ids, "name": names, "type": types})

    files = {"a_csv": table("paper", "person", "paper"), "b_csv": table("work", "human", "human")}
    assert {source for source, _ in align(TABLES, **files)[0]} == set(ids[:120])
    assert {source for source, _ in align(f"{TABLES} fields.types=person")[0]} == set(ids[60:120])
