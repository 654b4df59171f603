"""Chooses what consensus starts from, and says when that cannot be believed."""

from dataclasses import replace

import numpy as np

from alignkit.arrays import Mask
from alignkit.core.field_model import FieldModel
from alignkit.core.problem import Problem, Seeds
from alignkit.model.consensus.field_matches import (
    belied_by_edges,
    came_from_fields,
    field_matches,
    not_as_seeds,
    of_fields,
    pooled,
)
from alignkit.model.consensus.fit import fit
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.infer import Inference, infer
from alignkit.model.consensus.options import ConsensusOptions
from alignkit.model.consensus.setting import Setting
from alignkit.search import SparseScores

FAIR_SAMPLE = 200  # seeds that teach more than the fields' matches, which are the easy ones

TOO_FEW = "There are too few seeds to check, so the confidences are rough."
NO_SIGNAL = (
    "The seeds carry no signal: those held out were found no more often than by chance. They may "
    "be wrong or too few, or the graphs unrelated."
)
NO_START = (
    "There are no seeds, and the names carry no signal: no pair is more alike than two different "
    "nodes of one graph can be. The graphs may be unrelated. No match is claimed."
)
DISAGREE = (
    "The names and the edges disagree: nodes whose names or fields are alike share no more "
    "neighbours than by chance."
)
SEEDS_DISAGREE = "The seeds and the fields disagree: the fields bear out hardly any seed."


def consensus(problem: Problem, seeds: Seeds, options: ConsensusOptions, seed: int) -> Inference:
    """Fit and infer, starting from `seeds`, from the fields' matches or from both."""
    fields, start = problem.fields, _Start(problem, seeds, options, seed)
    if fields is None:
        return start.from_seeds()
    claimed = field_matches(fields)
    borne_out = np.isfinite(claimed.at(*seeds.pairs.T)).sum() > 0.1 * len(seeds)
    if not all(len(graph.heads) for graph in problem.graphs):
        found = of_fields(problem, fields)
        if len(seeds) >= HYPER.least_to_hold_out and not borne_out:
            return _warned(found, SEEDS_DISAGREE)
        return found if len(claimed) or len(seeds) else _warned(found, NO_START)
    if belied_by_edges(problem, claimed):
        return _despite_edges(start, fields, borne_out)

    many = len(seeds) >= FAIR_SAMPLE or len(seeds) >= max(len(claimed), 1)
    from_fields = len(seeds) >= HYPER.few_seeds and came_from_fields(fields, seeds)
    if many and not (from_fields and len(claimed) > len(seeds) / 2):
        found = start.from_seeds()
        if found.model.overlap is not None or len(claimed) < HYPER.few_seeds:
            return found
        found = start.from_fields(fields, claimed, ~seeds.trusted)
        return _warned(found, f"{NO_SIGNAL} The matches rest on names.")
    if not len(claimed):
        return _warned(of_fields(problem, fields), NO_START)
    return start.from_fields(fields, claimed, ~seeds.trusted & from_fields)


class _Start:
    def __init__(self, problem: Problem, seeds: Seeds, options: ConsensusOptions, seed: int):
        self.problem, self.seeds, self.options, self.seed = problem, seeds, options, seed

    def run(self, seeds: Seeds, weak: Mask) -> Inference:
        setting = Setting(self.problem, seeds, weak, self.options, self.seed)
        return infer(setting, *fit(setting))

    def from_seeds(self) -> Inference:
        found = self.run(self.seeds, np.zeros(len(self.seeds), bool))
        if found.model.signal >= HYPER.least_signal:
            return found
        if len(self.seeds) < HYPER.few_seeds:
            return _warned(found, TOO_FEW)
        return _doubted(found, f"{NO_SIGNAL} No match is claimed.")

    def from_fields(self, fields: FieldModel, claimed: SparseScores, weak: Mask) -> Inference:
        """With the fields' matches as further seeds. `weak` seeds have only a small vote."""
        seeds = self.seeds
        stay = seeds.trusted | np.isinf(claimed.at(*seeds.pairs.T))
        sources, targets = seeds.pairs.T
        kept = SparseScores(claimed.shape, sources[stay], targets[stay], np.ones(stay.sum()))
        added = claimed.select(np.isinf(kept.at(claimed.sources, claimed.targets)))
        new = np.zeros(len(added), bool)
        joined = Seeds(
            np.r_[seeds.pairs[stay], np.c_[added.sources, added.targets]],
            np.r_[seeds.trusted[stay], new],
            np.r_[seeds.prior[stay], added.values],
        )
        given = SparseScores(claimed.shape, sources, targets, np.ones(len(seeds)))
        new_to_user = added.select(np.isinf(given.at(added.sources, added.targets)))
        found = self.run(joined, np.r_[weak[stay], new])
        found = pooled(fields, not_as_seeds(found, new_to_user))
        return _warned(found, TOO_FEW) if len(joined) < HYPER.few_seeds else found


def _despite_edges(start: _Start, fields: FieldModel, borne_out: bool) -> Inference:
    """Either the names or the edges mean nothing. The seeds say which."""
    problem = start.problem
    if len(start.seeds) and not borne_out:
        start.problem = replace(problem, fields=None)
        found = start.from_seeds()
        if found.model.overlap is not None or len(start.seeds) < HYPER.few_seeds:
            return _warned(
                found, f"{DISAGREE} The seeds do not bear them out, so they were not used."
            )
    found = of_fields(problem, fields)
    # Ids are often codes that each graph hands out by itself, and labels seldom are.
    if borne_out or all(graph.labels.height or graph.literals.height for graph in problem.graphs):
        return _warned(found, f"{DISAGREE} The matches rest on names.")
    return _doubted(found, f"{DISAGREE} No match is claimed. Give some pairs as seeds.")


def _warned(found: Inference, warning: str) -> Inference:
    return found._replace(warnings=(warning, *found.warnings))


def _doubted(found: Inference, warning: str) -> Inference:
    doubted = replace(found.probabilities, values=HYPER.doubt * found.probabilities.values)
    return Inference(replace(found.model, overlap=None), doubted, warnings=(warning,))
