import gzip

import numpy as np
import pytest

from alignkit import InputError

PATH = {("a", "b"), ("b", "c"), ("c", "d")}
WEIGHTED = {("a", "b", 3.0), ("b", "c", 0.5)}


@pytest.mark.parametrize(
    "content",
    [
        "a,b\nb,c\nc,d\n",
        "a;b\nb;c\nc;d",
        "a|b\nb|c\nc|d",
        "a\tb\nb\tc\nc\td\n",
        "a b\nb c\nc d\n",
        "  a   b \nb  c\nc\td\n",
        "source,target\na,b\nb,c\nc,d\n",
        "SOURCE ; Target\na;b\nb;c\nc;d\n",
        "Node 1,Node 2\na,b\nb,c\nc,d\n",
        "Gene_A\tGene_B\na\tb\nb\tc\nc\td\n",
        "to,note,from,year\nb,x,a,1\nc,,b,2\nd,z,c,3\n",
        ",source,target\n0,a,b\n1,b,c\n2,c,d\n",
        ",0,1\n0,a,b\n1,b,c\n2,c,d\n",
        '"source"\t"target"\n"a"\t"b"\n"b"\t"c"\n"c"\t"d"\n',
        '"a","b"\n"b","c"\n"c","d"\n',
        '"a", "b"\n"b", "c"\n"c", "d"\n',
        '"V1" "V2"\n"1" "a" "b"\n"2" "b" "c"\n"3" "c" "d"\n',
        "from\tto\n1\ta\tb\n2\tb\tc\n3\tc\td\n",
        "from,to,tags\na,b,x;y\nb,c,x;z\nc,d,y;z\n",
        "a, b\nb, c\n c ,d\n",
        "Friends of the club\n\na,b\nb,c\nc,d\n",
        "Friends of the club\na b\nb c\nc d\n",
        "Friends,\nExported,today\n,\nsource,target\na,b\nb,c\nc,d\n",
        "sep=;\na;b\nb;c\nc;d\n",
        "\n\na,b\n\n  \nb,c\n,\nc,d\n\n\n",
        "a,b,\nb,c,\nc,d,\n",
        "a,b\nb,c,\nc,d\n",
        "a,b\r\nb,c\r\nc,d\r\n",
        "a,b\rb,c\rc,d\r",
        "\ufeffa,b\nb,c\nc,d\n",
        "\ufeffsource,target\r\na,b\r\nb,c\r\nc,d\r\n",
        "% a KONECT comment\na b\n# a later comment here\nb c\nc d\n",
        "# Directed graph: x.txt\n# Nodes: 4 Edges: 3\n# FromNodeId\tToNodeId\na\tb\nb\tc\nc\td\n",
        "#source,target\na,b\nb,c\nc,d\n",
        "# a comment\n" * 500 + "a,b\nb,c\nc,d\n",
        ("EDGES.CSV.GZ", gzip.compress(b"a,b\nb,c\nc,d\n", mtime=0)),
    ],
    ids=lambda content: ascii(content[:30]),
)
def test_files_as_people_save_them(edges, content):
    assert edges(content) == PATH


@pytest.mark.parametrize("separator", ["\t", ",", " "])
def test_ids_are_spelled_as_given(graph, separator):
    ids = [
        "nan",
        "NA",
        "null",
        "None",
        "007",
        "7",
        "1.0",
        "10.5",
        "9000000000",
        "東京",
        "=1+1",
        "Ж",
    ]
    text = "\n".join(separator.join(ids[at : at + 2]) for at in range(0, len(ids), 2))
    assert sorted(graph(text).ids) == sorted(ids)


def test_a_tab_file_has_no_quoting_and_no_comments_among_its_ids(edges):
    rows = [("#9 Dream", "Paris, Texas"), ('"Weird Al', "#9 Dream"), ('"Heroes"', 'a 7" single')]
    rows += [("#1", "x, y"), ("%20", "<script>")]
    assert edges("\n".join(map("\t".join, rows)), directed=True) == set(rows)


def test_quoted_fields_may_hold_the_separator_and_quotes(edges):
    assert edges('"Paris, Texas","5"" disk"\na,b', directed=True) == {
        ("Paris, Texas", '5" disk'),
        ("a", "b"),
    }
    assert edges('5" disk,b\nb,c\nc,7" disk', directed=True) >= {('5" disk', "b")}


@pytest.mark.parametrize("content", ["node1 node2\nnode3 node4", "from to\nto be", "x y\nx 1"])
def test_ids_that_look_like_a_header_stay(edges, content):
    assert len(edges(content)) == 2


def test_a_header_of_unknown_words_is_questioned(loader):
    content = "Employee,Manager\n" + "".join(f"{name},boss\n" for name in "abcdefghijk")
    reading = loader(source=content)
    reading.graph("source")
    assert "data.source_header=true" in reading.files["source"].warnings[0]
    assert "Manager" not in loader(source=content, source_header=True).graph("source").ids


@pytest.mark.parametrize(
    "content",
    [
        "a b 3\nb c 0.5",
        "a;b;3\nb;c;0,5",
        "weight,target,source\n3e0,b,a\n.5,c,b",
        "pre_cell,post_cell,synapses\na,b,3\nb,c,0.5",
        "a b 3\nb a 1\nb c 0.5",
    ],
)
def test_a_number_after_two_ids_is_a_weight(edges, content):
    assert edges(content) == WEIGHTED


def test_a_word_between_two_ids_is_a_relation(edges):
    assert edges("a knows b\nb likes a") == {("a", "knows", "b"), ("b", "likes", "a")}
    assert edges("1 knows 2") == {("1", "knows", "2")}


@pytest.mark.parametrize("content", ["5 0 7\n7 1 2", "a b knows\nb c likes"])
def test_an_unclear_third_column_is_asked_about(graph, content):
    with pytest.raises(InputError, match=r"line 1.*data.source_columns=source,relation,target"):
        graph(content)


def test_the_answer_to_that_question(edges):
    assert edges("5 0 7", source_columns="source,relation,target") == {("5", "0", "7")}
    assert edges("5 0 7", source_columns="source,target,weight") == {("0", "5", 7.0)}
    assert edges("5 0 7", source_columns="source,_,target") == {("5", "7")}


@pytest.mark.parametrize(
    "columns",
    [
        None,
        "source:protein1,target:Protein2,weight:5",
        {"source": 1, "target": 2, "weight": "combined_score"},
        ["source", "target", "_", "_", "weight"],
    ],
)
def test_string_database(edges, columns):
    content = "protein1 protein2 fusion database combined_score\n9606.A 9606.B 0 900 490\n"
    assert edges(content, source_columns=columns) == {("9606.A", "9606.B", 490.0)}


@pytest.mark.parametrize("columns", ["Entrez Gene Interactor A,Entrez Gene Interactor B", "2,3"])
def test_biogrid_has_no_hub_called_dash(loader, columns):
    content = (
        "#BioGRID Interaction ID\tEntrez Gene Interactor A\tEntrez Gene Interactor B\tScore\n"
        "103\t6416\t2318\t-\n117\t-\t88\t-\n183\t90\t-\t-\n190\t90\t6416\t1.5\n"
    )
    reading = loader(source=content, source_columns=columns)
    found = reading.graph("source")
    assert (sorted(found.ids), len(found.heads)) == (["2318", "6416", "88", "90"], 2)
    assert [note["lines"] for note in reading.files["source"].notes.values()] == [[3, 4]]


def test_order_direction_repeats_and_loops_leave_the_graph_alone(inputs):
    once, messy = (inputs(source=text) for text in ("a b\nb c", "c b\nb a\na b\nb c\na b\nc c"))
    assert once.problem.source.ids == messy.problem.source.ids
    assert np.array_equal(once.problem.source.heads, messy.problem.source.heads)
    assert np.array_equal(once.problem.source.tails, messy.problem.source.tails)
    counts = {what: note["count"] for what, note in messy.dropped["source"].items()}
    assert counts == {"self loops, left out": 1, "duplicate edges, merged": 3}


def test_direction_is_an_option(edges):
    assert edges("a b\nb a\nc b", directed=True) == {("a", "b"), ("b", "a"), ("c", "b")}


def test_a_weight_of_zero_is_no_edge(graph):
    found = graph("a b 0\nb c 2")
    assert (found.size, len(found.heads)) == (3, 1)


def test_accents_stored_two_ways_are_one_node(graph, seeds):
    assert sorted(graph("a,caf\xe9\nb,cafe\u0301").ids) == ["a", "b", "caf\xe9"]
    assert seeds("caf\xe9 x", source="a cafe\u0301") == {("cafe\u0301", "x"): None}


def test_ids_that_differ_in_case_stay_apart_with_a_warning(inputs):
    found = inputs(source="Ann b\nann c")
    assert found.problem.source.size == 4
    assert "differ only in case" in found.warnings[0]


def test_encoding_separator_and_skip_options(edges):
    content = "a title\né;x,y\n".encode("utf-16")
    keys = {"source_encoding": "utf-16", "source_separator": "comma", "source_skip": 1}
    assert edges(content, **keys) == {("y", "é;x")}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("# only a comment", "no rows"),
        ("source,target\n", "no rows"),
        ("a,b\nb,c\nc", "line 3: this row has no target"),
        ("a,b\n\n,c\nc,d", "line 3: this row has no source"),
        ("a,b\nb,c\nc,d,e\nd,e", "line 3: .*more than the 2 fields"),
        ('a,b\nb,c\n"c,d\nd,e', "line 3: a quote is not closed"),
        ("a,b\n" * 300 + '"c,d\nd,e', "line 301: a quote is not closed"),
        ('from,to,note\na,b,"two\nlines"\nc,,x', "line 4: this row has no target"),
        ('a,b\n"c\td",e\ne,f', r"line 2: the id 'c\\td' has a tab"),
        ('a,b\n"c\nd",e', r"line 2: the id 'c\\nd' has a tab, a line break"),
        ("a b 1\nb c 2\nc d n/a", "line 3: 'n/a' is not a weight"),
        ("a b 1\nb c -2", "line 2: '-2' is not a weight"),
        ("a b 1\nb c 2\nc d inf", "line 3: 'inf' is not a weight"),
        ("a;b;1,234\nb;c;2", "line 1: '1,234' may have a decimal or a thousands comma"),
        ("a b c d 1", "5 columns.*data.source_columns="),
        ("a,b\nc,é".encode("cp1252"), "line 2: this is not UTF-8.*data.source_encoding"),
        ("a,b".encode("utf-16"), "line 1: .*data.source_encoding: utf-16"),
        ("a,b".encode("utf-16-le"), "line 1: .*data.source_encoding: utf-16"),
        (bytes(range(256)), "binary"),
        (("cut.csv.gz", gzip.compress(b"a,b\n" * 99, mtime=0)[:-9]), "truncated"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_bad_files_are_refused_with_name_line_and_cause(graph, content, message):
    with pytest.raises(InputError, match=rf"(source\.txt|cut\.csv\.gz).*{message}"):
        graph(content)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("source:frmo,target:to", "Did you mean 'from'"),
        ("source:1,target:9", "Unknown column '9'"),
        ("source,tagret,weight", "Did you mean 'target'"),
        ("source:1,target:1", "one column for the source and another"),
        ("weight:1", "one column for the source and another"),
    ],
)
def test_wrong_columns_are_refused(graph, columns, message):
    with pytest.raises(InputError, match=message):
        graph("from,to\na,b", source_columns=columns)


def test_gephis_type_column_is_no_relation(graph):
    read = graph("Source,Target,Type,Weight\na,b,Undirected,2\nb,a,Undirected,2\nb,c,Undirected,1")
    assert (read.directed, read.relations, sorted(read.weights)) == (False, [], [1, 2])
