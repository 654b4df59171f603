"""Writes a merged graph as RDF, in two ways."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

import polars as pl
from pyoxigraph import (
    BlankNode,
    DefaultGraph,
    Literal,
    NamedNode,
    Quad,
    RdfFormat,
    Triple,
    serialize,
)

from alignkit.core.errors import unknown
from alignkit.io.readers.formats.rdf import RELATIVE, quads_of
from alignkit.io.readers.terms import OWL, RDFS
from alignkit.results.merged.graph import MergedGraph

BASE = "urn:alignkit:"
_IRI = re.compile(r"[a-z][a-z0-9+.-]*://|(urn|mailto|doi|tag):", re.IGNORECASE)
_SAME_AS = NamedNode(f"{OWL}sameAs")

#: From a node's graph, id and entity to the IRI under which it is written.
Naming = Callable[[str, str, int], NamedNode]


def write_plain(merged: MergedGraph, path: Path) -> None:
    """N-Quads of what the graphs hold once they are read, with a new IRI for every entity."""
    serialize(_plain(merged), path, RdfFormat.N_QUADS)


def write_whole(merged: MergedGraph, path: Path, iris_of: str | None = None) -> None:
    """Every statement of the inputs, with one IRI for the nodes of an entity.

    A suffix such as .ttl or .nt chooses that syntax, and with it one graph for all.
    """
    if iris_of is not None and iris_of not in merged.graphs:
        raise unknown("graph in --iris-of", iris_of, merged.graphs)
    from_rdf = any(graph.document for graph in merged.graphs.values())
    quads = _whole(merged, iris_of) if from_rdf or iris_of else _plain(merged)
    syntax = path.suffix[1:] if path.suffix in (".nt", ".ttl", ".trig") else "nq"
    statements: Any = dict.fromkeys(q.triple if syntax in ("nt", "ttl") else q for q in quads)
    serialize(statements, path, RdfFormat.from_extension(syntax))


def _made(*parts: object) -> NamedNode:
    return NamedNode(BASE + ":".join(quote(str(part), safe="") for part in parts))


def _terms(merged: MergedGraph) -> Callable[[str, str, str], NamedNode]:
    @cache
    def term(kind: str, graph: str, text: str) -> NamedNode:
        """An IRI stays as it is, a compact one is expanded, and any other text gets one."""
        prefix, colon, rest = text.partition(":")
        namespace = merged.graphs[graph].prefixes.get(prefix) if colon else None
        if namespace or _IRI.match(text):
            try:
                return NamedNode(namespace + rest if namespace else text)
            except ValueError:
                pass
        return _made(kind, graph, text)

    return term


def _plain(merged: MergedGraph) -> Iterator[Quad]:
    term, made = _terms(merged), cache(_made)
    for entity, label in merged.nodes.select("entity", "label").drop_nulls().iter_rows():
        yield Quad(made("entity", entity), NamedNode(f"{RDFS}label"), Literal(label))
    for entity, graph, node, confidence in merged.members.iter_rows():
        member, source = term("node", graph, node), made("graph", graph)
        yield Quad(made("entity", entity), _SAME_AS, member, source)
        if confidence is not None:
            yield Quad(member, made("confidence"), Literal(confidence), source)
    for graph in merged.graphs:
        yield from _as_read(merged, graph, lambda _, __, entity: made("entity", entity))


def _as_read(merged: MergedGraph, graph: str, name: Naming) -> Iterator[Quad]:
    """One graph's values as plain text, and its edges."""
    term, source = _terms(merged), _made("graph", graph)
    for entity, key, value, _, node in merged.values.filter(graph=graph).iter_rows():
        yield Quad(name(graph, node, entity), term("key", graph, key), Literal(value), source)
    for head, tail, relation, _, directed, _, *ids in merged.edges.filter(graph=graph).iter_rows():
        predicate = _made("edge") if relation is None else term("relation", graph, relation)
        ends = name(graph, ids[0], head), name(graph, ids[1], tail)
        for one, other in [ends] if directed else [ends, ends[::-1]]:
            yield Quad(one, predicate, other, source)


def _whole(merged: MergedGraph, iris_of: str | None) -> Iterator[Quad]:
    term = _terms(merged)
    rows = merged.members.iter_rows()
    own = {(graph, node): term("node", graph, node) for _, graph, node, _ in rows}
    shared = {iri for iri, graphs in Counter(own.values()).items() if graphs > 1}
    vocabulary = {
        (name, graph.ids[node]): "equivalentClass" if kind == "class" else "equivalentProperty"
        for name, graph in merged.graphs.items()
        for node, kind in graph.types.filter(pl.col("type") != "individual").iter_rows()
    }
    renamed: dict[tuple[str, str], NamedNode] = {}
    matched = merged.members.filter(pl.len().over("entity") > 1)
    for entity, graphs, nodes, sure in matched.group_by("entity", maintain_order=True).all().rows():
        members = list(zip(graphs, nodes, strict=True))
        # Queries are written against classes, properties and the IRIs that graphs share.
        staying = [m for m in members if m in vocabulary or own[m] in shared]
        first = next(iter([m for m in members if m[0] == iris_of] + staying), None)
        iri = own[first] if first else _made("entity", entity)
        for member, confidence in zip(members, sure, strict=True):
            source = _made("graph", member[0])
            if member not in staying:
                renamed[member] = iri
            if own[member] != iri:
                alike = first and vocabulary.get(first) == vocabulary.get(member)
                link = vocabulary.get(member, "sameAs") if alike else "sameAs"
                yield Quad(iri, NamedNode(OWL + link), own[member], source)
                if confidence is not None:
                    yield Quad(own[member], _made("confidence"), Literal(confidence), source)
    for number, (name, graph) in enumerate(merged.graphs.items()):
        if graph.document is None:
            yield from _as_read(merged, name, lambda g, n, _: renamed.get((g, n), own[g, n]))
        else:
            yield from _as_written(merged, name, f"g{number}b", renamed)


def _as_written(
    merged: MergedGraph, graph: str, blank: str, renamed: dict[tuple[str, str], NamedNode]
) -> Iterator[Quad]:
    """An input's own statements. Its blank nodes get labels that no other input's have."""
    numbers, source = count(), _made("graph", graph)

    @cache
    def moved(term: Any) -> Any:
        if isinstance(term, BlankNode):
            return BlankNode(f"{blank}{next(numbers)}")
        if isinstance(term, Triple):
            return Triple(*map(moved, term))
        if isinstance(term, NamedNode):
            name = term.value.removeprefix(RELATIVE)
            kept = term if name == term.value else _made("node", graph, name)
            return renamed.get((graph, name), kept)
        return term

    document = merged.graphs[graph].document
    assert document is not None
    for subject, predicate, thing, place in quads_of(document):
        place = source if isinstance(place, DefaultGraph) else moved(place)
        thing = thing if isinstance(thing, Literal) else moved(thing)
        yield Quad(moved(subject), moved(predicate), thing, place)
