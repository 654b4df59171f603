"""Turns RDF triples into a graph of the things that they describe."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from alignkit.core.errors import unknown
from alignkit.core.graph import TYPES, Graph
from alignkit.io.readers import limits
from alignkit.io.readers.ids import look_up, number
from alignkit.io.readers.nodes import with_literals
from alignkit.io.readers.reader import InputFile
from alignkit.io.readers.terms import (
    OWL,
    RDFS,
    TYPE,
    VOCABULARY,
    annotations_as_text,
    in_language,
    term_types,
    warn_of_imports,
    with_disjoint_pairs,
    without_deprecated,
)

BLANK = "_:"
_VOCABULARY_TYPES = rf"{VOCABULARY}(\w*Property|Ontology|Datatype)$"
# These point to a node that only carries a text, even where that node has an IRI.
_CARRIES = r"oboInOwl#has(\w*Synonym|Definition|DbXref)$|skos-xl#(pref|alt|hidden)Label$"
_CARRIED = ("#label", "#literalForm", "#value")

s, p, o, literal = map(pl.col, ("s", "p", "o", "literal"))


def graph_of_triples(file: InputFile, triples: pl.DataFrame) -> Graph:
    """Named things and declared properties are nodes. Blank nodes and text carriers are not."""
    warn_of_imports(file, triples)
    triples = without_deprecated(file, with_disjoint_pairs(file, in_language(file, triples)))
    types = term_types(triples)
    triples = annotations_as_text(triples, types)
    annotating = triples.filter(p == TYPE, o == f"{OWL}AnnotationProperty")["s"].implode()
    properties = types.filter(pl.col("type").str.ends_with("property"), ~s.is_in(annotating))["s"]
    terms = pl.concat(
        [
            triples["p"].unique(),
            triples.filter(p == TYPE, o.str.contains(_VOCABULARY_TYPES))["s"],
            triples.filter(p == f"{OWL}onProperty")["o"],
        ]
    )
    terms = terms.filter(~terms.is_in(properties.implode())).implode()
    carriers = triples.filter(~literal, p.str.contains(_CARRIES))["o"].implode()

    def is_term(end: pl.Expr) -> pl.Expr:
        return end.is_in(terms) | end.str.contains(VOCABULARY)

    def is_hidden(end: pl.Expr) -> pl.Expr:
        return end.str.starts_with(BLANK) | end.is_in(carriers)

    about_things = triples.filter(~is_term(s), ~is_hidden(s))
    onward = ~literal & is_hidden(o)
    hidden = triples.filter(is_hidden(s))
    reached = _through_hidden(file, about_things.filter(onward), hidden.with_columns(onward=onward))
    statements = pl.concat(
        [about_things.filter(~onward), pl.DataFrame(list(reached), triples.schema, orient="row")]
    )
    edges = statements.filter(~literal, ~is_term(o))
    texts = statements.filter(literal, o.str.len_chars() <= limits.MAX_FIELD)
    file.note(
        f"literals of more than {limits.MAX_FIELD:,} characters, left out",
        int(statements["literal"].sum()) - texts.height,
    )
    blanks = hidden["s"].n_unique()
    file.note("blank and synonym nodes, folded into their owners", blanks, warn=False)

    ends = pl.concat([edges["s"], edges["o"], texts["s"], about_things["s"]])
    ids, nodes = number(ends)
    relations, kinds = number(edges["p"])
    heads, tails, owners = (nodes[at * edges.height :] for at in range(3))
    graph = Graph(
        ids=ids.to_list(),
        heads=heads[: edges.height],
        tails=tails[: edges.height],
        kinds=kinds,
        relations=relations.to_list(),
        directed=True,
        types=types.select(node=look_up(types["s"], ids), type="type").drop_nulls().cast(TYPES),
    )
    rows = texts.select(node=owners[: texts.height], key="p", value="o")
    return with_literals(graph, rows, _label_properties(file, texts["p"].unique().sort()))


def _label_properties(file: InputFile, properties: pl.Series) -> list[str]:
    """Those that the option `columns=label:NAME` gives, by IRI or by local name."""
    local, chosen = properties.str.replace(r"^.*[/#:]", ""), []
    for item in filter(None, (file.options.columns or "").split(",")):
        name = item.strip().removeprefix("label:")
        found = properties.filter((properties == name) | (local == name))
        if found.is_empty():
            raise file.error(f"{file.key('columns')}: {unknown('property', name, local.to_list())}")
        chosen += found.to_list()
    return chosen


def _through_hidden(
    file: InputFile, entries: pl.DataFrame, hidden: pl.DataFrame
) -> Iterator[tuple[str, str, str, bool]]:
    """Join each thing to the things and texts that it reaches through hidden nodes.

    The relation is the property of the last restriction on the way, or else the first step's.
    """
    statements, properties = defaultdict(list), {}
    for node, predicate, value, is_literal, onward in hidden.iter_rows():
        if predicate == f"{OWL}onProperty":
            if not onward:  # a restriction on an inverse keeps the outer relation
                properties[node] = value
        elif _leads_on(predicate, is_literal):
            statements[node].append((predicate, value, is_literal, onward))

    carrying = set(entries.filter(p.str.contains(_CARRIES))["p"])
    steps = limits.MAX_BLANK_STEPS * (entries.height + hidden.height) + 1_000_000
    for owner, first, start, _ in entries.iter_rows():
        pending, seen = [(start, first)], {start}
        while pending:
            node, relation = pending.pop()
            relation = properties.get(node, relation)
            if (steps := steps - len(statements[node])) < 0:
                raise file.error(
                    "its blank nodes are shared so widely that following them is past the limit "
                    f"of {limits.MAX_BLANK_STEPS} steps for each triple. Give them IRIs."
                )
            for predicate, value, is_literal, onward in statements[node]:
                # A class below a union of classes need not be below any one of them.
                if predicate == f"{OWL}unionOf" and relation == f"{RDFS}subClassOf":
                    relation = predicate
                elif predicate == f"{OWL}intersectionOf" and relation == f"{OWL}disjointWith":
                    continue
                if first in carrying and not (is_literal and predicate.endswith(_CARRIED)):
                    continue
                if not onward:
                    yield owner, relation, value, is_literal
                elif value not in seen:
                    seen.add(value)
                    pending.append((value, relation))


def _leads_on(predicate: str, is_literal: bool) -> bool:
    """A blank node's type, a negation and a cardinality say nothing about its owner."""
    if is_literal:
        return not predicate.startswith(OWL) or predicate == f"{OWL}hasValue"
    return predicate not in (TYPE, f"{OWL}complementOf")
