"""Writes a merged graph as tables, GraphML or RDF."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from alignkit.io.writers.rdf import SAME_AS
from alignkit.results.merged.graph import MergedGraph

if TYPE_CHECKING:
    from pyoxigraph import Quad

BASE = "urn:alignkit:"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_IRI = re.compile(r"[a-z][a-z0-9+.-]*://|(urn|mailto|doi|tag):", re.IGNORECASE)
_LABEL = "http://www.w3.org/2000/01/rdf-schema#label"


def write_tables(merged: MergedGraph, folder: Path) -> None:
    folder.mkdir()
    for name in ("nodes", "members", "edges", "values"):
        (folder / f"{name}.csv").write_text(getattr(merged, name).write_csv(), "utf-8", newline="")


def write_graphml(merged: MergedGraph, path: Path) -> None:
    """Members are the attributes `id:GRAPH`, and their values `GRAPH.KEY`, one to a line."""
    import networkx as nx

    def clean(row: Mapping[str, Any]) -> dict[str, Any]:
        return {
            _NOT_XML.sub(" ", key): _NOT_XML.sub(" ", value) if isinstance(value, str) else value
            for key, value in row.items()
            if value is not None
        }

    attributes = {row.pop("entity"): row for row in merged.nodes.iter_rows(named=True)}

    def add(entity: int, key: str, text: str) -> None:
        own = attributes[entity]
        own[key] = f"{own[key]}\n{text}" if key in own else text

    for entity, name, node, confidence in merged.members.iter_rows():
        add(entity, f"id:{name}", node)
        if confidence is not None:
            least = attributes[entity].get("confidence", 1.0)
            attributes[entity]["confidence"] = min(least, confidence)
    for entity, key, value, name, _ in merged.values.iter_rows():
        add(entity, f"{name}.{key}", value)
    # NetworkX and Gephi refuse a file with both kinds of edge, so the kind is an attribute.
    graph = nx.MultiDiGraph() if merged.edges["directed"].any() else nx.MultiGraph()
    graph.add_nodes_from((entity, clean(row)) for entity, row in attributes.items())
    graph.add_edges_from(
        (row.pop("source"), row.pop("target"), number, clean(row))
        for number, row in enumerate(merged.edges.iter_rows(named=True))
    )
    nx.write_graphml(graph, path)


def write_rdf(merged: MergedGraph, path: Path) -> None:
    """N-Quads, with each statement in the named graph of the input that made it."""
    from pyoxigraph import RdfFormat, serialize

    serialize(_quads(merged), path, RdfFormat.N_QUADS)


def _quads(merged: MergedGraph) -> Iterator["Quad"]:
    from pyoxigraph import Literal, NamedNode, Quad

    @cache
    def made(*parts: object) -> NamedNode:
        return NamedNode(BASE + ":".join(quote(str(part), safe="") for part in parts))

    @cache
    def term(kind: str, graph: str, text: str) -> NamedNode:
        """An IRI stays as it is, a compact one is expanded, and any other text gets one."""
        prefix, colon, rest = text.partition(":")
        namespace = merged.prefixes[graph].get(prefix) if colon else None
        if namespace or _IRI.match(text):
            try:
                return NamedNode(namespace + rest if namespace else text)
            except ValueError:
                pass
        return made(kind, graph, text)

    for entity, label in merged.nodes.select("entity", "label").drop_nulls().iter_rows():
        yield Quad(made("entity", entity), NamedNode(_LABEL), Literal(label))
    for entity, graph, node, confidence in merged.members.iter_rows():
        member, source = term("node", graph, node), made("graph", graph)
        yield Quad(made("entity", entity), NamedNode(SAME_AS), member, source)
        if confidence is not None:
            yield Quad(member, made("confidence"), Literal(confidence), source)
    for entity, key, value, graph, _ in merged.values.iter_rows():
        subject, source = made("entity", entity), made("graph", graph)
        yield Quad(subject, term("key", graph, key), Literal(value), source)
    for head, tail, relation, _, directed, graph, *_ in merged.edges.iter_rows():
        predicate = made("edge") if relation is None else term("relation", graph, relation)
        for one, other in [(head, tail)] if directed else [(head, tail), (tail, head)]:
            yield Quad(made("entity", one), predicate, made("entity", other), made("graph", graph))


#: Each format's writer, and how the name of what it writes ends.
GRAPH_FORMATS: dict[str, tuple[Callable[[MergedGraph, Path], None], str]] = {
    "tables": (write_tables, ""),
    "graphml": (write_graphml, ".graphml"),
    "rdf": (write_rdf, ".nq"),
}
