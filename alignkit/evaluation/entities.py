"""Scores the entities of a merge against known ones."""

from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import among
from alignkit.evaluation.metrics import calibration_error, precision_recall


def pairs_within(groups: Ints) -> Ints:
    """(P, 2) all pairs of positions that share a group, the lower first."""
    table = pl.DataFrame({"group": groups}).with_row_index("at")
    joined = table.join(table, "group").filter(pl.col("at") < pl.col("at_right"))
    return joined.select("at", "at_right").sort(pl.all()).to_numpy().astype(np.int64)


def entity_metrics(
    entity: Ints, confidence: Floats, truth: Ints, owner: Ints, given: Ints
) -> dict[str, Any]:
    """`entity`, `confidence`, `truth` and `owner` are (N,).

    `matches` judges the pairs in which a node has a known partner in the other's graph, and counts
    a pair as half if only one has. `matches_complete` takes the known entities to be all there are,
    and so does `memberships`, where a node is right if it is the same as half or more of the
    entity's other members.

    Args:
        truth: each node's true entity.
        owner: each node's graph.
        given: (M, 2) the seeds, which `matches` leaves out.
    """

    claimed, wanted = pairs_within(entity), pairs_within(truth)
    right, is_new = among(claimed, wanted), ~among(claimed, given)
    partners = np.zeros((len(entity), owner.max() + 1), bool)
    partners[wanted, owner[wanted[:, ::-1]]] = True
    judged = round(partners[claimed, owner[claimed[:, ::-1]]][is_new].sum() / 2)
    metrics = {
        "matches": precision_recall(
            int((right & is_new).sum()), judged, int((~among(wanted, given)).sum())
        ),
        "matches_complete": precision_recall(int(right.sum()), len(claimed), len(wanted)),
    }
    others = np.bincount(claimed.ravel(), minlength=len(entity))
    agreeing = np.bincount(claimed[right].ravel(), minlength=len(entity))
    if (found := (others > 0) & (confidence < 1)).any():
        is_right, sure = (2 * agreeing >= others)[found], confidence[found]
        metrics["memberships"] = {
            "precision": float(is_right.mean()),
            "mean_confidence": float(sure.mean()),
            "ece": calibration_error(sure, is_right),
        }
    return metrics
