"""Scores the entities of a merge against known ones."""

from typing import Any

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import among, pairs_within
from alignkit.review.evaluation.metrics import calibration_error, precision_recall


def pair_metrics(
    claimed: Ints, wanted: Ints, owner: Ints, given: Ints, wrong: Ints | None = None
) -> dict[str, Any]:
    """`matches_complete` takes the `wanted` pairs to be all there are.

    `matches` leaves out the `given` seeds, and judges a pair if each node has a known partner in
    the other's graph, or as half a pair if only one has. `owner` (N,) is each node's graph.
    It also judges the pairs that are known to be `wrong`.
    """
    right, is_new = among(claimed, wanted), ~among(claimed, given)
    denied = False if wrong is None else among(claimed, wrong)
    judged = round(np.maximum(_can_be_judged(claimed, wanted, owner), denied)[is_new].sum())
    found, sought = int((right & is_new).sum()), int((~among(wanted, given)).sum())
    return {
        "matches": precision_recall(found, judged, sought),
        "matches_complete": precision_recall(int(right.sum()), len(claimed), len(wanted)),
    }


def entity_metrics(
    entity: Ints,
    confidence: Floats,
    truth: Ints,
    owner: Ints,
    given: Ints,
    wrong: Ints | None = None,
) -> dict[str, Any]:
    """The content of a merge's metrics.json. `entity`, `confidence` and `truth` are (N,).

    An untrusted node that is not alone is right if it is the same as half or more of its entity's
    other members. `memberships_complete` takes the truth to be complete, and `memberships` counts
    only the members in whose graph the node has a known partner, or the reverse.
    """
    claimed, wanted = pairs_within(entity), pairs_within(truth)
    metrics = pair_metrics(claimed, wanted, owner, given, wrong)
    right = truth[claimed[:, 0]] == truth[claimed[:, 1]]
    known = _can_be_judged(claimed, wanted, owner) > 0
    for name, rows in ("memberships", known), ("memberships_complete", np.ones(len(right), bool)):
        others = np.bincount(claimed[rows].ravel(), minlength=len(entity))
        agreeing = np.bincount(claimed[right].ravel(), minlength=len(entity))
        if (found := (others > 0) & (confidence < 1)).any():
            is_right, sure = (2 * agreeing >= others)[found], confidence[found]
            metrics[name] = {
                "precision": float(is_right.mean()),
                "mean_confidence": float(sure.mean()),
                "ece": calibration_error(sure, is_right),
            }
    return metrics


def _can_be_judged(claimed: Ints, wanted: Ints, owner: Ints) -> Floats:
    """(P,) the share of each pair's two nodes that have a known partner in the other's graph."""
    partners = np.zeros((len(owner), owner.max() + 1), bool)
    partners[wanted, owner[wanted[:, ::-1]]] = True
    return partners[claimed, owner[claimed[:, ::-1]]].mean(1)
