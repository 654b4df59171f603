import hashlib
import subprocess
import sys
import uuid

import numpy as np
import pytest

from alignkit.fields.indexes import bags
from alignkit.fields.names import names_of
from alignkit.fields.whole_nodes import build
from alignkit.io.datasets import BenchmarkOptions, load_dataset


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("External_Upper_Lip", "external upper lip"),
        ("dateOfBirth", "date-of-birth"),
        ("Crème Brûlée", "CREME BRULEE"),
        ("http://a.org/page/S%C3%A3o_Paulo", "Sao Paulo"),
        ("http://a.org/onto#Heart", "https://b.org/terms/heart/"),
        ("urn:organ:heart", "heart"),
        ("Smith, John", "John Smith"),
        ("Paul McCartney", "PAUL MCCARTNEY"),
        ("北京", "北京"),
        ("Straße", "strasse"),
    ],
)
def test_spellings_of_one_name_are_alike(nodes, matrix, one, other):
    values = matrix(build(nodes([one, "zebra", "dock"]), nodes(["quartz", other]), "text")["names"])
    assert values[0, 1] == pytest.approx(1, abs=1e-5)
    assert values.sum() - values[0, 1] < 0.2


@pytest.mark.parametrize(
    "pattern", ["{}", "s{}", "Q47{}", "MA_{:07}", "http://a.org/node/{}", "{}.5", "_:b{}"]
)
def test_serial_numbers_are_no_names(nodes, pattern):
    graph = nodes([pattern.format(number) for number in range(30)])
    assert build(graph, graph, "text") == {}


def test_hashes_are_no_names(nodes):
    digests = [hashlib.md5(bytes([number])).hexdigest() for number in range(30)]
    assert names_of(nodes(digests + [str(uuid.UUID(digest)) for digest in digests])).is_empty()


def test_short_meaningful_ids_are_names(nodes):
    ids = ["ADAL", "ADAR", "AVAL", "DA1", "DA2", "VD13", "TP53", "BRCA1", "BRCA2", "C1orf112", "X"]
    assert names_of(nodes(ids))["text"].to_list() == ids


def test_labels_replace_the_id_and_the_best_synonym_counts(nodes, matrix):
    source = nodes(["kidney", "n1", "n2"], [(0, "cardiac organ"), (0, "heart"), (1, "?")])
    values = matrix(build(source, nodes(["kidney", "heart", "cardiac organ"]), "text")["names"])
    assert values[0, 0] < 0.1 < 0.9 < values[0, 1] < values[0, 2] <= 1
    assert np.isneginf(values[1:]).all()


def test_a_rare_word_says_more_than_a_common_one(nodes, matrix):
    common = [f"{word} river" for word in ["red", "blue", "long", "cold", "wide", "snake"]]
    values = matrix(build(nodes(["volga river"]), nodes(["volga basin", *common]), "text")["names"])
    assert values.argmax() == 0


def test_search_agrees_with_looking_up_every_pair(nodes, matrix):
    rng = np.random.default_rng(0)

    def graph(size):
        owners = np.sort(rng.integers(0, size, 2 * size)).tolist()
        return nodes(size, [(node, "".join(rng.choice([*"abcdef "], 9))) for node in owners])

    names = build(graph(40), graph(30), "text")["names"]
    sources, targets = np.arange(40) % 5 > 0, np.arange(30) % 4 > 0
    values = np.where(np.outer(sources, targets), matrix(names), 0)
    best = names.top(3, sources, targets)
    expected = -np.sort(-values)[:, :3]
    assert np.allclose(best.values, expected[expected > 0])
    assert np.allclose(best.values, values[best.sources, best.targets])
    assert len(set(zip(best.sources, best.targets, strict=True))) == len(best)
    assert len(names.top(3, targets=np.zeros(30, bool))) == 0


def test_search_finds_names_whose_words_are_all_common(nodes, monkeypatch):
    monkeypatch.setattr(bags, "POSTINGS", 10)
    first, last = (["".join([letter, "x", end]) for letter in "abcdefghijklmno"] for end in "yz")
    graph = nodes([f"{one} {other}" for one in first for other in last])
    best = build(graph, graph, "text")["names"].top(1)
    assert np.array_equal(best.targets, np.arange(225))


def test_other_scripts_are_transliterated(nodes, matrix):
    source = nodes(["Владимир Набоков", "北京市", "マリリン・モンロー", "Αθήνα"])
    target = nodes(["Vladimir Nabokov", "Beijing", "Marilyn Monroe", "Athens"])
    assert matrix(build(source, target, "text")["names"]).argmax(1).tolist() == [0, 1, 2, 3]


def test_homophones_stay_apart_within_one_script(nodes, matrix):
    assert matrix(build(nodes(["山西"]), nodes(["陕西"]), "text")["names"]) < 0.5


def test_names_with_nothing_in_common(nodes, matrix):
    names = build(nodes(["abc"]), nodes(["xyz"]), "text")["names"]
    assert matrix(names) == 0
    assert len(names.top(5)) == 0


def test_text_needs_no_torch():
    script = (
        "import sys; from alignkit.io.datasets import *;"
        "from alignkit.fields.whole_nodes import build;"
        "p = load_dataset('demo', BenchmarkOptions(), 0).problem;"
        "assert len(build(p.source, p.target, 'text')['names'].top(1));"
        "assert not {'torch', 'sklearn', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.usefixtures("data_folder")
def test_french_and_english_names_find_most_partners():
    inputs = load_dataset("dbp15k/fr_en", BenchmarkOptions(), 0)
    best = build(inputs.problem.source, inputs.problem.target, "text")["names"].top(1)
    assert np.isfinite(best.at(*inputs.truth.test.T)).mean() > 0.84
