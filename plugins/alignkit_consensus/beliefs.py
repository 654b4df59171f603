"""From a problem to the probabilities of its pairs, whatever there is to start from."""

from dataclasses import replace

import numpy as np

from alignkit import Judgement, Problem, Seeds, SparseScores
from alignkit.arrays import Mask
from alignkit_consensus.namesakes import belied_by_edges, came_from_names, namesakes
from alignkit_consensus.setting import ConsensusOptions
from alignkit_consensus.solver import solve

FEW_SEEDS = 20  # fewer cannot show that they carry no signal
SIGNAL = 15.0  # fitting the weights to random seeds alone gains about half of this
DOUBT = 0.1  # what is left of a belief that rests on seeds with no signal

TOO_FEW = "There are too few seeds to check, so the confidences are rough."
NO_SIGNAL = (
    "The seeds carry no signal: those held out were found no more often than by chance. They may "
    "be wrong or too few, or the graphs unrelated."
)
NO_START = (
    "There are no seeds, and the names carry no signal: none are alike, or those that are share no "
    "more edges than by chance. The graphs may be unrelated. No match is claimed."
)


def believe(problem: Problem, seeds: Seeds, options: ConsensusOptions, seed: int) -> Judgement:
    """Judge `problem.seeds` and all other pairs, starting from `seeds` or else from names."""
    beliefs, warnings = _beliefs(problem, seeds, options, seed)
    confidence = np.maximum(beliefs.at(*problem.seeds.pairs.T), 0)
    # An encoder learns nothing good from a seed that is more likely wrong than right.
    return Judgement(confidence * (confidence > 0.5), confidence, {}, beliefs, tuple(warnings))


def _beliefs(
    problem: Problem, seeds: Seeds, options: ConsensusOptions, seed: int
) -> tuple[SparseScores, list[str]]:
    none, few = np.zeros(len(seeds), bool), len(seeds) < FEW_SEEDS
    if few or came_from_names(problem, seeds):
        weak, least = (none, 1) if few else (~seeds.trusted, FEW_SEEDS)
        if joined := _with_namesakes(problem, seeds, weak, least):
            warnings = [TOO_FEW] if len(joined[0]) < FEW_SEEDS else []
            return solve(problem, *joined, options, seed).beliefs, warnings
    if not len(seeds):
        alike = namesakes(problem, seeds.pairs)
        return replace(alike, values=DOUBT * alike.values), [NO_START]

    beliefs, signal = solve(problem, seeds, none, options, seed)
    if signal >= SIGNAL:
        return beliefs, []
    if few:
        return beliefs, [TOO_FEW]
    if joined := _with_namesakes(problem, seeds, ~seeds.trusted, FEW_SEEDS):
        beliefs = solve(problem, *joined, options, seed).beliefs
        return beliefs, [f"{NO_SIGNAL} The matches rest on names."]
    return replace(beliefs, values=DOUBT * beliefs.values), [f"{NO_SIGNAL} No match is claimed."]


def _with_namesakes(
    problem: Problem, seeds: Seeds, weak: Mask, least: int
) -> tuple[Seeds, Mask] | None:
    """The seeds and `weak` with namesakes added, if there are `least` that can be believed."""
    added = namesakes(problem, seeds.pairs[~weak])
    if len(added) < least or belied_by_edges(problem, added):
        return None
    stay, new = np.isinf(added.at(*seeds.pairs.T)), np.zeros(len(added), bool)
    joined = Seeds(
        np.r_[seeds.pairs[stay], np.c_[added.sources, added.targets]],
        np.r_[seeds.trusted[stay], new],
        np.r_[seeds.prior[stay], added.values],
    )
    return joined, np.r_[weak[stay], new]
