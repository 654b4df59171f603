"""Ontologies in OBO, read as the triples that they would be in OWL."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from alignkit.core.graph import Graph
from alignkit.io import curies
from alignkit.io.readers.formats.rdf import TRIPLES
from alignkit.io.readers.ontology import graph_of_triples
from alignkit.io.readers.reader import InputFile, Reader
from alignkit.io.readers.terms import OBO_IN_OWL, OWL, RDFS, TYPE

# The property that each clause has in OWL, by its tag.
_TEXTS = {
    "comment": f"{RDFS}comment",
    "namespace": f"{OBO_IN_OWL}hasOBONamespace",
    "alt_id": f"{OBO_IN_OWL}hasAlternativeId",
}
_LINKS = {
    "is_a": f"{RDFS}subClassOf",
    "equivalent_to": f"{OWL}equivalentClass",
    "intersection_of": f"{OWL}equivalentClass",
    "union_of": f"{OWL}equivalentClass",
    "disjoint_from": f"{OWL}disjointWith",
    "replaced_by": f"{curies.OBO}IAO_0100001",
}
_SYNONYM = re.compile(
    rb'(?m)^((?P<tag>exact|narrow|broad|related)_)?synonym:[ \t]*(?P<text>"([^"\\\n]|\\.)*+")'
    rb"([ \t]+(?P<scope>EXACT|NARROW|BROAD|RELATED)\b)?(?P<rest>.*)"
)


class OBOReader(Reader):
    """An ontology in OBO. Its terms keep their compact ids."""

    def graph(self, file: InputFile) -> Graph:
        import fastobo

        file.facts["format"] = "OBO"
        rows, instances = [], 0
        try:
            frames = fastobo.iter(io.BytesIO(_as_version_1_4(file.utf8()) + b"\n"), threads=1)
            header = frames.header()
            for frame in frames:
                instances += isinstance(frame, fastobo.instance.InstanceFrame)
                if isinstance(frame, fastobo.term.TermFrame):
                    term = str(frame.id)
                    rows += [(term, *statement) for statement in _statements(frame)]
        except (SyntaxError, ValueError, TypeError, OSError) as error:
            raise file.error(
                f"this is not valid OBO ({getattr(error, 'msg', error)}). Mend it, or use the "
                "ontology's OWL file.",
                getattr(error, "lineno", None),
            ) from None
        file.note("instances, left out", instances)
        if any(isinstance(clause, fastobo.header.ImportClause) for clause in header):
            file.warn("its imports are not followed. Merge them into it to use their terms.")
        # A property's value that is no term of this file, such as an author's ORCID, stays text.
        terms = {row[0] for row in rows}
        triples = [
            (s, p, o, o not in terms if is_text is None else is_text, None)
            for s, p, o, is_text in rows
        ]
        graph = graph_of_triples(file, pl.DataFrame(triples, TRIPLES, orient="row"))
        # OBO's rule for a prefix that the header does not declare.
        used = curies.prefixes_of(pl.Series(graph.ids, dtype=pl.String)).drop_nulls().unique()
        spaces = (clause for clause in header if isinstance(clause, fastobo.header.IdspaceClause))
        prefixes = {prefix: f"{curies.OBO}{prefix}_" for prefix in sorted(used)}
        return replace(graph, prefixes=prefixes | {str(c.prefix): str(c.url) for c in spaces})


def _as_version_1_4(content: bytes) -> bytes:
    """The clauses that OBO 1.2 spells in another way, each on the line that it had."""
    content = re.sub(rb"(?m)^xref_(analog|unk|unknown):", b"xref:", content)
    return _SYNONYM.sub(_synonym, content)


def _synonym(found: re.Match[bytes]) -> bytes:
    scope = (found["scope"] or found["tag"] or b"related").upper()
    rest = found["rest"] if b"[" in found["rest"] else b" []"
    return b"synonym: " + found["text"] + b" " + scope + rest


def _statements(frame: Any) -> Iterator[tuple[str, str, bool | None]]:
    """The predicate and the object of each clause, and whether that object is a literal.

    That is None for an id which need not be a term's.
    """
    yield TYPE, f"{OWL}Class", False
    for clause in frame:
        tag = clause.raw_tag()
        if tag in _TEXTS:
            yield _TEXTS[tag], clause.raw_value(), True
        elif tag == "name":
            yield f"{RDFS}label", clause.name.strip(), True
        elif tag == "def":
            yield f"{curies.OBO}IAO_0000115", clause.definition, True
        elif tag == "synonym":
            yield f"{OBO_IN_OWL}has{clause.synonym.scope.title()}Synonym", clause.synonym.desc, True
        elif tag == "xref":
            yield f"{OBO_IN_OWL}hasDbXref", str(clause.xref.id), True
        elif tag == "is_obsolete" and clause.obsolete:
            yield f"{OWL}deprecated", "true", True
        elif tag == "property_value":
            value = clause.property_value
            yield str(value.relation), str(value.value), hasattr(value, "datatype") or None
        elif getattr(clause, "typedef", None):
            yield str(clause.typedef), str(clause.term), False
        elif tag in _LINKS:
            yield _LINKS[tag], str(clause.term), False
