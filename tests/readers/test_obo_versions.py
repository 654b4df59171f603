OLD = r"""format-version: 1.2

[Term]
id: X:1
name: hand
exact_synonym: "manus" []
narrow_synonym: "left \"hand\"" [X:9]
synonym: "paw" []
synonym: "mitt" EXACT
xref_analog: Y:7
property_value: part_of X:2
property_value: creator https://orcid.example/1
property_value: note "X:2" xsd:string

[Term]
id: X:2
name: arm
"""


def test_the_synonyms_of_obo_1_2_are_labels(graph):
    found = graph(("old.obo", OLD.replace("\n", "\r\n")))
    assert set(found.labels["text"]) == {"hand", "arm", "manus", 'left "hand"', "paw", "mitt"}
    assert set(found.literals["value"]) == {"Y:7", "https://orcid.example/1", "X:2"}


def test_a_property_value_that_names_a_term_is_an_edge(edges):
    assert edges(("old.obo", OLD)) == {("X:1", "part_of", "X:2")}
