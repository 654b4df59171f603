"""Reads test entities, and hands them and a merge to the evaluator."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from alignkit.core.registry import Registry
from alignkit.entities.clustering import components
from alignkit.entities.entity_files import Listed, read_entities
from alignkit.entities.result import MergeResult
from alignkit.io.readers.load import Loader
from alignkit.io.readers.options import DataOptions
from alignkit.review.evaluation.entities import entity_metrics
from alignkit.runs.recipe.model import validated


def evaluate(merge: MergeResult, test: Any, reading: Mapping[str, Any]) -> dict[str, Any]:
    loader = Loader(validated(DataOptions, dict(reading), "data"), {"test": test}, Registry())
    listed = read_entities(loader, "test", merge.collection)
    if not (metrics := scored(merge, listed)):
        raise loader.files["test"].error("no entity in it has two nodes, so nothing can be scored.")
    for warning in loader.files["test"].warnings:
        logging.getLogger("alignkit").warning("%s", warning)
    return metrics


def scored(merge: MergeResult, test: Listed) -> dict[str, Any]:
    """The content of metrics.json."""
    if not len(pairs := test.pairs()[0]):
        return {}
    truth = components(merge.collection.size, pairs)
    given = np.r_[merge.known["trusted"], merge.known["seeds"]]
    return entity_metrics(merge.entity, merge.confidence, truth, merge.collection.owner, given)
