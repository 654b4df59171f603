"""The merged RDF can take the place of its inputs."""

import polars as pl
import pyoxigraph as ox
import pytest

import alignkit

PREFIXES = """@prefix s: <http://schema.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix a: <http://a.example/> . @prefix b: <http://b.example/> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> ."""
A = """s:Person a owl:Class . a:Firm a owl:Class .
a:ann a s:Person ; s:name "Ann"@en, "安"@zh ; s:height 1.70 ; s:birthDate "1970-01-02"^^xsd:date ;
    s:worksFor a:acme ; s:knows a:ann ; s:address [ s:postalCode "111" ], _:home .
_:home s:postalCode "222" . a:acme a a:Firm . a:old owl:deprecated true ."""
B = """b:p1 a s:Person ; s:address _:home . _:home s:postalCode "333" .
b:o1 a b:Company ; s:employee b:p1 ."""
ENTITIES = [
    ["http://a.example/ann", "http://b.example/p1"],
    ["a:http://schema.org/Person", "b:http://schema.org/Person"],
    ["http://a.example/Firm", "http://b.example/Company"],
]
SAME_AS = ox.NamedNode("http://www.w3.org/2002/07/owl#sameAs")


@pytest.fixture
def inputs(tmp_path):
    for name, text in ("a", A), ("b", B):
        (tmp_path / f"{name}.ttl").write_text(PREFIXES + text, "utf-8")
    return {name: tmp_path / f"{name}.ttl" for name in "ab"}


def canonical(triples):
    dataset = ox.Dataset(ox.Quad(*triple) for triple in triples)
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return set(map(str, dataset))


def assert_holds_exactly(path, inputs):
    """Each named graph is its input under the new IRIs, and the links to the old ones."""
    quads = list(ox.parse(path=path, lenient=True))
    terms = [{term for q in ox.parse(path=f, lenient=True) for term in q} for f in inputs.values()]
    shared = set.intersection(*terms)  # such IRIs stay, also where they are matched with others
    for name, source in inputs.items():
        own = [q.triple for q in quads if q.graph_name.value == f"urn:alignkit:graph:{name}"]
        written = [q.triple for q in ox.parse(path=source, lenient=True)]
        new = {t.object: t.subject for t in set(own) - set(written) if t.predicate == SAME_AS}
        new = {old: iri for old, iri in new.items() if old not in shared}
        added = ("#sameAs", "#equivalentClass", ":confidence")
        stated = [t for t in own if not t.predicate.value.endswith(added)]
        expected = [[new.get(term, term) for term in triple] for triple in written]
        assert canonical(stated) == canonical(expected)


def ask(path, pattern):
    store = ox.Store()
    store.load(path=path)
    prefixes = PREFIXES.replace("@prefix", "PREFIX").replace("> .", ">")
    return bool(store.query(f"{prefixes} ASK {{ {pattern} }}"))


def test_every_input_triple_is_there(merge_of, inputs, tmp_path):
    merge = merge_of(inputs, ENTITIES)
    assert_holds_exactly(merge.export("rdf"), inputs)
    assert merge.export("rdf") == tmp_path / "merged.nq"  # the same bytes, blank nodes and all
    path = merge.export("rdf", tmp_path / "merged.ttl")
    assert ask(path, '?x a s:Person ; s:name "安"@zh ; s:address/s:postalCode "222", "333"')
    assert ask(path, "a:acme a a:Firm . a:Firm owl:equivalentClass b:Company . b:o1 a b:Company")
    assert not ask(path, '?home s:postalCode "222", "333"')


def test_one_graph_may_keep_its_iris(merge_of, inputs, tmp_path):
    crm = pl.DataFrame({"id": ["7"], "name": ["Ann Lee"]})
    merge = merge_of(inputs | {"crm": crm}, [[*ENTITIES[0], "crm:7"]])
    path = merge.export("rdf", tmp_path / "merged.nt", iris_of="b")
    assert ask(path, 'b:p1 owl:sameAs a:ann ; s:name "Ann"@en ; ?p "Ann Lee"')
    assert "urn:alignkit:entity" not in path.read_text("utf-8")
    with pytest.raises(alignkit.InputError, match="Unknown graph"):
        merge.export("rdf", iris_of="c")


def test_the_plain_format_gives_every_node_a_new_iri(merge_of, inputs):
    quads = list(ox.parse(path=merge_of(inputs, ENTITIES).export("rdf-plain")))
    stated = [q for q in quads if not q.predicate.value.endswith("confidence")]
    assert {q.subject.value.rpartition(":")[0] for q in stated} == {"urn:alignkit:entity"}


def test_a_stored_run_of_doremus_loses_nothing(data_folder, tmp_path):
    inputs = {name: data_folder / "doremus" / f"{name}.ttl" for name in ("source", "target")}
    run = alignkit.align(*inputs.values(), out=tmp_path / "run")
    assert len(run.matches) > 100
    assert_holds_exactly(run.export("rdf"), inputs)
