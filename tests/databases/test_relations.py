"""Related tables help to match the rows that they refer to."""

import numpy as np
import polars as pl
import pytest

import alignkit

SIZE, RENAMED = 120, 12


@pytest.fixture
def renamed(tmp_path):
    """Writes the folders `a` and `b`. Gives the keys of the customers whose names changed."""
    rng = np.random.default_rng(0)

    def words(length):
        return pl.Series(map("".join, rng.choice(list("abcdefghiklmnoprstu"), (SIZE, length))))

    given, towns, keys = words(5), words(6)[np.arange(SIZE) % 6], words(8)
    surnames = {"a": (same := words(7)), "b": pl.concat([words(7)[:RENAMED], same[RENAMED:]])}
    numbers = [f"SO{number}" for number in rng.integers(10**7, 10**8, 2 * SIZE)]
    for side, surname in surnames.items():
        (tmp_path / side).mkdir()
        people = {f"{side}_no": side + keys, "name": given + " " + surname, "town": towns}
        pl.DataFrame(people).write_csv(tmp_path / side / "customers.csv")
        orders = {"order_no": numbers, "customer": (side + keys)[np.arange(2 * SIZE) // 2]}
        pl.DataFrame(orders).write_csv(tmp_path / side / "orders.csv")
    return set(keys[:RENAMED])


def test_orders_find_the_customers_whose_names_changed(tmp_path, renamed):
    def right(name):
        problem = alignkit.load_problem(tmp_path / "a" / name, tmp_path / "b" / name)
        pairs = alignkit.solve(problem).matches.select(pl.nth(0, 1).str.tail(8)).rows()
        assert all(source == target for source, target in pairs)
        return len({source for source, _ in pairs} & renamed)

    assert right("customers.csv") <= RENAMED // 2
    assert right("") == RENAMED


@pytest.mark.slow
def test_databases_with_duplicates_are_one_problem(tmp_path, renamed):
    merge = alignkit.merge([tmp_path / "a", tmp_path / "b"], duplicates=["a"], out=tmp_path / "m")
    rows = merge.entities.filter(pl.col("node").str.starts_with("customers:"))
    groups = rows.group_by("entity").agg(key=pl.col("node").str.tail(8))["key"].to_list()
    assert renamed <= {keys[0] for keys in groups if keys == keys[:1] * 2}
    assert [one["name"] for one in merge.info["schema"]] == ["name", "order_no", "town"]
    name = pl.read_csv(tmp_path / "a/customers.csv")["name"][-1]
    assert merge.lookup({"name": name}, graph="a")["confidence"][0] > 0.5


@pytest.mark.slow
def test_a_large_table_does_not_hide_which_columns_of_a_small_one_correspond(tmp_path):
    rng = np.random.default_rng(0)
    names, streets = (list(map("".join, own)) for own in rng.choice(list("abcdefgh"), (2, 30, 9)))
    numbers = [f"SO{number}" for number in rng.integers(10**7, 10**8, 600)]
    for side, column in ("a", "street"), ("b", "road"):
        (tmp_path / side).mkdir()
        people = pl.DataFrame({"name": names, column: streets, side: rng.random(30)})
        people.write_csv(tmp_path / side / "customers.csv")
        orders = pl.DataFrame({"order_no": numbers, "total": 5})
        orders.write_csv(tmp_path / side / "orders.csv")
    run = alignkit.solve(alignkit.load_problem(tmp_path / "a", tmp_path / "b"))
    assert "street / road" in [one["name"] for one in run.model["fields"]["schema"]]
