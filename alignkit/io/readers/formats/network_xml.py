"""GraphML and GEXF. NetworkX reads them, once what it would lose or refuse is rewritten."""

import copy
import io
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from alignkit.core.graph import Graph
from alignkit.io.readers.formats.parsing import parsing
from alignkit.io.readers.networks import graph_of_networkx
from alignkit.io.readers.reader import InputFile

_GRAPHML = "{http://graphml.graphdrawing.org/xmlns}"
_GEXF = "{http://www.gexf.net/1.2draft}"


def graph_of_graphml(file: InputFile, content: bytes) -> Graph:
    import networkx as nx

    with parsing(file, "GraphML"):
        root = _in_namespace(content, _GRAPHML)
        graphs = root.findall(f"{_GRAPHML}graph")
        if len(graphs) != 1:
            raise file.error(f"it holds {len(graphs)} GraphML graphs. Save one graph in each file.")
        _complete_keys(root)
        _flatten(file, graphs[0])
        reader = nx.GraphMLReader(force_multigraph=True)
        network = reader.make_graph(graphs[0], *reader.find_graphml_keys(root))
    return graph_of_networkx(file, network)


def graph_of_gexf(file: InputFile, content: bytes) -> Graph:
    import networkx as nx

    with parsing(file, "GEXF"):
        root = _in_namespace(content, _GEXF)
        for graph in root.findall(f"{_GEXF}graph"):
            default = graph.get("defaultedgetype")
            edges = {
                edge: edge.attrib.pop("type", default) == "directed"
                for edge in graph.iter(f"{_GEXF}edge")
            }
            for edge in edges:
                if kind := edge.get("kind"):
                    edge.set("label", kind)
            for parent in graph.findall(f"{_GEXF}edges")[:1]:
                parent[:] = _one_direction(edges)
            graph.set("defaultedgetype", "directed" if any(edges.values()) else "undirected")
        network = nx.read_gexf(io.BytesIO(ElementTree.tostring(root)))
    _drop_echoed_labels(network)
    return graph_of_networkx(file, network)


def _in_namespace(content: bytes, namespace: str) -> Element:
    """NetworkX finds nothing in a file with no namespace, or with that of another version."""
    root = ElementTree.fromstring(content)
    own = root.tag[: root.tag.find("}") + 1]
    if own != namespace:
        for element in root.iter():
            if element.tag[: element.tag.find("}") + 1] == own:
                element.tag = namespace + element.tag.removeprefix(own)
    return root


def _complete_keys(root: Element) -> None:
    """Give every key a declaration and a name, and make each default one for nodes or edges."""
    keys = root.findall(f"{_GRAPHML}key")
    used = {data.get("key", "") for data in root.iter(f"{_GRAPHML}data")}
    for name in sorted(used - {key.get("id") for key in keys}):  # APOC's `labels`
        keys.append(ElementTree.SubElement(root, f"{_GRAPHML}key", id=name))
    for key in keys:
        key.attrib.setdefault("attr.name", key.get("id", ""))
        if "attr.list" in key.attrib:  # APOC's arrays, which it writes as JSON
            key.set("attr.type", "string")
        key[:] = [part for part in key.findall(f"{_GRAPHML}default") if (part.text or "").strip()]
        if len(key) and key.get("for", "all") == "all":
            root.append(twin := copy.deepcopy(key))
            twin.attrib |= {"id": f"{key.get('id')} of edges", "for": "edge"}
            key.set("for", "node")


def _flatten(file: InputFile, top: Element) -> None:
    """Lift the nodes and edges of nested graphs into the outermost one."""
    graphs = list(top.iter(f"{_GRAPHML}graph"))
    nodes, edges = list(top.iter(f"{_GRAPHML}node")), {}
    for graph in graphs:
        default = str(graph.get("edgedefault") == "directed").lower()
        for edge in graph.findall(f"{_GRAPHML}edge"):
            edges[edge] = edge.attrib.pop("directed", default) in ("true", "1")
    for node in nodes:
        node.attrib.pop("yfiles.foldertype", None)  # or NetworkX would read the group again
    hyperedges = list(top.iter(f"{_GRAPHML}hyperedge"))  # which NetworkX refuses by name
    directed = any(edges.values()) if edges else top.get("edgedefault") == "directed"
    top[:] = [*nodes, *_one_direction(edges), *hyperedges]
    top.set("edgedefault", "directed" if directed else "undirected")
    file.note("nested graphs, merged into the outer one", len(graphs) - 1, warn=False)


def _one_direction(edges: dict[Element, bool]) -> list[Element]:
    """Among directed edges, an undirected one stands both ways."""
    backward = []
    mixed = any(edges.values())
    for edge, directed in edges.items():
        edge.attrib.pop("id", None)  # edges that share one would replace each other
        if mixed and not directed:
            backward.append(twin := copy.deepcopy(edge))
            twin.attrib |= {"source": edge.attrib["target"], "target": edge.attrib["source"]}
    return [*edges, *backward]


def _drop_echoed_labels(network: Any) -> None:
    """Writers of GEXF repeat the id where they have no label. That is no evidence of a name."""
    if all(data.get("label") in (node, None) for node, data in network.nodes(data=True)):
        for _, data in network.nodes(data=True):
            data.pop("label", None)
