"""What methods may see (`Problem`), kept apart from what only the evaluator may (`Truth`)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.field_model import FieldModel
from alignkit.core.graph import Graph
from alignkit.search import Similarity, SparseScores

SIDES = ("source", "target")


def no_pairs() -> Ints:
    return np.empty((0, 2), np.int64)


@dataclass(frozen=True, eq=False)
class Seeds:
    """The fixed table of M distinct seeds, sorted by source and target. M may be 0.

    Attributes:
        pairs: (M, 2) int64 source and target node. Untrusted seeds may share a node with any other.
        trusted: (M,) known to be right.
        prior: (M,) the user's confidence in [0, 1]; NaN where none was given.
    """

    pairs: Ints
    trusted: Mask
    prior: Floats

    def __len__(self) -> int:
        return len(self.pairs)


@dataclass(frozen=True, eq=False)
class WarmStart:
    """What an earlier run of the same graphs found. It may guide a search, but is no evidence.

    Attributes:
        model: what that run's matcher fitted, if anything.
        probabilities: those of its matches and candidates, by today's node numbers.
    """

    model: Mapping[str, Any] | None
    probabilities: SparseScores


@dataclass(frozen=True, eq=False)
class Problem:
    """Two graphs and the evidence for aligning them.

    Attributes:
        forbidden: (F, 2) pairs that the user said are wrong. None of them is a seed.
        likeness: the `similarities`, under the name that the constructor takes.
        overlap: the share of the smaller graph's nodes that have a partner, if the user knows it.
        answered: (A, 2) those of the trusted and forbidden pairs that came from review sheets.
        validation: (V, 2) right pairs, none of them a seed, by which training is monitored.
        outside: another tool's similarity scores for some pairs, on any scale, higher being better.
        fields: the fitted model of names and attributes; None if there is nothing to compare.
        warm_start: what an earlier run found, under `--previous`.
        warnings: sentences for the user about fields that were left out.
    """

    source: Graph
    target: Graph
    seeds: Seeds
    forbidden: Ints = field(default_factory=no_pairs)
    likeness: Mapping[str, Similarity] = field(default_factory=dict)
    overlap: float | None = None
    answered: Ints = field(default_factory=no_pairs)
    outside: SparseScores | None = None
    fields: FieldModel | None = None
    warm_start: WarmStart | None = None
    validation: Ints = field(default_factory=no_pairs)
    warnings: tuple[str, ...] = ()

    @property
    def similarities(self) -> Mapping[str, Similarity]:
        """Similarities in [0, 1] that ignore edges. Empty when the recipe says `names: none`."""
        return self.likeness

    @property
    def graphs(self) -> tuple[Graph, Graph]:
        return self.source, self.target

    @property
    def shape(self) -> tuple[int, int]:
        return self.source.size, self.target.size

    def free(self, side: int) -> Mask:
        """The nodes of the source (0) or target (1) that are in no trusted pair."""
        mask = np.ones(self.shape[side], bool)
        mask[self.seeds.pairs[self.seeds.trusted, side]] = False
        return mask


@dataclass(frozen=True, eq=False)
class Truth:
    """Known answers.

    Attributes:
        test: (T, 2) test pairs, none of them a seed.
        known: (K, 2) every pair known to be right, whether a test pair, a seed or neither. A seed
            is right if it is here, wrong if one of its nodes is here with another, else unknown.
        wrong: (W, 2) pairs that the test file marks as no match.
    """

    test: Ints = field(default_factory=no_pairs)
    known: Ints = field(default_factory=no_pairs)
    wrong: Ints = field(default_factory=no_pairs)


@dataclass(frozen=True, eq=False)
class Inputs:
    """All that was read for a run.

    Attributes:
        hashes: a SHA-256 for each input, by role (`source`, `seeds`, `test`, ...).
        dropped: what the readers left out, by role, as JSON values.
        warnings: sentences for the user.
    """

    problem: Problem
    truth: Truth
    hashes: dict[str, str] = field(default_factory=dict)
    dropped: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
