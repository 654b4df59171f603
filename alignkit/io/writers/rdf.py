"""The formats in which every id must be an IRI."""

from pathlib import Path
from xml.sax.saxutils import quoteattr

import polars as pl

from alignkit.io.writers.contract import Writer
from alignkit.io.writers.iris import require_iris

SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"

_ALIGNMENT = """\
<?xml version="1.0" encoding="utf-8"?>
<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"
    xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<Alignment>
  <xml>yes</xml>
  <level>0</level>
  <type>??</type>
{}</Alignment>
</rdf:RDF>
"""
_CELL = """\
  <map>
    <Cell>
      <entity1 rdf:resource={}/>
      <entity2 rdf:resource={}/>
      <measure rdf:datatype="http://www.w3.org/2001/XMLSchema#float">{}</measure>
      <relation>=</relation>
    </Cell>
  </map>
"""


class SameAsWriter(Writer):
    """owl:sameAs links in N-Triples, which is also Turtle. It has no place for confidence."""

    suffix = ".nt"
    needs_iris = True

    def write(self, matches: pl.DataFrame, path: Path) -> None:
        require_iris(matches, "RDF")
        pairs = matches.select("source", "target").iter_rows()
        path.write_text("".join(f"<{s}> <{SAME_AS}> <{t}> .\n" for s, t in pairs), "utf-8")


class AlignmentWriter(Writer):
    """The Alignment format in RDF/XML, as OAEI uses it."""

    suffix = ".rdf"
    needs_iris = True

    def write(self, matches: pl.DataFrame, path: Path) -> None:
        require_iris(matches, "The Alignment format")
        rows = matches.select("source", "target", "confidence").iter_rows()
        cells = (_CELL.format(quoteattr(s), quoteattr(t), measure) for s, t, measure in rows)
        path.write_text(_ALIGNMENT.format("".join(cells)), "utf-8")
