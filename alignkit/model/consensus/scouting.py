"""Turns pairs that one kind of evidence chose into a sample on which all kinds can be weighed.

A fit to pairs that were chosen by their names would learn that unlike names rule a pair out, and
one to the hubs would distrust all other nodes. So such pairs are first spread along the edges, with
the default weights and no fields, and the fit gets a sample of what that reaches.
"""

from dataclasses import replace

import numpy as np

from alignkit.core.field_model import FieldModel
from alignkit.core.problem import Problem
from alignkit.model.consensus.holdout import Holdout
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.options import ConsensusOptions
from alignkit.model.consensus.rounds import first_round
from alignkit.model.consensus.setting import Anchors, Setting
from alignkit.search import SparseScores


def scout(problem: Problem, anchors: Anchors, options: ConsensusOptions, seed: int) -> SparseScores:
    """The pairs that the edges make sure of, by the number of neighbours they share, most first."""
    light = options.divided(HYPER.scout_economy, "effort", "candidates")
    setting = Setting(replace(problem, fields=None), anchors, light, seed)
    fold = first_round(setting, Model(), Holdout.nothing(len(anchors.weak)), 0)
    fold.spread(Model())
    pairs = fold.posterior.likely
    found = SparseScores(setting.shape, pairs.sources, pairs.targets, pairs.shared)
    found = found.select(pairs.probability > HYPER.sure)
    found = found.select(np.argsort(-found.values, kind="stable"))
    found = found.transposed() if setting.turned else found
    if problem.fields is None:
        return found
    return found.select(problem.fields.allowed(found.sources, found.targets))


def with_missed(
    fields: FieldModel, claimed: SparseScores, reached: SparseScores
) -> tuple[SparseScores, float]:
    """The fields' matches with the pairs that only the edges found, and the fields' recall.

    Where the fields speak against such a pair it may be an impostor, as two papers by the same
    authors are. Impostors hang on true matches, and grow rare as the shared neighbours grow many.
    So only an excess over them is taken, from the best connected down.
    """
    missed = reached.select(
        ~np.isin(reached.sources, claimed.sources) & ~np.isin(reached.targets, claimed.targets)
    )
    described = fields.describes(missed.sources, missed.targets)
    impostors = HYPER.few_seeds + len(claimed) * HYPER.impostor_decay ** (missed.values + 1)
    excess = float((described.cumsum() - impostors).max(initial=0))
    missed = missed.select(~described | (described.cumsum() <= excess))
    both = claimed.union(replace(missed, values=np.full(len(missed), HYPER.sure)))
    return both, (len(claimed) + 1) / (len(claimed) + 1 + excess)


def thinned(pairs: SparseScores, seed: int) -> SparseScores:
    """A random part. The other nodes are left to show the overlap."""
    share, least = HYPER.reseeded
    count = max(least, int(share * len(pairs)))
    return pairs.select(np.random.default_rng(seed).permutation(len(pairs))[:count])
