"""Tables that are merged as one problem. A row's id begins with that of its entity."""

import polars as pl
import pytest

import alignkit
from alignkit import InputError


def copies(table, count, words=None):
    rows = pl.concat(table.with_columns(pl.col("id") + f"-{n}") for n in range(count))
    return words.spoiled(rows) if words else rows


def merged(out, tables, *overrides, **more):
    tables = tables if isinstance(tables, dict) else {"t": tables}
    more.setdefault("duplicates", list(tables))
    return alignkit.merge(tables, overrides=overrides, out=out, **more)


def f1(merge):
    rows = merge.entities.with_columns(true=pl.col("node").str.extract(r"^([^-]+)"))
    found, true, both = (
        rows.select(pl.len().over(k) - 1).sum().item()
        for k in ("entity", "true", ["entity", "true"])
    )
    return 2 * both / (found + true)


def test_entities_of_any_size_are_found(words, tmp_path):
    people = words.people(260)
    parts = (
        people[:200],
        copies(people[200:258], 3, words),
        copies(people[258], 40),
        copies(people[259], 150, words),
    )
    merge = merged(tmp_path, pl.concat(parts))
    assert f1(merge) > 0.98
    assert merge.entities["entity"].n_unique() == pytest.approx(260, abs=6)
    assert merge.info["summary"]["estimated_precision"] > 0.9


def test_a_table_may_have_no_duplicates(words, tmp_path):
    merge = merged(tmp_path, words.people(300))
    assert merge.info["summary"]["shared_entities"] <= 1
    assert merge.entities["confidence"].mean() > 0.9


def test_households_stay_apart(words, tmp_path):
    people = words.people(200).with_columns(
        name=pl.Series(words(200, 3)) + " " + pl.Series(words(100, 3) * 2),
        street=pl.Series(words(100, 5) * 2),
    )
    people = people.with_columns(
        pl.col(name).head(100).append(pl.col(name).head(100)) for name in ("town", "phone")
    )
    assert f1(merged(tmp_path, pl.concat([people, copies(people[:60], 1, words)]))) > 0.97


def test_a_blank_bridges_no_rule(words, tmp_path):
    people = words.people(100).with_columns(tax=pl.int_range(100_000, 100_100).shuffle(0).cast(str))
    three = copies(people[0], 3).with_columns(tax=pl.Series(["777001", None, "777002"]))
    table = pl.concat([people[1:], copies(people[1:40], 1), three])
    merge = merged(tmp_path / "a", table, "fields.never_differ=tax")
    one, blank, other = three["id"]
    entity = dict(merge.entities.select("node", "entity").rows())
    assert entity[one] != entity[other] and entity[blank] in (entity[one], entity[other])
    assert "The rule fields.never_differ=tax keeps" in repr(merge.explain(one, other))
    trusted = pl.DataFrame({"entity": 1, "graph": "t", "node": [one, other]})
    with pytest.raises(InputError, match="never_differ=tax parts"):
        merged(tmp_path / "b", table, "fields.never_differ=tax", trusted=trusted)


def test_equal_values_can_join_entities(words, tmp_path):
    people = words.people(60)
    people[1, "phone"] = people[0, "phone"]
    sure = merged(tmp_path, people, "fields.same_if=phone").entities.filter(confidence=1)
    assert set(sure["node"]) == set(people["id"][:2]) and sure["entity"].n_unique() == 1


def test_an_update_places_new_rows_and_moves_no_others(words, tmp_path):
    people = words.people(220)
    table = pl.concat([people[:200], copies(people[:80], 1, words)])
    first = merged(tmp_path / "a", table)
    gone, new = people["id"][199], pl.concat([people[200:], copies(people[100:120], 1, words)])
    today = pl.concat([table.filter(pl.col("id") != gone), new])
    second = merged(tmp_path / "b", today, previous=first)
    both = first.entities.join(second.entities, "node")
    assert both["entity"].equals(both["entity_right"]) and f1(second) > 0.98
    assert second.model["fields"] == first.model["fields"] and not second.info["warnings"]
    retired = (second.folder / "retired.tsv").read_text().split()
    assert retired == ["entity", "successor", str(first.entities.filter(node=gone)["entity"][0])]

    many = pl.concat([today, copies(people[120:200], 1, words)])
    assert "--refit" in merged(tmp_path / "c", many, previous=second).info["warnings"][0]
    refitted = merged(tmp_path / "d", many, previous=second, refit=True)
    assert refitted.model["fields"] != first.model["fields"] and not refitted.info["warnings"]


def test_many_tables_are_one_problem_and_a_pair_is_run_on_demand(words, tmp_path):
    people = words.people(60)
    tables = {
        f"Клиенты интернет-магазина {n:02}": words.spoiled(people.sample(20, seed=n))
        for n in range(12)
    }
    merge = merged(tmp_path, tables, duplicates=[])
    assert f1(merge) > 0.97
    assert len(list(tmp_path.rglob("*"))) < 12 * 12
    matches = merge.pair(*list(tables)[:2]).matches
    assert len(matches) > 2 and matches["source"].equals(matches["target"])
