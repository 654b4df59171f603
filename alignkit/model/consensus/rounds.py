"""One run of consensus, from which some seeds may be hidden.

A large run stores each `Posterior`, and the evidence of its last round. When it is resumed it goes
through all the rounds again, but only reads the posteriors of those that were finished.
"""

from collections.abc import Callable
from copy import copy

import numpy as np

from alignkit.jobs.shelf import Shelf
from alignkit.model.consensus.basis import Basis
from alignkit.model.consensus.division import Part
from alignkit.model.consensus.evidence import gather
from alignkit.model.consensus.holdout import Holdout
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.kernels.features import CERTAIN, END
from alignkit.model.consensus.kernels.search import SUMS, Candidates
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.posterior import Likely, Posterior, weigh
from alignkit.model.consensus.sending import receive, send
from alignkit.model.consensus.setting import Setting
from alignkit.model.consensus.slots import offsets
from alignkit.search import SparseScores

SALTS = 2**62


class Fold:
    """The latest round.

    Attributes:
        evidence: as `gather` leaves it.
        record: where a round that is to be averaged has left all its marginals.
        recent: the likely pairs of the rounds that the calibration averages.
    """

    posterior: Posterior
    record: Shelf

    def __init__(self, setting: Setting, model: Model, held: Holdout, number: int) -> None:
        self.setting, self.held, self._model = setting, held, model
        self.evidence, self._standing = setting.division.passing(), setting.division.passing()
        self.recent: list[Likely] = []
        self._rng = np.random.default_rng([setting.seed, number])

    def begin(self, warm: SparseScores | None) -> None:
        def prepare(old: Shelf) -> None:
            _start(self.setting, self.held, warm, old, self._standing)

        self._round(self._model, prepare, False, warm and warm.values)

    def advance(self, model: Model, averaged: bool = False) -> None:
        def prepare(old: Shelf) -> None:
            if "weights" not in self._standing:  # its posterior was only read
                weigh(self.setting, old, self._model, self.held, self._standing)

        self._round(model, prepare, averaged)

    def spread(self, model: Model) -> None:
        """Advance while the matches grow."""
        for _ in range(self.setting.options.max_rounds):
            before = self.matched
            self.advance(model)
            if self.matched <= HYPER.spreading * before:
                break

    def reweigh(self, model: Model, held: Holdout | None = None) -> None:
        """Decide the same round again, perhaps with other seeds held out."""
        self.held = held or self.held
        self._decide(model, lambda: None, averaged=False)

    def under(self, model: Model, held: Holdout) -> "Fold":
        """This round as it would have been decided with other seeds held out. It cannot advance."""
        other = copy(self)
        other._standing = self.setting.division.passing()
        other.reweigh(model, held)
        other._standing.clear()
        return other

    def remember(self) -> None:
        self.recent = [*self.recent, self.posterior.likely][-HYPER.averaged_rounds :]

    @property
    def matched(self) -> float:
        return float(self.posterior.totals.matched)

    def _round(
        self, model: Model, prepare: Callable[[Shelf], None], averaged: bool, *given: object
    ) -> None:
        salt, old = int(self._rng.integers(SALTS)), self.evidence
        self.evidence = self.setting.division.lasting("evidence", salt, *given)

        def find() -> None:
            prepare(old)
            gather(self.setting, old, self._standing, salt, self.evidence)

        self._decide(model, find, averaged)
        old.clear()

    def _decide(self, model: Model, find: Callable[[], None], averaged: bool) -> None:
        self.record = self.setting.division.lasting("posterior", averaged)
        if (posterior := Posterior.stored(self.record)) is None:
            find()
            self._standing.clear()
            record = self.record if averaged else None
            posterior = weigh(self.setting, self.evidence, model, self.held, self._standing, record)
            if self.record.folder:
                posterior.store(self.record)
        else:
            self._standing.clear()
        self.posterior, self._model = posterior, model


def first_round(
    setting: Setting, model: Model, held: Holdout, number: int, warm: SparseScores | None = None
) -> Fold:
    """Start from the seeds, an untrusted one at even odds, and from any `warm` probabilities.

    Those only shape the first messages. They have no vote, so evidence must bear them out.
    """
    fold = Fold(setting, model, held, number)
    fold.begin(warm)
    return fold


def _start(
    setting: Setting, held: Holdout, warm: SparseScores | None, evidence: Shelf, standing: Shelf
) -> None:
    """Make up a round before the first, in which nothing was heard."""
    basis, division, pairs = setting.basis, setting.division, setting.pairs
    claims = np.where(setting.trusted, CERTAIN, 1.0) * ~(held.silent | setting.weak)
    if warm is not None:
        warm = warm.transposed() if setting.turned else warm
        claims *= setting.trusted | np.isinf(warm.at(*pairs.T))
        pairs = np.r_[pairs, np.c_[warm.sources, warm.targets].astype(np.int32)]
        claims = np.r_[claims, warm.values / (1.001 - warm.values)]
    order = np.argsort(pairs[:, 0], kind="stable")
    standing.put("given", pairs[order, 0], pairs[order, 1], claims[order].astype(np.float32))
    standing.put("weights", np.zeros(len(setting.features), np.float32))
    standing.put("sure", np.full(setting.shape[0], -1, np.int32))
    for side, size in enumerate(setting.shape):
        evidence.put(f"ends-{side}", np.ones(size, END))
    evidence.put("partners", np.zeros((setting.shape[0], basis.width), np.int32))
    evidence.put("agreement", np.ones(basis.kinds, np.float32))
    evidence.reserve("beliefs", (setting.channels, basis.width), np.uint16)
    division.run(_start_part, basis, evidence, standing)
    if warm is not None and setting.typed:  # kinds of edge are compared on the last messages
        send(setting, evidence, standing, sent := division.passing(), sent)
        division.run(receive, basis, sent, evidence)
        evidence.put("partners", sent.array("partners"))
        sent.clear()


def _start_part(part: Part, basis: Basis, evidence: Shelf, standing: Shelf) -> None:
    (low, high), given = part.span(basis.shape[0]), standing["given"]
    rows = slice(*np.searchsorted(given[0], [low, high]))
    sources, targets, claims = (column[rows] for column in given)
    sums, nowhere = np.zeros((len(sources), SUMS), np.float32), np.zeros(len(sources), bool)
    start = offsets(sources - low, high - low)
    part.put(
        evidence, "candidates", *Candidates(start, sources, targets, sums, nowhere, sources[:0])
    )
    part.put(standing, "logits", np.zeros_like(claims))
    part.put(standing, "claims", claims, ~nowhere)
    first, end = basis.channels.start[[low, high]]
    evidence.fill("beliefs", first, np.zeros((end - first, basis.width), np.uint16))
