"""The first half of a round: each part finds the candidates that its sources' messages suggest.

A round's evidence is a shelf. It holds the `Messages`, each side's `mass` and `ends`, and for each
part its `Evidence`.
"""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.jobs.shelf import Shelf
from alignkit.model.consensus import sketches
from alignkit.model.consensus.basis import Basis
from alignkit.model.consensus.division import Part
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.kernels.features import DAMPED, END, LOG_FLOOR, WIDTH, Ends, features
from alignkit.model.consensus.kernels.regions import neighbour_sums, shared_neighbours
from alignkit.model.consensus.kernels.search import Candidates, Request, search
from alignkit.model.consensus.sending import messages_of, receive, send
from alignkit.model.consensus.setting import Setting
from alignkit.model.consensus.slots import ranges


class Evidence(NamedTuple):
    """A part's P candidates, and all that their features need.

    Attributes:
        extras: (P, X) the features that come from sketches and attributes.
        allowed: (P,) the pairs whose types may match; None if all may.
        watched: the rows of the part's watched pairs.
        near_seeds: for each of R rivals (u, w) of a seed (u, v): the seed's place in `watched`, the
            rival's row, and (2, R) the chances that v is named for w as its look-alike, and as its
            neighbour. A look-alike is drawn by the square of the Jaccard index of the neighbours.
    """

    candidates: Candidates
    ends: tuple[Ends, Ends]
    extras: Floats
    allowed: Mask | None
    watched: Ints
    near_seeds: tuple[Ints, Ints, Floats]

    @classmethod
    def of(cls, part: Part, evidence: Shelf) -> "Evidence":
        (extras, watched, *near_seeds), allowed = part.get(evidence, "features"), None
        if part.own("attributes") in evidence:
            extras, allowed = part.get(evidence, "attributes")
        candidates = Candidates(*part.get(evidence, "candidates"))
        ends = evidence.array("ends-0"), evidence.array("ends-1")
        return cls(candidates, ends, extras, allowed, watched, tuple(near_seeds))

    def design(self, rows: Ints) -> Floats:
        """(R, F) all features of some candidates."""
        listed = self.candidates
        own = features(listed.sources[rows], listed.targets[rows], listed.sums[rows], self.ends)
        return np.c_[own, self.extras[rows]]


def gather(setting: Setting, old: Shelf, standing: Shelf, salt: int, evidence: Shelf) -> None:
    """Fill `evidence` from the last round's, using up its `standing` and what it has in memory.

    Each round's `salt` gives new labels, so that the sketches' errors average out.
    """
    basis, division, sent = setting.basis, setting.division, setting.division.passing()
    shared = send(setting, old, standing, evidence, sent)
    sent.put("sure", sure := standing.array("sure"))
    standing.clear()
    if old.folder is None:  # on disk it must last until this round is finished
        old.clear()
    evidence.put("agreement", sketches.agreement(basis, evidence, shared))
    sketches.prepare(division, basis, evidence, sent, shared, salt)
    for side, size in enumerate(setting.shape):
        evidence.reserve(f"ends-{side}", (size,), END)
    division.run(_search, basis, evidence, sent, salt, setting.limits(sure))
    division.run(_describe_targets, basis, evidence, sent)
    sent.clear()
    for part in division.parts if setting.attributes.features else ():
        _add_attributes(part, setting, evidence)


def _search(
    part: Part, basis: Basis, evidence: Shelf, sent: Shelf, salt: int, limits: tuple[int, int, int]
) -> None:
    if part.own("features") not in evidence:  # unless a run that was killed got this far
        _find_candidates(part, basis, evidence, sent, salt, limits)
    pairs = Candidates(*part.get(evidence, "candidates"))
    part.put(sent, "best", _best(pairs.targets, pairs, basis.shape[1]))


def _find_candidates(
    part: Part, basis: Basis, evidence: Shelf, sent: Shelf, salt: int, limits: tuple[int, int, int]
) -> None:
    (low, high), heard = part.span(basis.shape[0]), receive(part, basis, sent, evidence)
    request = Request(basis.proposals, sent.array("sure"), *limits)
    pairs = search(low, high, basis.graphs, messages_of(evidence), request)
    (proposed, watched), roles = basis.proposed_in(part), basis.roles
    pairs.found[pairs.proposed[roles.vouched[proposed]]] = True
    part.put(evidence, "candidates", *pairs)
    best = _best(pairs.sources - low, pairs, high - low)
    evidence.fill("ends-0", low, _ends(part, basis, sent, 0, heard, best))
    rows = pairs.proposed[roles.watched[watched] - proposed.start]
    near_seeds = _near_seeds(basis, pairs, low, rows, roles.doubted[watched])
    cosines = sketches.cosines(part, basis, evidence, sent, salt, pairs)
    part.put(evidence, "features", cosines, rows, *near_seeds)


def _describe_targets(part: Part, basis: Basis, evidence: Shelf, sent: Shelf) -> None:
    low, high = part.span(basis.shape[1])
    placed = neighbour_sums(low, high, basis.links(1), evidence.array("mass-1"))
    best = np.zeros(high - low, np.float32)
    for number in range(part.count):
        np.maximum(best, Part(number, part.count).get(sent, "best")[0][low:high], out=best)
    ends = _ends(part, basis, sent, 1, placed - sent.array("caused")[low:high], best)
    evidence.fill("ends-1", low, ends)


def _add_attributes(part: Part, setting: Setting, evidence: Shelf) -> None:
    """This step stays in the run's own process, which alone holds the fields."""
    pairs, cosines = (
        Candidates(*part.get(evidence, "candidates")),
        part.get(evidence, "features")[0],
    )
    sources, targets = (pairs.sources, pairs.targets)[setting.order]
    extras = np.empty((len(cosines), len(setting.features) - WIDTH), np.float32)
    extras[:, : cosines.shape[1]] = cosines
    setting.attributes.write(sources, targets, extras[:, cosines.shape[1] :])
    part.put(evidence, "attributes", extras, setting.attributes.allowed(sources, targets))


def _best(nodes: Ints, pairs: Candidates, size: int) -> Floats:
    """(size,) the greatest damped sum among the `pairs` that end at each of the `nodes`."""
    best = np.zeros(size, np.float32)
    np.maximum.at(best, nodes, pairs.sums[:, DAMPED])
    return best


def _near_seeds(
    basis: Basis, pairs: Candidates, low: int, watched: Ints, doubted: Mask
) -> tuple[Ints, Ints, Floats]:
    sources, targets, links = pairs.sources[watched] - low, pairs.targets[watched], basis.links(1)
    first = pairs.start[sources]
    seed, rows = ranges(first, np.where(doubted, pairs.start[sources + 1], first))
    rival = pairs.found[rows] & (pairs.targets[rows] != targets[seed])
    seed, rows = seed[rival].astype(np.int32), rows[rival].astype(np.int32)
    given, others = targets[seed], pairs.targets[rows]
    shared, joined = shared_neighbours(links, given, others).T
    ours, theirs = (links.start[nodes + 1] - links.start[nodes] for nodes in (given, others))
    alike = (shared / (ours + theirs - shared).clip(1)) ** 2
    alike /= np.bincount(seed, alike)[seed] + HYPER.least_alike**2
    return seed, rows, np.array([alike, joined / theirs.clip(1)], np.float32)


def _ends(part: Part, basis: Basis, sent: Shelf, side: int, placed: Floats, best: Floats) -> Ends:
    """For the part's nodes on one side."""
    (low, high), slots = part.span(basis.shape[side]), basis.slots(side)
    placed, sureness = placed.clip(0) * basis.missing, sent.array(f"sureness-{side}")
    ends = np.empty(high - low, END)
    ends["placed"], ends["log_placed"] = placed, np.log1p(placed)
    ends["surely_placed"] = neighbour_sums(low, high, basis.links(side), sureness) * basis.missing
    ends["log_best"] = np.log(best + LOG_FLOOR)
    ends["reach"], ends["log_degree"] = slots.reach[low:high], slots.log_degree[low:high]
    return ends
