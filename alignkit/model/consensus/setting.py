"""All that stays fixed while consensus runs."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.edges import Edges
from alignkit.core.graph import Graph
from alignkit.core.pairs import among, grouped
from alignkit.core.problem import Problem, Seeds
from alignkit.jobs.code import own_hash
from alignkit.jobs.parts import digest
from alignkit.jobs.shelf import Shelf
from alignkit.model.consensus.attributes import Attributes
from alignkit.model.consensus.basis import Basis, Roles
from alignkit.model.consensus.division import Division
from alignkit.model.consensus.features import FEATURES
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.kernels.features import NeighbourFeatures
from alignkit.model.consensus.kernels.search import Proposals
from alignkit.model.consensus.options import ConsensusOptions
from alignkit.model.consensus.room import room_for, room_share
from alignkit.model.consensus.sketches import kinds_of
from alignkit.model.consensus.slots import build_channels, build_slots, offsets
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
    """Where each group of pairs stands among those that are watched."""

    seeds: Ints
    forbidden: Ints
    answered: Ints
    random: Ints


class Setting:
    """The problem, turned so that messages run on the graph with fewer edges: the `source` here.

    Attributes:
        order: turns a pair of things from the problem's way round to this one, and back.
        pairs: (M, 2) the seeds, turned likewise.
        weak, given: (M,) as in `Anchors`, and those that are no guesses.
        hint: (M,) the log-odds of the user's or a handler's confidence, less their mean.
        features: those in use, in the order of a design matrix's columns.
        watched: (V, 2) the pairs of `Places`, turned and in order.
        channels, edges: how many the source has, and both graphs together.
        true_pairs: how many there are, if the user has stated the overlap.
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
        small = self.shape[0] <= HYPER.small_graph
        self.candidates = options.candidates * (HYPER.small_graph_candidates if small else 1)
        self.pairs, self.trusted = seeds.pairs[:, self.order].astype(np.int32), seeds.trusted
        self.hint, self.attributes = _hint(seeds.prior), Attributes(problem)
        proposals, roles = self._proposed(problem, seeds)

        room = room_for(problem, options)
        given = options, seed, [*self.attributes.features], self.weak, self.trusted, self.hint
        known_by = (own_hash(), *given, *proposals) if room.stored else ()
        self.division = Division(room, digest(*known_by))
        shelf = self.division.passing()
        shelf.put("proposals", *proposals)
        shelf.put("roles", *roles)
        kinds = _shelve_graphs(graphs, self.division, shelf, options.uses("relations"))
        self.typed = min(kinds) > 1 and options.uses("relations")
        wanted = {"region": options.uses("region"), "profile": self.typed}
        self.basis = Basis(
            shelf,
            self.shape,
            kinds,
            width=HYPER.message_width[small],
            floor=HYPER.message_floor[small],
            sketches=tuple(name for name, used in wanted.items() if used),
            cavity=options.uses("cavity"),
            missing=options.uses("missing"),
        )
        self.channels = len(self.basis.channels.reverse)
        self.edges = sum(len(self.basis.slots(side).held) for side in (0, 1)) // 2
        structural = (*NeighbourFeatures._fields, *self.basis.sketches)
        self.features = {name: FEATURES[name] for name in structural} | self.attributes.features

    def limits(self, sure: Ints) -> tuple[int, int, int]:
        """`Request.wanted`, `few` and `budget`.

        On a large graph the lists share less room, and nodes in doubt get what others leave.
        """
        size, share = self.shape[0], room_share(self.shape[0])
        few = min(round(HYPER.sure_candidates * share), self.candidates)
        settled = int(np.count_nonzero(sure >= 0))
        room = math.ceil(self.candidates * share) * size - few * settled
        wanted = min(max(room // max(size - settled, 1), few, 2), self.candidates)
        return wanted, few, int(self.options.effort * max(1, HYPER.full_effort_nodes / size))

    def _proposed(self, problem: Problem, seeds: Seeds) -> tuple[Proposals, Roles]:
        """This also sets `watched` and `places`."""
        count = min(HYPER.random_pairs, 4 * self.shape[0])
        random = np.random.default_rng(self.seed).integers(problem.shape, size=(count, 2))
        groups = [seeds.pairs, problem.forbidden, problem.answered, random]
        self.watched, places = grouped(np.concatenate(groups)[:, self.order])
        self.places = Places(*np.split(places, np.cumsum([len(group) for group in groups[:-1]])))
        pairs, rows = grouped(np.r_[self.watched, self.attributes.proposals[:, self.order]])
        watched, vouched = np.split(rows, [len(self.watched)])
        roles = Roles(np.zeros(len(pairs), bool), watched, np.zeros(len(watched), bool))
        roles.vouched[vouched], roles.doubted[self.places.seeds] = True, ~seeds.trusted
        return Proposals(offsets(pairs[:, 0], self.shape[0]), pairs[:, 1].astype(np.int32)), roles


def _shelve_graphs(
    graphs: list[Graph], division: Division, shelf: Shelf, relations: bool
) -> tuple[int, int]:
    """Put both graphs where `Basis` finds them, and count their kinds of edge."""
    edges = division.passing()
    for side, graph in enumerate(graphs):
        weights = () if graph.weights is None else (graph.weights,)
        edges.put(
            f"{side}", graph.size, graph.directed, graph.heads, graph.tails, graph.kinds, *weights
        )
    division.run(_shelve_graph, edges, shelf, relations, on=(0, 1))
    edges.clear()
    return int(shelf.array("kind-count-0")), int(shelf.array("kind-count-1"))


def _shelve_graph(side: int, edges: Shelf, shelf: Shelf, relations: bool) -> None:
    size, directed, heads, tails, kinds, *weights = edges[f"{side}"]
    slots, links = build_slots(
        Edges(heads, tails, kinds, next(iter(weights), None)), int(size), bool(directed)
    )
    shelf.put(f"slots-{side}", *slots)
    shelf.put(f"links-{side}", *links)
    shelf.put(f"kind-count-{side}", count := int(slots.table["kind"].max(initial=0)) + 1)
    if relations and count > 1:
        shelf.put(f"kinds-{side}", *kinds_of(slots, count))
    if side == 0:
        shelf.put("channels", *build_channels(slots, links))


def _hint(prior: Floats) -> Floats:
    given = ~np.isnan(prior)
    hint = np.zeros(len(prior))
    if given.any():
        hint[given] = logit(prior[given].clip(0.02, 0.98))
        hint[given] -= hint[given].mean()
    return hint
