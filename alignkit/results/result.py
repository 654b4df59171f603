"""What the report, the review, the export and the evaluator read of an alignment."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import among
from alignkit.core.problem import Problem, Truth
from alignkit.model.matching import Contributions, ScoreKind
from alignkit.search import Scores, SparseScores


class Result:
    """The parts of an alignment, whether it is in memory or in a run folder.

    Attributes:
        matches: columns `source`, `target` and `confidence`, one-to-one, surest first.
        candidates: columns `source`, `target`, `score` and `rank`.
        seeds: columns `source`, `target`, `confidence`, `verdict` and `suggestion`, worst first.
        unmatched: columns `graph`, `node`, `reason`, `candidate` and `confidence`.
        info: the content of run.json, with `summary` and `warnings`.
        history: one record for each round of training.
        scores: the matcher's, by node number.
        contributions: each feature's share of the log-odds, if the matcher gives them.
        model: what the matcher fitted, if anything.
        comparator_state: the arrays that the comparators fitted; None if no fields were compared.
        metrics: scores against the test pairs; empty without any.
        ranks: (protocol, direction, T) the ranks behind `metrics`, for the pairs of `truth.test`.
        changes: how the matches differ from those of a `previous` run; None without one.
        folder: where the run is stored; None for one in memory.
    """

    problem: Problem
    recipe: dict[str, Any]
    matches: pl.DataFrame
    candidates: pl.DataFrame
    seeds: pl.DataFrame
    unmatched: pl.DataFrame
    info: dict[str, Any]
    history: list[dict[str, float]]
    scores: Scores
    contributions: Contributions | None
    model: dict[str, Any] | None
    truth: Truth
    metrics: dict[str, Any]
    ranks: Floats
    changes: pl.DataFrame | None = None
    comparator_state: dict[str, Any] | None = None
    folder: Path | None = None

    @property
    def score_kind(self) -> ScoreKind:
        """Whether `scores` and the candidates' scores are probabilities, or only rank."""
        consensus = self.recipe["matcher"]["name"] == "consensus"  # format 1 does not record it
        kind: ScoreKind = self.info.get("score_kind", "probability" if consensus else "similarity")
        return kind

    def nodes(self, side: int, ids: pl.Series) -> Ints:
        """Each id's node in the source (0) or target (1), or -1 for a null or an unknown id."""
        known = pl.DataFrame({"id": self.problem.graphs[side].ids}).with_row_index("node")
        found = ids.to_frame("id").join(known, on="id", how="left", maintain_order="left")
        return found["node"].cast(pl.Int64).fill_null(-1).to_numpy()

    def pairs(self, table: pl.DataFrame) -> Ints:
        """(P, 2) the nodes in a table's columns `source` and `target`."""
        return np.c_[self.nodes(0, table["source"]), self.nodes(1, table["target"])]

    def likely_pairs(self, least: float) -> tuple[Ints, Floats]:
        """(P, 2) the pairs whose probability is known and at least `least`, and (P,) those."""
        pairs, chance = self.pairs(self.matches), self.matches["confidence"].to_numpy()
        if self.score_kind == "probability" and isinstance(self.scores, SparseScores):
            others = np.c_[self.scores.sources, self.scores.targets]
            new = ~among(others, pairs)
            pairs, chance = np.r_[pairs, others[new]], np.r_[chance, self.scores.values[new]]
        return pairs[chance >= least], chance[chance >= least]
