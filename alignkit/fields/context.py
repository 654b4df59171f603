"""What two ontologies say about their terms, compared by meaning as one more piece of evidence."""

from dataclasses import replace

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.graph import Graph
from alignkit.fields.comparisons import Comparison
from alignkit.fields.constants import KNOTS
from alignkit.fields.contract import VALUES
from alignkit.fields.disjointness import edges_of
from alignkit.fields.schema import SHARED
from alignkit.fields.survey import Survey
from alignkit.fields.types import is_term
from alignkit.io.readers.terms import RDFS, TYPE
from alignkit.search import Similarity, SparseScores

CONTEXT = "parents, domain, range and definition"
DEFINITION = r"(?i)(definition|IAO_0000115|comment|description|scopeNote|elucidation)$"
PARENTS = (
    TYPE,
    f"{RDFS}subClassOf",
    f"{RDFS}subPropertyOf",
    "http://www.w3.org/2004/02/skos/core#broader",
)
#: Two authors seldom place and define a term alike, so even a modest likeness speaks for a pair.
#: Nor does full agreement ask for it: the model reads that off the last knot, which none reaches.
NEUTRAL = 0.4
WORTH = np.r_[4 * (np.array(KNOTS[:-1]) - NEUTRAL), 0]


def holds_terms(graph: Graph) -> bool:
    """Whether it is an ontology or a thesaurus, and not mostly a list of individuals."""
    named = graph.scan("written").filter(pl.col("key").str.ends_with("skos/core#prefLabel"))
    concepts = named.select("node").collect()["node"]
    return bool(max(is_term(graph).sum(), concepts.n_unique()) > graph.size / 3)


def context_of(survey: Survey) -> list[Comparison]:
    """One comparison, where meaning leads in the labels of two ontologies. Otherwise none."""
    labels = next((field for field in survey.fields if field.is_label), None)
    states = [
        one.state
        for one in survey.comparisons
        if labels and one.field == labels.name and one.description["comparator"] == "meaning"
    ]
    if not (labels and states and "curve" in states[0] and all(map(holds_terms, survey.graphs))):
        return []
    main = labels.target.filter(pl.col("node").is_first_distinct()).rename({"node": "other"})
    parts: list[list[pl.DataFrame]] = [[], [], [], []]
    for graph, start in zip(survey.graphs, survey.starts.tolist(), strict=False):
        parents = edges_of(graph, *PARENTS)
        links = (
            parents + parents @ parents,
            *(edges_of(graph, RDFS + e) for e in ("domain", "range")),
        )
        for part, link in zip(parts, links, strict=False):
            pairs = pl.DataFrame(
                np.c_[link.nonzero()] + start, {"node": pl.Int32, "other": pl.Int32}, orient="row"
            )
            part.append(pairs.join(main, "other").select(*VALUES).sort("node", "text"))
        defined = graph.literals.filter(pl.col("key").str.contains(DEFINITION))
        parts[-1].append(
            defined.select(pl.col("node") + start, "key", text="value", weight=1).cast(VALUES)
        )
    comparator, found = survey.comparators["meaning"], []
    for tables in parts:
        if all(table.height for table in tables):
            field = replace(labels, source=(table := pl.concat(tables)), target=table)
            state = comparator.fit(field) if tables is parts[-1] else states[0]
            index = comparator.index(field, state)
            found.append(comparator.query(index, index))
    about = {"name": CONTEXT, "field": CONTEXT, "kind": "scores", "comparator": ""}
    about |= {"source": [], "target": [], "role": SHARED}  # type: ignore[dict-item]
    mean = _Mean([one for one in found if one is not None])
    return [Comparison(CONTEXT, CONTEXT, mean, False, about, {"curve": WORTH})] if found else []


class _Mean(Similarity):
    """Of the parts that both nodes have."""

    def __init__(self, parts: list[Similarity]) -> None:
        self.parts = parts

    def at(self, sources: Ints, targets: Ints) -> Floats:
        values = np.array([part.at(sources, targets) for part in self.parts])
        known = np.isfinite(values).sum(0)
        return np.where(
            known > 0, (values.clip(0).sum(0) / known.clip(1)).clip(max=KNOTS[-2]), -np.inf
        )

    def top(self, k: int, sources: Mask | None = None, targets: Mask | None = None) -> SparseScores:
        raise NotImplementedError("Many terms have one parent, so a context proposes no pair.")
