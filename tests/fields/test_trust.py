"""Names, seeds and edges are tested against each other."""

from itertools import product

import numpy as np
import polars as pl
import pytest

SIZE = 300
CODES = ["".join(letters) for letters in product("ABCDEFG", repeat=3)]
WITH_NODES = "a.csv b.csv data.source_nodes=an.csv data.target_nodes=bn.csv"


def pairs(rows):
    return pl.DataFrame(list(rows), ["source", "target"], orient="row")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("column", "pattern", "note"),
    [
        (None, None, "The names and the edges disagree"),
        ("name", "Customer {}", "The field 'name' was not compared"),
        ("OBJECTID", "{}", "The field 'OBJECTID' was not compared"),
    ],
)
def test_equal_but_meaningless_values_yield_to_seeds_and_edges(align, words, column, pattern, note):
    ids = [f"n{n}" for n in range(SIZE)] if column else CODES[:SIZE]
    partner = dict(zip(ids, words.rng.permutation(ids).tolist(), strict=True))
    edges = [(ids[a], ids[b]) for _ in "12" for a, b in words.tree(SIZE)]
    files = {
        "a_csv": pairs(edges),
        "b_csv": pairs((partner[a], partner[b]) for a, b in edges),
        "s_csv": pairs([*partner.items()][:15]),
    }
    if column:
        table = pl.DataFrame({"id": ids, column: map(pattern.format, range(1, SIZE + 1))})
        files |= {"an_csv": table, "bn_csv": table}
    matches, printed = align(f"{WITH_NODES if column else 'a.csv b.csv'} --seeds s.csv", **files)
    assert len(matches.keys() & partner.items()) > 0.95 * max(SIZE, len(matches))
    assert note in printed


def test_the_mistakes_of_a_name_matcher_are_not_learnt(align, words):
    """A third of its pairs share only the first of two words."""
    first, second, third = (np.array(words(450, 3)) for _ in range(3))
    ids, is_same = [f"n{n}" for n in range(450)], np.arange(450) < 300
    ours, theirs = (
        pl.DataFrame({"id": ids, "name": first + " " + first + " " + last})
        for last in (second, np.where(is_same, second, third))
    )
    files = {"a_csv": ours, "b_csv": theirs, "s_csv": pairs(zip(ids, ids, strict=True))}
    alone = align("a.csv b.csv", **files)[0]
    assert len(align("a.csv b.csv --seeds s.csv")[0]) <= 1.05 * len(alone)
