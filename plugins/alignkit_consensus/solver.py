"""Runs consensus: fit on held-out seeds, then finish with all of them."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from alignkit import Problem, Seeds, SparseScores
from alignkit.arrays import Floats, Mask
from alignkit_consensus import fitting
from alignkit_consensus.fitting import Choices, HeldOut, Noise
from alignkit_consensus.setting import ConsensusOptions, Setting
from alignkit_consensus.trial import Trial

FOLDS = 5
LEAST_TO_HIDE = 10  # with fewer seeds each is needed, and the constants keep their defaults
MOST_HIDDEN = 1000  # seeds in one trial
ENOUGH_HIDDEN = 800  # seeds over all trials
EDGES_FOR_TRIALS = 1_000_000  # larger problems get fewer trials
EARLY_ROUNDS = 3
AVERAGED_ROUNDS = 3
SPREADING = 1.02  # the growth in matches that earns another round
BOLDNESS = 1.25


class Solution(NamedTuple):
    """`signal` is `fitting.signal` for the seeds that were held out."""

    beliefs: SparseScores
    signal: float


def solve(
    problem: Problem, seeds: Seeds, weak: Mask, options: ConsensusOptions, seed: int
) -> Solution:
    """`weak` (M,) marks the seeds that get only a small vote, and that nothing is fitted to."""
    setting = Setting(problem, seeds, weak, options, seed)
    trials = _trials(setting)
    weights, noise, signal = _fit(setting, trials)
    beliefs = _finish(setting, trials, weights, noise)
    return Solution(beliefs.transposed() if setting.turned else beliefs, signal)


def _fit(setting: Setting, trials: list[Trial]) -> tuple[Floats, Noise, float]:
    options, weights, noise, matched = setting.options, setting.defaults, Noise(), 0.0
    for done in range(max(options.rounds, options.max_rounds)):
        for trial in trials:
            trial.look()
        # While the constants still move fast, a round is decided again with the new ones.
        early = done < EARLY_ROUNDS
        for _ in range(2 if early else 1):
            for trial in trials:
                trial.decide(weights, noise)
            columns = zip(*(trial.held_out() for trial in trials), strict=True)
            held_out = HeldOut(*map(np.concatenate, columns))
            if "fitting" not in options.without:
                noise = fitting.fit_noise(noise, held_out)
                right = noise.posterior(held_out)
                choices = _choices(trials, right, early)
                weights = fitting.fit_weights(weights, setting.defaults, choices, right)
        before, matched = matched, sum(trial.matched for trial in trials)
        if done + 1 >= options.rounds and matched <= SPREADING * before:
            break
    return weights, noise, fitting.signal(held_out)


def _finish(setting: Setting, trials: list[Trial], weights: Floats, noise: Noise) -> SparseScores:
    """Trials settle on different answers where the graphs allow several: return their mean."""
    rounds = setting.options.final_rounds
    total, averaged = sp.csr_array(setting.shape), min(AVERAGED_ROUNDS, rounds)
    for trial in trials:
        trial.hidden = np.zeros_like(trial.hidden)
        trial.decide(weights, noise)
        for left in range(rounds, 0, -1):
            trial.look()
            trial.decide(weights, noise)
            if left <= averaged:
                total += trial.beliefs()
    mean = total.tocoo()
    values = mean.data / (averaged * len(trials))
    if len(trials) > 1:
        # The mean of calibrated forecasts is too timid, since each saw what the others did not.
        unmatched = (1 - np.bincount(mean.row, values, setting.shape[0])).clip(0) ** BOLDNESS
        values = values**BOLDNESS
        values /= (unmatched + np.bincount(mean.row, values, setting.shape[0]))[mean.row]
    return SparseScores(setting.shape, mean.row, mean.col, values)


def _trials(setting: Setting) -> list[Trial]:
    """Few seeds take several trials, each hiding another fifth of them."""
    count = int((~setting.weak).sum())
    if count < LEAST_TO_HIDE:
        return [Trial(setting, np.zeros_like(setting.weak), 0)]
    hidden = min(-(-count // FOLDS), MOST_HIDDEN)
    affordable = 2 * EDGES_FOR_TRIALS // (len(setting.source.held) + len(setting.target.held) + 1)
    number = max(1, min(FOLDS, -(-ENOUGH_HIDDEN // hidden), affordable))
    fold = np.full(len(setting.weak), -1)
    fold[~setting.weak] = np.random.default_rng(setting.seed).permutation(count) // hidden
    return [Trial(setting, fold == n, n) for n in range(number)]


def _choices(trials: list[Trial], right: Floats, early: bool) -> Choices:
    parts, groups, seeds = [], 0, 0
    for trial in trials:
        for side in (0, 1):
            part = trial.choices(side, right[seeds : seeds + trial.hidden.sum()], early)
            parts.append(part._replace(group=part.group + groups, seed=part.seed + seeds))
            groups += len(part.seed)
        seeds += len(part.seed)
    return Choices(*map(np.concatenate, zip(*parts, strict=True)))


def memory(problem: Problem, options: ConsensusOptions) -> dict[str, float]:
    """Peak bytes, from runs on generated graphs."""
    graphs = sorted((problem.source, problem.target), key=lambda graph: len(graph.heads))
    pair = 100 + 12 * len(problem.likeness)
    fixed = 600.0 * sum(problem.shape) + 120 * sum(len(graph.heads) for graph in graphs)
    return {"candidates": fixed + pair * options.candidates * graphs[0].size}
