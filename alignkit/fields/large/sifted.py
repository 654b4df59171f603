"""The survey of large tables. Blocking keys list the candidates, and few of those are compared.

The model is first fitted to a `Pilot`, and that fit shows which candidates to compare.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.compute.threads import in_slices
from alignkit.core.graph import Graph
from alignkit.core.mapped import Arrays, sections
from alignkit.core.pairs import SortedPairs, distinct
from alignkit.fields.builtin import DEFAULT
from alignkit.fields.comparisons import MISSING
from alignkit.fields.contract import VALUES, Comparator, Field
from alignkit.fields.large import blocks, room, sieve, stages, values
from alignkit.fields.large.blocking import Blocking, Listed
from alignkit.fields.large.pilot import MISSED, Pilot
from alignkit.fields.mixture import KEPT
from alignkit.fields.node_list import NodeList, row_hashes
from alignkit.fields.options import FieldOptions
from alignkit.fields.rules import Rules
from alignkit.fields.stored import StoredModel
from alignkit.fields.survey import Survey, Trial
from alignkit.jobs import parts

T = TypeVar("T")


class WeakKeys(Exception):
    """They miss matches, and the tables are small enough for the search by spelling."""


def by_keys_first(attempt: Callable[[FieldOptions], T], options: FieldOptions) -> T:
    """What `attempt`, which surveys and fits, returns. After `WeakKeys`, it works in memory."""
    with suppress(WeakKeys):
        return attempt(options)
    return attempt(options.model_copy(update={"in_memory": sys.maxsize}))


def is_large(
    graphs: list[Graph], comparators: dict[str, Comparator], options: FieldOptions
) -> bool:
    """Edges, vectors and a plugin's comparators need all nodes at hand, and have other searches."""
    return (
        max(graph.size for graph in graphs) > options.in_memory
        and comparators.keys() <= set(DEFAULT)
        and all(map(blocks.is_table, graphs))
    )


def surveyed(
    graphs: list[Graph],
    repeats: list[bool],
    known: Ints,
    comparators: dict[str, Comparator],
    options: FieldOptions,
    **more: Any,
) -> Survey:
    kind = Sifted if is_large(graphs, comparators, options) else Survey
    return kind(graphs, repeats, known, comparators, options, **more)


class Sifted(Survey):
    """The arguments are as for a `Survey`. It has no `candidates` until `sift` is called.

    Attributes:
        arrays: by section, what `values.values_in` gives, for all nodes.
    """

    def __init__(
        self,
        graphs: list[Graph],
        repeats: list[bool],
        known: Ints,
        comparators: dict[str, Comparator],
        options: FieldOptions,
        stored: StoredModel | None = None,
        asking: Mask | None = None,
        apart: Ints | None = None,
    ) -> None:
        NodeList.__init__(self, graphs, repeats, asking)
        self.comparators = comparators
        self.room, self.blocks = room.check(graphs), blocks.blocks_of(graphs, options.in_memory)
        self._left_out = [
            blocks.left_out(*one, options) for one in zip(graphs, repeats, strict=True)
        ]
        self.distinct = self.first_copies(self._row_hashes, known, apart, asking)
        self._indexed = self.searching
        if len(graphs) == 2 and not any(repeats):  # a far larger one has few rivals to find
            self._indexed = np.arange(2) == (graphs[0].size <= 3 * graphs[1].size)
            self.searching = ~self._indexed
        self._blocking = self._index(self._indexed)
        self._lists = self._listed()
        given = self._lists, self._indexed, self._left_out, known, options, stored
        self.pilot = Pilot(self, *given)
        self._store_values(options)
        self.schema, self.columns = self.pilot.schema, self.pilot.columns
        self.anchors, self.candidates = self.pilot.nodes[self.pilot.anchors], known[:0]
        self.fields, self.searches, self._missed = [], [], 0.0
        self._scored, self._similarity = SortedPairs(known[:0]), self._compared(known[:0])

    def tried_on_sample(self, trial: Callable[[Survey, Callable[[Ints], Ints]], Trial[T]]) -> T:
        found = trial(self.pilot, self.pilot.own)
        self.sift(found.pairs, found.right)
        return found.fit

    def sift(self, pairs: Ints, right: Floats) -> None:
        """Choose and compare the candidates, given the pilot's pairs and their chances."""
        self._missed, rows = self.pilot.missed(pairs, right), self.pilot.rows(pairs)
        if self._missed > MISSED and room.fits_in_memory(self.graphs, self.layout.options):
            raise WeakKeys
        self.candidates, self._lists = self._passing(np.r_[right, 0][rows]), []
        each, count = room.CANDIDATE + room.COMPARISON * len(self.comparisons), len(self.candidates)
        room.require(count * each, f"The {count:,} candidates")
        self._scored = SortedPairs(self.candidates)
        self._similarity = self._compared(self.candidates)

    def similarities(self, ours: Ints, theirs: Ints) -> Floats:
        if np.array_equal(pairs := np.c_[ours, theirs], self.candidates):
            return self._similarity
        rows = self._scored.rows_of(pairs)
        found = np.empty((len(rows), len(self.comparisons)), np.float32, "F")
        for column, own in zip(found.T, self._similarity.T, strict=True):
            column[:] = own[rows] if len(own) else 0
        found[rows < 0] = self._compared(pairs[rows < 0])
        return found

    def values_from(
        self, first: int, askers: int
    ) -> Iterator[tuple[Field, list[str], int, Arrays]]:
        for field in dict.fromkeys([*self.pilot.fields, *self.pilot.compared]):
            own = self.arrays[f"values/{field.name}"]
            filled = int(np.count_nonzero(np.diff(own["rows"][: askers + 1])))
            yield field, self.layout.keys, filled, values.from_node(own, first)

    def index_from(self, first: int) -> Arrays:
        wanted = self.starts[:-1] >= first
        index = (self._blocking if (wanted == self._indexed).all() else self._index(wanted)).index
        assert index is not None
        return {name: stages.streamed(array) for name, array in index.open().items()}

    @cached_property
    def labels(self) -> list[pl.DataFrame]:
        """Only signs and loose synonyms are looked for in them, and most tables have none."""
        field = next((one.name for one in self.schema if one.is_label), None)
        if field is None or not self.arrays[""]["telling"].any():
            return [VALUES.to_frame() for _ in self.graphs]
        own, keys = self.arrays[f"values/{field}"], self.layout.keys
        return [values.gathered(own, keys, np.arange(*ends)) for ends in pairwise(self.starts)]

    @cached_property
    def described(self) -> Mask:
        return self.arrays[""]["described"]

    @cached_property
    def unpaired(self) -> list[Ints]:
        return list(self._of_each("unpaired").values())

    @property
    def warnings(self) -> list[str]:
        missed = (
            "The tables are large, so rows were compared only if they share pieces of values. "
            f"A sample suggests that this misses {self._missed:.0%} of the matches. With enough "
            f"memory, fields.in_memory={max(self.population)} searches by spelling."
        )
        return super().warnings + [missed] * bool(self._missed > MISSED)

    def _passing(self, right: Floats) -> Ints:
        lists, whole = self._lists, (len(self.owner), not self.searching.all())
        claims = sieve.claims_on(lists, *whole)
        least = sieve.least_promise(self.pilot.listed, claims, right)
        if self.rules.parting:
            claims = sieve.claims_on(lists := self._listed(), *whole)
        found = [self.allowed_of(one.pairs(sieve.passes(one, claims, least))) for one in lists]
        return distinct(np.concatenate([self.candidates, *found]))

    def _row_hashes(self, at: int) -> Ints:
        def of_block(block: blocks.Block) -> Ints:
            return row_hashes(blocks.cells(block.read(), list(self._left_out[at])), block.size)

        own = [block for block in self.blocks if block.owner == at]
        return np.concatenate(in_slices(lambda part: of_block(own[part.start]), len(own), 1))

    def _index(self, graphs: Mask) -> Blocking:
        ends = zip(self.repeats, pairwise(self.starts.tolist()), strict=True)
        blocking = Blocking([*map(list, self._left_out)], [None if r else own for r, own in ends])
        own = [block for block in self.blocks if graphs[block.owner]]
        return blocking.indexed(own, self.distinct == np.arange(len(self.owner)), self.room.at_once)

    def _listed(self) -> list[Listed]:
        asked = (self.distinct == np.arange(len(self.owner))) & self.searching[self.owner]
        rules, count = list(self.rules.parting.values()), KEPT + max(len(self.graphs) - 2, 0)
        return self._blocking.listed(
            self.blocks, asked & self.asking, rules, count, self.room.at_once
        )

    def _store_values(self, options: FieldOptions) -> None:
        pilot = self.pilot
        keys = [key for graph in self.graphs for own in graph.keys.values() for key in own]
        self.layout = values.Layout(
            pilot.description,
            {one.name: (one.kind, one.is_label) for one in (*pilot.fields, *pilot.compared)},
            sorted({"name", *keys}),
            [columns.label for columns in pilot.columns],
            self._left_out,
            pilot.unpaired_keys,
            {name: array for name, array in pilot.state.items() if name.endswith(".orders")},
            options,
            self.comparators,
        )
        state = {f"state/{name}": array for name, array in pilot.state.items()}
        self._known = parts.digest(pilot.description, *state.values())
        self._values = stages.joined(
            "Preparing values",
            partial(values.values_in, self.layout),
            self.blocks,
            self._known,
            self.room.at_once,
            lambda found: values.joined(found) | state,
        )
        self.arrays = sections(self._values.open())
        hashes = self._of_each("hashes")
        self.comparisons = [
            replace(
                one, similarity=MISSING, values=None if one.values is None else hashes[one.field]
            )
            for one in pilot.comparisons
        ]
        self.rules, rarity = Rules(pilot.schema, self._of_each("rules"), options), self.rarities()
        pilot.rarity = np.asfortranarray(rarity[pilot.nodes])
        self.rarity = None if self.searching.all() else rarity  # entities count once, as they form
        stages.release(self.described)

    def _of_each(self, what: str) -> dict[str, Ints]:
        parted = ((name.partition("/"), own) for name, own in self.arrays.items())
        return {name: own[""] for (start, _, name), own in parted if start == what}

    def _compared(self, pairs: Ints) -> Floats:
        work = partial(
            values.similarities_in, self.layout, stages.opened(self._values), self.starts
        )
        size = self.room.pairs
        items = [pairs[at : at + size] for at in range(0, len(pairs), size)]
        results: Iterator[Arrays] = map(work, items)
        if len(items) > 1:
            stage = "Comparing candidates"
            results = stages.each(
                parts.current(), stage, work, items, self._known, self.room.at_once
            )
        found = np.empty((len(pairs), len(self.comparisons)), np.float32, "F")
        for at, result in enumerate(results):
            found[at * size :][:size] = result["similarity"].T
        return found
