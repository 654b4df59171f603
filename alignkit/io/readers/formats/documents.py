"""The formats in JSON: node-link graphs, KGX, JSON-LD, and tables as arrays or in JSON Lines."""

import io
import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from alignkit.core.graph import Graph
from alignkit.io.readers import limits
from alignkit.io.readers.columns import Vocabulary
from alignkit.io.readers.compression import check_growth
from alignkit.io.readers.formats.parsing import parsing
from alignkit.io.readers.formats.rdf import graph_of_rdf, pairs_of_triples, parse_triples
from alignkit.io.readers.ids import check_ids
from alignkit.io.readers.networks import column_of, graph_of_networkx
from alignkit.io.readers.reader import InputFile
from alignkit.io.readers.records import asks_for_records, graph_of_records, holds_records
from alignkit.io.readers.table import Table
from alignkit.io.readers.tabular import TableReader, graph_of

_ENDS = [("source", "target"), ("subject", "object"), ("from", "to")]


class JSONReader(TableReader):
    """An array of rows; node-link JSON of NetworkX, D3, Cytoscape or KGX; and JSON-LD."""

    def rows(self, file: InputFile, vocabulary: Vocabulary) -> Table:
        rows = _array(_document(file, file.utf8()))
        if rows is None:
            raise file.error("a table in JSON is an array with one object for each row.")
        return _table(file, rows)

    def graph(self, file: InputFile) -> Graph:
        content = file.utf8()
        document = _document(file, content)
        if (rows := _array(document)) is not None:
            table = _table(file, rows)
            is_records = asks_for_records(file.options) or holds_records(table)
            return graph_of_records(table) if is_records else graph_of(table)
        if _is_linked_data(document):
            graph = graph_of_rdf(file, content, "jsonld")
        else:
            graph = _network(file, document)
        check_ids(file, graph.ids)
        return graph

    def pairs(self, file: InputFile) -> pl.DataFrame:
        content = file.utf8()
        if _is_linked_data(_document(file, content)):
            return pairs_of_triples(file, parse_triples(file, content, "jsonld")[0])
        return super().pairs(file)


class JSONLinesReader(TableReader):
    """Edge lists, node tables and pairs with one JSON object on each line, as KGX writes them."""

    def rows(self, file: InputFile, vocabulary: Vocabulary) -> Table:
        rows = {
            line: _document(file, row, line)
            for line, row in enumerate(io.BytesIO(file.utf8()), 1)
            if row.strip()
        }
        for line, row in rows.items():
            if not isinstance(row, dict):
                raise file.error("each line must be one JSON object. Mend it.", line)
        return _table(file, rows)


def _array(document: Any) -> dict[int, dict[str, Any]] | None:
    """The objects of an array, which may be wrapped as in {"data": [...]}, by their place."""
    if _is_linked_data(document):
        return None
    if isinstance(document, dict) and not document.keys() & {"nodes", "elements"}:
        arrays = [part for part in document.values() if isinstance(part, list) and part]
        document = arrays[0] if len(arrays) == 1 else None
    if not isinstance(document, list) or not all(isinstance(row, dict) for row in document):
        return None
    return dict(enumerate(document, 1))


def _table(file: InputFile, objects: dict[int, dict[str, Any]]) -> Table:
    if not objects:
        raise file.error(f"the file has no rows. Export it again, or check data.{file.role}.")
    rows = [dict(_flat(row)) for row in objects.values()]
    names = list(dict.fromkeys(name for row in rows for name in row))
    if not 0 < len(names) <= limits.MAX_COLUMNS:
        raise file.error(f"its objects must have from 1 to {limits.MAX_COLUMNS:,} keys in all.")
    check_growth(file, len(file.content), len(names) * len(rows))
    cells = {str(at): column_of([row.get(name) for row in rows]) for at, name in enumerate(names)}
    lines = pl.Series(list(objects), dtype=pl.UInt32)
    return Table(file, pl.DataFrame(cells).with_columns(line=lines), names)


def _flat(row: dict[str, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    """An object inside a row gives columns such as `address.city`."""
    for key, value in row.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{path}{key}.")
        else:
            yield path + key, value


def _network(file: InputFile, document: Any) -> Graph:
    document = document.get("elements", document) if isinstance(document, dict) else None
    if not isinstance(document, dict) or "nodes" not in document:
        raise file.error(
            "a graph in JSON has `nodes` and `links` or `edges`, or is JSON-LD, or is an array "
            "with one object for each row. Save it as one of those, or as a table."
        )
    with parsing(file, "node-link JSON"):
        network = _node_link(document)
    numbered = not any("id" in node or "data" in node for node in document["nodes"])
    return graph_of_networkx(file, network, named_by="name" if numbered else None)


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
