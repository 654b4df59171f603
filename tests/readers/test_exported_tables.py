"""Tables as Gephi, Neo4j, KGX, pandas, R and spreadsheets write them."""

import pytest

from alignkit import InputError

GEPHI = "Source,Target,Type,Id,Label,timeset,Weight\na,b,{},0,{},,2\nb,c,{},1,,,1"
WEIGHTED = {("a", "b", 2), ("b", "c", 1)}


def texts(graph, table):
    return {(graph.ids[node], *rest) for node, *rest in table.iter_rows()}


def feature(graph, name, *ids):
    column = graph.features[:, graph.feature_names.index(name)]
    return [round(float(column[graph.index[node]]), 3) for node in ids]


def test_gephis_edges(graph, edges):
    for kind in ("Undirected", "Directed"):
        text = GEPHI.format(kind, "", kind)
        assert (edges(text), graph(text).directed) == (WEIGHTED, kind == "Directed")
    assert edges(GEPHI.format("Directed", "", "Undirected")) == WEIGHTED | {("c", "b", 1)}
    assert edges(GEPHI.format("Undirected", "near", "Directed")) == {
        ("a", "near", "b", 2),
        ("b", "near", "a", 2),
        ("b", "unlabelled", "c", 1),
    }


def test_kgx(graph, edges):
    tsv = (
        "id\tsubject\tsubject_label\tpredicate\tobject\tobject_label\trelation\tcategory\n"
        "e1\tA:1\tone\tbiolink:treats\tB:2\ttwo\t\tbiolink:Association\n"
        "e2\tA:1\tone\tbiolink:causes\tB:2\ttwo\tRO:1\tbiolink:Association"
    )
    rows = [
        '{"subject": "A:1", "predicate": "biolink:treats", "object": "B:2", "provided_by": ["x"]}',
        '{"subject": "A:1", "predicate": "biolink:causes", "object": "B:2", "relation": "RO:1"}',
    ]
    whole = f'{{"nodes": [{{"id": "A:1"}}, {{"id": "B:2"}}], "edges": [{",".join(rows)}]}}'
    for file in (tsv, ("e.jsonl", "\n".join(rows)), ("g.json", whole)):
        assert edges(file) == {("A:1", f"biolink:{verb}", "B:2") for verb in ("treats", "causes")}
    lines = '{"id": "A:1", "category": ["biolink:Drug"], "name": "one", "synonym": ["I", "un"]}'
    table = "id\tcategory\tname\tsynonym\nA:1\tbiolink:Drug\tone\tI|un"
    for nodes in (table, ("n.jsonl", lines)):
        assert graph(tsv, source_nodes=nodes).labels["text"].to_list() == ["one", "I", "un"]


def test_neo4js_typed_headers(graph, edges):
    links = ":START_ID(P),since:int,:END_ID(P),:TYPE,weight:float\na,1999,b,KNOWS,0.5"
    nodes = (
        ":LABEL,key:ID(P),name:string,zip:string,age:int,x:IGNORE,tags:string[]\n"
        "Person;Actor,a,Ann,1234,30,no,p;q\nPerson,b,Bo,99,40,no,"
    )
    assert edges(links) == {("a", "KNOWS", "b", 0.5)}
    found = graph(links, source_nodes=nodes)
    assert texts(found, found.labels) == {("a", "Ann"), ("b", "Bo")}
    assert (found.feature_names, feature(found, "age", "a")) == (["age"], [30])
    assert {row[1:] for row in texts(found, found.literals) if row[0] == "a"} == {
        *(("node_type", "Person"), ("node_type", "Actor")),
        *(("zip", "1234"), ("tags", "p"), ("tags", "q")),
    }


def test_neo4js_id_spaces_keep_equal_ids_apart(graph, edges):
    links = ":START_ID(Person),:END_ID(Film)\n1,1\n2,1"
    assert edges(links) == {("Film:1", "Person:1"), ("Film:1", "Person:2")}
    found = graph(links, source_nodes=":ID(Film),title\n1,Up")
    assert (found.size, texts(found, found.labels)) == (3, {("Film:1", "Up")})
    assert edges(":START_ID(Person),:END_ID(Film)\np,f") == {("f", "p")}


@pytest.mark.parametrize(
    "content",
    [
        'source,target\nmill,inn\n"# 1",mill\n# a comment',
        '"# 1",mill\nmill,inn',
        "source\ttarget\nmill\tinn\nmill\t# 1\n# 1\tmill",
    ],
)
def test_an_id_that_looks_like_a_comment(edges, content):
    assert edges(content) == {("# 1", "mill"), ("inn", "mill")}


def test_a_runs_own_table_has_no_comments(seeds):
    table = "source\ttarget\tconfidence\n# 1\tx\t0.5\n% 2\ty\t1.0\n"
    assert seeds(table, source='"# 1","% 2"') == {("# 1", "x"): 0.5, ("% 2", "y"): 1}


def test_a_comment_that_could_be_a_row_is_pointed_out(inputs):
    found = inputs(source="a\tb\n# b\tc\nb\td")
    assert found.problem.source.size == 3
    assert "could be rows" in found.warnings[0]


@pytest.mark.parametrize(
    ("content", "example"),
    [("1,2.0\n2,3.0", "2 and 2.0"), ("1e+05,7\n100000,8", "100000 and 1e+05")],
)
def test_one_number_in_two_spellings_gets_a_warning(inputs, content, example):
    found = inputs(source=content)
    assert found.problem.source.size == 4
    assert example in found.warnings[0]


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        ("id;n\na;1.200\nb;3,5", {}, [1200, 3.5]),
        ("id;n;area\na;1.200;0,5\nb;950;2", {}, [1200, 950]),
        ("id;n\na;1.234,567\nb;1.200.300", {}, [1234.567, 1200300]),
        ("id;n\na;1 200,5\nb;2\u202f000", {}, [1200.5, 2000]),
        ("id;n\na;1.200\nb;3.5", {}, [1.2, 3.5]),
        ("id,n\na,1.200\nb,3", {}, [1.2, 3]),
        ('id,n\na,"1,200"\nb,"2,000.5"', {}, [1200, 2000.5]),
        ("id;n\na;1.200\nb;3", {"source_nodes_decimal": "comma"}, [1200, 3]),
        ("id;n\na;1.200\nb;3", {"source_nodes_decimal": "point"}, [1.2, 3]),
    ],
)
def test_decimal_marks(graph, table, options, expected):
    assert feature(graph("a b", source_nodes=table, **options), "n", "a", "b") == expected


def test_a_point_that_may_group_thousands_is_asked_about(graph):
    with pytest.raises(InputError, match=r"line 1: '1.200' may have .* data.source_decimal"):
        graph("a;b;1.200\nb;c;950")


@pytest.mark.parametrize(
    "given",
    [
        {"source_nodes": "id,size\na,2\nb,3\nTotal,5"},
        {"source_nodes": "id;name;size\na;Ann;1.200\nb;Bo;0,5\n\nSumme:;;1.200,5"},
        {"source_nodes": "id,name,size\na,Ann,2\nb,Bo,3\n,Grand Total,7"},
        {"source": "from,to,weight\na,b,2\nb,a,3\nTOTAL,,5"},
    ],
)
def test_a_row_of_totals_is_no_node(inputs, given):
    found = inputs(**{"source": "a b", **given})
    assert sorted(found.problem.source.ids) == ["a", "b"]
    assert "rows of totals" in found.warnings[0]


def test_a_node_may_be_called_total(graph):
    assert graph("a,b,2\nTotal,b,2").size == 3
    assert graph("a b", source_nodes="id,founded\na,1907\nb,1909\nTotal,1924").size == 3


def test_attributes_may_describe_only_a_node_without_edges(graph):
    assert graph("a b", source_attributes="c\tcolour\tred").size == 3
