"""All that stays fixed while consensus runs."""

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
from alignkit.model.consensus.kernels.features import NeighbourFeatures
from alignkit.model.consensus.kernels.search import Graphs, Proposals
from alignkit.model.consensus.kernels.vectors import random_labels
from alignkit.model.consensus.options import ConsensusOptions
from alignkit.model.consensus.sketches import Surroundings
from alignkit.model.consensus.slots import build_channels, build_slots, offsets
from alignkit.search import SparseScores

SPARE_LABELS = 256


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
        self.sides = in_slices(
            lambda side: Surroundings(graphs[side.start], build_slots(graphs[side.start])), 2, 1
        )
        source, target = (side.slots for side in self.sides)
        self.graphs = Graphs(source, build_channels(source), target)
        self.kinds = self.sides[0].kinds.shape[1], self.sides[1].kinds.shape[1]
        self.typed = min(self.kinds) > 1 and options.uses("relations")

        small = self.shape[0] <= HYPER.small_graph
        self.candidates = options.candidates * (HYPER.small_graph_candidates if small else 1)
        self.width, self.floor = HYPER.message_width[small], HYPER.message_floor[small]
        self.budget = int(options.effort * max(1, HYPER.full_effort_nodes / self.shape[0]))
        rng = np.random.default_rng(seed)
        count = max(self.shape[1], self.kinds[1]) + SPARE_LABELS
        self._labels = random_labels(rng, count, HYPER.sketch_width)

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

    def labels(self, count: int, rng: np.random.Generator) -> Floats:
        """(count, d) random labels. They differ between rounds, so their errors average out."""
        first = rng.integers(SPARE_LABELS)
        return self._labels[first : first + count]


def memory(problem: Problem, options: ConsensusOptions) -> dict[str, float]:
    """Peak bytes, from runs on generated graphs."""
    graphs = sorted(problem.graphs, key=lambda graph: len(graph.heads))
    pair = 100 + (0 if problem.fields is None else 36 + 12 * len(problem.fields.names))
    fixed = 600.0 * sum(problem.shape) + 120 * sum(len(graph.heads) for graph in graphs)
    return {"candidates": fixed + pair * options.candidates * graphs[0].size}


def _hint(prior: Floats) -> Floats:
    given = ~np.isnan(prior)
    hint = np.zeros(len(prior))
    if given.any():
        hint[given] = logit(prior[given].clip(0.02, 0.98))
        hint[given] -= hint[given].mean()
    return hint
