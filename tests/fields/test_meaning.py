"""Meaning as evidence. A toy model stands in, which knows the topic of a few dozen words."""

import zlib
from unittest.mock import ANY

import numpy as np
import polars as pl
import pytest

import alignkit
from alignkit.fields.comparators.meaning import Meaning, Senses
from alignkit.fields.constants import KNOTS
from alignkit.fields.contract import VALUES, Field
from alignkit.fields.meaning import runtimes, vectors

ENGLISH = """dog cat horse house river mountain church school garden window kitchen bread cheese
    water winter summer morning evening brother daughter forest bridge street wheel""".split()  # noqa: SIM905
GERMAN = """hund katze pferd haus fluss berg kirche schule garten fenster küche brot käse wasser
    winter sommer morgen abend bruder tochter wald brücke straße rad""".split()  # noqa: SIM905
TRANSLATED = dict(zip(GERMAN, ENGLISH, strict=True)) | {"der": "the", "und": "and"}


@pytest.fixture
def embedded(tmp_path, monkeypatch):
    """The texts that the toy model in the folder `toy` has been asked for."""
    asked = []

    def of_word(word):
        seed = zlib.crc32(TRANSLATED.get(word, word).encode())
        return np.random.default_rng(seed).normal(size=64)

    def run(texts):
        asked.extend(texts)
        return np.array([sum(map(of_word, text.split())) for text in texts])

    (tmp_path / "toy").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("alignkit.fields.meaning.models.cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(runtimes, "load", lambda model, device: run)
    vectors.embedder.cache_clear()
    yield asked
    vectors.embedder.cache_clear()


def compared(comparator, ours, theirs):
    tables = (
        pl.DataFrame([(at, "name", text, 1) for at, text in enumerate(side)], VALUES, orient="row")
        for side in (ours, theirs)
    )
    field = Field("name", "name", (len(ours), len(theirs)), *tables, is_label=True)
    return comparator(comparator.Options(model="toy", leads=True)).compare(field)


def test_whole_names_meet_across_languages(embedded, matrix):
    values = matrix(compared(Meaning, ["Dog", "BigHouse", "fox"], ["big_Haus", "Hund", "fox"]))
    assert values.argmax(1).tolist() == [1, 0, 2]
    assert values[2, 2] == 1
    assert np.sort(values)[:, -2].max() < 0.4 < 0.9 < values.max(1).min()


def test_words_meet_in_any_order_and_through_wordnet(embedded, matrix):
    ours, theirs = ["dog house", "renal artery", "Ag"], ["Haus Hund", "kidney artery", "silver"]
    similarity = compared(Senses, [*ours, "?"], [*theirs, "lung artery", "犬小屋"])
    values = matrix(similarity)
    assert np.diag(values)[:3].min() > 0.85
    assert values[1, 3] < 0.6
    best = similarity.top(1)
    assert (2, 2) in zip(best.sources, best.targets, strict=True)


def test_wordnet_need_not_know_any_word(embedded):
    similarity = compared(Senses, ["犬", "马"], ["собака", "犬"])
    assert not len(similarity.top(1))
    assert similarity.at(np.array([0]), np.array([1])) == pytest.approx(1)


def test_kindred_words_meet_where_the_model_sees_nothing(embedded, matrix):
    values = matrix(compared(Senses, ["persona", "comida"], ["personne", "comité"]))
    assert values[0, 0] == pytest.approx(6 / 8)
    assert values[1, 1] < 0.4


@pytest.mark.parametrize(
    ("theirs", "named", "accepted"),
    [
        ("physician attorney instructor", [], True),
        ("doctor lawyer instructor", [], False),
        ("doctor lawyer instructor", ["Job"], True),
        ("Kowalczyk Okonkwo Haraldsen", [], False),
    ],
)
def test_in_one_language_only_other_words_are_worth_a_model(theirs, named, accepted):
    texts = f"doctor lawyer teacher {theirs}".split()
    table = pl.DataFrame(
        [(n, "job", text, 1) for n, text in enumerate(texts)], VALUES, orient="row"
    )
    field = Field("job", "name", (6, 6), table, table, graphs=np.arange(6) // 3)
    assert Meaning(Meaning.Options(fields=named)).accepts(field) == accepted


def catalogues():
    """Things that only their descriptions tell apart, in German and in English."""
    rng = np.random.default_rng(0)
    words = [rng.choice(GERMAN, 3, replace=False) for _ in range(90)]
    german = [f"der {a} und der {b} und der {c}" for a, b, c in words]
    english = [" ".join(TRANSLATED[word] for word in text.split()) for text in german]
    return {
        f"{side}_csv": pl.DataFrame({"id": [f"{side}{n}" for n in range(90)], "about": texts})
        for side, texts in (("a", german), ("b", english))
    }


def right(matches):
    return sum(a[1:] == b[1:] for a, b in matches)


def test_a_default_run_names_the_languages_and_embeds_nothing(embedded, align, tmp_path):
    matches, printed = align("a.csv b.csv", **catalogues())
    assert "different languages (German and English)" in printed
    assert "alignkit align a.csv b.csv names=semantic" in printed
    assert "480 MB" in printed
    assert "unrelated" not in printed
    assert right(matches) < 40
    assert not embedded
    assert not (tmp_path / "cache").exists()


def test_any_text_field_is_matched_and_a_second_run_embeds_nothing(embedded, align, tmp_path):
    matches, printed = align("a.csv b.csv names=semantic meaning.model=toy", **catalogues())
    assert right(matches) >= max(80, len(matches) - 1)
    assert "different languages" not in printed
    assert len(embedded) == len(set(embedded)) > 0
    recipe = alignkit.open_run("run").recipe
    assert recipe["meaning"]["model"] == str(tmp_path / "toy")

    embedded.clear()
    vectors.embedder.cache_clear()
    assert align("a.csv b.csv names=semantic meaning.model=toy")[0] == matches
    assert not embedded


def test_the_run_records_its_model_and_looks_up_by_meaning(embedded, align, tmp_path):
    files = catalogues()
    align("a.csv b.csv names=semantic meaning.model=toy", **files)
    run = alignkit.open_run("run")
    assert run.info["meaning"] == {"model": str(tmp_path / "toy"), "revision": ANY}
    best = run.lookup(files["a_csv"], top=1)
    assert right(best.select("query", "candidate").rows()) >= 80


def test_a_model_that_translates_loosely_is_held_to_less(embedded, monkeypatch):
    def worth(blur):
        def run(texts):
            numbers = [ENGLISH.index(TRANSLATED.get(text, text)) for text in texts]
            noise = np.random.default_rng(0).normal(size=(len(texts), 64)) / 8
            return np.eye(64)[numbers] + blur * noise

        monkeypatch.setattr(Meaning, "_raw", lambda self, texts, state: run(texts))
        rows = [(n, "name", text, 1) for n, text in enumerate(GERMAN + ENGLISH)]
        table, size = pl.DataFrame(rows, VALUES, orient="row"), len(rows)
        field = Field("name", "name", (size, size), table, table, graphs=np.arange(size) // 24)
        return Meaning(Meaning.Options(model="toy")).fit(field)["curve"][KNOTS.index(0.5)]

    assert worth(1.2) > worth(0) + 2
