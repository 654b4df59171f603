import polars as pl
import pytest

import alignkit
from alignkit.fields.synonyms import read_synonyms, rewritten


def test_whole_phrases_are_replaced_the_longest_first(tmp_path):
    file = tmp_path / "synonyms.csv"
    lines = "# ours", "street, St.", "Saint Paul\tSt Paul", '"Fund, the",IMF', "", "FMI;IMF"
    file.write_text("\r\n".join(lines), "utf-8-sig")
    texts = pl.Series("text", ["St Paul st ST", "First Stop", "fmi; Bank", ";"])
    expected = ["saint paul street street", "First Stop", "fund the, bank", ";"]
    assert rewritten(texts, read_synonyms(file)).to_list() == expected


def test_a_wrong_file_is_explained(tmp_path):
    with pytest.raises(alignkit.InputError, match="cannot read"):
        read_synonyms(tmp_path / "none")
    (tmp_path / "one").write_text("a, b\nalone\n")
    with pytest.raises(alignkit.InputError, match="line 2: 'alone' has no synonym"):
        read_synonyms(tmp_path / "one")


def test_they_count_in_a_run_and_in_its_look_ups(align, words, tmp_path):
    long, short = [f"{a} {b}" for a, b in zip(words(20), words(20), strict=True)], words(20, 2)
    a, b = (
        pl.DataFrame({"id": [f"{side}{n}" for n in range(20)], "name": names})
        for side, names in (("a", short), ("b", long))
    )
    listed = "\n".join(map(",".join, zip(long, short, strict=True)))
    assert sum(u[1:] == v[1:] for u, v in align("a.csv b.csv", a_csv=a, b_csv=b)[0]) < 3
    matches, _ = align("a.csv b.csv meaning.synonyms=same.txt", same_txt=listed)
    assert matches.keys() == {(f"a{n}", f"b{n}") for n in range(20)}
    (tmp_path / "same.txt").unlink()
    assert alignkit.open_run("run").lookup({"name": short[3]})["candidate"][0] == "b3"
