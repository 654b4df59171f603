import gzip

import numpy as np
import pytest

from alignkit import InputError

PREFIXES = """
@prefix : <e:> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix obo: <http://www.geneontology.org/formats/oboInOwl#> .
"""
SUBCLASS = "http://www.w3.org/2000/01/rdf-schema#subClassOf"
GRAPHML = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="d0" for="node" attr.name="name" attr.type="string"/>
  <key id="d1" for="edge" attr.name="weight" attr.type="double"/>
  <key id="d2" for="node" attr.name="age" attr.type="int"/>
  <key id="d3" for="node" attr.name="x" attr.type="float"/>
  <graph edgedefault="undirected">
    <node id="n0"><data key="d0">Ann</data><data key="d2">30</data><data key="d3">1.5</data></node>
    <node id="n1"><data key="d0">Bo</data></node>
    <node id="n2"><data key="d0">Cy</data></node>
    <edge source="n0" target="n1"><data key="d1">2.0</data></edge>
  </graph>
</graphml>"""


def labels(graph):
    return sorted((graph.ids[node], text) for node, text in graph.labels.iter_rows())


def literals(graph):
    return {(graph.ids[node], *rest) for node, *rest in graph.literals.iter_rows()}


def test_matrix_market_has_no_phantom_loop_and_counts_from_one(graph, edges):
    file = "m.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n% note\n4 4 2\n2 1\n3 2"
    assert sorted(graph(file).ids) == ["1", "2", "3", "4"]
    assert edges(file) == {("1", "2"), ("2", "3")}
    assert edges(file, directed=True) == {("1", "2"), ("2", "1"), ("2", "3"), ("3", "2")}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("3 3 2\n1 2 1.5", "not a whole Matrix Market"),
        ("3 3 1\n1 9 1.5", "on line 3"),
        ("2 3 1\n1 2 1.5", "square"),
        ("3 3 1\n1 2 -1", "negative"),
        ("3 3 99999999999\n1 2 1", "too short"),
        ("999999999 999999999 1\n1 2 1", "limit of 20,000,000"),
    ],
)
def test_bad_matrices(graph, body, message):
    with pytest.raises(InputError, match=message):
        graph(("m.mtx", f"%%MatrixMarket matrix coordinate real general\n{body}\n"))


@pytest.mark.parametrize(
    "file",
    [
        ("g.graphml", GRAPHML),
        ("g.xml.gz", gzip.compress(GRAPHML.encode())),
        ("g.graphml", GRAPHML.replace(' xmlns="http://graphml.graphdrawing.org/xmlns"', "")),
    ],
    ids=["plain", "gzipped", "no namespace"],
)
def test_graphml_names_are_labels(graph, edges, file):
    found = graph(file)
    assert labels(found) == [("n0", "Ann"), ("n1", "Bo"), ("n2", "Cy")]
    assert (found.feature_names, found.features[found.index["n0"], 0]) == (["age"], 30)
    assert edges(file) == {("n0", "n1", 2.0)}


def test_graphml_names_can_be_the_ids(graph, edges):
    assert edges(("g.graphml", GRAPHML), source_columns="id:name") == {("Ann", "Bo", 2.0)}
    assert not literals(graph(("g.graphml", GRAPHML), source_columns="id:name"))
    with pytest.raises(InputError, match="two nodes have the id 'Bo'"):
        graph(("g.graphml", GRAPHML.replace("Cy", "Bo")), source_columns="id:name")


def test_rdf_literals_and_blank_nodes_are_not_nodes(graph, edges):
    text = """:ann :knows :bo ; rdfs:label "Ann"@en ; skos:altLabel "A." ; :age 30 ;
        :address [ :city :oslo ; rdfs:label "Home" ] . <#cy> a :Person ."""
    file = "g.ttl", PREFIXES + text
    found = graph(file)
    assert sorted(found.ids) == ["#cy", "e:Person", "e:ann", "e:bo", "e:oslo"]
    assert edges(file) > {("e:ann", "e:knows", "e:bo"), ("e:ann", "e:address", "e:oslo")}
    assert found.labels["text"].to_list() == ["Ann", "A."]
    assert literals(found) == {("e:ann", "e:age", "30"), ("e:ann", "e:address", "Home")}


def test_an_ontology_is_its_classes_with_restrictions_as_edges(graph, edges):
    text = """
        : a owl:Ontology ; rdfs:label "header" ; owl:imports :other .
        :part_of a owl:ObjectProperty ; rdfs:label "part of" ; rdfs:range :arm .
        :arm a owl:Class ; rdfs:subClassOf owl:Thing .
        :hand a owl:Class ; rdfs:label "hand" ; obo:hasRelatedSynonym :genid1 ;
            obo:hasExactSynonym "manus" ; obo:hasDefinition :genid2 ;
            rdfs:subClassOf :limb, [ owl:onProperty :part_of ; owl:someValuesFrom :arm ] ,
                [ owl:onProperty :has ; owl:minCardinality 5 ] , [ owl:complementOf :foot ] .
        :genid1 rdfs:label "paw" . :genid2 rdfs:label "The end of an arm." .
        :thumb rdfs:subClassOf [ owl:intersectionOf ( :digit
            [ a owl:Restriction ; owl:onProperty :part_of ; owl:allValuesFrom :hand ] ) ] .
        [] a owl:Axiom ; owl:annotatedSource :hand ; rdfs:label "axiom" .
    """
    file = "o.ttl", PREFIXES + text
    assert edges(file) == {
        ("e:hand", SUBCLASS, "e:limb"),
        ("e:hand", "e:part_of", "e:arm"),
        ("e:thumb", SUBCLASS, "e:digit"),
        ("e:thumb", "e:part_of", "e:hand"),
        ("e:part_of", "http://www.w3.org/2000/01/rdf-schema#range", "e:arm"),
    }
    found = graph(file)
    assert found.size == 6
    assert found.labels.filter(node=found.index["e:hand"])["text"].to_list() == [
        "hand",
        "manus",
        "paw",
    ]
    assert found.literals["value"].to_list() == ["The end of an arm."]


def test_three_syntaxes_give_one_graph(edges):
    xml = """<?xml version="1.0"?>
        <!DOCTYPE rdf:RDF [ <!ENTITY e "http://e.org/"> <!ENTITY v '&e;v#'> ]>
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:v="&v;">
        <rdf:Description rdf:about="&e;a"><v:p rdf:resource="&e;b"/></rdf:Description></rdf:RDF>"""
    triple = "http://e.org/a", "http://e.org/v#p", "http://e.org/b"
    line = "<{}> <{}> <{}> .".format(*triple)
    for file in [("g.owl", xml), ("g.nt", line), ("g.ttl", line)]:
        assert edges(file) == {triple}
    assert edges(("g.owl", line), source_format="ttl") == {triple}


def test_blank_nodes_in_a_cycle_end(edges):
    text = ":a :p _:x . _:x :q _:y . _:y :q _:x, :b ."
    assert edges(("g.ttl", PREFIXES + text)) == {("e:a", "e:p", "e:b")}


def test_rdf_without_edges(graph):
    assert labels(graph(("g.ttl", PREFIXES + ':a rdfs:label "A" .'))) == [("e:a", "A")]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (("g.nt", "<e:a> <e:p> <e:b> .\n<e:a> <e:p> <e:"), "line 2: this is not valid N-Triples"),
        (("g.ttl", "\n:a :p :b ."), "line 2: this is not valid Turtle"),
        (("g.ttl", PREFIXES), "holds no nodes"),
        (("g.graphml", GRAPHML[:400]), "line 8: this is not whole"),
        (("g.graphml", GRAPHML.replace(">30<", ">old<")), "not valid GraphML"),
        (("g.xml", "<html/>"), "root element is 'html'"),
        (("g.parquet", "a,b"), "not a whole Parquet"),
    ],
    ids=lambda value: value[0],
)
def test_damaged_files(graph, file, message):
    with pytest.raises(InputError, match=message):
        graph(file)


def test_a_node_table_gives_labels_numbers_categories_and_nodes_without_edges(graph):
    table = "Name,node_id,size,zip,synonyms\nAnn,a,1.5,01234,Annie|A.\nNA,b,NA,,\nCy,c,3,99,\n"
    found = graph("a b", source_nodes=table)
    assert (found.size, found.degrees[found.index["c"]]) == (3, 0)
    assert labels(found) == [("a", "A."), ("a", "Ann"), ("a", "Annie"), ("b", "NA"), ("c", "Cy")]
    assert literals(found) == {("a", "zip", "01234"), ("c", "zip", "99")}
    sizes = found.features[[found.index[node] for node in "abc"], 0]
    np.testing.assert_array_equal(sizes, [1.5, np.nan, 3])


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("a\tAnn\nb\tBo", None),
        ("who,name\na,Ann\nb,Bo", None),
        ("x,called,key\n1,Ann,a\n2,Bo,b", "id:key,label:called"),
    ],
)
def test_node_tables_without_the_usual_header(graph, table, columns):
    found = graph("a b", source_nodes=table, source_nodes_columns=columns)
    assert (found.size, labels(found), found.features) == (2, [("a", "Ann"), ("b", "Bo")], None)


def test_a_plain_list_of_nodes(graph):
    assert sorted(graph("a b", source_nodes="a\nb\nNew York\n").ids) == ["New York", "a", "b"]


def test_a_node_table_of_other_ids_is_refused(graph):
    with pytest.raises(InputError, match=r"data.source_nodes_columns=id:NAME"):
        graph("a b", source_nodes="id,name\n1,a\n2,b")


def test_attribute_triples(graph):
    triples = 'a\thttp://x/born\t"1970"^^<http://x/year>\nb\tskos:prefLabel\t"Bo "B" Li"@en\n'
    found = graph("a b", source_attributes=triples + "b\thttp://x/motto\tGo,\tgo\n")
    assert labels(found) == [("b", 'Bo "B" Li')]
    assert literals(found) >= {("a", "http://x/born", "1970")}
