"""The formats in XML: GraphML, GEXF, RDF/XML and the Alignment format."""

import re

import polars as pl

from alignkit.core.graph import Graph
from alignkit.io.readers.files import CONVERT_OWL
from alignkit.io.readers.formats.network_xml import graph_of_gexf, graph_of_graphml
from alignkit.io.readers.formats.obo import OBOReader
from alignkit.io.readers.formats.rdf import (
    TurtleReader,
    graph_of_rdf,
    pairs_of_triples,
    parse_triples,
)
from alignkit.io.readers.formats.xmlscan import Element, scan
from alignkit.io.readers.pairs import confidences, only_matches, without_non_matches
from alignkit.io.readers.reader import InputFile, Reader, shown
from alignkit.io.readers.table import Table

_CELL = ("entity1", "entity2", "relation", "measure")


class XMLReader(Reader):
    """GraphML, GEXF, RDF/XML (and so OWL) or Alignment XML, told apart by their elements."""

    def graph(self, file: InputFile) -> Graph:
        root, content = scan(file)
        if root == "graphml":
            return graph_of_graphml(file, content)
        if root == "gexf":
            return graph_of_gexf(file, content)
        if re.search(rb"<(\w+:)?Alignment[\s>].*<(\w+:)?entity1\b", content[: 1 << 16], re.S):
            raise file.error("this is an alignment, not a graph. Give it as seeds or test pairs.")
        _require_rdf(file, root)
        return graph_of_rdf(file, content, "rdf")

    def pairs(self, file: InputFile) -> pl.DataFrame:
        cells = _Cells()
        root, content = scan(file, cells.add)
        if not cells.is_alignment:
            _require_rdf(file, root)
            return pairs_of_triples(file, parse_triples(file, content, "rdf")[0])
        file.facts["format"] = "Alignment XML"
        schema = {**dict.fromkeys(_CELL, pl.String), "line": pl.UInt32}
        table = Table(file, pl.DataFrame(cells.rows, schema), list(_CELL))
        simple = table.text(0).is_not_null() & table.text(1).is_not_null()
        file.note("cells that do not join two IRIs, left out", table.lines.filter(~simple))
        table = only_matches(table.where(simple), 2)
        # Matchers in wide use write measures a little above 1.
        measures = confidences(table, 3, bounded=False).clip(0, 1)
        pairs = pl.DataFrame({"source": table.text(0), "target": table.text(1)}).with_columns(
            confidence=measures, line=table.lines, either_way=True, match=True
        )
        return without_non_matches(file, pairs)


class OntologyReader(Reader):
    """A .owl or .rdf file, which may hold XML, Turtle or OBO."""

    def graph(self, file: InputFile) -> Graph:
        return _by_syntax(file).graph(file)

    def pairs(self, file: InputFile) -> pl.DataFrame:
        return _by_syntax(file).pairs(file)


def _by_syntax(file: InputFile) -> Reader:
    head = file.content[: 1 << 16].decode(file.options.encoding or "utf-8", "ignore")
    head = re.sub(r"\A\ufeff?(\s*+#.*+)*+\s*+", "", head)
    # An element with a prefix has to declare it, so <e:a> at the top is an IRI.
    if re.match(r"<([?!]|[\w.-]+(:[\w.-]+\s|[\s/>]))", head):
        return XMLReader()
    for syntax, start in (("functional", r"\s*\("), ("Manchester", ":")):
        if re.match(f"(Prefix|Ontology){start}", head):
            raise file.error(f"OWL's {syntax} syntax is not read: {CONVERT_OWL}")
    return OBOReader() if head.startswith("format-version:") else TurtleReader()


class _Cells:
    """Collects an alignment's cells as plain XML, since many matchers write invalid RDF."""

    def __init__(self) -> None:
        self.rows: list[dict[str, object]] = []
        self.is_alignment = False
        self._parts: dict[str, object] = {}
        self._last = Element("", {}, 0)

    def add(self, element: Element) -> None:
        if element.name in _CELL:
            # EDOAL wraps an entity in an element, which has children if it is an expression.
            wrapped = element.children == 1 and not self._last.children
            inner = self._last.attributes.get("about") if wrapped else None
            text = "".join(element.text)
            self._parts[element.name] = element.attributes.get("resource") or inner or text
        elif element.name == "Cell":
            self.rows.append({"relation": "=", **self._parts, "line": element.line})
            self._parts = {}
        self.is_alignment |= element.name == "Alignment"
        self._last = element


def _require_rdf(file: InputFile, root: str) -> None:
    if root == "Ontology":
        raise file.error(f"OWL/XML is not read: {CONVERT_OWL}")
    if root != "RDF":
        raise file.error(
            f"its root element is {shown(root)}, which is not read as data.{file.role}. Graphs in "
            "XML are GraphML, GEXF or RDF/XML, and pairs are Alignment XML or RDF/XML. Save it as "
            "one."
        )
