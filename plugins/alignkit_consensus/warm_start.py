"""Carries on from an earlier run of the same graphs, with its model and with no fitting."""

import numpy as np

from alignkit import Problem, Seeds
from alignkit_consensus.holdout import Holdout
from alignkit_consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit_consensus.infer import Inference, infer
from alignkit_consensus.model import Model
from alignkit_consensus.options import ConsensusOptions
from alignkit_consensus.rounds import first_round
from alignkit_consensus.setting import Setting


def carried_on(
    problem: Problem, seeds: Seeds, options: ConsensusOptions, seed: int
) -> Inference | None:
    """None if there is no earlier model, or if it found nothing or knew other features."""
    earlier = problem.warm_start
    if earlier is None or not (earlier.model or {}).get("overlap"):
        return None
    assert earlier.model is not None
    model = Model.from_json(earlier.model)
    setting = Setting(problem, seeds, np.zeros(len(seeds), bool), options, seed)
    if model.weights.keys() != setting.features.keys():
        return None
    fold = first_round(setting, model, Holdout.nothing(len(seeds)), 0, earlier.probabilities)
    return infer(setting, model, [fold], HYPER.warm_rounds)
