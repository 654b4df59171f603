import string

import numpy as np
import polars as pl
import pytest

import alignkit


@pytest.fixture(scope="module")
def tables():
    """200 people; and the first 120 again, of whom 40 stand three times, once with a typo."""
    rng = np.random.default_rng(0)

    def words(count):
        return ["".join(rng.choice(list(string.ascii_lowercase), 7)) for _ in range(count)]

    people = pl.DataFrame(
        {"name": words(200), "street": words(200), "town": rng.choice(words(12), 200)}
    ).with_row_index("entity")
    typos = people[:40].with_columns(pl.col("street").str.slice(1))
    found = {"clean": people, "dirty": pl.concat([people[:120], people[:40], typos])}
    return {
        name: table.with_columns(id=name + pl.Series(rng.permutation(len(table))).cast(str))
        for name, table in found.items()
    }


@pytest.mark.parametrize("names", [["dirty"], ["clean", "dirty"]])
def test_duplicates_share_an_entity(tables, names, tmp_path):
    truth = pl.concat(tables[n].select("entity", graph=pl.lit(n), node="id") for n in names)
    graphs = {name: tables[name].select("id", "name", "street", "town") for name in names}
    merge = alignkit.merge(graphs, duplicates=["dirty"], test=truth, out=tmp_path)
    assert merge.metrics["matches_complete"]["f1"] > 0.98
    one, other, _ = tables["dirty"].filter(entity=0)["id"]
    assert f"dirty:{other}" in repr(merge.explain(one, other))


def test_one_graph_needs_the_option_and_something_to_compare(views, tmp_path):
    with pytest.raises(alignkit.InputError, match="or one with --duplicates"):
        alignkit.merge(views[:1], out=tmp_path)
    with pytest.raises(alignkit.InputError, match="no names or fields"):
        alignkit.merge(views[:1], duplicates=["a"], out=tmp_path)
