"""Similarities that ignore edges: of names, of literals and of numeric features."""

from typing import Literal

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.graph import Graph
from alignkit.likeness.attributes import feature_likeness, literal_likeness
from alignkit.likeness.meaning import meaning_likeness
from alignkit.likeness.names import display_names, names_of
from alignkit.likeness.spelling import spelling_likeness
from alignkit.scores import Similarity

__all__ = ["build", "display_names", "name_similarity"]


def build(
    source: Graph, target: Graph, names: Literal["text", "semantic"]
) -> dict[str, Similarity]:
    """Similarities in [0, 1], each under its key if both graphs have something to compare.

    The keys are `names`, `meaning` (with `semantic`), `literals` and `features`.
    """
    tables = names_of(source), names_of(target)
    shape = source.size, target.size
    found = {
        "names": spelling_likeness(shape, *tables),
        "meaning": meaning_likeness(shape, *tables) if names == "semantic" else None,
        "literals": literal_likeness(source, target),
        "features": feature_likeness(source, target),
    }
    return {key: similarity for key, similarity in found.items() if similarity is not None}


def name_similarity(graph_a: Graph, nodes_a: Ints, graph_b: Graph, nodes_b: Ints) -> Floats:
    """(P,) how alike the names of P pairs are spelled; NaN where a node has no name.

    Only the nodes asked for are indexed, so rarity is measured among them.
    """
    nodes = np.asarray(nodes_a, np.int64), np.asarray(nodes_b, np.int64)
    tables = [
        table.filter(np.isin(table["node"].to_numpy(), wanted))
        for table, wanted in zip((names_of(graph_a), names_of(graph_b)), nodes, strict=True)
    ]
    similarity = spelling_likeness((graph_a.size, graph_b.size), *tables)
    if similarity is None:
        return np.full(len(nodes[0]), np.nan, np.float32)
    values = similarity.at(*nodes)
    return np.where(np.isfinite(values), values, np.nan)
