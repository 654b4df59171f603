"""The formats in XML: GraphML, RDF/XML and the Alignment format."""

import io
import re
import warnings

import polars as pl

from alignkit.core.graph import Graph
from alignkit.io.readers.formats.rdf import pairs_of_triples, parse_triples
from alignkit.io.readers.formats.xmlscan import Element, scan
from alignkit.io.readers.networks import graph_of_networkx
from alignkit.io.readers.ontology import graph_of_triples
from alignkit.io.readers.pairs import confidences, only_matches
from alignkit.io.readers.reader import InputFile, Reader, shown
from alignkit.io.readers.table import Table

_CELL = ("entity1", "entity2", "relation", "measure")


class XMLReader(Reader):
    """GraphML, RDF/XML (and so OWL) or Alignment XML, told apart by their elements."""

    def graph(self, file: InputFile) -> Graph:
        root, content = scan(file)
        if root == "graphml":
            return _graphml(file, content)
        if re.search(rb"<(\w+:)?Alignment[\s>].*<(\w+:)?entity1\b", content[: 1 << 16], re.S):
            raise file.error("this is an alignment, not a graph. Give it as seeds or test pairs.")
        return graph_of_triples(file, _triples(file, content, root))

    def pairs(self, file: InputFile) -> pl.DataFrame:
        cells = _Cells()
        root, content = scan(file, cells.add)
        if not cells.is_alignment:
            return pairs_of_triples(file, _triples(file, content, root))
        file.facts["format"] = "Alignment XML"
        schema = {**dict.fromkeys(_CELL, pl.String), "line": pl.UInt32}
        table = Table(file, pl.DataFrame(cells.rows, schema), list(_CELL))
        simple = table.text(0).is_not_null() & table.text(1).is_not_null()
        file.note("cells that do not join two IRIs, left out", table.lines.filter(~simple))
        table = only_matches(table.where(simple), 2)
        # Matchers in wide use write measures a little above 1.
        measures = confidences(table, 3, bounded=False).clip(0, 1)
        return pl.DataFrame({"source": table.text(0), "target": table.text(1)}).with_columns(
            confidence=measures, line=table.lines, either_way=True
        )


class _Cells:
    """Collects an alignment's cells as plain XML, since many matchers write invalid RDF."""

    def __init__(self) -> None:
        self.rows: list[dict[str, object]] = []
        self.is_alignment = False
        self._parts: dict[str, object] = {}

    def add(self, element: Element) -> None:
        if element.name in _CELL:
            self._parts[element.name] = element.attributes.get("resource") or "".join(element.text)
        elif element.name == "Cell":
            self.rows.append({"relation": "=", **self._parts, "line": element.line})
            self._parts = {}
        self.is_alignment |= element.name == "Alignment"


def _triples(file: InputFile, content: bytes, root: str) -> pl.DataFrame:
    if root != "RDF":
        raise file.error(
            f"its root element is {shown(root)}, which is not read as data.{file.role}. Graphs in "
            "XML are GraphML or RDF/XML, and pairs are Alignment XML or RDF/XML. Save it as one."
        )
    return parse_triples(file, content, "rdf")


def _graphml(file: InputFile, content: bytes) -> Graph:
    import networkx as nx

    file.facts["format"] = "GraphML"
    if b"<graphml>" in content:  # NetworkX finds nothing without the namespace
        namespace = b'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
        content = content.replace(b"<graphml>", namespace, 1)
    try:
        with warnings.catch_warnings(action="ignore"):
            networks = list(nx.GraphMLReader(force_multigraph=True)(path=io.BytesIO(content)))
    except (
        nx.NetworkXError,
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        SyntaxError,
    ) as error:
        raise file.error(f"this is not valid GraphML ({error}). Export it again.") from None
    if len(networks) != 1:
        raise file.error(f"it holds {len(networks)} GraphML graphs. Save one graph in each file.")
    return graph_of_networkx(file, networks[0])
