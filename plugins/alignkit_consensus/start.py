"""Chooses what consensus starts from, and says when that cannot be believed."""

from dataclasses import replace

import numpy as np

from alignkit import Problem, Seeds
from alignkit.arrays import Mask
from alignkit_consensus.fit import fit
from alignkit_consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit_consensus.infer import Inference, infer
from alignkit_consensus.model import Model
from alignkit_consensus.name_matches import belied_by_edges, came_from_names, mutual_nearest
from alignkit_consensus.options import ConsensusOptions
from alignkit_consensus.setting import Setting

TOO_FEW = "There are too few seeds to check, so the confidences are rough."
NO_SIGNAL = (
    "The seeds carry no signal: those held out were found no more often than by chance. They may "
    "be wrong or too few, or the graphs unrelated."
)
NO_START = (
    "There are no seeds, and the names carry no signal: none are alike, or those that are share no "
    "more edges than by chance. The graphs may be unrelated. No match is claimed."
)


def consensus(problem: Problem, seeds: Seeds, options: ConsensusOptions, seed: int) -> Inference:
    """Fit and infer, starting from `seeds` or else from names."""

    def run(start: Seeds, weak: Mask) -> Inference:
        setting = Setting(problem, start, weak, options, seed)
        return infer(setting, *fit(setting))

    none, few = np.zeros(len(seeds), bool), len(seeds) < HYPER.few_seeds
    if few or came_from_names(problem, seeds):
        weak, least = (none, 1) if few else (~seeds.trusted, HYPER.few_seeds)
        if joined := _with_name_matches(problem, seeds, weak, least):
            warnings = (TOO_FEW,) if len(joined[0]) < HYPER.few_seeds else ()
            return run(*joined)._replace(warnings=warnings)
    if not len(seeds):
        return _doubted(Inference(Model(), mutual_nearest(problem, seeds.pairs)), NO_START)

    found = run(seeds, none)
    if found.model.signal >= HYPER.least_signal:
        return found
    if few:
        return found._replace(warnings=(TOO_FEW,))
    if joined := _with_name_matches(problem, seeds, ~seeds.trusted, HYPER.few_seeds):
        return run(*joined)._replace(warnings=(f"{NO_SIGNAL} The matches rest on names.",))
    return _doubted(found, f"{NO_SIGNAL} No match is claimed.")


def _doubted(found: Inference, warning: str) -> Inference:
    doubted = replace(found.probabilities, values=HYPER.doubt * found.probabilities.values)
    return Inference(replace(found.model, overlap=None), doubted, warnings=(warning,))


def _with_name_matches(
    problem: Problem, seeds: Seeds, weak: Mask, least: int
) -> tuple[Seeds, Mask] | None:
    """The seeds and `weak` with mutual nearest names added, if there are `least` that can be believed."""
    added = mutual_nearest(problem, seeds.pairs[~weak])
    if len(added) < least or belied_by_edges(problem, added):
        return None
    stay, new = np.isinf(added.at(*seeds.pairs.T)), np.zeros(len(added), bool)
    joined = Seeds(
        np.r_[seeds.pairs[stay], np.c_[added.sources, added.targets]],
        np.r_[seeds.trusted[stay], new],
        np.r_[seeds.prior[stay], added.values],
    )
    return joined, np.r_[weak[stay], new]
