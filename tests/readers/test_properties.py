import csv
import io

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from alignkit import InputError
from alignkit.io.readers import delimited
from alignkit.io.readers.interning import number_fields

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


@settings(seeded, max_examples=200)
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


@seeded
@given(st.lists(st.lists(st.text("abé", max_size=20), min_size=3, max_size=3), min_size=1))
def test_the_compiled_pass_numbers_as_a_dictionary_does(lines):
    content = "".join(",".join(line) + "\n" for line in lines).encode()
    names, codes = number_fields(b"above\n" + content, 6, ",", np.array([True, False, True]))
    assert names == list(dict.fromkeys(field for line in lines for field in line[::2]))
    assert [[names[code] for code in row] for row in codes] == [line[::2] for line in lines]


def test_the_compiled_pass_grows_its_table():
    fields = [f"{'x' * (n % 11)}{n}" for n in np.random.default_rng(0).integers(0, 40_000, 80_000)]
    names, codes = number_fields("\n".join(fields).encode(), 0, "\t", np.ones(1, bool))
    assert (len(names), [names[code] for code in codes[:, 0]]) == (len(set(fields)), fields)


@pytest.mark.parametrize(
    "odd",
    [
        "",
        "\n",
        "# note\n",
        "-,r,b,1\n",
        " a,r,b,1\n",
        "a,r\n",
        "a,r,b,x\n",
        "a,r,b,\n",
        "a,r,b,1,9\n",
        "e\u0301,r,é,1\n",
    ],
)
def test_large_files_give_what_small_ones_do(edges, monkeypatch, odd):
    def outcome():
        try:
            return edges(f"title\nto,type,from,weight\na,r,b,1\n{odd}b,s,é,2.5\nc,r,a,0\n\n")
        except InputError as error:
            return str(error)

    small = outcome()
    monkeypatch.setattr(delimited, "BULK_BYTES", 0)
    if not odd:
        monkeypatch.delattr(delimited, "graph_of_table")
    assert outcome() == small
