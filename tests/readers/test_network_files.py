import json

import networkx as nx
import pytest

from alignkit import InputError
from alignkit.core.registry import Entry, Registry
from alignkit.io.readers.files import reader_for
from alignkit.io.readers.reader import InputFile, Reader

WEIGHTED = {("Ash", "Oak", 2.5), ("Elm", "Oak", 1)}
PATH = {("a", "b"), ("b", "c")}
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'


def write_json(network, path):
    nodes = [{"id": node} for node in network]
    links = [{"source": u, "target": v, **data} for u, v, data in network.edges(data=True)]
    path.write_text(json.dumps({"nodes": nodes, "links": links}))


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("gml", nx.write_gml),
        ("gexf", nx.write_gexf),
        ("net", nx.write_pajek),
        ("txt", nx.write_pajek),
        ("edgelist", nx.write_edgelist),
        ("csv", lambda network, path: nx.write_edgelist(network, path, delimiter=",")),
        ("net", nx.write_weighted_edgelist),
        ("json", write_json),
    ],
)
def test_what_networkx_writes(graph, edges, tmp_path, suffix, write):
    network = nx.Graph()
    network.add_weighted_edges_from(sorted(WEIGHTED))
    write(network, path := tmp_path / f"g.{suffix}")
    file = path.name, path.read_bytes()
    found = graph(file)
    assert (edges(file), found.directed) == (WEIGHTED, False)
    assert found.literals.is_empty() and found.labels.is_empty() and found.features is None


def test_an_edge_list_with_empty_dictionaries_and_numpys_numbers(edges):
    assert edges("a b {} \r\nb c {}") == PATH
    assert edges("# made today\na b {'weight': np.float64(2.0)}") == {("a", "b", 2)}


def test_gml_with_equal_labels_and_a_repeated_edge(graph, edges):
    text = """Creator "x" graph [ directed 1 node [ id 1 label "Zoë" graphics [ x 1 ] ]
        node [ id 2 label "Zoë" ] edge [ source 2 target 1 ] edge [ source 2 target 1 ] ]"""
    found = graph(("g.gml", text))
    assert (edges(("g.gml", text)), found.labels["text"].to_list()) == ({("2", "1")}, ["Zoë"] * 2)
    assert found.literals.is_empty()


def test_gexf_of_gephi_with_defaults_and_mixed_edges(graph, edges):
    text = """<gexf xmlns="http://gexf.net/1.3" version="1.3"><graph defaultedgetype="directed">
      <attributes class="node"><attribute id="0" title="age" type="integer"><default>7</default>
      </attribute></attributes>
      <nodes><node id="a" label="Ann"/><node id="b" label="Bo"/><node id="c" label="Cy"/></nodes>
      <edges><edge id="0" source="a" target="b"/><edge source="b" target="c" type="undirected"/>
      </edges></graph></gexf>"""
    found = graph(("g.gexf", text))
    assert edges(("g.gexf", text)) == PATH | {("c", "b")}
    assert (sorted(found.labels["text"]), found.features.tolist()) == (
        ["Ann", "Bo", "Cy"],
        [[7]] * 3,
    )


def test_graphml_keeps_nested_graphs_and_defaults(graph, edges):
    text = GRAPHML.format("""
      <key id="w" for="edge" attr.name="weight" attr.type="double"><default>0.25</default></key>
      <key id="k" attr.name="colour"><default>red</default></key>
      <graph edgedefault="undirected"><node id="a"><data key="k">blue</data></node>
        <node id="b"><graph edgedefault="undirected"><node id="c"/><node id="d"/>
          <edge source="c" target="d"><data key="w">2</data></edge></graph></node>
        <edge source="a" target="b"/></graph>""")
    assert edges(("g.graphml", text)) == {("a", "b", 0.25), ("c", "d", 2)}
    assert sorted(graph(("g.graphml", text)).literals["value"]) == ["blue", "red", "red", "red"]


def test_graphml_with_both_kinds_of_edges(edges):
    text = GRAPHML.format("""<graph edgedefault="undirected"><edge source="a" target="b"/>
        <edge source="b" target="c" directed="true"/></graph>""")
    assert edges(("g.graphml", text)) == PATH | {("b", "a")}


@pytest.mark.parametrize("key", ["", '<key id="labels" for="node" attr.name="labels"/>'])
def test_neo4js_labels_in_graphml_are_types(graph, key):
    text = GRAPHML.format(f"""<key id="name" for="node" attr.name="name"/>{key}<graph>
        <node id="n0" labels=":A:B"><data key="labels">:A:B</data><data key="name">Oak</data></node>
        </graph>""")
    found = graph(("g.graphml", text))
    assert (found.labels["text"].to_list(), sorted(found.literals["value"])) == (
        ["Oak"],
        ["A", "B"],
    )


@pytest.mark.parametrize(
    ("links", "expected"),
    [
        ("*Arcs\n*Edges\n1 2 c Blue\n2 3", PATH),
        ("*Edgeslist\n2 1 3", PATH),
        ("*Arcs\n1 2\n*Edges\n2 3", PATH | {("c", "b")}),
        ("*Matrix\n0 0.5 0\n0 0 0\n0 0 0", {("a", "b", 0.5)}),
        ('*Arcs :1 "likes"\n1 2\n*Partition p\n*Vertices 3\n1\n1\n2', {("a", "likes", "b")}),
    ],
)
def test_pajeks_sections(edges, links, expected):
    text = f'% note\n*Network n\n*Vertices 3\n 1 "a" 0.1 0.2\n 2 b\n\n 3 "c"\n{links}\n'
    assert edges(("g.net", text)) == expected


def test_pajek_with_equal_or_missing_labels_keeps_its_numbers(graph):
    found = graph(("g.net", '*Vertices 3\n1 "O\'Neil Jr"\n2 "O\'Neil Jr"\n*Edges\n1 2'))
    assert (sorted(found.ids), found.labels["text"].to_list()) == (
        ["1", "2", "3"],
        ["O'Neil Jr"] * 2,
    )


@pytest.mark.parametrize("direction", ["-2\n", ""])
@pytest.mark.parametrize("name", ["g.gw", "g.txt"])
def test_leda(edges, name, direction):
    text = f"#header\nLEDA.GRAPH\nstring\nshort\n{direction}3\n|{{a}}|\n|{{b}}|\n|{{c}}|\n2\n"
    assert edges((name, text + "1 2 0 |{0}|\n3 2 0 |{0}|\n")) == PATH
    assert edges((name, text + "1 2 0 |{2}|\n3 2 0 |{1}|\n")) == {("a", "b", 2), ("b", "c", 1)}


def test_sif(graph, edges):
    file = "g.sif", "lone\nb pp a c\n"
    assert (edges(file), graph(file).size) == (PATH, 4)
    assert edges(("g.sif", "gene 1\tpd\tb\nb\tpp\tc")) == {
        ("gene 1", "pd", "b"),
        ("b", "pp", "c"),
        ("c", "pp", "b"),
    }


@pytest.mark.parametrize(
    ("key", "ends"),
    [("name", (0, 1, 2)), ("id", (0, 1, 2)), ("name", "abc"), ("id", "abc")],
)
def test_d3_names_ends_by_id_name_or_place(edges, key, ends):
    links = [{"source": ends[1], "target": end} for end in ends[::2]]
    document = {"nodes": [{key: node} for node in "abc"], "links": links}
    assert edges(("g.json", json.dumps(document))) == PATH


def test_cytoscapes_json(edges):
    assert edges(("g.json", json.dumps(nx.cytoscape_data(nx.Graph(sorted(PATH)))))) == PATH


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (("g.gml", "graph [ node [ id 1 ]"), "not valid GML"),
        (("g.gml", "graph [" + "a [ " * 5000), "nests too deeply"),
        (("g.gw", "LEDA.GRAPH\nstring\nint\n-1\n2\n|{a}|"), "ends too soon"),
        (("g.net", "*Vertices 2\n*Edges\n1 3"), "vertex 3, which is not declared"),
        (("g.net", "*Vertices 19000000"), "past the limit"),
        (("g.sif", "a pp b\nb pp"), "line 2: the interaction 'pp' has no target"),
        (("g.txt", "a b {}\nb c {'weight'"), "line 2: this is not two nodes and a dictionary"),
        (("g.json", '{"nodes": [\n'), "line 2: this is not whole, valid JSON"),
        (("g.json", "[1, 2]"), "has `nodes`"),
        (("g.json", "[" * 300 + "]" * 300), "200 levels"),
        (("g.jsonl", '{"source": "a", "target": "b"}\n3'), "line 2: each line must be"),
    ],
    ids=lambda value: value[0],
)
def test_damaged_networks(graph, file, message):
    with pytest.raises(InputError, match=message):
        graph(file)


def test_a_plugin_keeps_a_suffix_that_is_also_built_in(monkeypatch):
    class Own(Reader):
        pass

    registry = Registry()
    entries = [*registry.entries("reader"), Entry("reader", "gml", "alignkit_own", Own)]
    monkeypatch.setattr(registry, "entries", lambda kind: entries)
    assert isinstance(reader_for(InputFile("g.gml", "source"), registry), Own)
