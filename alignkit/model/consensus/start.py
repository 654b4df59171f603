"""Chooses the pairs that consensus starts from and is fitted to: seeds, names or a guess."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from alignkit.core.field_model import FieldModel
from alignkit.core.pairs import among
from alignkit.core.problem import Problem, Seeds
from alignkit.model.consensus import field_matches, scouting
from alignkit.model.consensus.chance_edges import share_only_by_chance
from alignkit.model.consensus.fit import fit
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.infer import carried_on, infer
from alignkit.model.consensus.inference import Inference
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.options import ConsensusOptions
from alignkit.model.consensus.seedless.guess import CORE, guess
from alignkit.model.consensus.setting import Anchors, Setting
from alignkit.search import SparseScores

TOO_FEW = "There are too few seeds to check, so the confidences are rough."
NO_SIGNAL = (
    "The seeds carry no signal: those held out were found hardly more often than by chance. They "
    "may be wrong or too few, or the graphs may share too few edges."
)
FROM_STRUCTURE = (
    "There were no seeds and no names that tell nodes apart, so the matches rest on structure "
    "alone. Seeds would make the confidence firmer."
)
NO_GUESS = (
    "There are no seeds or names to start from, and the structure alone gave no signal. That "
    "happens with related graphs too. Give a few dozen pairs with --seeds."
)
NO_NAMES = (
    "No match is claimed: there are no seeds, and the names and fields gave no signal. The best "
    "guesses are in candidates.tsv. If the inputs do overlap, give some pairs with --seeds."
)
DISAGREE = (
    "The names and the edges disagree: nodes whose names or fields are alike share no more "
    "neighbours than by chance."
)
SEEDS_DISAGREE = "The seeds and the fields disagree: the fields bear out hardly any seed."


def consensus(problem: Problem, seeds: Seeds, options: ConsensusOptions, seed: int) -> Inference:
    """Fit and infer with the fields. If they lead nowhere, try the edges alone."""
    fields, start = problem.fields, _Start(problem, seeds, options, seed)
    if fields is None:
        return start.without_fields()
    claimed = field_matches.claims(fields)
    linked = all(len(graph.heads) for graph in problem.graphs)
    belied = linked and share_only_by_chance(
        problem.source.adjacency, problem.target.adjacency, np.c_[claimed.sources, claimed.targets]
    )
    if linked and not belied and (len(claimed) or len(seeds)):
        found = start.with_fields(fields, claimed)
    else:
        found = field_matches.of_fields(problem, fields)

    borne_out = np.isfinite(claimed.at(*seeds.pairs.T)).sum() > HYPER.least_agreeing * len(seeds)
    stalled = not start.given and len(found.matches) <= HYPER.stray * min(problem.shape)
    if linked and (stalled or (belied and not (start.given and borne_out))):
        bare = _Start(replace(problem, fields=None), seeds, options, seed).without_fields()
        bare = bare._replace(without_fields=True)
        if not belied and len(bare.matches) > len(found.matches):
            return bare
        # Ids are often codes that each graph hands out by itself, and labels seldom are.
        only_ids = not all(graph.labels.height or graph.literals.height for graph in problem.graphs)
        if belied and (only_ids or len(bare.matches) > len(seeds)):
            return bare.warned(f"{DISAGREE} The names were not used.")
    if belied:
        return found.warned(f"{DISAGREE} The matches rest on names.")
    if not linked and start.given >= HYPER.least_to_hold_out and not borne_out:
        return found.warned(SEEDS_DISAGREE)
    return found if len(seeds) or len(found.matches) else found.warned(NO_NAMES)


class _Start:
    """`given` counts the seeds that are no review answers, which are the doubtful pairs."""

    def __init__(self, problem: Problem, seeds: Seeds, options: ConsensusOptions, seed: int):
        self.problem, self.seeds, self.options, self.seed = problem, seeds, options, seed
        self.anchors = Anchors(seeds, np.zeros(len(seeds), bool))
        self.given = int((~among(seeds.pairs, problem.answered)).sum())

    def without_fields(self) -> Inference:
        guessed = None if self.given else guess(self.problem, self.seed)
        if guessed is None or not len(guessed.pairs):
            return self._from_seeds()
        pairs = guessed.pairs
        unrated = replace(pairs, values=np.full(len(pairs), np.nan))
        anchors = self.anchors.joined(unrated, weak=pairs.values <= HYPER.sure_guess)
        if min(self.problem.shape) > CORE:
            reached = scouting.scout(self.problem, anchors, self.options, self.seed)
            if len(reached) > len(pairs):
                reached = replace(reached, values=np.full(len(reached), HYPER.sure))
                anchors = self.anchors.joined(scouting.thinned(reached, self.seed))
        # Held-out guesses cannot show their own mistakes, since the same edges chose them.
        ceiling = 1 - HYPER.guess_impostors * (1 - guessed.conserved) ** 2
        found = self._from_guesses(anchors, self.options)
        return found.scaled(ceiling, "no known seeds").warned(FROM_STRUCTURE)

    def with_fields(self, fields: FieldModel, claimed: SparseScores) -> Inference:
        seeds, agreement = self.seeds, field_matches.agreement(claimed, self.seeds)
        # A name matcher's output repeats the fields, and a fit to it would copy its mistakes.
        copied = HYPER.few_seeds <= len(seeds) < 2 * len(claimed) and fields.all_alike(
            *seeds.pairs[~seeds.trusted].T
        )
        if not copied and self.given * agreement >= min(HYPER.fair_sample, len(claimed)):
            return self._from_seeds()
        weak = ~seeds.trusted & (copied or agreement <= HYPER.least_agreeing)
        own = Anchors(seeds, weak & np.isinf(claimed.at(*seeds.pairs.T)))
        reached = scouting.scout(self.problem, own.joined(claimed), self.options, self.seed)
        sample, recall = scouting.with_missed(fields, claimed, reached)
        sample = scouting.thinned(sample, self.seed)
        # So many anchors leave the matches little way to spread.
        brief = self.options.divided(2, "rounds", "final_rounds", "effort")
        found = self._from_guesses(own.joined(sample), brief)
        support = (reached.at(claimed.sources, claimed.targets) > 0.5).sum() / max(len(claimed), 1)
        found = field_matches.pooled(fields, found, recall, support)
        if agreement <= HYPER.least_agreeing:
            return found.warned(SEEDS_DISAGREE)
        return found.warned(TOO_FEW) if len(seeds) + len(sample) < HYPER.few_seeds else found

    def _from_guesses(self, anchors: Anchors, options: ConsensusOptions) -> Inference:
        setting = Setting(self.problem, anchors, options, self.seed)
        model, folds = fit(setting)
        return infer(setting, replace(model, guessed=True), folds)

    def _from_seeds(self) -> Inference:
        problem, count = self.problem, len(self.seeds)
        if not count:
            none = self.seeds.pairs[:, 0]
            nothing = SparseScores(problem.shape, none, none, self.seeds.prior)
            return Inference(Model(), nothing, warnings=(NO_GUESS,))
        setting = Setting(problem, self.anchors, self.options, self.seed)
        found = carried_on(setting, problem.warm_start) or infer(setting, *fit(setting))
        # Fitted weights find even random seeds a little, and few seeds cannot show much.
        needed = HYPER.least_signal * count**4 / (count**4 + HYPER.few_seeds**4)
        belief = float(expit(HYPER.signal_prior + found.model.signal - needed))
        found = found.scaled(HYPER.doubt + (1 - HYPER.doubt) * belief, "doubt of the seeds")
        if belief < 0.5:
            return found._replace(model=replace(found.model, overlap=None)).warned(NO_SIGNAL)
        rough = count < HYPER.few_seeds and found.model.signal < HYPER.least_signal
        return found.warned(TOO_FEW) if rough else found
