"""The first half of a round: pass messages to neighbours, and find the candidates they suggest."""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.model.consensus import sketches
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.kernels.features import DAMPED, LOG_FLOOR, WIDTH, Ends, features
from alignkit.model.consensus.kernels.messages import Standing, send
from alignkit.model.consensus.kernels.search import Candidates, Messages, Request, search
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


def gather(
    setting: Setting, messages: Messages, standing: Standing, sure: Ints, rng: np.random.Generator
) -> Evidence:
    """`messages` are those that led to `standing`, and `sure` is as in `Request`."""
    sides, sent = setting.sides, send(setting.graphs, messages, standing, setting.floor)
    messages, matched = sent.messages, sent.probabilities
    if setting.typed:
        messages = messages._replace(agreement=sketches.agreement(sides, sent.shared, matched))
    masses = matched.sum(1), matched.sum(0)
    request = Request(setting.proposals, sure, setting.candidates, setting.budget)
    candidates = search(setting.graphs, messages, request)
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
            sketch = sketches.regions(sides, matched, setting.labels(setting.shape[1], rng))
        else:
            sketch = sketches.profiles(sides, sent.shared, setting.labels(setting.kinds[1], rng))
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


def _near_seeds(setting: Setting, candidates: Candidates) -> tuple[Ints, Ints, Floats]:
    (sources, targets), adjacency = setting.pairs.T, setting.sides[1].adjacency
    seed, rows = ranges(candidates.start[sources], candidates.start[sources + 1])
    rival = candidates.found[rows] & ~setting.trusted[seed]
    rival &= candidates.targets[rows] != targets[seed]
    seed, rows = seed[rival], rows[rival]
    if not len(rows):
        return seed, rows, np.empty((2, 0))
    given, others, degrees = targets[seed], candidates.targets[rows], np.diff(adjacency.indptr)
    shared = adjacency[given].multiply(adjacency[others]).sum(1)
    alike = (shared / (degrees[given] + degrees[others] - shared).clip(1)) ** 2
    alike /= np.bincount(seed, alike)[seed] + HYPER.least_alike**2
    return seed, rows, np.array([alike, adjacency[given, others] / degrees[others].clip(1)])


def node_ends(
    setting: Setting, side: int, placed: Floats, sureness: Floats, nodes: Ints, sums: Floats
) -> Ends:
    """`placed` and `sureness` are (n,), and `nodes` (P,) are the ends of the pairs with `sums`."""
    graph, counted = setting.sides[side], setting.options.uses("missing")
    placed, best = placed.clip(0) * counted, np.zeros(len(placed), np.float32)
    np.maximum.at(best, nodes, sums[:, DAMPED])
    columns = (
        placed,
        np.log1p(placed),
        graph.adjacency @ sureness * counted,
        np.log(best + LOG_FLOOR),
        graph.slots.reach,
        graph.slots.log_degree,
    )
    return Ends(*(column.astype(np.float32, copy=False) for column in columns))
