"""The nodes of several graphs as one list: their schema, comparisons and candidate pairs."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.graph import Graph
from alignkit.core.pairs import distinct
from alignkit.fields import derived
from alignkit.fields.anchors import of_each_table
from alignkit.fields.columns import MOST_RELATIONS, SERIAL, Columns, neighbour_names, short
from alignkit.fields.comparisons import Comparison, compare, similarities
from alignkit.fields.competition import is_best
from alignkit.fields.constants import KNOTS
from alignkit.fields.contract import VALUES, Comparator, Field
from alignkit.fields.correspondence import correspond
from alignkit.fields.indexes.pairwise import spread
from alignkit.fields.kinds import kind_of
from alignkit.fields.options import FieldOptions
from alignkit.fields.rules import Rules, rule_values, ruled
from alignkit.fields.schema import SHARED, find_schema
from alignkit.fields.stored import StoredModel
from alignkit.fields.types import described, is_type
from alignkit.fields.weights import rarities
from alignkit.search import Similarity, SparseScores

LARGE = 100_000  # nodes in each of two graphs, beyond which fewer candidates are sought
CANDIDATES, FEW_CANDIDATES = 9, 4  # for a node, from one comparison
WITH_CODES = 0.2  # the share of names with a code, such as a model number, that makes them a field
SMALL_BLOCK = 30  # nodes that a rule leaves together, and that need no search


class Sample(NamedTuple):
    """What the survey of some rows is told of the tables from which they come.

    Attributes:
        population: for each graph, the number of nodes that its own stand for.
        searching, left_out: for each graph, as in `Survey` and `Columns`.
        pairs: (P, 2) further candidates.
    """

    population: list[int]
    searching: Mask
    left_out: list[dict[str, str]]
    pairs: Ints


class Survey:
    """Nodes are numbered through the graphs, N in all. A pair has its lower number first.

    Args:
        repeats: for each graph, whether it may hold duplicates.
        known: (K, 2) pairs that the user gave, which show what columns correspond.
        outside: further similarities over the N nodes, by name.
        neighbours: whether the names of a node's neighbours are a field. It takes two graphs.
        stored: an earlier model, whose schema and comparators' states are then kept.
        asking: (N,) the nodes that need candidates, if not all do.
        apart: (F, 2) pairs that the user forbids, and that are so no copies of each other.

    Attributes:
        owner: (N,) each node's graph.
        population: as in `Sample`.
        fields: the values of each attribute of the `schema`.
        compared: the fields of text behind the comparisons, with those that no column holds.
        candidates: (P, 2) the distinct pairs that the comparisons proposed and the rules allow.
        searching: for each graph, whether its nodes looked for candidates.
        distinct: (N,) the first node with the same values, in a graph that may hold duplicates.
            Only such first nodes are candidates.
        anchors: (A, 2) the likeliest pairs before any fitting.
        unscored: (N, RIVALS) the estimated scores of rivals that were not compared, if any.
    """

    population: list[int]
    starts: Ints
    searching: Mask

    def __init__(
        self,
        graphs: list[Graph],
        repeats: list[bool],
        known: Ints,
        comparators: dict[str, Comparator],
        options: FieldOptions,
        outside: Mapping[str, Similarity] = {},
        neighbours: bool = False,
        stored: StoredModel | None = None,
        asking: Mask | None = None,
        apart: Ints | None = None,
        sample: Sample | None = None,
    ) -> None:
        self._number(graphs, repeats, comparators, asking)
        self.columns = [
            Columns(graph, options, repeats[at], sample.left_out[at] if sample else None)
            for at, graph in enumerate(graphs)
        ]
        small = sorted(self.population)[-2:][0] <= LARGE and not sample
        self.count = CANDIDATES if small else FEW_CANDIDATES + 2
        # Of two graphs, a far larger one has few rivals to find in the other.
        sizes = np.diff(self.starts)
        if len(graphs) == 2 and not any(repeats) and (not small or sizes.max() > 3 * sizes.min()):
            self.searching[sizes.argmax()] = False
        if sample:
            self.population, self.searching = sample.population, sample.searching
        self.distinct = self._first_copies(known, apart, asking)
        self.compared: list[Field] = []
        self._states = stored.states if stored else None

        whole = self._vectors() + self._records()
        whole += [Comparison(n, n, one, True, _about(n), {}) for n, one in outside.items()]
        found = [self.search(one, self.count) for one in whole if one.proposes]
        likely = of_each_table(graphs, found, known, _anchors(found, known))
        self.schema = (
            stored.schema
            if stored
            else find_schema(self.columns, self.starts, likely, options, repeats)
        )
        if any(len(graph.heads) for graph in graphs):  # types then keep nodes apart by themselves
            self.schema = [one for one in self.schema if not is_type(one.name)]
        self.fields, own = [], []
        for one in self.schema:
            tables = (one.values(columns, at) for at, columns in enumerate(self.columns))
            self.fields.append(self.field(one.name, one.kind, tables, one.is_label))
            keys = {"source": one.columns[0], "target": one.columns[-1]}
            own += self._compare(self.fields[-1], keys | {"role": one.role})
        named = [one.name for one in ruled(self.schema, options)]
        values = {one.name: rule_values(one) for one in self.fields if one.name in named}
        self.rules = Rules(self.schema, values, options)
        if self.rules.parting:
            found = [self.search(one, self.count) for one in whole if one.proposes]
        own += self._codes()

        def search(comparisons: list[Comparison]) -> None:
            """Whole records find what most single fields would, but not names or odd codes."""
            for one in comparisons:
                names = one.description["kind"] == "name" and one.description["role"] != SHARED
                further = small and one.description["kind"] in ("code", "set")
                if one.proposes and (names or further or not found):
                    found.append(
                        self.search(one, self.count if names or not found else FEW_CANDIDATES)
                    )

        search(own)
        search(lent := self._lent())
        own += lent
        self.anchors = _anchors(found, known)
        if neighbours:
            search(near := self._of_neighbours())
            whole += near
        self.comparisons = own + whole
        self.searches = [one for one in whole + own if one.proposes][:1] or self.comparisons
        found = found or [self.search(one, self.count) for one in self.comparisons]
        given = sample.pairs if sample else known[:0]
        self.candidates = self.allowed_of(np.concatenate([given, *map(_ends, found)]))

    def _number(
        self,
        graphs: list[Graph],
        repeats: list[bool],
        comparators: dict[str, Comparator],
        asking: Mask | None,
    ) -> None:
        self.graphs, self.repeats, self.comparators = graphs, np.array(repeats), comparators
        self.population = [graph.size for graph in graphs]
        self.starts = np.cumsum([0, *self.population])
        self.owner = np.repeat(np.arange(len(graphs), dtype=np.int16), self.population)
        self.asking = np.ones(len(self.owner), bool) if asking is None else asking
        self.searching, self.rules = np.ones(len(graphs), bool), Rules([], {}, FieldOptions())
        self.rarity: Floats | None = None
        self.unscored: Floats | None = None

    def similarities(self, ours: Ints, theirs: Ints) -> Floats:
        """(P, F) in [0, 1], with NaN where a value is missing."""
        return similarities(self.comparisons, ours, theirs)

    def rarities(self, counts: Floats | None = None) -> Floats:
        """As `weights.rarities`. A sample is told their `rarity` in the whole tables."""
        if self.rarity is not None:
            return self.rarity
        return rarities(self.comparisons, np.ones(len(self.owner)) if counts is None else counts)

    def field(
        self, name: str, kind: str, tables: Iterable[pl.DataFrame], is_label: bool = False
    ) -> Field:
        """From a table for each graph."""
        moved = (
            t.with_columns(pl.col("node") + int(at))
            for t, at in zip(tables, self.starts, strict=False)
        )
        table = pl.concat(moved)
        return Field(name, kind, (len(self.owner),) * 2, table, table, is_label, graphs=self.owner)

    def search(self, one: Comparison, count: int, among: Mask | None = None) -> SparseScores:
        """The best `count` nodes that each node may match. Both may be limited to `among`."""
        size = len(self.owner)
        found: list[Ints] = [np.empty((0, 2), np.int64)]
        values = [np.empty(0, np.float32)]
        among = self.distinct == np.arange(size) if among is None else among
        for ours, theirs in self.rules.blocks(size) if self.asking.any() else ():
            ours, theirs = ours[(among & self.asking)[ours]], theirs[among[theirs]]
            if len(theirs) <= SMALL_BLOCK and self.rules.parting:
                _, row, column = spread(np.full(len(ours), len(theirs)))
                found.append(np.c_[ours[row], theirs[column]])
                continue
            for sources, targets in self._turns(
                *(np.bincount(n, minlength=size) > 0 for n in (ours, theirs))
            ):
                best = one.similarity.top(count + int((sources & targets).any()), sources, targets)
                found.append(np.c_[best.sources, best.targets])
                values.append(best.values)
        pairs, scores = np.concatenate(found), np.concatenate(values)
        if self.rules.parting:
            pairs = distinct(pairs)
            scores = one.similarity.at(*pairs.T)
        listed = SparseScores((size, size), pairs[:, 0], pairs[:, 1], scores)
        return listed.select(self.allows(*pairs.T) & np.isfinite(scores))

    def allows(self, ours: Ints, theirs: Ints) -> Mask:
        apart = self.owner[ours] != self.owner[theirs]
        return (apart | self.repeats[self.owner[ours]] & (ours != theirs)) & self.rules.allow(
            ours, theirs
        )

    def allowed_of(self, pairs: Ints) -> Ints:
        return distinct(np.sort(pairs[self.allows(*pairs.T)], axis=1))

    @cached_property
    def labels(self) -> list[pl.DataFrame]:
        return [columns.labels for columns in self.columns]

    @cached_property
    def described(self) -> Mask:
        sizes = np.diff(self.starts).tolist()
        return np.concatenate(list(map(described, self.columns, sizes)))

    @property
    def unpaired_keys(self) -> list[list[str]]:
        """For each graph, its columns of categories that no other graph has."""
        return [
            [
                key
                for key, table in columns.tables.items()
                if not any(key in one.columns[at] for one in self.schema)
                and 2 * table["text"].n_unique() < table["node"].n_unique()
            ]
            for at, columns in enumerate(self.columns)
        ]

    @cached_property
    def unpaired(self) -> list[Ints]:
        """(N,) a hash of each node's value in each of those, or 0."""
        return [
            np.pad(self.columns[at].hashes(key, stop - start), (start, len(self.owner) - stop))
            for at, keys in enumerate(self.unpaired_keys)
            for start, stop in [self.starts[at : at + 2]]
            for key in keys
        ]

    @property
    def left_out(self) -> dict[str, str]:
        """Why each column that is not compared by itself is not."""
        reasons: dict[str, str] = {}
        for at, columns in enumerate(self.columns):
            used = {key for one in self.schema for key in one.columns[at]}
            alone = sorted(key for key in columns.tables.keys() - used if not is_type(key))
            reasons |= dict.fromkeys(alone, "no counterpart; counts among all values")
            reasons |= columns.left_out
        return {short(key): why for key, why in reasons.items()}

    @property
    def description(self) -> dict[str, Any]:
        """For model.json."""
        return {
            "schema": [vars(one) for one in self.schema],
            "comparisons": [one.description for one in self.comparisons],
            "left_out": self.left_out,
            "similarities": list(KNOTS),
        }

    @property
    def state(self) -> dict[str, Any]:
        """The arrays that the comparators fitted, each under its comparison's number."""
        found = Fitted(
            (f"{at}.{k}", v)
            for at, one in enumerate(self.comparisons)
            for k, v in one.state.items()
        )
        found.survey = self
        return found

    @property
    def warnings(self) -> list[str]:
        serial = [name for name, why in self.left_out.items() if why == SERIAL]
        return [f"The field {name!r} was not compared: {SERIAL}." for name in serial]

    def _compare(self, field: Field, about: dict[str, Any] | None = None) -> list[Comparison]:
        found = compare(field, self.comparators, about or _NO_COLUMNS, self._states)
        if found and field.vectors is None:
            self.compared.append(field)
        return found

    def _row_hashes(self, at: int) -> Ints:
        return row_hashes(derived.whole_records(self.columns[at]), self.graphs[at].size)

    def _first_copies(self, known: Ints, apart: Ints | None, asking: Mask | None) -> Ints:
        first, known = np.arange(len(self.owner)), known if apart is None else np.r_[known, apart]
        for at in np.flatnonzero(self.repeats & (asking is None)).tolist():
            hashes = self._row_hashes(at)
            hashes[known[self.owner[known] == at] - self.starts[at]] = 0
            _, rows_first, copy = np.unique(hashes, return_index=True, return_inverse=True)
            own = first[self.starts[at] : self.starts[at + 1]]
            own[hashes > 0] = (self.starts[at] + rows_first[copy])[hashes > 0]
        return first

    def _turns(self, sources: Mask, targets: Mask) -> Iterable[tuple[Mask, Mask]]:
        """The graphs with duplicates search together, and each other graph outside itself."""
        turns = [(sources & self.repeats[self.owner], targets)]
        for graph in np.flatnonzero(~self.repeats & self.searching):
            turns.append((sources & (self.owner == graph), targets & (self.owner != graph)))
        return [turn for turn in turns if turn[0].any() and turn[1].any()]

    def _vectors(self) -> list[Comparison]:
        vectors = derived.shared_features(self.graphs)
        if not vectors or (
            self.graphs[0].feature_names and vectors[0].shape[1] <= derived.MOST_NUMBERS
        ):
            return []
        for graph, columns in zip(self.graphs, self.columns, strict=True):
            columns.tables = {
                k: t for k, t in columns.tables.items() if k not in graph.feature_names
            }
        field = self.field(derived.FEATURES, "vector", [VALUES.to_frame()])
        both = (np.concatenate(vectors),) * 2
        return self._compare(replace(field, vectors=both))

    def _records(self) -> list[Comparison]:
        tables = [columns.tables for columns in self.columns]
        labelled = all(columns.label for columns in self.columns)
        if max(map(len, tables)) < 2 and (
            labelled or len({key for own in tables for key in own}) < 2
        ):
            return []
        field = self.field(derived.WHOLE_RECORD, "record", map(derived.whole_records, self.columns))
        return self._compare(field)

    def _codes(self) -> list[Comparison]:
        labels = [field for field in self.fields if field.is_label]
        if not labels:
            return []
        inside = derived.codes_inside(labels[0].target)
        named, coded = (
            np.bincount(self.owner[table["node"].unique().to_numpy()], minlength=len(self.graphs))
            for table in (labels[0].target, inside)
        )
        if (coded < WITH_CODES * named).any() and self._states is None:
            return []
        table = derived.codes_of(self.fields)
        # A word that many nodes have, such as 1080p, identifies nothing.
        table = table.filter(pl.len().over("text") <= 3 * max(len(self.graphs), 2))
        field = self.field(derived.CODES_INSIDE, "code", [table])
        return self._compare(field)

    def _lent(self) -> list[Comparison]:
        """The identifiers of the rows that belong to a node, where all graphs have some."""
        found = []
        for one in self.schema if all(graph.relations for graph in self.graphs) else ():
            if one.kind == "code" and one.role != SHARED:
                tables = [
                    derived.lent(graph, one.values(columns, at))
                    for at, (graph, columns) in enumerate(
                        zip(self.graphs, self.columns, strict=True)
                    )
                ]
                if all(table.height for table in tables):
                    field = self.field(f"{one.name}{derived.LENT}", "code", tables)
                    found += compare(field, self.comparators, _NO_COLUMNS, self._states)
        return found

    def _of_neighbours(self) -> list[Comparison]:
        by_relation = all(0 < len(graph.relations) <= MOST_RELATIONS for graph in self.graphs)
        sides = []
        for at, (graph, columns) in enumerate(zip(self.graphs, self.columns, strict=True)):
            named = [one.values(columns, at) for one in self.schema if one.is_label]
            table = neighbour_names(graph, named[0] if named else VALUES.to_frame(), by_relation)
            sides.append(
                {key: rows for (key,), rows in table.partition_by("key", as_dict=True).items()}
            )
        found = []
        for one in correspond(sides, self.anchors - self.starts[:2], []):
            tables = [
                pl.concat(side[key] for key in keys).sort("node", maintain_order=True)
                for side, keys in zip(sides, one.keys, strict=True)
            ]
            tables[0] = tables[0].with_columns(pl.col("text").replace(one.recoding))
            title = " / ".join(dict.fromkeys(one.keys[0] + one.keys[1]))
            kind = "category" if kind_of(title, tables) == "category" else "set"
            name = f"{title} (names)" if by_relation else f"names of {title}"
            found += compare(self.field(name, kind, tables), self.comparators, _NO_COLUMNS)
        return found


class Fitted(dict[str, Any]):
    """A state that has not been stored yet. Its `survey` spares a register from indexing again."""

    survey: Survey


_NO_COLUMNS = {"source": [], "target": [], "role": SHARED}


def row_hashes(cells: pl.DataFrame, size: int) -> Ints:
    """(size,) equal for nodes that have the same `text` under each `key`, and 0 for a blank one."""
    hashes = np.zeros(size, np.uint64)
    np.add.at(hashes, cells["node"].to_numpy(), cells.select("key", "text").hash_rows().to_numpy())
    return hashes


def _about(name: str) -> dict[str, Any]:
    return {"name": name, "field": name, "kind": "scores", "comparator": "", **_NO_COLUMNS}


def _ends(found: SparseScores) -> Ints:
    return np.c_[found.sources, found.targets]


def _anchors(found: list[SparseScores], known: Ints) -> Ints:
    """The known pairs, and the better half of those in which each node is the other's best."""
    pairs = [known]
    for scores in found:
        best = scores.select(
            is_best(scores.sources, scores.values) & is_best(scores.targets, scores.values)
        )
        pairs.append(
            _ends(best.select(best.values >= np.median(best.values)) if len(best) > 40 else best)
        )
    return distinct(np.sort(np.concatenate(pairs), axis=1))
