"""Reads test entities, and hands them and a merge to the evaluator."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from alignkit.core.pairs import among
from alignkit.core.registry import Registry
from alignkit.entities.entity_files import Listed, read_entities
from alignkit.entities.review import claims_of_merge
from alignkit.fields.agglomeration import components
from alignkit.io.readers.load import Loader
from alignkit.io.readers.options import DataOptions
from alignkit.results.result import Result
from alignkit.review.evaluation.entities import entity_metrics
from alignkit.review.evaluation.sample import as_sample
from alignkit.runs.recipe.model import validated


def evaluate(merge: Result, test: Any, reading: Mapping[str, Any]) -> dict[str, Any]:
    loader = Loader(validated(DataOptions, dict(reading), "data"), {"test": test}, Registry())
    listed = read_entities(loader, "test", merge.collection)
    file, wrong = loader.files["test"], listed.wrong
    right, found = listed.pairs()[0], claims_of_merge(merge).pairs
    metrics = as_sample(file, among(found, right), among(found, wrong), len(right) + len(wrong))
    if not (metrics := metrics or scored(merge, listed)):
        raise file.error("no entity in it has two nodes, so nothing can be scored.")
    for warning in file.warnings:
        logging.getLogger("alignkit").warning("%s", warning)
    return metrics


def scored(merge: Result, test: Listed) -> dict[str, Any]:
    """The content of metrics.json."""
    if not len(pairs := test.pairs()[0]):
        return {}
    truth = components(merge.collection.size, pairs)
    given = np.r_[merge.known["trusted"], merge.known["seeds"]]
    return entity_metrics(
        merge.entity, merge.confidence, truth, merge.collection.owner, given, test.wrong
    )
