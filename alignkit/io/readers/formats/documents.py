"""The formats in JSON: node-link graphs, KGX, JSON-LD, and tables in JSON Lines."""

import io
import json
from typing import Any

import polars as pl

from alignkit.core.graph import Graph
from alignkit.io.readers import limits
from alignkit.io.readers.columns import Vocabulary
from alignkit.io.readers.compression import check_growth
from alignkit.io.readers.formats.parsing import parsing
from alignkit.io.readers.formats.rdf import graph_of_rdf, pairs_of_triples, parse_triples
from alignkit.io.readers.networks import column_of, graph_of_networkx
from alignkit.io.readers.reader import InputFile, Reader
from alignkit.io.readers.table import Table
from alignkit.io.readers.tabular import TableReader

_ENDS = [("source", "target"), ("subject", "object"), ("from", "to")]


class JSONReader(Reader):
    """Node-link JSON of NetworkX, D3, Cytoscape or KGX, and JSON-LD with its context inside."""

    def graph(self, file: InputFile) -> Graph:
        content = file.utf8()
        document = _document(file, content)
        if _is_linked_data(document):
            return graph_of_rdf(file, content, "jsonld")
        document = document.get("elements", document) if isinstance(document, dict) else None
        if not isinstance(document, dict) or "nodes" not in document:
            raise file.error(
                "a graph in JSON has `nodes` and `links` or `edges`, or is JSON-LD. Save it as "
                "one of those, or as a table."
            )
        with parsing(file, "node-link JSON"):
            network = _node_link(document)
        numbered = not any("id" in node or "data" in node for node in document["nodes"])
        return graph_of_networkx(file, network, named_by="name" if numbered else None)

    def pairs(self, file: InputFile) -> pl.DataFrame:
        content = file.utf8()
        if not _is_linked_data(_document(file, content)):
            raise file.error("pairs in JSON are read only as JSON-LD. Save them as a table.")
        return pairs_of_triples(file, parse_triples(file, content, "jsonld")[0])


class JSONLinesReader(TableReader):
    """Edge lists, node tables and pairs with one JSON object on each line, as KGX writes them."""

    def rows(self, file: InputFile, vocabulary: Vocabulary) -> Table:
        content = file.utf8()
        rows = {
            line: _document(file, row, line)
            for line, row in enumerate(io.BytesIO(content), 1)
            if row.strip()
        }
        for line, row in rows.items():
            if not isinstance(row, dict):
                raise file.error("each line must be one JSON object. Mend it.", line)
        names = list(dict.fromkeys(name for row in rows.values() for name in row))
        if not 0 < len(names) <= limits.MAX_COLUMNS:
            raise file.error(f"its objects must have from 1 to {limits.MAX_COLUMNS:,} keys in all.")
        check_growth(file, len(content), len(names) * len(rows))
        cells = {
            str(at): column_of([row.get(name) for row in rows.values()])
            for at, name in enumerate(names)
        }
        lines = pl.Series(list(rows), dtype=pl.UInt32)
        return Table(file, pl.DataFrame(cells).with_columns(line=lines), names)


def _document(file: InputFile, content: bytes, line: int | None = None) -> Any:
    too_deep = f"it nests past the limit of {limits.MAX_DEPTH} levels."
    try:
        document = json.loads(content)
    except RecursionError:
        raise file.error(too_deep, line) from None
    except ValueError as error:
        raise file.error(
            f"this is not whole, valid JSON ({getattr(error, 'msg', error)}). Copy it again, or "
            f"set {file.key('format')}.",
            line or getattr(error, "lineno", None),
        ) from None
    level = [document]
    for _ in range(limits.MAX_DEPTH + 1):
        nested = (part for part in level if isinstance(part, dict | list))
        level = [v for part in nested for v in (part.values() if isinstance(part, dict) else part)]
        if not level:
            return document
    raise file.error(too_deep, line)


def _is_linked_data(document: Any) -> bool:
    first = document[0] if isinstance(document, list) and document else document
    return isinstance(first, dict) and bool(first.keys() & {"@context", "@graph", "@id"})


def _node_link(document: dict[str, Any]) -> Any:
    import networkx as nx

    # Cytoscape wraps each element's fields in `data`.
    nodes, edges = (
        [part["data"] if isinstance(part.get("data"), dict) else part for part in parts]
        for parts in (document["nodes"], document.get("links", document.get("edges", [])))
    )
    source, target = next((ends for ends in _ENDS if edges and ends[0] in edges[0]), _ENDS[0])
    ends = [edge[end] for edge in edges for end in (source, target)]
    by_place = all(isinstance(end, int) and 0 <= end < len(nodes) for end in ends)
    key = "id" if by_place or any("id" in node for node in nodes) else "name"
    ids = [node.get(key, place) for place, node in enumerate(nodes)]
    if by_place and not any(isinstance(name, int) for name in ids):
        # D3 may name an edge's ends by their places in the list of nodes.
        if not {str(end) for end in ends} <= set(map(str, ids)):
            edges = [e | {source: ids[e[source]], target: ids[e[target]]} for e in edges]
        else:
            edges = [e | {source: str(e[source]), target: str(e[target])} for e in edges]
    directed = bool(document.get("directed", source == "subject"))
    # The key of the edges differs between NetworkX's versions.
    data = {"nodes": nodes, "links": edges, "edges": edges, "directed": directed}
    return nx.node_link_graph(data, multigraph=True, source=source, target=target, name=key)
