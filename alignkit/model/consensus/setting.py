"""All that stays fixed while consensus runs."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from alignkit.arrays import Floats, Ints, Mask
from alignkit.compute.threads import in_slices
from alignkit.core.pairs import among
from alignkit.core.problem import Problem, Seeds
from alignkit.model.consensus.attributes import Attributes
from alignkit.model.consensus.features import FEATURES
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.kernels.dividing import common
from alignkit.model.consensus.kernels.features import NeighbourFeatures
from alignkit.model.consensus.kernels.search import Graphs, Proposals, Request
from alignkit.model.consensus.options import ConsensusOptions
from alignkit.model.consensus.sketches import Surroundings
from alignkit.model.consensus.slots import build_channels, offsets
from alignkit.search import SparseScores


class Anchors(NamedTuple):
    """The M pairs that consensus starts from: the user's `seeds`, and after them any guesses.

    Attributes:
        weak: (M,) those that have only a small vote, and that nothing is fitted to.
        guesses: how many were added.
    """

    seeds: Seeds
    weak: Mask
    guesses: int = 0

    def joined(self, pairs: SparseScores, weak: Mask | bool = False) -> "Anchors":
        """With `pairs` as further, untrusted seeds."""
        seeds, ends = self.seeds, np.c_[pairs.sources, pairs.targets]
        new = ~among(ends, seeds.pairs)
        joined = Seeds(
            np.r_[seeds.pairs, ends[new]],
            np.r_[seeds.trusted, ~new[new]],
            np.r_[seeds.prior, pairs.values[new]],
        )
        return Anchors(joined, np.r_[self.weak, (new & weak)[new]], int(new.sum()))


class Places(NamedTuple):
    """Where each group of pairs stands among the proposals."""

    seeds: Ints
    forbidden: Ints
    answered: Ints
    attributes: Ints
    random: Ints


class Setting:
    """The problem, turned so that messages run on the graph with fewer edges: the `source` here.

    Attributes:
        order: turns a pair of things from the problem's way round to this one, and back.
        pairs: (M, 2) the seeds, turned likewise.
        weak, given: (M,) as in `Anchors`, and those that are no guesses.
        hint: (M,) the log-odds of the user's or a handler's confidence, less their mean.
        features: those in use, in the order of a design matrix's columns.
        true_pairs: their number, if the user has stated the overlap.
    """

    def __init__(
        self, problem: Problem, anchors: Anchors, options: ConsensusOptions, seed: int
    ) -> None:
        seeds, self.weak, guesses = anchors
        self.given = np.arange(len(seeds)) < len(seeds) - guesses
        self.options, self.seed = options, seed
        self.turned = len(problem.source.heads) > len(problem.target.heads)
        self.order = slice(None, None, -1 if self.turned else 1)
        graphs = list(problem.graphs)[self.order]
        self.shape = graphs[0].size, graphs[1].size
        self.true_pairs = None if problem.overlap is None else problem.overlap * min(self.shape)
        self.sides = in_slices(lambda side: Surroundings(graphs[side.start]), 2, 1)
        source, target = (side.slots for side in self.sides)
        self.graphs = common("graphs", Graphs(source, build_channels(graphs[0], source), target))
        self.links = [common(f"links-{n}", side.links) for n, side in enumerate(self.sides)]
        self.kinds = self.sides[0].kind_count, self.sides[1].kind_count
        self.typed = min(self.kinds) > 1 and options.uses("relations")

        small = self.shape[0] <= HYPER.small_graph
        self.candidates = options.candidates * (HYPER.small_graph_candidates if small else 1)
        self.width, self.floor = HYPER.message_width[small], HYPER.message_floor[small]
        self.budget = int(options.effort * max(1, HYPER.full_effort_nodes / self.shape[0]))
        rng = np.random.default_rng(seed)

        self.pairs, self.trusted = seeds.pairs[:, self.order].astype(np.int32), seeds.trusted
        self.hint = _hint(seeds.prior)
        self.attributes = Attributes(problem)
        random = rng.integers(problem.shape, size=(min(HYPER.random_pairs, 4 * self.shape[0]), 2))
        groups = [
            seeds.pairs,
            problem.forbidden,
            problem.answered,
            self.attributes.proposals,
            random,
        ]
        listed = np.concatenate(groups)[:, self.order].astype(np.int64)
        keys, places = np.unique(listed[:, 0] << 32 | listed[:, 1], return_inverse=True)
        self.proposals = Proposals(offsets(keys >> 32, self.shape[0]), keys.astype(np.int32))
        self.places = Places(*np.split(places, np.cumsum([len(group) for group in groups[:-1]])))

        wanted = {"region": options.uses("region"), "profile": self.typed}
        self.sketches = [name for name, used in wanted.items() if used]
        structural = {name: FEATURES[name] for name in (*NeighbourFeatures._fields, *self.sketches)}
        self.features = structural | self.attributes.features

    def request(self, sure: Ints) -> Request:
        """On a large graph the lists share less room, and nodes in doubt get what others leave."""
        size, share = self.shape[0], room_share(self.shape[0])
        few = min(round(HYPER.sure_candidates * share), self.candidates)
        settled = int(np.count_nonzero(sure >= 0))
        room = math.ceil(self.candidates * share) * size - few * settled
        wanted = min(max(room // max(size - settled, 1), few, 2), self.candidates)
        return Request(self.proposals, sure, wanted, few, self.budget)


def room_share(size: int) -> float:
    """The share of their full length that lists of candidates have, among so many nodes."""
    return min(max(HYPER.full_effort_nodes / size, HYPER.least_room), 1)


def memory(problem: Problem, options: ConsensusOptions) -> dict[str, float]:
    """Peak bytes, from runs on generated graphs."""
    graphs = sorted(problem.graphs, key=lambda graph: len(graph.heads))
    if problem.fields is not None and not len(graphs[0].heads):  # no round runs: the fields decide
        return {"candidates": (100.0 + 12 * len(problem.fields.names)) * len(problem.fields.pairs)}
    pair = 100 + (0 if problem.fields is None else 36 + 12 * len(problem.fields.names))
    fixed = 200.0 * sum(problem.shape) + 80 * sum(len(graph.heads) for graph in graphs)
    size = graphs[0].size
    return {"candidates": fixed + pair * options.candidates * room_share(size) * size}


def _hint(prior: Floats) -> Floats:
    given = ~np.isnan(prior)
    hint = np.zeros(len(prior))
    if given.any():
        hint[given] = logit(prior[given].clip(0.02, 0.98))
        hint[given] -= hint[given].mean()
    return hint
