import numpy as np
import pytest

from alignkit import InputError
from alignkit.io.datasets import BenchmarkOptions, layouts, load_dataset

ID_LAYOUT = {
    "ent_ids_1": '0\thttp://a/"Weird_Al\n1\thttp://a/金\n2\thttp://a/#9\n3\thttp://a/lone\n',
    "ent_ids_2": "7\thttp://b/x\n5\thttp://b/y\n6\thttp://b/z\n",
    "triples_1": "0\t0\t1\n1\t1\t2\n1\t1\t2\n2\t1\t2\n",
    "triples_2": "7\t2\t5\n5\t3\t6\n",
    "ref_ent_ids": "0\t7\n1\t5\n",
}
OPENEA = {
    "rel_triples_1": "a\tknows\tb\nb\tknows\tc\n",
    "rel_triples_2": "x\tp\ty\ny\tp\tz\n",
    "attr_triples_1": 'a\tname\t"Ada"@en\nb\tborn\t"1815"^^<xsd:year>\nghost\tname\tBoo\nc\tx\t\n',
    "attr_triples_2": 'x\tname\tsaid "hi"\tand left\n',
    "ent_links": "a\tx\nb\ty\nc\tz\nd\tw\n",
    "721_5fold/1/train_links": "a\tx\n",
    "721_5fold/1/test_links": "b\ty\nd\tw\n",
    "721_5fold/2/train_links": "c\tz\n",
    "721_5fold/2/test_links": "a\tx\n",
}
NETWORKS = {
    "edge_index1": np.array([[0, 1, 1], [1, 0, 65535]]),
    "edge_index2": np.array([[0, 1], [1, 2]]),
    "pos_pairs": np.array([[65535, 2]], np.uint16),
    "test_pairs": np.array([[0, 1]], np.uint16),
}


def load(path, files=None, **options):
    for name, text in (files or {}).items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        if text is not None:
            (path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_dataset(str(path), BenchmarkOptions(**options), 0)


def load_npz(folder, **changes):
    np.savez(folder / "n.npz", **{k: v for k, v in (NETWORKS | changes).items() if v is not None})
    return load(folder / "n.npz")


def named(inputs, pairs):
    return {(inputs.problem.source.ids[s], inputs.problem.target.ids[t]) for s, t in pairs}


def triples(graph):
    edges = zip(graph.heads, graph.kinds, graph.tails, strict=True)
    return {(graph.ids[h], graph.relations[r], graph.ids[t]) for h, r, t in edges}


def test_id_layout_gives_uris_and_splits_all_pairs(tmp_path):
    inputs = load(tmp_path, ID_LAYOUT | {"rel_ids_2": "2\thttp://b/p\n3\thttp://b/q\n"})
    assert triples(inputs.problem.source) == {
        ('http://a/"Weird_Al', "0", "http://a/金"),
        ("http://a/金", "1", "http://a/#9"),
    }
    assert ("http://b/x", "http://b/p", "http://b/y") in triples(inputs.problem.target)
    assert inputs.problem.shape == (4, 3)
    assert inputs.dropped["source"] == {"self_loops": 1, "repeated_edges": 1}
    assert (len(inputs.problem.seeds), len(inputs.truth.test), len(inputs.truth.known)) == (1, 1, 2)


def test_with_sup_ent_ids_the_reference_is_the_test_set(tmp_path):
    inputs = load(tmp_path, ID_LAYOUT | {"sup_ent_ids": "2\t6\n"})
    assert named(inputs, inputs.problem.seeds.pairs) == {("http://a/#9", "http://b/z")}
    assert (len(inputs.truth.test), len(inputs.truth.known)) == (2, 3)
    fresh = load(tmp_path, train_fraction=0.6)
    assert (len(fresh.problem.seeds), len(fresh.truth.test)) == (2, 1)


def test_a_seed_that_is_a_test_pair_is_not_scored(tmp_path):
    inputs = load(tmp_path, ID_LAYOUT | {"sup_ent_ids": "0\t7\n"})
    assert named(inputs, inputs.truth.test) == {("http://a/金", "http://b/y")}
    assert "also seeds" in inputs.warnings[0]


def test_bom_crlf_blank_lines_and_line_order_change_nothing(tmp_path):
    saved = {k: "\ufeff" + "\r\n\r\n".join(v.splitlines()[::-1]) for k, v in ID_LAYOUT.items()}
    clean, other = load(tmp_path / "a", ID_LAYOUT), load(tmp_path / "b", saved)
    assert clean.problem.source.ids == other.problem.source.ids
    assert triples(clean.problem.source) == triples(other.problem.source)
    assert np.array_equal(clean.problem.seeds.pairs, other.problem.seeds.pairs)
    assert clean.hashes["triples_1"] != other.hashes["triples_1"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("triples_1", "0\t0\t1\n\n1 1 2\n", "triples_1, line 3.*separated by tabs"),
        ("triples_1", "0\t0\t1\t2\n", "line 1.*head, relation, tail"),
        ("triples_1", "0\t\t1\n", "line 1"),
        ("triples_2", "7\t2\t99\n", "line 1: '99' is not in ent_ids_2"),
        ("triples_2", "", "triples_2 is empty"),
        ("triples_2", None, "needs .*triples_2"),
        ("ent_ids_2", "7\tx\n5\tx\n", "line 2: 'x' is listed twice"),
        ("ent_ids_2", "7\tx\n".encode("utf-16"), "not UTF-8"),
        ("ref_ent_ids", "0\t7\n0\t5\n", "Weird_Al.*one-to-one"),
    ],
)
def test_bad_files_are_named(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, ID_LAYOUT | {name: text})


def test_a_folder_in_no_layout_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a data set"):
        load(tmp_path)


def test_openea_folds(tmp_path):
    first, second = load(tmp_path, OPENEA), load(tmp_path, fold=2)
    assert named(first, first.problem.seeds.pairs) == {("a", "x")}
    assert named(first, first.truth.test) == {("b", "y"), ("d", "w")}
    assert named(second, second.problem.seeds.pairs) == {("c", "z")}
    assert len(first.truth.known) == 4
    with pytest.raises(InputError, match=r"no fold 3.*1, 2"):
        load(tmp_path, fold=3)


def test_openea_valid_links_are_the_validation_pairs(tmp_path):
    inputs = load(tmp_path, OPENEA | {"721_5fold/1/valid_links": "c\tz\na\tx\n"})
    assert named(inputs, inputs.problem.validation) == {("c", "z")}


def test_openea_attributes_become_literals(tmp_path):
    problem = load(tmp_path, OPENEA).problem
    found = [
        {(graph.ids[node], key, value) for node, key, value in graph.literals.rows()}
        for graph in (problem.source, problem.target)
    ]
    assert found[0] == {("a", "name", "Ada"), ("b", "born", "1815")}
    assert found[1] == {("x", "name", 'said "hi"\tand left')}


def test_npz_with_uint16_pairs_and_attributes(tmp_path):
    inputs = load_npz(tmp_path, x2=np.arange(8).reshape(4, 2))
    target = inputs.problem.target
    assert inputs.problem.shape == (65536, 4)
    assert named(inputs, inputs.problem.seeds.pairs) == {("65535", "2")}
    assert target.features[target.index["3"]].tolist() == [6, 7]
    assert len(inputs.problem.source.heads) == 2


def test_npz_is_never_unpickled(tmp_path, capsys):
    class Loud:
        def __reduce__(self):
            return print, ("unpickled",)

    inputs = load_npz(tmp_path, x1=np.array([Loud()], object))
    assert inputs.problem.source.features is None
    assert "x1 skipped" in inputs.warnings[0]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pos_pairs": None}, "no array pos_pairs"),
        ({"edge_index1": np.zeros((3, 2), int)}, r"shape \(2, N\)"),
        ({"test_pairs": np.array([[-1, 0]])}, "from 0"),
        ({"test_pairs": np.array([[10**12, 0]])}, "below 20,000,000"),
        ({"x2": np.ones((2, 2))}, "x2 has 2 rows for 3 nodes"),
    ],
)
def test_bad_arrays_are_named(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_npz(tmp_path, **changes)


def test_truncated_and_oversized_npz(tmp_path, monkeypatch):
    monkeypatch.setattr(layouts, "MAX_NPZ_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to more"):
        load_npz(tmp_path)
    path = tmp_path / "n.npz"
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="not a readable"):
        load(path)
