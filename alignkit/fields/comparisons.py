"""Comparators applied to fields: the similarities that the model weighs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.errors import AlignkitError
from alignkit.fields.contract import Comparator, Field, State
from alignkit.fields.indexes.folding import stripped
from alignkit.search import Similarity, SparseScores

#: These are slow, and have nothing to add where the spelling is less alike than `UNLIKE`.
REFINING, UNLIKE = ("words", "parts"), 0.1


class _Missing(Similarity):
    def at(self, sources: Ints, targets: Ints) -> Floats:
        return np.full(len(sources), -np.inf, np.float32)

    def top(self, k: int, sources: Mask | None = None, targets: Mask | None = None) -> SparseScores:
        raise NotImplementedError


MISSING = _Missing()


@dataclass(frozen=True, eq=False)
class Comparison:
    """One comparator on one field, over the nodes of all graphs.

    Attributes:
        field: the name of the field. Its comparisons repeat each other.
        description: what model.json and `inspect` say of it.
        state: what the comparator fitted.
        values: (N,) a hash of each node's values, or 0, where agreement counts by their rarity.
    """

    name: str
    field: str
    similarity: Similarity
    proposes: bool
    description: dict[str, Any]
    state: State
    values: Ints | None = None


def compare(
    field: Field,
    comparators: dict[str, Comparator],
    about: dict[str, Any],
    states: Mapping[tuple[str, str], State] | None = None,
) -> list[Comparison]:
    """What each comparator that accepts the field makes of it.

    `states` are those of an earlier fit, by field and comparator. They decide what is compared.
    """
    made: list[Comparison] = []
    for name, comparator in comparators.items():
        if not (comparator.accepts(field) if states is None else (field.name, name) in states):
            continue
        state = comparator.fit(field) if states is None else states[field.name, name]
        index = comparator.index(field, state)
        if (similarity := comparator.query(index, index)) is None:
            continue
        if not isinstance(similarity, Similarity):
            method = f"{type(comparator).__name__}.compare"
            raise AlignkitError(f"{method} returned {type(similarity).__name__}, not a Similarity.")
        title = f"{field.name} ({name})" if made else field.name
        description = {
            "name": title,
            "field": field.name,
            "kind": field.kind,
            "comparator": name,
            **about,
        }
        if "includes" in state:
            description["includes"] = state["includes"].tolist()
        values = None if made or field.kind in ("record", "vector") else value_hashes(field)
        made.append(
            Comparison(
                title, field.name, similarity, comparator.proposes, description, state, values
            )
        )
    return made


def restored(
    descriptions: list[dict[str, Any]],
    states: Mapping[tuple[str, str], State],
    comparators: Mapping[str, Comparator],
    fields: Mapping[str, Field],
) -> list[Comparison]:
    """A fitted model's comparisons of other nodes, which lack the fields that are not given."""
    made = []
    for one in descriptions:
        similarity = None
        if (field := fields.get(one["field"])) is not None:
            comparator = comparators[one["comparator"]]
            index = comparator.index(field, states[field.name, one["comparator"]])
            similarity = comparator.query(index, index)
        similarity = MISSING if similarity is None else similarity
        made.append(Comparison(one["name"], one["field"], similarity, False, one, {}))
    return made


def given_curves(comparisons: list[Comparison]) -> dict[int, Floats]:
    """By their columns, the curves that comparators bring, and which are so not fitted.

    Such a comparator speaks for its field: it `includes` the spelling, which counts no more.
    """
    given = {at: one.state["curve"] for at, one in enumerate(comparisons) if "curve" in one.state}
    led = {comparisons[at].field: 0 * curve for at, curve in given.items()}
    return {
        at: led[one.field]
        for at, one in enumerate(comparisons)
        if one.field in led and one.description["comparator"] != "numerals"
    } | given


def value_hashes(field: Field) -> Ints:
    hashes = np.zeros(field.shape[1], np.uint64)
    words = stripped(field.target["text"])
    np.add.at(hashes, field.target["node"].to_numpy(), words.hash().to_numpy())
    return hashes


def similarities(comparisons: list[Comparison], ours: Ints, theirs: Ints) -> Floats:
    """(P, F) in [0, 1], with NaN where a value is missing."""
    found = np.zeros((len(ours), len(comparisons)), np.float32, "F")
    first: dict[str, Floats] = {}
    earlier: dict[tuple[str, str], Floats] = {}
    for column, one in zip(found.T, comparisons, strict=True):
        rows: Ints | slice = slice(None)
        if one.description["comparator"] in REFINING and one.field in first:
            column[:] = 0 * first[one.field]
            rows = np.flatnonzero(first[one.field] > UNLIKE)
        values = one.similarity.at(ours[rows], theirs[rows])
        column[rows] = np.where(np.isfinite(values), np.clip(values, 0, 1), np.nan)
        earlier[one.field, one.description["comparator"]] = column
        for included in one.description.get("includes", ()):
            np.fmax(column, earlier.get((one.field, included), column), out=column)
        if one.description["comparator"] in ("names", "sets"):
            first[one.field] = column
    return found
