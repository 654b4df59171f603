"""One run of consensus, from which some seeds may be hidden."""

from dataclasses import dataclass, field, replace

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Ints
from alignkit.model.consensus.evidence import Evidence, gather
from alignkit.model.consensus.holdout import Holdout
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.kernels.features import END
from alignkit.model.consensus.kernels.messages import Standing, send
from alignkit.model.consensus.kernels.search import SUMS, Candidates, Messages
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.posterior import CERTAIN, Posterior, weigh
from alignkit.model.consensus.resuming import kept, round_name
from alignkit.model.consensus.setting import Setting
from alignkit.model.consensus.slots import offsets
from alignkit.search import SparseScores

SALTS = 2**62


@dataclass(eq=False)
class Fold:
    """The latest round, and in `recent` the likely pairs of the rounds that are to be averaged."""

    setting: Setting
    held: Holdout
    rng: np.random.Generator
    evidence: Evidence
    posterior: Posterior
    recent: list[sp.csr_array] = field(default_factory=list)

    def advance(self, model: Model) -> None:
        setting, salt = self.setting, int(self.rng.integers(SALTS))

        def find() -> Evidence:
            standing, sure = self.posterior.standing, self.posterior.sure
            sent = send(setting.graphs, self.evidence.messages, standing, setting.floor)
            del standing, self.evidence, self.posterior  # so that two rounds are never held at once
            return gather(setting, sent, sure, salt)

        self.evidence = kept(round_name(setting, self.posterior.standing, salt), find)
        self.posterior = weigh(setting, self.evidence, model, self.held)

    def spread(self, model: Model) -> None:
        """Advance while the matches grow."""
        for _ in range(self.setting.options.max_rounds):
            before = self.matched
            self.advance(model)
            if self.matched <= HYPER.spreading * before:
                break

    def reweigh(self, model: Model) -> None:
        """Decide the same round again."""
        del self.posterior
        self.posterior = weigh(self.setting, self.evidence, model, self.held)

    def under(self, model: Model, held: Holdout) -> "Fold":
        """This round as it would have been decided with other seeds held out."""
        return replace(self, held=held, posterior=weigh(self.setting, self.evidence, model, held))

    def remember(self) -> None:
        rows = np.flatnonzero(self.posterior.marginals.probability > self.setting.floor)
        pairs = self.evidence.candidates.sources[rows], self.evidence.candidates.targets[rows]
        likely = sp.csr_array(
            (self.posterior.marginals.probability[rows], pairs), self.setting.shape
        )
        self.recent = [*self.recent, likely][-HYPER.averaged_rounds :]

    @property
    def matched(self) -> float:
        return float(self.posterior.marginals.probability.sum())

    def probabilities(self) -> sp.csr_array:
        candidates = self.evidence.candidates
        rows = self.posterior.marginals.probability, candidates.targets, candidates.start
        return sp.csr_array(rows, self.setting.shape).sorted_indices()


def first_round(
    setting: Setting, model: Model, held: Holdout, number: int, warm: SparseScores | None = None
) -> Fold:
    """Start from the seeds, an untrusted one at even odds, and from any `warm` probabilities.

    Those only shape the first messages. They have no vote, so evidence must bear them out.
    """
    rng, pairs = np.random.default_rng([setting.seed, number]), setting.pairs
    claims = np.where(setting.trusted, CERTAIN, 1.0) * ~(held.silent | setting.weak)
    if warm is not None:
        warm = warm.transposed() if setting.turned else warm
        claims *= setting.trusted | np.isinf(warm.at(*pairs.T))
        pairs = np.r_[pairs, np.c_[warm.sources, warm.targets].astype(np.int32)]
        claims = np.r_[claims, warm.values / (1.001 - warm.values)]
    order = np.argsort(pairs[:, 0], kind="stable")
    candidates = _bare_candidates(setting, pairs[order])
    ours, theirs = (np.ones(n, END) for n in setting.shape)
    weights, logits = np.zeros(len(setting.features), np.float32), np.zeros(len(pairs), np.float32)
    standing = Standing(candidates, ours, theirs, weights, logits, claims[order], ~candidates.found)
    silence = Messages(
        np.zeros((setting.shape[0], setting.width), np.int32),
        np.zeros((setting.sides[0].adjacency.nnz, setting.width), np.uint16),
        np.ones(setting.kinds, np.float32),
    )
    if warm is not None and setting.typed:  # kinds of edge are compared on the last messages
        silence = send(setting.graphs, silence, standing, setting.floor).messages
    doubt, salt = np.full(setting.shape[0], -1, np.int32), int(rng.integers(SALTS))
    evidence = kept(
        round_name(setting, standing, salt),
        lambda: gather(
            setting, send(setting.graphs, silence, standing, setting.floor), doubt, salt
        ),
    )
    return Fold(setting, held, rng, evidence, weigh(setting, evidence, model, held))


def _bare_candidates(setting: Setting, pairs: Ints) -> Candidates:
    sources, targets = np.ascontiguousarray(pairs.T)
    sums, nowhere = np.zeros((len(pairs), SUMS), np.float32), np.zeros(len(pairs), bool)
    start = offsets(sources, setting.shape[0])
    return Candidates(start, sources, targets, sums, nowhere, start[:0])
