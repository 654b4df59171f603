"""From two graphs to the fields that they can be compared by."""

from dataclasses import dataclass, field, replace

import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.errors import unknown
from alignkit.core.graph import Graph
from alignkit.fields.columns import (
    MOST_RELATIONS,
    labels_and_values,
    neighbour_names,
    same_key,
    short,
)
from alignkit.fields.correspondence import Columns, Correspondence, correspond
from alignkit.fields.kinds import is_serial, kind_of
from alignkit.fields.options import FieldOptions
from alignkit.fields.parsing import as_code
from alignkit.fields.types import is_type
from alignkit.io.readers.columns import plain

MOST_NUMBERS = 10  # more numeric columns than these are one vector
WITH_CODES = 0.2  # the share of names with a code, such as a model number, that makes them a field
WHOLE_RECORD, CODES_INSIDE, FEATURES = "all values", "codes in text", "features"

node, key, text = map(pl.col, ("node", "key", "text"))


@dataclass(frozen=True, eq=False)
class Found:
    """A field of the two graphs. Lists have the source's entry and then the target's.

    Attributes:
        keys: the columns or properties that it comes from; none if it is made from several fields.
        tables, vectors: as in `Field`.
        of_neighbours: whether its values are the names of a node's neighbours.
    """

    name: str
    kind: str
    tables: list[pl.DataFrame]
    keys: tuple[list[str], list[str]] = field(default_factory=lambda: ([], []))
    is_label: bool = False
    of_neighbours: bool = False
    vectors: tuple[Floats, Floats] | None = None


class Discovery:
    """Finds fields in two steps, since it takes likely pairs to see which columns correspond.

    Attributes:
        left_out: why each column that is not compared is not, by its name.
    """

    def __init__(self, graphs: list[Graph], options: FieldOptions) -> None:
        self.graphs, self.options = graphs, options
        self.left_out: dict[str, str] = {}
        self.labels, values = map(list, zip(*map(labels_and_values, graphs), strict=True))
        self.vectors = shared_features(*graphs)
        if self.vectors and graphs[0].feature_names and self.vectors[0].shape[1] <= MOST_NUMBERS:
            self.vectors = None
        if self.vectors:
            values = [
                v.filter(~key.is_in(g.feature_names)) for v, g in zip(values, graphs, strict=True)
            ]
        self.columns: list[Columns] = [
            {name: rows for (name,), rows in table.partition_by("key", as_dict=True).items()}
            for table in values
        ]
        self.label_keys = [t["key"].unique(maintain_order=True).to_list() for t in self.labels]
        self._check_options()
        self._leave_out()
        self._demote_labels()

    def first(self) -> list[Found]:
        """The fields that need no correspondence: labels, whole records and feature vectors."""
        found = []
        if all(table.height for table in self.labels):
            keys = self.label_keys[0], self.label_keys[1]
            kind = self._given_kind(keys) or "name"
            found.append(Found(_title(keys[0][:1], keys[1][:1]), kind, self.labels, keys, True))
        if all(side for side in self.columns) and (found or any(len(s) > 1 for s in self.columns)):
            found.append(Found(WHOLE_RECORD, "record", [self._record(side) for side in (0, 1)]))
        if self.vectors:
            empty = [table.clear() for table in self.labels]
            found.append(Found(FEATURES, "vector", empty, vectors=self.vectors))
        return found

    def rest(self, anchors: Ints, neighbours: bool) -> list[Found]:
        """The columns that correspond, and with `neighbours` the names along each relation."""
        given = [(self._key(0, a), self._key(1, b)) for a, b in self.options.pairs.items()]
        columns = [
            {k: rows for k, rows in side.items() if not is_type(k) or self._flat}
            for side in self.columns
        ]
        pairs = correspond(columns, anchors, [(a, b) for a, b in given if a and b])
        found = [self._field(one, columns) for one in pairs]
        for at, side in enumerate(columns):
            for name in side.keys() - {name for one in pairs for name in one.keys[at]}:
                self.left_out.setdefault(short(name), "no counterpart; counts among all values")
        if codes := self._codes_inside(found):
            found.append(codes)
        if neighbours and all(len(graph.heads) for graph in self.graphs):
            found += self._of_neighbours(anchors)
        return found

    @property
    def warnings(self) -> list[str]:
        serial = [name for name, why in self.left_out.items() if why == SERIAL]
        return [f"The field {name!r} was not compared: {SERIAL}." for name in serial]

    @property
    def _flat(self) -> bool:
        return not any(len(graph.heads) for graph in self.graphs)

    def _field(self, one: Correspondence, columns: list[Columns]) -> Found:
        tables = [
            _joined([side[k] for k in keys]) for side, keys in zip(columns, one.keys, strict=True)
        ]
        if one.recoding:
            tables[0] = tables[0].with_columns(text.replace(one.recoding))
        kind = self._given_kind(one.keys) or kind_of(short(one.keys[0][0]), tables)
        return Found(_title(*one.keys), kind, tables, one.keys)

    def _record(self, side: int) -> pl.DataFrame:
        main = self.labels[side].filter(node.is_first_distinct())
        return pl.concat([main, *self.columns[side].values()]).sort("node", maintain_order=True)

    def _codes_inside(self, found: list[Found]) -> Found | None:
        """Words such as DSC-W120, wherever they stand. Look-alikes differ in little else."""
        word = text.str.extract_all(r"[\pL\pN][\pL\pN./-]{3,}")
        mixed = text.str.contains(r"^.*(\d.*\pL|\pL.*\d|\d{5})") & (text.str.len_chars() >= 5)

        def codes(table: pl.DataFrame) -> pl.DataFrame:
            rows = table.filter(text.str.contains(r"\d")).with_columns(word).explode("text")
            return rows.with_columns(as_code(text)).filter(mixed)

        tables = [codes(table) for table in self.labels]
        shares = [
            a["node"].n_unique() / max(b["node"].n_unique(), 1)
            for a, b in zip(tables, self.labels, strict=True)
        ]
        if min(shares) < WITH_CODES:
            return None
        for one in found:
            if one.kind == "code":
                tables = [pl.concat([codes(b), a]) for a, b in zip(tables, one.tables, strict=True)]
        # A word that many nodes have, such as 1080p, identifies nothing.
        rare = [
            table.unique(["node", "text"], maintain_order=True).filter(pl.len().over("text") <= 3)
            for table in tables
        ]
        return Found(CODES_INSIDE, "code", [t.sort("node", maintain_order=True) for t in rare])

    def _of_neighbours(self, anchors: Ints) -> list[Found]:
        by_relation = all(0 < len(graph.relations) <= MOST_RELATIONS for graph in self.graphs)
        tables = (
            neighbour_names(g, t, by_relation)
            for g, t in zip(self.graphs, self.labels, strict=True)
        )
        columns = [
            {name: rows for (name,), rows in table.partition_by("key", as_dict=True).items()}
            for table in tables
        ]
        found = [self._field(one, columns) for one in correspond(columns, anchors, [])]
        return [
            replace(
                one,
                name=f"names of {one.name}" if not by_relation else f"{one.name} (names)",
                kind="category" if one.kind == "category" else "set",
                keys=([], []),
                of_neighbours=True,
            )
            for one in found
        ]

    def _given_kind(self, keys: tuple[list[str], list[str]]) -> str | None:
        given = self.options.kinds.items()
        return next(
            (kind for name, kind in given for k in keys[0] + keys[1] if same_key(name, k)), None
        )

    def _key(self, side: int, name: str) -> str | None:
        return next((k for k in self.columns[side] if same_key(name, k)), None)

    def _check_options(self) -> None:
        keys = [[*self.label_keys[side], *self.columns[side]] for side in (0, 1)]
        options, both = self.options, keys[0] + keys[1]
        for what, names, valid in (
            ("field in fields.kinds", options.kinds, both),
            ("field in fields.ignore", options.ignore, both),
            ("source field in fields.pairs", options.pairs, keys[0]),
            ("target field in fields.pairs", options.pairs.values(), keys[1]),
        ):
            for name in names:
                if not any(same_key(name, k) for k in valid):
                    raise unknown(what, name, set(map(short, valid)))

    def _leave_out(self) -> None:
        def reason(name: str, rows: pl.DataFrame) -> str | None:
            if any(same_key(name, ignored) for ignored in self.options.ignore):
                return "in fields.ignore"
            asked = self._given_kind(([name], [])) or any(
                same_key(name, k) for pair in self.options.pairs.items() for k in pair
            )
            return SERIAL if is_serial(rows) and not asked else None

        for side, labels in enumerate(self.labels):
            for name in self.label_keys[side]:
                if why := reason(name, labels.filter(key == name)):
                    self.left_out[short(name)] = why
                    self.labels[side] = self.labels[side].filter(key != name)
            for name, rows in list(self.columns[side].items()):
                if why := reason(name, rows):
                    self.left_out[short(name)] = why
                    del self.columns[side][name]

    def _demote_labels(self) -> None:
        """Labels are a plain column if the other graph has none, or the user pairs them."""
        paired = [
            [
                any(same_key(name, k) for k in self.label_keys[side][:1])
                for side, name in enumerate(pair)
            ]
            for pair in self.options.pairs.items()
        ]
        if all(table.height for table in self.labels) and all(a == b for a, b in paired):
            return
        for side, labels in enumerate(self.labels):
            if labels.height:
                self.columns[side][labels["key"][0]] = labels
                self.labels[side] = labels.clear()


SERIAL = "it only counts rows; name it in fields.kinds to compare it"


def shared_features(source: Graph, target: Graph) -> tuple[Floats, Floats] | None:
    """The columns of the two graphs' features that correspond: by name, or else by position."""
    if source.features is None or target.features is None:
        return None
    if not source.feature_names or not target.feature_names:
        same_width = source.features.shape[1] == target.features.shape[1]
        return (source.features, target.features) if same_width else None
    left, right = (
        {name.casefold(): column for column, name in enumerate(graph.feature_names)}
        for graph in (source, target)
    )
    shared = sorted(left.keys() & right.keys())
    return (
        source.features[:, [left[name] for name in shared]],
        target.features[:, [right[name] for name in shared]],
    )


def _joined(parts: list[pl.DataFrame]) -> pl.DataFrame:
    if len(parts) == 1:
        return parts[0]
    rows = pl.concat(parts).group_by("node", maintain_order=True)
    return rows.agg(key.first(), text.str.join(" "), pl.col("weight").first()).sort("node")


def _title(ours: list[str], theirs: list[str]) -> str:
    one, other = (" + ".join(map(short, keys)) for keys in (ours, theirs))
    return one if plain(one) == plain(other) else f"{one} / {other}"
