"""A problem's comparisons, their candidates and its types, before anything is fitted."""

import numpy as np

from alignkit.arrays import Ints
from alignkit.core.pairs import distinct
from alignkit.core.problem import Problem
from alignkit.fields.comparisons import Comparison, Layout, compare
from alignkit.fields.competition import is_best
from alignkit.fields.contract import Comparator
from alignkit.fields.discovery import Discovery
from alignkit.fields.options import FieldOptions
from alignkit.fields.outside import Given, Ranked
from alignkit.fields.types import learn_types
from alignkit.fields.whole_nodes import OnDemand
from alignkit.search import Similarity, SparseScores

LARGE = 100_000  # nodes, beyond which fewer candidates are sought
CANDIDATES, FEW_CANDIDATES = 9, 4  # for a node from one comparison; a probe also finds itself
MANY_SEEDS = 200  # with these, matchers learn more from the edges than from neighbours' names


class Survey:
    """Attributes:
    proposals: the best columns for each row of the `layout`, from each comparison that searches.
    """

    def __init__(
        self, problem: Problem, comparators: dict[str, Comparator], options: FieldOptions
    ) -> None:
        self.problem, self.is_one_graph = problem, problem.source is problem.target
        self.layout = layout = Layout(problem.shape, with_probes=not self.is_one_graph)
        self.comparisons: list[Comparison] = []
        self.proposals: list[SparseScores] = []
        self.discovery = Discovery(list(problem.graphs), options)
        small = layout.rows <= LARGE
        count = CANDIDATES if small else FEW_CANDIDATES

        for found in self.discovery.first():
            self._add(compare(found, comparators, layout), count)
        given = {} if isinstance(problem.likeness, OnDemand) else dict(problem.likeness)
        if problem.outside is not None:
            given["outside scores"] = Ranked(problem.outside)
        self._add([self._given(name, similarity) for name, similarity in given.items()], count)
        anchors = self._anchors()
        for found in self.discovery.rest(anchors, neighbours=len(problem.seeds) < MANY_SEEDS):
            # Whole records find what single fields would, but not codes spelled in other ways.
            further = FEW_CANDIDATES * (small and (found.kind == "code" or found.of_neighbours))
            self._add(compare(found, comparators, layout), further if self.proposals else count)
        if not self.proposals:
            self.proposals = [one.similarity.top(count) for one in self.comparisons]
        self.types = learn_types(list(problem.graphs), anchors, options.types)

    def _given(self, name: str, similarity: Similarity) -> Comparison:
        description = {"name": name, "kind": "scores", "comparator": "", "source": [], "target": []}
        return Comparison(name, Given(similarity, self.layout), True, description)

    def _add(self, comparisons: list[Comparison], count: int) -> None:
        self.comparisons += comparisons
        self.proposals += [
            one.similarity.top(count) for one in comparisons if one.proposes and count
        ]

    def _anchors(self) -> Ints:
        """The seeds and the better half of the mutual nearest neighbours, as (K, 2) node pairs."""
        found = [self.problem.seeds.pairs]
        for best in self.proposals:
            best = best.select(best.sources < self.layout.rows)
            if self.is_one_graph:
                best = best.select(best.sources != best.targets)
            best = best.select(
                is_best(best.sources, best.values) & is_best(best.targets, best.values)
            )
            if len(best) > 20:
                best = best.select(best.values >= np.median(best.values))
            found.append(np.c_[best.sources, best.targets][:, self.layout.order])
        return distinct(np.concatenate(found))
