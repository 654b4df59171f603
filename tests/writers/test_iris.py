import pytest
from typer.testing import CliRunner

import alignkit
from alignkit import InputError
from alignkit.cli.app import app

OBO = "http://purl.obolibrary.org/obo/"
RDF = ["sameas", "sssom", "alignment"]


@pytest.mark.parametrize("format", ["sameas", "alignment"])
def test_compact_ids_are_expanded(run_of, caplog, format):
    run = run_of(["EX:1", "MP:0001289", "own:2"], prefixes={"ex": "http://e.org/"})
    text = run.export(format, prefixes={"own": "http://own.org/"}).read_text()
    assert all(iri in text for iri in ("http://e.org/1", f"{OBO}MP_0001289", "http://own.org/2"))
    assert "No input declares the prefix MP" in caplog.text


def test_sssom_keeps_the_prefixes_that_users_know(run_of):
    ids = [f"{OBO}HP_1", "MESH:D1", "http://e.org/id?n=7", "http://other.org/x"]
    prefixes = {"obo": OBO, "mesh": "http://m.org/", "ex": "http://e.org/id?n=", "no": "http://n/"}
    text = run_of(ids, prefixes=prefixes).export("sssom").read_text()
    subjects = [line.partition("\t")[0] for line in text.splitlines()[-4:]]
    assert subjects == ["HP:1", "MESH:D1", "ex:7", "source1:x"]
    assert f"HP: {OBO}HP_\n" in text and "MESH: http://m.org/\n" in text and "http://n/" not in text


def test_the_graphs_may_use_one_prefix_for_two_namespaces(run_of):
    run = run_of(["ex:1"], prefixes={"ex": "http://a.org/"})
    other = run_of(["ex:1"], prefixes={"ex": "http://b.org/"})
    run.problem.graphs = run.problem.graphs[0], other.problem.graphs[1]
    assert run.export("sameas").read_text().split()[::2] == [
        "<http://a.org/1>",
        "<http://b.org/1>",
    ]
    assert "target1: http://b.org/" in run.export("sssom").read_text()


@pytest.mark.parametrize("format", RDF)
def test_an_unknown_prefix_is_asked_for(run_of, format):
    with pytest.raises(InputError, match="--prefix own=IRI"):
        run_of(["own:1", "own:2"]).export(format)


@pytest.mark.parametrize("format", RDF)
def test_one_bad_iri_costs_only_its_matches(run_of, caplog, format):
    ids = [f"http://e.org/{name}" for name in ("n1", "n2", "n3", "n4", "a b")]
    text = run_of(ids).export(format).read_text()
    assert "n4" in text and "a b" not in text
    assert "IRIs: 2, such as that of 'http://e.org/a b'" in caplog.text


@pytest.mark.slow
def test_prefixes_go_from_the_seeds_through_the_run_folder_into_the_export(tmp_path):
    edges = [(0, 1), (1, 2), (2, 3), (1, 3), (3, 4)]
    source, target = ([(f"{side}:{u}", f"{side}:{v}") for u, v in edges] for side in "ab")
    rows = "".join(f"a:{n}\tskos:exactMatch\tb:{n}\n" for n in range(3))
    seeds = tmp_path / "s.sssom.tsv"
    seeds.write_text(
        f"#curie_map:\n#  a: http://a.org/\nsubject_id\tpredicate_id\tobject_id\n{rows}"
    )
    run = alignkit.align(source, target, trusted=seeds, out=tmp_path / "run")
    options = ["--format", "sameas", "--precision", "1", "--prefix", "b=http://b.org/"]
    assert CliRunner().invoke(app, ["export", str(run.folder), *options]).exit_code == 0
    links = (run.folder / "matches-precision-1.nt").read_text()
    assert "<http://a.org/2> <http://www.w3.org/2002/07/owl#sameAs> <http://b.org/2> ." in links
