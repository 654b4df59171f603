"""The second half of a round: weigh the candidates, add the seeds' votes, and let them compete.

The candidates stay with their parts. The run's own process gets the little that a fit needs.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, get_type_hints

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.compute import competition
from alignkit.compute.competition import Contest, Marginals
from alignkit.jobs.shelf import Shelf
from alignkit.model.consensus.basis import Basis
from alignkit.model.consensus.division import Part
from alignkit.model.consensus.evidence import Evidence
from alignkit.model.consensus.holdout import Holdout
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.kernels.features import CERTAIN, COUNT, logits_of, odds_of
from alignkit.model.consensus.kernels.search import Candidates
from alignkit.model.consensus.model import Model
from alignkit.model.consensus.seed_standing import (
    SeedStanding,
    Watched,
    seed_standing,
    votes,
    watched_in,
)
from alignkit.model.consensus.setting import Setting

UNIT = 2**32  # probabilities are summed in whole numbers, so that the parts do not matter


class Likely(NamedTuple):
    """The pairs above the floor of the messages, with the number of neighbours that they share."""

    sources: Ints
    targets: Ints
    probability: Floats
    shared: Floats


class Rivals(NamedTuple):
    """The R pairs that an end of a hidden seed could choose, with their features (R, F)."""

    sources: Ints
    targets: Ints
    design: Floats
    source_free: Floats
    target_free: Floats


class Totals(NamedTuple):
    """The sum of all probabilities, and each side's `placed`, as in `END`, if seeds are hidden."""

    matched: Floats
    source_placed: Floats
    target_placed: Floats


class Posterior(NamedTuple):
    """The `marginals` are those of the watched pairs."""

    marginals: Marginals
    likely: Likely
    rivals: Rivals
    seeds: SeedStanding
    totals: Totals

    def store(self, shelf: Shelf) -> None:
        for name, arrays in self._asdict().items():
            shelf.put(name, *arrays)

    @classmethod
    def stored(cls, shelf: Shelf) -> "Posterior | None":
        if cls._fields[-1] not in shelf:
            return None
        return cls._make(kind(*shelf[name]) for name, kind in get_type_hints(cls).items())


class _Ruling(NamedTuple):
    """What the seeds and the user say of the V watched pairs.

    Attributes:
        voted: (V,) the odds of the seeds, and NaN for other pairs.
        certain, barred: (V,) the trusted seeds that have a vote, and the forbidden pairs.
    """

    voted: Floats
    certain: Mask
    barred: Mask


def weigh(
    setting: Setting,
    evidence: Shelf,
    model: Model,
    held: Holdout,
    standing: Shelf,
    record: Shelf | None = None,
) -> Posterior:
    """Fill `standing` with what the next round's messages need, and `record` with all marginals."""
    basis, division, contest = setting.basis, setting.division, setting.division.passing()
    standing.put("weights", model.vector(setting.features).astype(np.float32))
    scored = division.joined(_score, basis, evidence, standing, model.noise.mistakes[1])
    seeds = seed_standing(setting, evidence, model, Watched(*scored))
    _rule(setting, model, held, seeds, contest)
    _compete(setting, evidence, standing, contest)
    standing.reserve("sure", (setting.shape[0],), np.int32)
    matched, *found = division.joined(_settle, basis, evidence, standing, contest, record)
    contest.clear()
    nodes = slice(None if held.hidden.any() else 0)
    placed = (evidence.array(f"ends-{side}")["placed"][nodes].copy() for side in (0, 1))
    totals = Totals(matched.sum() / UNIT, *placed)
    return Posterior(Marginals(*found[:4]), Likely(*found[4:8]), Rivals(*found[8:]), seeds, totals)


def _score(part: Part, basis: Basis, evidence: Shelf, standing: Shelf, share: float) -> Watched:
    own, weights = Evidence.of(part, evidence), standing.array("weights")
    pairs = own.candidates
    logits = logits_of(pairs.sources, pairs.targets, pairs.sums, own.extras, own.ends, weights)
    part.put(standing, "logits", logits)
    return watched_in(own, logits, share)


def _rule(
    setting: Setting, model: Model, held: Holdout, seeds: SeedStanding, contest: Shelf
) -> None:
    """Shelve the `_Ruling`, and the nodes that are gone, hidden or silent."""
    places, count, silent = setting.places, len(setting.watched), held.silent
    ruling = _Ruling(np.full(count, np.nan), np.zeros(count, bool), np.zeros(count, bool))
    certain, odds = (
        setting.trusted & ~silent,
        seeds.odds * (1 + votes(setting, model, seeds) * ~silent),
    )
    ruling.voted[places.seeds], ruling.certain[places.seeds] = np.minimum(odds, CERTAIN), certain
    ruling.barred[places.forbidden] = not held.unanswered
    contest.put("ruling", *ruling)

    def ends(rows: Mask, side: int) -> Mask:
        """(n,), or nothing if there are none."""
        nodes = np.zeros(setting.shape[side] * rows.any(), bool)
        nodes[setting.pairs[rows, side]] = True
        return nodes

    contest.put("gone", *(ends(certain | held.decoys[1 - side], side) for side in (0, 1)))
    contest.put("hidden", *(ends(held.hidden, side) for side in (0, 1)))
    contest.put("silent", ends(silent, 0))


def _odds(part: Part, basis: Basis, evidence: Shelf, standing: Shelf, contest: Shelf) -> Floats:
    own, ruling = Evidence.of(part, evidence), _ruling(part, basis, contest)
    odds, seeds = odds_of(*part.get(standing, "logits")), ~np.isnan(ruling.voted)
    odds *= own.candidates.found
    odds[own.watched[seeds]] = ruling.voted[seeds]
    if own.allowed is not None:
        odds *= own.allowed
    odds[_touching(own.candidates, contest["gone"])] = 0
    odds[own.watched[ruling.certain]] = CERTAIN
    odds[own.watched[ruling.barred]] = 0
    return odds


def _ruling(part: Part, basis: Basis, contest: Shelf) -> _Ruling:
    watched = basis.proposed_in(part)[1]
    return _Ruling._make(column[watched] for column in contest["ruling"])


def _touching(pairs: Candidates, nodes: Sequence[Mask]) -> Ints:
    """The rows with an end among each side's `nodes`."""
    marked = np.zeros(len(pairs.targets), bool)
    for own, ends in zip(nodes, (pairs.sources, pairs.targets), strict=True):
        marked |= own.take(ends) if len(own) else False
    return np.flatnonzero(marked)


def _compete(setting: Setting, evidence: Shelf, standing: Shelf, contest: Shelf) -> None:
    """All sweeps but the last. Parts bid in a few groups, and share only the targets' demand."""
    division, (size, count) = setting.division, setting.shape
    bidders = min(competition.bidders(size, division.threads), len(division.parts))
    groups = [division.parts[first::bidders] for first in range(bidders)]
    contest.put("demand-0", np.zeros(count, np.int64))
    for sweep in range(1, competition.SWEEPS):
        division.run(_bid, setting.basis, evidence, standing, contest, sweep, on=groups)
        bids = (group[0].get(contest, f"bids-{sweep}")[0] for group in groups)
        contest.put(f"demand-{sweep}", competition.total(bids, count))
        contest.drop(f"demand-{sweep - 1}")
        for part in division.parts:
            contest.drop(part.own(f"bids-{sweep}"))
            contest.drop(part.own(f"free-{sweep - 1}"))


def _bid(
    group: list[Part], basis: Basis, evidence: Shelf, standing: Shelf, contest: Shelf, sweep: int
) -> None:
    demand, bids = contest.array(f"demand-{sweep - 1}"), np.zeros(basis.shape[1], np.int64)
    for part in group:
        if sweep == 1:
            pairs = Candidates(*part.get(evidence, "candidates"))
            odds = _odds(part, basis, evidence, standing, contest)
            part.put(contest, "odds", pairs.start, pairs.targets, odds)
        start, targets, odds = part.get(contest, "odds")
        [free] = part.get(contest, f"free-{sweep - 1}") if sweep > 1 else [np.zeros_like(odds)]
        free = competition.bid(Contest(start, targets, odds, free), demand, CERTAIN, bids)
        part.put(contest, f"free-{sweep}", free)
    group[0].put(contest, f"bids-{sweep}", bids)


def _settle(
    part: Part, basis: Basis, evidence: Shelf, standing: Shelf, contest: Shelf, record: Shelf | None
) -> Sequence[Any]:
    own, last = Evidence.of(part, evidence), competition.SWEEPS - 1
    given = Contest(*part.get(contest, "odds"), *part.get(contest, f"free-{last}"))
    found = competition.settle(given, contest.array(f"demand-{last}"), CERTAIN)
    pairs, probability = own.candidates, found.probability
    settled = ~pairs.found | (not basis.cavity)
    settled[own.watched[_ruling(part, basis, contest).certain]] = True
    part.put(standing, "claims", found.claims, settled)
    if record is not None:
        part.put(record, "marginals", probability, pairs.targets, pairs.start)

    rows: Ints = np.flatnonzero(probability > basis.floor)
    likely = Likely(
        pairs.sources[rows], pairs.targets[rows], probability[rows], pairs.sums[rows, COUNT]
    )
    _note_sure(part, basis, likely, part.get(standing, "logits")[0][rows], standing, contest)
    asked = _touching(pairs, contest["hidden"])
    rows = asked[pairs.found[asked] & (found.claims[asked] > 0)]
    frees = found.source_free[rows].astype(float), found.target_free[rows].astype(float)
    rivals = Rivals(pairs.sources[rows], pairs.targets[rows], own.design(rows), *frees)
    matched = (probability * UNIT).sum(dtype=np.int64, keepdims=True)
    return matched, *(column[own.watched].astype(float) for column in found), *likely, *rivals


def _note_sure(
    part: Part, basis: Basis, likely: Likely, logits: Floats, standing: Shelf, contest: Shelf
) -> None:
    """The partner of each source that needs no full search, or -1."""
    low, high = part.span(basis.shape[0])
    best = (likely.probability > HYPER.sure_probability) & (logits > HYPER.sure_logit)
    sure = np.full(high - low, -1, np.int32)
    sure[likely.sources[best] - low] = likely.targets[best]
    # The weights are fitted on all the rivals of silent seeds.
    sure[np.flatnonzero(contest.array("silent")[low:high])] = -1
    standing.fill("sure", low, sure)
