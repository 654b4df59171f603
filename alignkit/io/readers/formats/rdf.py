"""RDF as a table of triples, and the pairs among them."""

import re
from typing import ClassVar

import polars as pl

from alignkit.core.graph import Graph
from alignkit.io.readers import limits
from alignkit.io.readers.ontology import BLANK, graph_of_triples
from alignkit.io.readers.pairs import SAME
from alignkit.io.readers.reader import InputFile, Reader

_TRIPLES = pl.Schema({"s": pl.String, "p": pl.String, "o": pl.String, "literal": pl.Boolean})
# Relative IRIs are resolved against this, which is then taken off: they stay as they were written.
_BASE = "x-relative:/"
# The brackets of triple terms, and the strings, comments and IRIs that could hide one.
_TOKENS = re.compile(
    rb'"""(?:[^\\]|\\.)*?"""'
    rb"|'''(?:[^\\]|\\.)*?'''"
    rb'|"(?:[^"\\\n]|\\.)*+"'
    rb"|'(?:[^'\\\n]|\\.)*+'|\\.|#.*|<<|>>|<[^<>\s]*>"
)


class TurtleReader(Reader):
    """Graphs, ontologies and owl:sameAs or skos:exactMatch links in Turtle."""

    syntax: ClassVar[str] = "ttl"

    def graph(self, file: InputFile) -> Graph:
        return graph_of_triples(file, self._triples(file))

    def pairs(self, file: InputFile) -> pl.DataFrame:
        return pairs_of_triples(file, self._triples(file))

    def _triples(self, file: InputFile) -> pl.DataFrame:
        content = file.utf8()
        if content.count(b"<<") > limits.MAX_DEPTH:
            depth = 0
            for token in _TOKENS.finditer(content):
                depth = max(0, depth + (token[0] == b"<<") - (token[0] == b">>"))
                if depth > limits.MAX_DEPTH:  # deeper ones overflow the parser's stack
                    raise file.error(f"triples nest past the limit of {limits.MAX_DEPTH} levels.")
        return parse_triples(file, content, self.syntax)


class NTriplesReader(TurtleReader):
    """Graphs, ontologies and owl:sameAs or skos:exactMatch links in N-Triples."""

    syntax = "nt"


def parse_triples(file: InputFile, content: bytes, syntax: str) -> pl.DataFrame:
    """Columns `s`, `p`, `o` and `literal`, which says whether `o` is one."""
    import pyoxigraph as ox

    format = ox.RdfFormat.from_extension(syntax)
    name = file.facts["format"] = format.name if format else syntax
    subjects, predicates, objects, literal, quoted = [], [], [], [], 0
    try:
        # Lenient, since published dumps have IRIs that are not strictly valid.
        for s, p, o, _ in ox.parse(content, format, base_iri=_BASE, lenient=True):
            if isinstance(s, ox.Triple) or isinstance(o, ox.Triple):
                quoted += 1
                continue
            subjects.append(BLANK + s.value if type(s) is ox.BlankNode else s.value)
            predicates.append(p.value)
            objects.append(BLANK + o.value if type(o) is ox.BlankNode else o.value)
            literal.append(type(o) is ox.Literal)
    except (SyntaxError, MemoryError) as error:
        cause = re.sub(r"^Parser error [^:]*: ", "", getattr(error, "msg", str(error)))
        raise file.error(
            f"this is not valid {name} ({cause[:300]}). Mend it, or set {file.key('format')}.",
            getattr(error, "lineno", None),
        ) from None
    file.facts["triples"] = len(subjects)
    file.note("statements about triples, left out", quoted, warn=False)
    triples = pl.DataFrame([subjects, predicates, objects, literal], _TRIPLES, orient="col")
    return triples.with_columns(pl.col("s", "p", "o").str.strip_prefix(_BASE))


def pairs_of_triples(file: InputFile, triples: pl.DataFrame) -> pl.DataFrame:
    named = ~pl.any_horizontal("literal", pl.col("s", "o").str.starts_with(BLANK))
    links = triples.filter(named, pl.col("p").str.contains(SAME))
    what = "triples that do not say that two IRIs are the same, left out"
    file.note(what, triples.height - links.height, warn=False)
    return links.select(source="s", target="o").with_columns(either_way=True)
