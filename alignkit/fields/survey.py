"""The schema, comparisons and candidate pairs of the nodes of several graphs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.graph import Graph
from alignkit.core.mapped import Arrays
from alignkit.core.pairs import distinct
from alignkit.fields import derived, further
from alignkit.fields.anchors import of_each_table
from alignkit.fields.columns import SERIAL, Columns, short
from alignkit.fields.comparisons import Comparison, compare, similarities
from alignkit.fields.competition import is_best
from alignkit.fields.constants import KNOTS
from alignkit.fields.contract import Comparator, Field
from alignkit.fields.indexes.folding import folded
from alignkit.fields.node_list import NodeList, row_hashes
from alignkit.fields.options import FieldOptions
from alignkit.fields.register import values_of
from alignkit.fields.rules import Rules, rule_values, ruled
from alignkit.fields.schema import SHARED, find_schema
from alignkit.fields.stored import StoredModel
from alignkit.fields.types import described, is_type
from alignkit.fields.weights import rarities
from alignkit.search import Similarity, SparseScores

T = TypeVar("T")
LARGE = 100_000  # nodes in each of two graphs, beyond which fewer candidates are sought
CANDIDATES, FEW_CANDIDATES = 9, 4  # for a node, from one comparison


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


class Trial(NamedTuple, Generic[T]):
    """A `fit` to a sample, with its `pairs` (P, 2) and their chances of being `right`."""

    fit: T
    pairs: Ints
    right: Floats


class Survey(NodeList):
    """Args:
        known: (K, 2) pairs that the user gave, which show what columns correspond.
        outside: further similarities over the N nodes, by name.
        neighbours: whether the names of a node's neighbours are a field. It takes two graphs.
        stored: an earlier model, whose schema and comparators' states are then kept.
        apart: (F, 2) pairs that the user forbids, and that are so no copies of each other.

    Attributes:
        fields: the values of each attribute of the `schema`.
        compared: the fields of text behind the comparisons, with those that no column holds.
        candidates: (P, 2) the distinct pairs that the comparisons proposed and the rules allow.
        anchors: (A, 2) the likeliest pairs before any fitting.
    """

    rarity: Floats | None = None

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
        super().__init__(graphs, repeats, asking)
        self.comparators = comparators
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
        self.distinct = self.first_copies(self._row_hashes, known, apart, asking)
        self.compared: list[Field] = []
        self._states = stored.states if stored else None

        whole = self._compare(further.vectors(self, self.columns))
        whole += self._compare(further.records(self, self.columns))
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
            own += self._compare(self.fields[-1:], keys | {"role": one.role})
        if len(self.fields) == 1 and not stored and _are_single_words(self.fields[0]):
            # Of a lone word, `parts` only says whether it is two edits away. Among many words some
            # are so by chance, and that step would make them lead their rivals.
            own = [one for one in own if one.description["comparator"] != "parts"]
        named = [one.name for one in ruled(self.schema, options)]
        values = {one.name: rule_values(one) for one in self.fields if one.name in named}
        self.rules = Rules(self.schema, values, options)
        if self.rules.parting:
            found = [self.search(one, self.count) for one in whole if one.proposes]
        own += self._compare(further.codes(self, self.fields, stored is not None))

        def search(comparisons: list[Comparison]) -> None:
            """Whole records find what most single fields would, but not names or odd codes."""
            for one in comparisons:
                names = one.description["kind"] == "name" and one.description["role"] != SHARED
                coded = small and one.description["kind"] in ("code", "set")
                if one.proposes and (names or coded or not found):
                    found.append(
                        self.search(one, self.count if names or not found else FEW_CANDIDATES)
                    )

        search(own)
        lending = further.lent(self, self.columns, self.schema)
        lent = [c for one in lending for c in compare(one, comparators, _NO_COLUMNS, self._states)]
        search(lent)
        own += lent
        self.anchors = _anchors(found, known)
        if neighbours:
            around = further.of_neighbours(self, self.columns, self.schema, self.anchors)
            search(near := [c for one in around for c in compare(one, comparators, _NO_COLUMNS)])
            whole += near
        self.comparisons = own + whole
        self.searches = [one for one in whole + own if one.proposes][:1] or self.comparisons
        found = found or [self.search(one, self.count) for one in self.comparisons]
        given = sample.pairs if sample else known[:0]
        self.candidates = self.allowed_of(np.concatenate([given, *map(_ends, found)]))

    def similarities(self, ours: Ints, theirs: Ints) -> Floats:
        """(P, F) in [0, 1], with NaN where a value is missing."""
        return similarities(self.comparisons, ours, theirs)

    def rarities(self, counts: Floats | None = None) -> Floats:
        """As `weights.rarities`. A sample is told their `rarity` in the whole tables."""
        if self.rarity is not None:
            return self.rarity
        return rarities(self.comparisons, np.ones(len(self.owner)) if counts is None else counts)

    def tried_on_sample(
        self, trial: Callable[["Survey", Callable[[Ints], Ints]], Trial[T]]
    ) -> T | None:
        """The fit that `trial` makes, if the candidates are yet to be chosen by one.

        It is handed the survey of a sample, and what gives nodes their numbers there, or -1.
        """
        return None

    def values_from(
        self, first: int, askers: int
    ) -> Iterator[tuple[Field, list[str], int, Arrays]]:
        """Each field, its keys, how many of the first `askers` nodes fill it, and `values_of`."""
        for field in dict.fromkeys([*self.fields, *self.compared]):
            keys, nodes = field.target["key"].unique().sort().to_list(), field.target["node"]
            yield (
                field,
                keys,
                nodes.filter(nodes < askers).n_unique(),
                values_of(field, first, keys),
            )

    def index_from(self, first: int) -> Arrays:
        """The index of blocking keys, if it has such, from the start of a graph on."""
        return {}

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

    def _compare(
        self, fields: Iterable[Field], about: dict[str, Any] | None = None
    ) -> list[Comparison]:
        found = []
        for field in fields:
            found += (own := compare(field, self.comparators, about or _NO_COLUMNS, self._states))
            self.compared += [field] * bool(own and field.vectors is None)
        return found

    def _row_hashes(self, at: int) -> Ints:
        return row_hashes(derived.whole_records(self.columns[at]), self.graphs[at].size)


class Fitted(dict[str, Any]):
    """A state that has not been stored yet. Its `survey` spares a register from indexing again."""

    survey: Survey


_NO_COLUMNS = {"source": [], "target": [], "role": SHARED}


def _about(name: str) -> dict[str, Any]:
    return {"name": name, "field": name, "kind": "scores", "comparator": "", **_NO_COLUMNS}


def _are_single_words(field: Field) -> bool:
    texts = field.target["text"].gather_every(1 + field.target.height // 10_000)
    return bool(2 * folded(texts).str.contains(" ").sum() < len(texts))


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
