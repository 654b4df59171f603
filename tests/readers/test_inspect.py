import pytest
from typer.testing import CliRunner

import alignkit
from alignkit.cli.app import app


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("From;To;Weight\na;b;1\nb;a;1\nb;c;2\n")
    (tmp_path / "b.txt").write_text("5 0 7\n7 1 8\n")
    (tmp_path / "seeds.tsv").write_text("a\t5\nghost\t7\n")
    (tmp_path / "m.tsv").write_text("subject_id\tpredicate_id\tobject_id\na:1\towl:sameAs\tb:1\n")
    return tmp_path


def run(words):
    result = CliRunner().invoke(app, ["inspect", *words.split()])
    return " ".join(result.stdout.split()), result.exception


def test_inspect_takes_the_arguments_of_align_and_writes_nothing(folder):
    before = set(folder.iterdir())
    text, error = run("a.csv b.txt --seeds seeds.tsv data.target_columns=source,_,target --out run")
    assert error is None
    assert "separator semicolon header line 1 columns source = From; target = To" in text
    assert "nodes 3 edges 2" in text
    assert "duplicate edges, merged: 1" in text
    assert "unknown node, left out: 1 (line 2; such as 'ghost')" in text
    assert set(folder.iterdir()) == before


def test_inspect_goes_on_after_a_file_that_is_refused(folder):
    text, error = run("b.txt a.csv --seeds seeds.tsv")
    assert (error.exit_code, "data.source_columns" in str(error)) == (2, True)
    assert "target: a.csv" in text
    assert "pairs 2" in text


def test_one_file_is_a_graph_unless_its_format_is_for_pairs(folder):
    assert run("a.csv")[0].startswith("source: a.csv")
    assert run("m.tsv")[0].startswith("seeds: m.tsv format SSSOM")


def test_inspect_from_python(folder):
    found = alignkit.inspect("a.csv", [("x", "y")], [("a", "x")], test=[("a", "x"), ("b", "y")])
    assert (found.errors, found.files["target"].facts["nodes"]) == ([], 2)
    assert "also seeds" in str(found)


def test_inspect_a_data_set():
    assert alignkit.inspect(overrides=["data.dataset=demo"]).files["seeds"].facts["pairs"] > 0


def test_inspect_ignores_the_previous_run_of_an_align_command(folder):
    assert run("a.csv --previous march") == run("a.csv")
