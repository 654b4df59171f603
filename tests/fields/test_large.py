"""Tables past `fields.in_memory`, which is set low here."""

import shutil
from types import SimpleNamespace

import polars as pl
import pytest

import alignkit
from alignkit.core import memory, scratch
from alignkit.core.graph import VALUE_TABLES
from alignkit.fields.large import pilot, room, values
from alignkit.io.readers import reader
from benchmarks import people

ROWS, LOW = 2400, "fields.in_memory=700"


@pytest.fixture(scope="module")
def tables():
    return people.two_tables(ROWS)


@pytest.fixture(scope="module")
def run(tables, tmp_path_factory):
    return alignkit.align(*tables, overrides=[LOW], out=tmp_path_factory.mktemp("large") / "run")


def f1(run):
    return 2 * len(run.matches.filter(source=pl.col("target"))) / (len(run.matches) + ROWS / 2)


def test_few_pairs_are_compared_and_nearly_all_matches_found(run):
    assert len(run.candidates) < 3 * ROWS and f1(run) > 0.95
    right = (run.matches["source"] == run.matches["target"]).mean()
    assert run.matches["confidence"].mean() == pytest.approx(right, abs=0.08)
    assert not (run.folder / ".parts").exists()


def test_a_record_is_looked_up_by_its_keys(run, tables):
    asked = tables[0].filter(pl.col("id").is_in(run.matches["source"][:50].implode()))
    found = run.lookup(asked, top=1)
    assert (found["query"] == found["candidate"]).all() and found["confidence"].min() > 0.5


def test_a_run_that_is_short_of_memory_makes_smaller_parts_and_resumes_from_them(
    run, tables, monkeypatch, tmp_path
):
    sizes, compare = [], values.similarities_in

    def failing_once(layout, shared, starts, pairs):
        sizes.append(len(pairs))
        if len(sizes) == 4:
            raise KeyboardInterrupt
        return compare(layout, shared, starts, pairs)

    monkeypatch.setattr(values, "similarities_in", failing_once)
    monkeypatch.setattr(memory, "available", lambda: 8e6)
    with pytest.raises((KeyboardInterrupt, alignkit.AlignkitError)):
        alignkit.align(*tables, overrides=[LOW], out=tmp_path / "run")
    again = alignkit.align(*tables, overrides=[LOW], out=tmp_path / "run", resume=True)
    assert again.matches.equals(run.matches) and again.candidates.equals(run.candidates)
    assert sizes[0] == room.FEWEST_PAIRS
    assert sum(sizes[4:]) < len(run.candidates) - 2 * room.FEWEST_PAIRS


@pytest.mark.parametrize("what", ["memory", "disk"])
def test_tables_that_cannot_fit_are_refused(what, tables, monkeypatch, tmp_path):
    if what == "memory":
        monkeypatch.setattr(memory, "available", lambda: 1e6)
    else:
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e6))
    with pytest.raises(alignkit.InputError, match=f"4,800 rows need about .* {what}"):
        alignkit.align(*tables, overrides=[LOW], out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_files_that_cannot_fit_are_refused_unread(tables, monkeypatch, tmp_path):
    tables[0].write_csv(path := tmp_path / "a.csv")
    monkeypatch.setattr(reader, "BATCH", 2**12)
    monkeypatch.setattr(reader.InputFile, "pieces", None)
    monkeypatch.setattr(memory, "available", lambda: 1e6)
    with pytest.raises(alignkit.InputError, match=r"4,800 or so rows .* memory"):
        alignkit.align(path, path, out=tmp_path / "run")


def test_values_stay_on_disk_and_a_late_refusal_keeps_the_parts(run, tables, monkeypatch, tmp_path):
    paths = tmp_path / "a.csv", tmp_path / "b.parquet"
    tables[0].write_csv(paths[0])
    tables[1].write_parquet(paths[1])
    monkeypatch.setattr(reader, "BATCH", 2**14)
    read = alignkit.Graph.__getattr__

    def only_blocks(graph, name):
        assert graph.size < ROWS or name not in ("ids", *VALUE_TABLES)
        return read(graph, name)

    monkeypatch.setattr(alignkit.Graph, "__getattr__", only_blocks)
    monkeypatch.setattr(alignkit.Graph.parts, "__defaults__", (1000,))
    monkeypatch.setattr(scratch, "ROWS", 1000)
    with monkeypatch.context() as patch, pytest.raises(alignkit.InputError, match="candidates"):
        patch.setattr(room, "CANDIDATE", 1e12)
        alignkit.align(*paths, overrides=[LOW], out=tmp_path / "run")
    monkeypatch.setattr(values, "values_in", lambda *_: pytest.fail("prepared again"))
    again = alignkit.align(*paths, overrides=[LOW], out=tmp_path / "run")
    assert again.matches.equals(run.matches) and again.unmatched.equals(run.unmatched)


def test_rules_seeds_and_row_numbers_count_as_in_small_tables(tables):
    source, target = (
        table.with_columns(line=pl.int_range(1, ROWS + 1), land=pl.col("id").str.tail(1) + "x")
        for table in tables
    )
    target = target.with_columns(land=pl.col("land").replace("7x", "0x"))
    shared = source.join(target, "id").filter(land="1x")["id"]
    seeds = pl.DataFrame({"source": shared[:40], "target": shared[:30].append(shared[40:50])})
    problem = alignkit.load_problem(source, target, seeds)
    found = alignkit.solve(problem, overrides=[LOW, "fields.never_differ=land"])
    assert not found.matches["source"].str.ends_with("7").any() and f1(found) > 0.9
    rejected = found.seeds.filter(verdict="rejected")["source"]
    assert set(rejected) == set(shared[30:40])
    assert any("'line' was not compared" in warning for warning in found.info["warnings"])


@pytest.mark.slow
def test_keys_that_miss_matches_give_way_to_spelling_or_else_warn(tables, monkeypatch):
    """Each word and each end of the names has an error, which leaves them only their trigrams."""
    names = tables[0].select(
        "id", name=pl.col("name") + " " + pl.col("street").str.extract(r"(\pL+)")
    )
    typed = names.with_columns(pl.col("name").str.replace_all(r"(\w)(\w+)(\w)", "${1}x${2}y$3"))
    problem = alignkit.load_problem(names, typed)
    whole = alignkit.solve(problem)
    assert len(whole.matches) > ROWS / 2
    assert alignkit.solve(problem, overrides=[LOW]).matches.equals(whole.matches)
    monkeypatch.setattr(room, "STRETCH", 1)
    warnings = alignkit.solve(problem, overrides=[LOW]).info["warnings"]
    assert any(f"fields.in_memory={ROWS} searches by spelling" in one for one in warnings)


@pytest.mark.slow
def test_duplicates_are_found_and_a_later_day_is_added(tmp_path):
    table, keys = people.with_duplicates(ROWS), {"duplicates": ["t"], "overrides": [LOW]}
    first = alignkit.merge({"t": table[:-200]}, out=tmp_path / "first", **keys)
    later = alignkit.merge({"t": table}, previous=first, out=tmp_path / "later", **keys)
    for merge in first, later:
        rows = merge.entities.with_columns(person=pl.col("node").str.replace("-.*", ""))
        both = rows.n_unique(["entity", "person"])
        assert max(both - rows.n_unique(one) for one in ("entity", "person")) < 0.03 * ROWS
    assert later.model["rows_placed"] == 200
    copy = table.filter(pl.col("id").str.ends_with("-0"))[0]
    entity = later.entities.filter(node=copy["id"][0])["entity"][0]
    assert later.lookup(copy, top=1)["candidate"][0] == str(entity)


def test_a_few_rows_are_read_as_their_whole_table_is(monkeypatch):
    """A block may start with a synonym or hold only unclear dates, and a sample miss a column."""
    monkeypatch.setattr(pilot, "SAMPLED", 200)
    row, day = pl.int_range(pl.len()), pl.col("born").str.to_date()
    table = people.two_tables(602, synonyms=1)[0].select(
        "id",
        "synonyms",
        name=pl.when(row % 2 > 0).then("name"),
        born=pl.date(day.dt.year(), day.dt.month(), row % 14 + 1).dt.strftime("%m/%d/%Y"),
        ssn=pl.when(row == 9).then(pl.lit("A-1")),
    )
    keys = ["fields.in_memory=300", "fields.never_differ=born,ssn"]
    found = alignkit.solve(alignkit.load_problem(table, table[:600]), overrides=keys)
    assert len(found.matches.filter(source=pl.col("target"))) == 600
    names = found.contributions.at(found.pairs(found.matches))[:, 1]  # after the base rate
    assert (names != 0).all()
