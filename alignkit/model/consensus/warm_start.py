"""Carries on from an earlier run of the same graphs, with its model and with no fitting."""

import numpy as np

from alignkit.core.problem import Problem, Seeds
from alignkit.model.consensus.field_matches import came_from_fields
from alignkit.model.consensus.holdout import Holdout
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.infer import Inference, infer
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.options import ConsensusOptions
from alignkit.model.consensus.rounds import first_round
from alignkit.model.consensus.setting import Setting
from alignkit.model.consensus.start import FAIR_SAMPLE


def carried_on(
    problem: Problem, seeds: Seeds, options: ConsensusOptions, seed: int
) -> Inference | None:
    """None if there is no earlier model that suits today's seeds and features."""
    earlier = problem.warm_start
    if earlier is None or earlier.model is None or not earlier.model.get("overlap"):
        return None
    model = Model.from_json(earlier.model)
    if model.signal < HYPER.least_signal or model.from_structure:
        return None  # it found nothing, or was fitted to guesses that are gone
    if problem.fields is not None and (
        len(seeds) < FAIR_SAMPLE or came_from_fields(problem.fields, seeds)
    ):
        return None  # the model was fitted to the fields' matches, and is calibrated with them
    setting = Setting(problem, seeds, np.zeros(len(seeds), bool), options, seed)
    if model.weights.keys() != setting.features.keys():
        return None
    fold = first_round(setting, model, Holdout.nothing(len(seeds)), 0, earlier.probabilities)
    for _ in range(options.max_rounds):  # while the matches spread, as in `fit`
        before = fold.matched
        fold.advance(model)
        if fold.matched <= HYPER.spreading * before:
            break
    return infer(setting, model, [fold], 1)
