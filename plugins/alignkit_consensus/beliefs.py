"""From a problem to the probabilities of its pairs, whatever there is to start from."""

import numpy as np

from alignkit import Judgement, Problem, Seeds, SparseScores
from alignkit_consensus.setting import ConsensusOptions
from alignkit_consensus.solver import solve

FEW_SEEDS = 20  # fewer cannot show that they carry no signal
SIGNAL = 5.0  # a likelihood ratio of about 150
DOUBT = 0.1  # what is left of a belief that rests on seeds with no signal
LEAST_LIKENESS = 0.4

NO_SIGNAL = (
    "The seeds carry no signal: those held out were found no more often than by chance. They may "
    "be wrong or too few, or the graphs unrelated."
)


def believe(problem: Problem, seeds: Seeds, options: ConsensusOptions, seed: int) -> Judgement:
    """Judge `problem.seeds` and all other pairs, starting from `seeds` or else from names."""
    warnings = []
    if len(seeds) < FEW_SEEDS and len(named := _with_namesakes(problem, seeds)) > len(seeds):
        beliefs = solve(problem, named, options, seed).beliefs
    elif not len(seeds):
        beliefs = SparseScores(problem.shape, *seeds.pairs.T, np.empty(0))
        warnings.append("There are no seeds, and no names alike enough to start from.")
    else:
        solution = solve(problem, seeds, options, seed)
        beliefs = solution.beliefs
        if solution.signal < SIGNAL and len(seeds) < FEW_SEEDS:
            warnings.append("There are too few seeds to check, so the confidences are rough.")
        elif solution.signal < SIGNAL:
            trusted = Seeds(*(column[seeds.trusted] for column in vars(seeds).values()))
            if len(named := _with_namesakes(problem, trusted)) >= len(trusted) + FEW_SEEDS:
                beliefs = solve(problem, named, options, seed).beliefs
                warnings.append(f"{NO_SIGNAL} The matches rest on names.")
            else:
                beliefs = SparseScores(
                    problem.shape, beliefs.sources, beliefs.targets, DOUBT * beliefs.values
                )
                warnings.append(f"{NO_SIGNAL} No match is claimed.")
    confidence = np.maximum(beliefs.at(*problem.seeds.pairs.T), 0)
    # An encoder learns nothing good from a seed that is more likely wrong than right.
    return Judgement(confidence * (confidence > 0.5), confidence, {}, beliefs, tuple(warnings))


def _with_namesakes(problem: Problem, seeds: Seeds) -> Seeds:
    """Add, as untrusted seeds, the pairs whose nodes are each other's clear best by likeness."""
    for key in ("names", "meaning", "literals", "features"):
        if key not in problem.likeness:
            continue
        free = [
            ~np.isin(np.arange(size), seeds.pairs[:, side])
            for side, size in enumerate(problem.shape)
        ]
        best = problem.likeness[key].top(2, *free)
        clear = best.values >= LEAST_LIKENESS
        for nodes, size in zip((best.sources, best.targets), problem.shape, strict=True):
            greatest = np.zeros(size, best.values.dtype)
            np.maximum.at(greatest, nodes, best.values)
            is_best = best.values == greatest[nodes]
            clear &= is_best & (np.bincount(nodes, is_best, size) == 1)[nodes]
        if count := int(clear.sum()):
            return Seeds(
                np.r_[seeds.pairs, np.c_[best.sources, best.targets][clear]],
                np.r_[seeds.trusted, np.zeros(count, bool)],
                np.r_[seeds.prior, best.values[clear]],
            )
    return seeds
