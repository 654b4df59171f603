"""RDF as a table of triples, and the pairs among them."""

import gzip
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import polars as pl

from alignkit.core.graph import Document, Graph
from alignkit.io import curies
from alignkit.io.readers import limits
from alignkit.io.readers.formats.dumps import without_bad_lines
from alignkit.io.readers.ontology import BLANK, graph_of_triples
from alignkit.io.readers.pairs import DIFFERENT, SAME, without_non_matches
from alignkit.io.readers.reader import InputFile, Reader

#: `literal` says whether the object is one, and `language` is its tag.
TRIPLES = pl.Schema(
    {"s": pl.String, "p": pl.String, "o": pl.String, "literal": pl.Boolean, "language": pl.String}
)
# Relative IRIs are resolved against this, which is then taken off: they stay as they were written.
RELATIVE = "x-relative:/"
# Older versions of LIMES leave the brackets off the predicate of a link.
_BARE_PREDICATE = rb"(?m)^(<[^<>\s]*>[ \t]+)(\w+:[^<>\s]+)(?=[ \t]+<)"
_XMLNS = r"""xmlns:([\w.-]+)=["']([^"'&]+)["']"""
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
        return graph_of_rdf(file, self._content(file), self.syntax)

    def pairs(self, file: InputFile) -> pl.DataFrame:
        if self.syntax == "nt":
            file.content = re.sub(_BARE_PREDICATE, rb"\1<\2>", file.content)
        return pairs_of_triples(file, parse_triples(file, self._content(file), self.syntax)[0])

    def _content(self, file: InputFile) -> bytes:
        skipping = file.options.skip_bad_lines
        content = file.content if skipping and not file.options.encoding else file.utf8()
        if content.count(b"<<") > limits.MAX_DEPTH:
            depth = 0
            for token in _TOKENS.finditer(content):
                depth = max(0, depth + (token[0] == b"<<") - (token[0] == b">>"))
                if depth > limits.MAX_DEPTH:  # deeper ones overflow the parser's stack
                    raise file.error(f"triples nest past the limit of {limits.MAX_DEPTH} levels.")
        return without_bad_lines(file, content, self.syntax, RELATIVE) if skipping else content


class NTriplesReader(TurtleReader):
    """Graphs, ontologies and owl:sameAs or skos:exactMatch links in N-Triples."""

    syntax = "nt"


class NQuadsReader(TurtleReader):
    """RDF in N-Quads, with all its named graphs as one."""

    syntax = "nq"


class TriGReader(TurtleReader):
    """RDF in TriG, with all its named graphs as one."""

    syntax = "trig"


class N3Reader(TurtleReader):
    """RDF in Notation3, without its formulas and rules."""

    syntax = "n3"


def graph_of_rdf(file: InputFile, content: bytes, syntax: str) -> Graph:
    triples, prefixes = parse_triples(file, content, syntax)
    graph = graph_of_triples(file, triples)
    # In RDF an id such as <doi:10.1/x> is a whole IRI, though it looks compact.
    schemes = curies.prefixes_of(pl.Series(graph.ids, dtype=pl.String)).drop_nulls().unique()
    named = {name: iri for name, iri in prefixes.items() if name and not iri.startswith(RELATIVE)}
    return replace(
        graph,
        prefixes=named | {scheme: f"{scheme}:" for scheme in sorted(schemes)},
        document=Document(syntax, gzip.compress(content, compresslevel=1, mtime=0)),
    )


def quads_of(document: Document) -> Iterator[Any]:
    """All that a document states, as pyoxigraph's terms."""
    parser = _parser(gzip.decompress(document.packed), document.syntax)
    return _asserted(InputFile("", ""), parser) if document.syntax == "n3" else parser


def _parser(content: bytes, syntax: str) -> Any:
    """Lenient, since published dumps have IRIs that are not strictly valid."""
    import pyoxigraph as ox

    return ox.parse(content, ox.RdfFormat.from_extension(syntax), base_iri=RELATIVE, lenient=True)


def parse_triples(
    file: InputFile, content: bytes, syntax: str
) -> tuple[pl.DataFrame, dict[str, str]]:
    """The `TRIPLES`, and the prefixes that the file declares."""
    import pyoxigraph as ox

    format = ox.RdfFormat.from_extension(syntax)
    name = file.facts["format"] = format.name if format else syntax
    subjects, predicates, objects, literal, languages, quoted = [], [], [], [], [], 0
    try:
        parser = _parser(content, syntax)
        for s, p, o, _ in _asserted(file, parser) if syntax == "n3" else parser:
            if isinstance(s, ox.Triple) or isinstance(o, ox.Triple):
                quoted += 1
                continue
            subjects.append(BLANK + s.value if type(s) is ox.BlankNode else s.value)
            predicates.append(p.value)
            objects.append(BLANK + o.value if type(o) is ox.BlankNode else o.value)
            literal.append(type(o) is ox.Literal)
            languages.append(o.language if type(o) is ox.Literal else None)
    except (SyntaxError, MemoryError) as error:
        raise _invalid(file, name, syntax, error) from None
    file.facts["triples"] = len(subjects)
    file.note("statements about triples, left out", quoted, warn=False)
    columns = [subjects, predicates, objects, literal, languages]
    triples = pl.DataFrame(columns, TRIPLES, orient="col")
    prefixes = parser.prefixes
    if syntax == "rdf":  # for which the parser reports none
        declared = re.findall(_XMLNS, content[: 1 << 16].decode(errors="ignore"))
        prefixes = dict(declared)
    return triples.with_columns(pl.col("s", "p", "o").str.strip_prefix(RELATIVE)), prefixes


def _asserted(file: InputFile, parser: Any) -> Iterator[Any]:
    """What N3 states outside its formulas. The parser raises, with no line, for each variable."""
    import pyoxigraph as ox

    left_out = 0
    while True:
        try:
            quad = next(parser)
        except StopIteration:
            return file.note("statements in formulas and rules, left out", left_out)
        except SyntaxError as error:
            if error.lineno:
                raise
            quad = None
        if quad and isinstance(quad.graph_name, ox.DefaultGraph):
            yield quad
        else:
            left_out += 1


def _invalid(file: InputFile, name: str, syntax: str, error: Exception) -> Exception:
    cause = re.sub(r"^Parser error [^:]*: ", "", getattr(error, "msg", str(error)))
    if "LoadDocumentCallback" in cause:
        return file.error(
            "its @context is in another file, which is never fetched. Put that context's "
            "definitions in place of its address, or save the data as N-Quads."
        )
    fix = f"Mend it, or set {file.key('format')}."
    if syntax in ("nt", "nq", "ttl"):
        fix += f" To leave such lines out of a dump, set {file.key('skip_bad_lines')}=true."
    line = getattr(error, "lineno", None)
    return file.error(f"this is not valid {name} ({cause[:300]}). {fix}", line)


def pairs_of_triples(file: InputFile, triples: pl.DataFrame) -> pl.DataFrame:
    named = ~pl.any_horizontal("literal", pl.col("s", "o").str.starts_with(BLANK))
    links = triples.filter(named, pl.col("p").str.contains(f"{SAME}|{DIFFERENT}"))
    what = "triples that do not say that two IRIs are the same, left out"
    file.note(what, triples.height - links.height, warn=False)
    pairs = links.select(source="s", target="o", match=pl.col("p").str.contains(SAME))
    return without_non_matches(file, pairs.with_columns(either_way=True))
