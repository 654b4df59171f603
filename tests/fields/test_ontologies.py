"""Two ontologies with 60 classes in common, C0 to C59, and a few terms that could mislead."""

import polars as pl
import pytest

from alignkit.fields.comparators.thesaurus import same_words

FILES = "a.ttl b.ttl"
PREFIXES = """@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix obo: <http://www.geneontology.org/formats/oboInOwl#> .
"""
SHARED = {(f"C{n}", f"C{n}") for n in range(60)}


def term(name, label, more="", kind="owl:Class; rdfs:subClassOf :C3"):
    return f':{name} a {kind}; rdfs:label "{label}"{more} .\n'


@pytest.fixture
def ontologies(words):
    names, edges = words(60, 5), words.tree(60)

    def write(ours="", theirs="", label="rdfs:label"):
        shared = "".join(f':C{n} a owl:Class; {label} "{name}" .\n' for n, name in enumerate(names))
        shared += "".join(f":C{child} rdfs:subClassOf :C{parent} .\n" for child, parent in edges)
        return {
            f"{side}_ttl": f"@prefix : <http://{side}.example/> .\n{PREFIXES}{shared}{own}"
            for side, own in (("a", ours), ("b", theirs))
        }

    return write


def test_what_only_looks_alike_is_not_matched(align, ontologies):
    alike = [
        (term("X1", "CD4+ T cell"), term("Y1", "CD4- T cell")),
        (term("X2", "C++"), term("Y2", "C#")),
        (term("X3", "lone star"), term("Y3", "lone star", kind="owl:NamedIndividual, :C3")),
        (term("X4", "old oak"), term("Y4", "old oak", "; owl:deprecated true")),
        [":C5 rdfs:seeAlso <http://w.example/p> .\n"] * 2,
        [term("X5", "written by", kind=f"owl:ObjectProperty; rdfs:domain :C{n}") for n in (8, 30)],
    ]
    files = ontologies(*map("".join, zip(*alike, strict=True)))
    assert align(FILES, **files)[0].keys() == SHARED


def test_properties_match_unless_only_classes_are_wanted(align, ontologies):
    ours, theirs = (f"owl:ObjectProperty; rdfs:domain :C8; rdfs:range :C{n}" for n in (9, 10))
    files = ontologies(term("X1", "has author", kind=ours), term("Y1", "authors", kind=theirs))
    assert align(FILES, **files)[0].keys() == SHARED | {("X1", "Y1")}
    assert align(f"{FILES} fields.types=class")[0].keys() == SHARED


def test_a_synonym_counts_by_its_scope(align, cli, ontologies):
    scopes = {"X1": "Exact", "X2": "Related", "X3": "Broad"}
    names = {"X1": "wind pipe", "X2": "voice box", "X3": "jaw bone"}
    ours = "".join(
        term(node, label, f'; obo:has{scopes[node]}Synonym "{names[node]}"')
        for node, label in zip(scopes, ("trachea", "larynx", "mandible"), strict=True)
    )
    matches, _ = align(FILES, **ontologies(ours, "".join(term(*item) for item in names.items())))
    assert matches["X1", "X1"] > 0.95
    assert max(matches.get((node, node), 0) for node in ("X2", "X3")) < 0.9
    shown = cli("explain run http://a.example/X2")
    assert "conflicts and doubts -" in shown and "given as a seed" not in shown


def test_the_label_property_can_be_named(align, cli, ontologies):
    files = ontologies(label=":P108")
    named = "data.source_columns=label:P108 data.target_columns=label:P108"
    assert "P108 name, by names and words" in cli(f"inspect {FILES} {named}", **files)
    assert align(f"{FILES} {named}")[0].keys() == SHARED


def test_a_language_can_be_chosen(align, ontologies):
    ours = ':X1 a owl:Class; rdfs:subClassOf :C3; rdfs:label "poison"@en, "Gift"@de .'
    files = ontologies(ours, term("Y1", "gift") + term("Y2", "poison"))
    assert ("X1", "Y2") in align(f"{FILES} data.source_language=en", **files)[0]
    assert ("X1", "Y1") in align(f"{FILES} data.source_language=de")[0]


def test_imports_get_a_note(cli, ontologies):
    files = ontologies("<http://a.example/> a owl:Ontology; owl:imports <http://c.example/> .")
    assert "imports, not followed" in cli(f"inspect {FILES}", **files)


@pytest.mark.slow
def test_equal_names_are_less_sure_where_few_terms_are_shared(align, ontologies, words):
    own = ("".join(term(f"X{n}", name) for n, name in enumerate(words(100, 6))) for _ in "ab")
    few, all_shared = (align(FILES, **files)[0] for files in (ontologies(*own), ontologies()))
    assert 0.8 < few["C1", "C1"] < 0.95 < all_shared["C1", "C1"]


def test_words_that_synonyms_swap_are_one():
    names = ["stomach wall", "gastric wall", "stomach gland", "gastric gland", "gastric juice"]
    names += ["red cell", "blood cell"]
    table = pl.DataFrame({"node": [0, 0, 1, 1, 2, 3, 3], "words": [n.split() for n in names]})
    assert same_words([table]) == {"stomach": "gastric"}
