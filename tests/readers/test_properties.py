import csv
import io

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from alignkit import InputError
from alignkit.io.readers import ids as numbering

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
ids = st.text("ab1 .,;|\"'#%-=<é東", min_size=1, max_size=12).filter(
    lambda text: text == text.strip() and text != "-" and text.lstrip("#%")[:1] not in ("", " ")
)
rows = st.lists(st.tuples(ids, ids), min_size=1, max_size=8)


def without_loops(pairs):
    return {pair for pair in pairs if pair[0] != pair[1]}


@seeded
@given(rows)
def test_a_tab_file_keeps_every_id(edges, pairs):
    text = "source\ttarget\n" + "\n".join(map("\t".join, pairs))
    assert edges(text, directed=True) == without_loops(pairs)


@seeded
@given(rows, st.sampled_from(",;"), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
def test_what_a_csv_writer_wrote_reads_back(edges, pairs, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("source", "target"), *pairs])
    assert edges(text.getvalue(), directed=True) == without_loops(pairs)


@pytest.mark.slow
@settings(seeded, max_examples=100)
@given(
    st.lists(st.sampled_from([*'ab1\t\n\n,; "#%-\r\ufeff', "source", "target", "0.5"])).map("".join)
)
def test_any_text_is_read_or_refused(loader, text):
    reading = loader(source=text, target="a b", seeds=text, target_nodes=text)
    for read, role in [
        (reading.graph, "source"),
        (reading.graph, "target"),
        (reading.pair_ids, "seeds"),
    ]:
        try:
            read(role)
        except InputError as error:
            assert ".txt" in str(error)


@pytest.mark.parametrize(
    ("stem", "collide"), [("", False), ("a long name", False), ("a long name", True)]
)
def test_many_ids_are_numbered_like_few_even_if_their_hashes_collide(monkeypatch, stem, collide):
    values = pl.Series([stem + str(row * row % 1009 or "") for row in range(3000)])
    values = pl.concat([values[5:], values[:5]])
    distinct, numbers = numbering.number(values)
    monkeypatch.setattr(numbering, "_MANY", 0)
    monkeypatch.setattr(numbering, "_BLOCK", 700)
    monkeypatch.setattr("alignkit.compute.numbering.BLOCK", 16)  # so that the table grows
    if collide:
        monkeypatch.setattr(pl.Series, "hash", lambda own: own.str.len_bytes().cast(pl.UInt64))
    assert (numbering._by_hash(values) is None) == collide
    found = numbering.number(values)
    assert (found[0].to_list(), found[1].tolist()) == (distinct.to_list(), numbers.tolist())
