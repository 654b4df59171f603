"""Tables that hold a graph's nodes as well as its edges."""

import pytest

from alignkit import InputError

WEIGHTED = {("a", "b", 2), ("b", "c", 1)}


def texts(graph, table):
    return {(graph.ids[node], *rest) for node, *rest in table.iter_rows()}


def test_apocs_one_file(graph, edges):
    text = (
        '"_id","_labels","name","_start","_end","_type","name"\n"0",":Tree:Old","Oak",,,,\n'
        '"1",":Tree","Elm",,,,\n"2",":Tree","Ash",,,,\n,,,"0","1","NEAR","path"'
    )
    found = graph(text)
    assert edges(text) == {("0", "NEAR", "1")}
    assert texts(found, found.labels) == {("0", "Oak"), ("1", "Elm"), ("2", "Ash")}
    assert ("0", "node_type", "Old") in texts(found, found.literals)


@pytest.mark.parametrize(
    "content",
    [
        ";a;b;c;d\na;0;2;0;0\nb;2;0;1;0\nc;0;1;0;0\nd;0;0;0;0",
        "Who met whom\n\nname,d,c,b,a\na,,,2,\nb,,1,,\nc,,,,\nd,,,,",
        '"a" "b" "c" "d"\n"a" 0 2 0 0\n"b" 2 0 1 0\n"c" 0 1 0 0\n"d" 0 0 0 0',
        "a,b,c,d\n0,2,0,0\n2,0,1,0\n0,1,0,0\n0,0,0,0",
        ",A,B,C,D,\na,0,2,0,0,\nb,2,0,1,0,\nc,0,1,0,0,\nd,0,0,0,0,",
    ],
    ids=["pandas", "typed", "R", "no row names", "capitals"],
)
def test_an_adjacency_matrix(graph, edges, content):
    assert (edges(content), graph(content).size) == (WEIGHTED, 4)


def test_a_matrix_without_names_counts_from_zero(edges):
    assert edges("0 1 0 0\n1 0 0 0\n0 0 0 1\n0 0 1 0") == {("0", "1"), ("2", "3")}
    assert edges(",0,1,2\n0,0,1,0\n1,1,0,0\n2,0,0,0") == {("0", "1")}


def test_a_matrix_with_a_misspelt_name_says_so(graph):
    with pytest.raises(InputError, match="no column has the name of the row 'dd'"):
        graph(",a,b,c,d\na,0,2,0,0\nb,2,0,1,0\nc,0,1,0,0\ndd,0,0,0,0")
