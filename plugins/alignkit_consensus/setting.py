"""All that stays fixed while consensus runs."""

from typing import Literal

import numpy as np
from pydantic import Field, PositiveInt

from alignkit import Options, Problem, Seeds, Similarity
from alignkit.arrays import Floats, Ints, Mask
from alignkit_consensus import context, features
from alignkit_consensus.candidates import Proposals
from alignkit_consensus.parallel import over_ranges
from alignkit_consensus.slots import build_links, build_slots, offsets
from alignkit_consensus.vectors import random_labels

NAME_PROPOSALS = 5
RANDOM_PROPOSALS = 8000  # they show what a pair that the search does not find is like
SMALL = 2000  # up to this many nodes, it costs little to keep more candidates and fainter beliefs
Part = Literal["fitting", "echo", "missing", "relations", "region"]


class ConsensusOptions(Options):
    rounds: PositiveInt = 6
    """Rounds with some seeds held out. More follow while the matches still spread."""
    final_rounds: PositiveInt = 4
    """Rounds after those, with all seeds."""
    max_rounds: int = Field(40, ge=1, le=1000)
    """The most rounds with seeds held out."""
    candidates: int = Field(24, ge=2, le=1000)
    """Targets weighed for each source node; three times as many on small graphs."""
    effort: PositiveInt = 600
    """Targets visited for each source node in a round; more on graphs under 80,000 nodes."""
    without: tuple[Part, ...] = ()
    """Parts to leave out, for ablations."""


class Setting:
    """The problem, turned so that messages run on the graph with fewer edges: the `source` here.

    Attributes:
        pairs: (M, 2) the seeds, turned likewise.
        weak: (M,) seeds that have only a small vote, and that nothing is fitted to.
        seed_proposals, forbidden_proposals, name_proposals, random_proposals: the places of those
            pairs among the proposals.
        defaults: the weights of the features before any fitting.
    """

    def __init__(
        self, problem: Problem, seeds: Seeds, weak: Mask, options: ConsensusOptions, seed: int
    ) -> None:
        self.options, self.seed = options, seed
        self.turned = len(problem.source.heads) > len(problem.target.heads)
        order = slice(None, None, -1 if self.turned else 1)
        graphs = [problem.source, problem.target][order]
        self.shape = graphs[0].size, graphs[1].size
        sides = over_ranges(
            lambda side, _: context.Surroundings(graphs[side], build_slots(graphs[side])), 2, 1
        )
        self.sides = sides
        self.source, self.target = sides[0].slots, sides[1].slots
        self.links = build_links(self.source)
        self.kinds = sides[0].kinds.shape[1], sides[1].kinds.shape[1]
        self.typed = min(self.kinds) > 1 and "relations" not in options.without

        small = self.shape[0] <= SMALL
        self.count = options.candidates * (3 if small else 1)
        self.width, self.floor = (12, 0.005) if small else (4, 0.02)
        self.budget = int(options.effort * max(1, 80_000 / self.shape[0]))
        rng = np.random.default_rng(seed)
        self._labels = random_labels(rng, max(self.shape[1], self.kinds[1]) + 256, context.SKETCH)

        self.pairs, self.trusted = seeds.pairs[:, order].astype(np.int32), seeds.trusted
        self.weak = weak
        self.hint = _hint(seeds.prior)
        # Many nodes share a feature vector, so features rank candidates but propose none.
        alike = [s.top(NAME_PROPOSALS) for key, s in problem.likeness.items() if key != "features"]
        named = np.concatenate([seeds.pairs[:0], *(np.c_[s.sources, s.targets] for s in alike)])
        random = rng.integers(problem.shape, size=(min(RANDOM_PROPOSALS, 4 * self.shape[0]), 2))
        groups = [seeds.pairs, problem.forbidden, named, random]
        listed = np.concatenate(groups)[:, order].astype(np.int64)
        keys, places = np.unique(listed[:, 0] << 32 | listed[:, 1], return_inverse=True)
        self.proposals = Proposals(offsets(keys >> 32, self.shape[0]), keys.astype(np.int32))
        split = np.split(places, np.cumsum([len(group) for group in groups[:-1]]))
        self.seed_proposals, self.forbidden_proposals = split[:2]
        self.name_proposals, self.random_proposals = split[2:]
        self.likeness = [self._lookup(similarity) for similarity in problem.likeness.values()]

        defaults = features.DEFAULTS | context.DEFAULTS
        left_out = {"region"} & set(options.without) | (set() if self.typed else {"profile"})
        self.sketches = [name for name in context.DEFAULTS if name not in left_out]
        weights = [weight for name, weight in defaults.items() if name not in left_out]
        for key in problem.likeness:
            weights += context.LIKENESS_DEFAULTS.get(key, context.OTHER_LIKENESS)
        self.defaults = np.array(weights)

    def labels(self, count: int, rng: np.random.Generator) -> Floats:
        """(count, d) random labels. They differ between rounds, so their errors average out."""
        first = rng.integers(256)
        return self._labels[first : first + count]

    def _lookup(self, similarity: Similarity) -> context.Lookup:
        def turned(sources: Ints, targets: Ints) -> Floats:
            return similarity.at(targets, sources)

        return turned if self.turned else similarity.at


def _hint(prior: Floats) -> Floats:
    given = ~np.isnan(prior)
    hint = np.zeros(len(prior))
    if given.any():
        clipped = prior[given].clip(0.02, 0.98)
        hint[given] = np.log(clipped / (1 - clipped))
        hint[given] -= hint[given].mean()
    return hint
