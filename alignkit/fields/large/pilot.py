"""The ordinary survey of a sample of large tables: some rows, their candidates and some strangers.

It finds the schema and fits the comparators, and the model is fitted to it.
"""

import numpy as np

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.pairs import rows_of
from alignkit.fields.large.blocking import Listed
from alignkit.fields.large.blocks import holders, rows_of_graph
from alignkit.fields.mixture import KEPT
from alignkit.fields.options import FieldOptions
from alignkit.fields.stored import StoredModel
from alignkit.fields.survey import Sample, Survey

SAMPLED = 6000  # rows whose candidates are all compared, and as many strangers of each table
CROWD = 30  # rows with one first candidate, beyond which they are drawn one by one
MISSED, FEWEST_MISSED = 0.02, 3  # the share and the number of matches that keys may miss


class Pilot(Survey):
    """Args:
        whole: the survey of the tables, of which those that are `indexed` give the candidates.
        left_out: as in `Sample`.

    Attributes:
        listed: the sampled rows with their candidates, by the numbers of the whole.
        nodes: the number in the whole of each of its own nodes.
    """

    def __init__(
        self,
        whole: Survey,
        lists: list[Listed],
        indexed: Mask,
        left_out: list[dict[str, str]],
        known: Ints,
        options: FieldOptions,
        stored: StoredModel | None,
    ) -> None:
        rng, self.indexed = np.random.default_rng(0), indexed
        listed = self.listed = _drawn(lists, len(whole.owner), all(whole.searching), rng)
        pairs, known = listed.pairs(listed.found >= 0), known[np.isin(known, listed.nodes).any(1)]
        strangers = [
            whole.starts[at] + rng.choice(size, min(size, SAMPLED), replace=False)
            for at, size in enumerate(whole.population)
            if indexed[at] or not len(listed.nodes)
        ]
        strangers += [
            start + holders(graph, name)
            for start, graph in zip(whole.starts, whole.graphs, strict=False)
            for name in options.named  # however few rows fill such a column, it is a field
        ]
        nodes = np.r_[listed.nodes, pairs[:, 1], known.ravel(), whole.distinct[np.r_[*strangers]]]
        nodes = self.nodes = np.unique(nodes)
        graphs = [
            rows_of_graph(graph, nodes[whole.owner[nodes] == at] - whole.starts[at])
            for at, graph in enumerate(whole.graphs)
        ]
        population = np.where(indexed, whole.population, [graph.size for graph in graphs])
        super().__init__(
            graphs,
            whole.repeats.tolist(),
            self.own(known),
            whole.comparators,
            options,
            stored=stored,
            asking=np.isin(nodes, listed.nodes),
            sample=Sample(population.tolist(), whole.searching, left_out, self.own(pairs)),
        )

    def own(self, nodes: Ints) -> Ints:
        """Its numbers for some nodes of the whole, or -1."""
        places = self.nodes.searchsorted(nodes).clip(max=len(self.nodes) - 1)
        return np.where(self.nodes[places] == nodes, places, -1)

    def rows(self, pairs: Ints) -> Ints:
        """(n, K) the place of each listed candidate among its own `pairs`, or -1."""
        rows, filled = np.full(self.listed.found.shape, -1), self.listed.found >= 0
        rows[filled] = rows_of(np.sort(self.own(self.listed.pairs(filled)), axis=1), pairs)
        return rows

    def missed(self, pairs: Ints, right: Floats) -> float:
        """The share of the matches that the keys seem to miss, by its `pairs`' chances.

        Its own search finds matches without a key, but only among the few rows that it holds. A
        match late in a list shows that others come after it, and so does a list full of matches.
        """
        listed = np.r_[right, 0][self.rows(pairs)]
        early, within = (part.sum(1).clip(max=1) for part in (listed[:, : KEPT // 2], listed))
        by_chance = np.repeat(right * ~self.asking[pairs].all(1), 2)  # and not drawn together
        anywhere = np.bincount(pairs.ravel(), by_chance, len(self.nodes)).clip(max=1)
        unlisted = (anywhere[self.own(self.listed.nodes)] - within).clip(0).sum()
        held = self.indexed[self.owner].sum() / (self.indexed @ self.population)
        unlisted *= (unlisted >= FEWEST_MISSED) / held
        missed = max(unlisted, (within - early).sum(), (listed.sum(1) > listed.shape[1] - 1).sum())
        return float(missed / (unlisted + within.sum() + FEWEST_MISSED / MISSED))


def _drawn(lists: list[Listed], size: int, mutual: bool, rng: np.random.Generator) -> Listed:
    """Rows are drawn by their first candidate, so that those that compete come together."""
    if not lists:
        none = np.empty((0, KEPT), np.int32)
        return Listed(none[:, 0], none, none.astype(np.float32))
    nodes = np.concatenate([one.nodes for one in lists])
    first = np.concatenate([one.found[:, 0] for one in lists])
    first = np.where((first < 0) | (np.bincount(first + 1)[first + 1] > CROWD), nodes, first)
    chosen = np.zeros(size, bool)
    lots = rng.random(size, np.float32)[np.minimum(first, nodes) if mutual else first]
    chosen[nodes] = lots < SAMPLED / len(nodes)
    drawn = (one.select(chosen[one.nodes]) for one in lists)
    return Listed(*map(np.concatenate, zip(*drawn, strict=True)))
