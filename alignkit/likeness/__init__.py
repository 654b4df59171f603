"""Similarities that ignore edges: of names, of literals and of numeric features."""

from typing import Literal

from alignkit.graph import Graph
from alignkit.likeness.names import names_of
from alignkit.scores import Similarity

__all__ = ["build", "names_of"]


def build(
    source: Graph, target: Graph, names: Literal["text", "semantic"]
) -> dict[str, Similarity]:
    """Similarities in [0, 1], each under its key if both graphs have something to compare.

    The keys are `names`, `meaning` (with `semantic`), `literals` and `features`.
    """
    # Numba is slow to import, and callers of `names_of` alone need none of it.
    from alignkit.likeness.attributes import feature_likeness, literal_likeness
    from alignkit.likeness.meaning import meaning_likeness
    from alignkit.likeness.spelling import spelling_likeness

    tables = names_of(source), names_of(target)
    shape = source.size, target.size
    found = {
        "names": spelling_likeness(shape, *tables),
        "meaning": meaning_likeness(shape, *tables) if names == "semantic" else None,
        "literals": literal_likeness(source, target),
        "features": feature_likeness(source, target),
    }
    return {key: similarity for key, similarity in found.items() if similarity is not None}
