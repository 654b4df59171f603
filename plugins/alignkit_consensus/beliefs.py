"""From a problem to the probabilities of its pairs, whatever there is to start from."""

from dataclasses import replace

import numpy as np

from alignkit import Judgement, Problem, Seeds, SparseScores
from alignkit.arrays import Mask
from alignkit_consensus.namesakes import came_from_names, namesakes
from alignkit_consensus.setting import ConsensusOptions
from alignkit_consensus.solver import solve

FEW_SEEDS = 20  # fewer cannot show that they carry no signal
SIGNAL = 15.0  # fitting the weights to random seeds alone gains about half of this
DOUBT = 0.1  # what is left of a belief that rests on seeds with no signal

NO_SIGNAL = (
    "The seeds carry no signal: those held out were found no more often than by chance. They may "
    "be wrong or too few, or the graphs unrelated."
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
    def from_names(weak: Mask, least: int) -> SparseScores | None:
        added = namesakes(problem, seeds.pairs[~weak])
        if len(added) < least:
            return None
        stay = np.isinf(added.at(*seeds.pairs.T))
        joined = Seeds(
            np.r_[seeds.pairs[stay], np.c_[added.sources, added.targets]],
            np.r_[seeds.trusted[stay], np.zeros(len(added), bool)],
            np.r_[np.full(stay.sum(), np.nan), added.values],
        )
        return solve(
            problem, joined, np.r_[weak[stay], np.zeros(len(added), bool)], options, seed
        ).beliefs

    none, few = np.zeros(len(seeds), bool), len(seeds) < FEW_SEEDS
    if few or came_from_names(problem, seeds):
        beliefs = from_names(none if few else ~seeds.trusted, 1 if few else FEW_SEEDS)
        if beliefs is not None:
            return beliefs, []
    if not len(seeds):
        nothing = SparseScores(problem.shape, seeds.pairs[:, 0], seeds.pairs[:, 1], np.empty(0))
        return nothing, ["There are no seeds, and no names alike enough to start from."]

    solution = solve(problem, seeds, none, options, seed)
    if solution.signal >= SIGNAL:
        return solution.beliefs, []
    if few:
        return solution.beliefs, ["There are too few seeds to check, so the confidences are rough."]
    if (beliefs := from_names(~seeds.trusted, FEW_SEEDS)) is not None:
        return beliefs, [f"{NO_SIGNAL} The matches rest on names."]
    doubted = replace(solution.beliefs, values=DOUBT * solution.beliefs.values)
    return doubted, [f"{NO_SIGNAL} No match is claimed."]
