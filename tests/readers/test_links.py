import pytest

IRIS = {
    "source": "http://s.org/a http://s.org/b\nhttp://s.org/b http://s.org/c",
    "target": "http://t.org/x http://t.org/y\nhttp://t.org/y http://t.org/z",
}
A, B, X, Y = "http://s.org/a", "http://s.org/b", "http://t.org/x", "http://t.org/y"
HEADER = "subject_id\tpredicate_id\tobject_id\n"
EDOAL = f"""<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"
  xmlns:e="http://ns.inria.org/edoal/1.0/#" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<Alignment><map><Cell>
  <entity1> <e:Class rdf:about="{A}"/> </entity1><entity2><e:Class rdf:about="{X}"/></entity2>
  <measure>0.5</measure><relation>Equivalence</relation>
</Cell></map><map><Cell>
  <entity1><e:Class><e:not><e:Class rdf:about="{B}"/></e:not></e:Class></entity1>
  <entity2><e:Class rdf:about="{Y}"/></entity2><relation>=</relation>
</Cell></map></Alignment></rdf:RDF>"""


@pytest.mark.parametrize(
    ("file", "prior"),
    [
        (f"<{A}>\t<{X}>\t0.5", 0.5),
        (f'"<{A}>","<{X}>"', None),
        (("limes.nt", f"<{A}> http://www.w3.org/2002/07/owl#sameAs <{X}> ."), None),
        (f"{A}|{X}|=|0.5|CLS\n{B}|{Y}|<|0.7|CLS", 0.5),
        (f"{A}\t{X}\t=\t0.5\tCLS\n{B}\t{Y}\t>\t0.7\tCLS", 0.5),
        (("edoal.rdf", EDOAL), 0.5),
        (("l.jsonld", f'{{"@id": "{A}", "http://schema.org/sameAs": {{"@id": "{X}"}}}}'), None),
    ],
    ids=["LIMES", "LIMES csv", "old LIMES", "LogMap", "LogMap tsv", "EDOAL", "JSON-LD"],
)
def test_links_as_other_tools_write_them(seeds, file, prior):
    assert seeds(file, **IRIS) == {(A, X): prior}


def test_a_graph_may_have_the_brackets_too(seeds):
    assert seeds(f"<{A}>\t{X}", source=f"<{A}>\t<{B}>", target=f"<{X}>\tb") == {
        (f"<{A}>", f"<{X}>"): None
    }


def test_sssom_with_its_metadata_in_a_second_file(seeds, tmp_path):
    (tmp_path / "m.sssom.yml").write_text("curie_map:\n  s: http://s.org/\n  t: http://t.org/\n")
    assert seeds(("m.sssom.tsv", f"{HEADER}s:a\tskos:exactMatch\tT:x"), **IRIS) == {(A, X): None}


def test_a_prefix_may_differ_in_case_and_stays_with_the_graph(inputs):
    text = f"#curie_map:\n#  mesh: http://m.org/\n{HEADER}a\tskos:exactMatch\tmesh:D1"
    problem = inputs(seeds=text, target="MESH:D1 MESH:d1").problem
    assert problem.target.ids[problem.seeds.pairs[0, 1]] == "MESH:D1"
    assert problem.target.prefixes == {"mesh": "http://m.org/"}


def test_an_obo_term_is_found_by_its_iri_and_by_its_compact_id(seeds):
    iri = "http://purl.obolibrary.org/obo/MP_1"
    assert seeds(f"{iri} x", source="MP:1 MP:2") == {("MP:1", "x"): None}
    assert seeds("MP:1 x", source=f"{iri} b") == {(iri, "x"): None}
