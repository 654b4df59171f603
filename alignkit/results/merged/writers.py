"""A merged graph as tables, as a NetworkX graph, or in GraphML."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from alignkit.results.merged.graph import MergedGraph

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_tables(merged: MergedGraph, folder: Path) -> None:
    folder.mkdir()
    for name in ("nodes", "members", "edges", "values"):
        (folder / f"{name}.csv").write_text(getattr(merged, name).write_csv(), "utf-8", newline="")


def write_graphml(merged: MergedGraph, path: Path) -> None:
    import networkx as nx

    nx.write_graphml(to_networkx(merged, lambda text: _NOT_XML.sub(" ", text)), path)


def to_networkx(merged: MergedGraph, spelled: Callable[[str], str] = str) -> Any:
    """Members are the attributes `id:GRAPH`, and their values `GRAPH.KEY`, one to a line."""
    import networkx as nx

    def clean(row: Mapping[str, Any]) -> dict[str, Any]:
        return {
            spelled(key): spelled(value) if isinstance(value, str) else value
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
    return graph
