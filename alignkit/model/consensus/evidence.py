"""The first half of a round: pass messages to neighbours, and find the candidates they suggest."""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.model.consensus import sketches
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.kernels.features import DAMPED, END, LOG_FLOOR, WIDTH, Ends, features
from alignkit.model.consensus.kernels.messages import Sent
from alignkit.model.consensus.kernels.regions import shared_neighbours
from alignkit.model.consensus.kernels.search import Candidates, Messages, search
from alignkit.model.consensus.setting import Setting
from alignkit.model.consensus.slots import ranges


class Evidence(NamedTuple):
    """P candidates, and all that their features need.

    Attributes:
        masses: for each side, (n,) the probability that each node had a match in the last round.
        extras: (P, X) the features that come from sketches and attributes.
        allowed: (P,) the pairs whose types may match; None if all may.
        near_seeds: for each of R rivals (u, w) of a seed (u, v): the seed, the rival's row, and
            (2, R) the chances that v is named for w as its look-alike, and as its neighbour. A
            look-alike is drawn by the square of the Jaccard index of the neighbours.
    """

    messages: Messages
    candidates: Candidates
    ends: tuple[Ends, Ends]
    masses: tuple[Floats, Floats]
    extras: Floats
    allowed: Mask | None
    near_seeds: tuple[Ints, Ints, Floats]

    def rows(self, places: Ints) -> Ints:
        """The candidates that some proposals became."""
        return self.candidates.proposed[places]

    def design(self, rows: Ints) -> Floats:
        """(R, F) all features of some candidates."""
        listed = self.candidates
        own = features(listed.sources[rows], listed.targets[rows], listed.sums[rows], self.ends)
        return np.c_[own, self.extras[rows]]


def gather(setting: Setting, sent: Sent, sure: Ints, salt: int) -> Evidence:
    """`sure` is as in `Request`. Each round's `salt` gives new labels, so errors average out."""
    sides, messages, matched = setting.sides, sent.messages, sent.matched()
    if setting.typed:
        messages = messages._replace(agreement=sketches.agreement(sides, sent.shared, matched))
    masses = matched.sum(1), matched.sum(0)
    candidates = search(setting.graphs, messages, setting.request(sure))
    candidates.found[candidates.proposed[setting.places.attributes]] = True

    pairs = candidates.sources, candidates.targets
    placed = sent.heard, sides[1].adjacency @ masses[1] - sent.caused
    cubed = matched.power(3)
    source, target = (
        node_ends(setting, side, placed[side], cubed.sum(1 - side), pairs[side], candidates.sums)
        for side in (0, 1)
    )
    extras = np.empty((len(candidates.found), len(setting.features) - WIDTH), np.float32)
    for column, name in enumerate(setting.sketches):
        if name == "region":
            sketch = _regions(setting, sent, masses[1], salt)
        else:
            sketch = sketches.profiles(sides, sent.shared, np.random.default_rng(salt))
        extras[:, column] = sketches.cosines(sketch, *pairs)
    sources, targets = pairs[setting.order]
    allowed = setting.attributes.allowed(sources, targets)
    setting.attributes.write(sources, targets, extras[:, len(setting.sketches) :])
    return Evidence(
        messages,
        candidates,
        (source, target),
        masses,
        extras,
        allowed,
        _near_seeds(setting, candidates),
    )


def _regions(setting: Setting, sent: Sent, mass: Floats, salt: int) -> list[Ints]:
    targets = np.arange(len(mass), dtype=np.int32)
    return [
        sketches.region(setting.links[0], sent.messages.partners, sent.probability, salt),
        sketches.region(setting.links[1], targets.reshape(-1, 1), mass.reshape(-1, 1), salt),
    ]


def _near_seeds(setting: Setting, candidates: Candidates) -> tuple[Ints, Ints, Floats]:
    (sources, targets), links = setting.pairs.T, setting.sides[1].links
    seed, rows = ranges(candidates.start[sources], candidates.start[sources + 1])
    rival = candidates.found[rows] & ~setting.trusted[seed]
    rival &= candidates.targets[rows] != targets[seed]
    seed, rows = seed[rival], rows[rival]
    if not len(rows):
        return seed, rows, np.empty((2, 0))
    given, others, degrees = targets[seed], candidates.targets[rows], np.diff(links.start)
    shared, joined = shared_neighbours(links, given, others).T
    alike = (shared / (degrees[given] + degrees[others] - shared).clip(1)) ** 2
    alike /= np.bincount(seed, alike)[seed] + HYPER.least_alike**2
    return seed, rows, np.array([alike, joined / degrees[others].clip(1)])


def node_ends(
    setting: Setting, side: int, placed: Floats, sureness: Floats, nodes: Ints, sums: Floats
) -> Ends:
    """`placed` and `sureness` are (n,), and `nodes` (P,) are the ends of the pairs with `sums`."""
    graph, counted = setting.sides[side], setting.options.uses("missing")
    placed, best = placed.clip(0) * counted, np.zeros(len(placed), np.float32)
    np.maximum.at(best, nodes, sums[:, DAMPED])
    ends = np.empty(len(placed), END)
    ends["placed"], ends["log_placed"] = placed, np.log1p(placed)
    ends["surely_placed"] = graph.adjacency @ sureness * counted
    ends["log_best"] = np.log(best + LOG_FLOOR)
    ends["reach"], ends["log_degree"] = graph.slots.reach, graph.slots.log_degree
    return ends
