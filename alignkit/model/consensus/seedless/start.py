"""Runs consensus from guessed seeds, and allows for their being guesses."""

from dataclasses import replace

import numpy as np
from scipy.special import logit

from alignkit.arrays import Mask
from alignkit.core.problem import Problem, Seeds
from alignkit.model.consensus.field_matches import belied_by_edges
from alignkit.model.consensus.fit import fit
from alignkit.model.consensus.infer import Inference, infer
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.options import ConsensusOptions
from alignkit.model.consensus.seedless.guess import CORE, guess
from alignkit.model.consensus.setting import Setting
from alignkit.model.consensus.start import consensus
from alignkit.model.matching import Contributions
from alignkit.search import SparseScores

SURE = 0.8  # a guess below this has only a small vote, and nothing is fitted to it
RESEEDED, LEAST_RESEEDED = 1 / 3, 1000
IMPOSTORS = 0.4
STRAY = 0.05  # the share of the nodes that names may match by accident

FROM_STRUCTURE = (
    "There were no seeds and no names that tell nodes apart, so the matches rest on structure "
    "alone. Seeds would make the confidence firmer."
)
UNRELATED = (
    "There are no seeds, and neither names nor structure carry a signal: the best matching that "
    "was found predicts hidden edges no better than chance. The graphs may be unrelated, or need "
    "some seeds. No match is claimed."
)


def from_any_start(
    problem: Problem, seeds: Seeds, options: ConsensusOptions, seed: int
) -> Inference:
    """`consensus`, or a start from structure if there are no seeds and names give nothing."""
    if len(seeds):
        return consensus(problem, seeds, options, seed)
    if problem.fields is None:
        nothing = SparseScores(problem.shape, seeds.pairs[:, 0], seeds.pairs[:, 1], seeds.prior)
        return _from_structure(problem, options, seed) or Inference(
            Model(), nothing, warnings=(UNRELATED,)
        )
    by_names = consensus(problem, seeds, options, seed)
    matches = by_names.probabilities.select(by_names.probabilities.values > 0.5)
    if len(matches) > STRAY * min(problem.shape) and not belied_by_edges(problem, matches):
        return by_names
    return _from_structure(replace(problem, fields=None), options, seed) or by_names


def _from_structure(problem: Problem, options: ConsensusOptions, seed: int) -> Inference | None:
    """None if the structure shows no correspondence."""

    def run(given: Problem, pairs: SparseScores, weak: Mask) -> Inference:
        order = np.lexsort((pairs.targets, pairs.sources))
        ends = np.c_[pairs.sources, pairs.targets][order].astype(np.int64)
        seeds = Seeds(ends, np.zeros(len(ends), bool), np.full(len(ends), np.nan, np.float32))
        setting = Setting(given, seeds, weak[order], options, seed)
        return infer(setting, *fit(setting))

    guessed = guess(problem, seed)
    if guessed is None or not len(guessed.pairs):
        return None
    pairs, weak = guessed.pairs, guessed.pairs.values <= SURE
    if min(problem.shape) > CORE:
        # A model that is fitted to hubs alone distrusts all other nodes. So a first run only
        # spreads, as if every node had a partner, and a sample of its matches seeds the second.
        spread = run(replace(problem, overlap=1.0), pairs, weak).probabilities
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(spread.values > 0.5))
        if len(rows) > len(pairs):
            pairs = spread.select(rows[: max(LEAST_RESEEDED, int(RESEEDED * len(rows)))])
            weak = np.zeros(len(pairs), bool)
    return _capped(run(problem, pairs, weak), 1 - IMPOSTORS * (1 - guessed.conserved) ** 2)


def _capped(found: Inference, ceiling: float) -> Inference:
    """Held-out guesses cannot show their own mistakes, since the same edges chose them.

    On graphs whose truth is known, the share of sure guesses that were wrong grew with the square
    of the share of edges that the two graphs do not have in common.
    """
    before, shares = found.probabilities, found.contributions
    if shares is not None:
        own = before.at(*shares.pairs.T).astype(float).clip(1e-9, 1 - 1e-9)
        values = np.c_[shares.values, logit(ceiling * own) - logit(own)].astype(np.float32)
        shares = Contributions([*shares.features, "no known seeds"], shares.pairs, values)
    curve = replace(found.model.calibration, ceiling=ceiling * found.model.calibration.ceiling)
    return Inference(
        replace(found.model, calibration=curve, from_structure=True),
        replace(before, values=ceiling * before.values),
        shares,
        (FROM_STRUCTURE,),
    )
