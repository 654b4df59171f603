import json

import pytest

from alignkit import InputError
from alignkit.io.readers.formats import dumps

A, P, B = (f"http://e.org/{name}" for name in "apb")
LINE = f"<{A}> <{P}> <{B}> ."
PREFIX = "@prefix e: <http://e.org/> ."
OBO = """format-version: 1.2
idspace: X http://x.org/

[Term]
id: TR:1
name: tree
def: "A tall plant." []

[Term]
id: TR:2
name: oak
synonym: "Quercus" EXACT []
is_a: TR:1 ! tree
relationship: part_of X:wood

[Term]
id: TR:3
is_obsolete: true

[Typedef]
id: part_of"""


@pytest.mark.parametrize(
    "file",
    [
        ("g.nq", f"<{A}> <{P}> <{B}> <http://e.org/g> ."),
        ("g.trig", f"{PREFIX} e:g {{ e:a e:p e:b }}"),
        ("g.n3", f"{PREFIX} e:a e:p e:b . {{ ?x e:p ?y }} => {{ e:c e:p e:d }} ."),
        ("g.owl", f"# made by hand\n{PREFIX} e:a e:p e:b ."),
        ("g.rdf", LINE),
        ("g.jsonld", json.dumps([{"@id": A, P: {"@id": B}}])),
        ("g.json", json.dumps({"@context": {"e": A[:-1]}, "@id": "e:a", "e:p": {"@id": "e:b"}})),
    ],
    ids=lambda file: file[0],
)
def test_every_syntax_gives_the_same_graph(edges, file):
    assert edges(file) == {(A, P, B)}


def test_prefixes_stay_with_the_graph(graph):
    found = graph(("g.ttl", f"{PREFIX} e:a e:p <doi:1> ."))
    assert found.prefixes == {"e": "http://e.org/", "doi": "doi:"}


@pytest.mark.parametrize("name", ["g.obo", "g.owl"])
def test_obo(graph, edges, name):
    found = graph((name, OBO))
    assert edges((name, OBO)) == {
        ("TR:2", "http://www.w3.org/2000/01/rdf-schema#subClassOf", "TR:1"),
        ("TR:2", "part_of", "X:wood"),
    }
    assert sorted(found.ids) == ["TR:1", "TR:2", "X:wood"]
    assert found.labels.filter(node=found.index["TR:2"])["text"].to_list() == ["oak", "Quercus"]
    assert found.literals["value"].to_list() == ["A tall plant."]
    assert found.prefixes == {"TR": "http://purl.obolibrary.org/obo/TR_", "X": "http://x.org/"}


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (("g.owl", "<Ontology/>"), "OWL/XML is not read.*robot convert"),
        (("g.owl", "Prefix(:=<e:>)\nOntology()"), "functional syntax is not read.*robot convert"),
        (("g.omn", "Prefix: : <e:>"), "robot convert"),
        (("g.obo", OBO.replace("name: oak", "name oak")), "line 11: this is not valid OBO"),
        (("g.nt", f"{LINE}\n<e:a> oops"), "line 2: .*data.source_skip_bad_lines=true"),
    ],
    ids=lambda value: value[0],
)
def test_refusals_name_the_way_out(graph, file, message):
    with pytest.raises(InputError, match=message):
        graph(file)


@pytest.mark.parametrize("name", ["g.nt", "g.nq", "g.ttl"])
def test_bad_lines_are_skipped_and_counted_on_request(loader, monkeypatch, name):
    monkeypatch.setattr(dumps, "_BLOCK", 4)
    lines = [f"_:b <{P}> <{B}{n}> .".encode() for n in range(12)]
    lines[0] = f"<{A}> <{P}> _:b .".encode()
    lines[2], lines[9], lines[10] = b'<e:a> <e:p> "open .', b'<e:a> <e:p> "\xff" .', b"<e:a> <e:"
    reading = loader(source=(name, b"\n".join(lines)), source_skip_bad_lines=True)
    assert len(reading.graph("source").heads) == 8
    assert reading.files["source"].notes["lines that cannot be parsed, left out"] == {
        "count": 3,
        "lines": [3, 10, 11],
    }


def test_skipping_keeps_prefixes_and_refuses_what_it_would_misread(edges):
    text = f"{PREFIX}\ne:a e:p e:b .\ne:a e:p .\n"
    assert edges(("g.ttl", text), source_skip_bad_lines=True) == {(A, P, B)}
    with pytest.raises(InputError, match="statements span lines"):
        edges(("g.ttl", f"{text}e:a e:p e:b ;\n e:p e:c ."), source_skip_bad_lines=True)
    with pytest.raises(InputError, match="most of its lines"):
        edges(("g.nt", "a,b\nb,c"), source_skip_bad_lines=True)
