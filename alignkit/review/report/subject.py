"""What a page is about, in the same terms for a run of two graphs and for a merge."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.graph import Graph
from alignkit.model.matching import Contributions
from alignkit.review.neighbours import Adjacency
from alignkit.review.report.rules import Rule

QUESTIONS = 60


class Field(NamedTuple):
    """`keys` has each graph's columns or properties for it."""

    keys: list[list[str]]
    kind: str | None = None
    role: str | None = None
    name: str | None = None


class Ratings(NamedTuple):
    """(P,) indexes into `VERDICTS`, and probabilities and scores with NaN where there is none."""

    verdicts: Ints
    confidence: Floats
    scores: Floats


@dataclass(frozen=True, eq=False)
class Subject:
    """K graphs whose N nodes are numbered through. A pair has the lower number first.

    Attributes:
        titles: what the reader calls each graph.
        single: (K,) the graphs of which an entity holds one node at most.
        names: for each graph, its `node_names`.
        schema: the fields that the model compared.
        entity: (N,) a number that the nodes of a match, or of an entity, share.
        lists: (P, 2) the rows of each list, with -1 for a node that has no counterpart.
        wanted: more such rows, which say what else should be on the page first.
        candidates: (C, 2) a node, and one that is offered as its partner.
        rate: what the run made of any pairs.
        reasons: the models' shares of the log-odds, each with its `rival_costs`.
        trusted: (T, 2) pairs given as trusted or joined by a rule, which no answer can change.
        answered, forbidden: the answers that the run was given, and the pairs known to be wrong.
        columns: further (N,) values for the script, and `extras` further JSON values.
    """

    graphs: list[Graph]
    titles: list[str]
    single: Mask
    names: list[pl.Series]
    adjacency: list[Adjacency]
    schema: list[Field]
    entity: Ints
    lists: dict[str, Ints]
    wanted: list[Ints]
    candidates: Ints
    rate: Callable[[Ints], Ratings]
    reasons: list[tuple[Contributions, Floats]]
    trusted: Ints
    answered: Ints
    forbidden: Ints
    rules: list[Rule]
    columns: dict[str, Ints] = field(default_factory=dict)
    extras: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def starts(self) -> Ints:
        """(K + 1,) the number of each graph's first node."""
        return np.cumsum([0, *(graph.size for graph in self.graphs)])

    def by_graph(self, values: Any) -> list[Any]:
        """(N,) values as one array for each graph."""
        return np.split(values, self.starts[1:-1])


def thousandths(probability: Floats) -> Ints:
    """Rounded down, so that what is shown reaches a cut just if the probability does. NaN is -1."""
    return np.searchsorted(np.arange(1001) / 1000, np.nan_to_num(probability, nan=-1), "right") - 1
