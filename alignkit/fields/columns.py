"""A graph's values, sorted into columns that could be compared."""

import re

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.graph import Graph
from alignkit.fields.contract import VALUES
from alignkit.fields.names import IRI, LONGEST, id_names
from alignkit.fields.options import FieldOptions
from alignkit.fields.parsing import in_base_units
from alignkit.io.readers.columns import plain
from alignkit.io.readers.nodes import PLACEHOLDERS, is_synonym

SERIAL = "it only counts rows; name it in fields.kinds to compare it"
FEWEST_SERIAL = 20  # fewer values cannot be told from a real sequence
LONGEST_TEXT = 3000
#: What a name weighs beside the main label, by the pattern of its key. The first that fits counts.
SCOPES = {r"(?i)(broad|narrow)_?synonym": 0.7, r"(?i)related_?synonym|hiddenLabel": 0.92}
SYNONYM, ACRONYM = 0.97, 0.75
MOST_RELATIONS = 12  # beyond these, neighbours are not told apart by their relation
MOST_NEIGHBOURS = 30  # a hub's neighbours are no description of it
NEIGHBOURS = "neighbours"
_PLACEHOLDER = rf"^[ \[\]()<>]*(?i-u:{'|'.join(map(pl.escape_regex, PLACEHOLDERS))})[ \[\]()<>]*$"

node, key, text = map(pl.col, ("node", "key", "text"))


def short(name: str) -> str:
    """A property's local name. Other keys stay as they are."""
    return re.sub(r"^.*[/#]", "", name.rstrip("/#")) if re.match(IRI, name) else name


def same_key(one: str, other: str) -> bool:
    return one == other or plain(short(one)) == plain(short(other)) != ""


class Columns:
    """The values of one graph that can be evidence.

    Attributes:
        tables: as in `Field`, by the key of the column or property.
        label: the key of the table that holds the labels and their synonyms, if there are any.
        left_out: why each other column is not compared. Some rows of a graph are told that.
        row_keys: a database's primary keys, in which duplicates differ.
    """

    def __init__(
        self,
        graph: Graph,
        options: FieldOptions,
        repeats: bool = False,
        left_out: dict[str, str] | None = None,
    ) -> None:
        labels, values = labels_and_values(graph)
        self.left_out, self.options = dict(left_out or {}), options
        self.keys = [*labels["key"].unique(maintain_order=True), *values["key"].unique().sort()]
        kept = []
        for table in labels, values:
            parts = table.partition_by("key", as_dict=True)
            for (name,), rows in parts.items():
                if any(same_key(name, ignored) for ignored in options.ignore):
                    self.left_out[name] = "in fields.ignore"
                elif left_out is not None or any(same_key(name, k) for k in options.named):
                    continue
                elif is_serial(rows):
                    self.left_out[name] = SERIAL
                elif repeats and table is values and _are_ids(rows, graph):
                    self.left_out[name] = "it holds the ids, in which duplicates differ"
            kept.append({k: rows for (k,), rows in parts.items() if k not in self.left_out})
        self.tables: dict[str, pl.DataFrame] = dict(sorted(kept[1].items()))
        self.row_keys = {k for k, rows in self.tables.items() if _end_ids(rows, graph)}
        self.label: str | None = next(iter(kept[0]), None)
        if self.label is not None:
            self.tables[self.label] = labels.filter(key.is_in(list(kept[0])))

    @property
    def labels(self) -> pl.DataFrame:
        return self.tables[self.label] if self.label else VALUES.to_frame()

    @property
    def may_count(self) -> list[str]:
        """The columns that could be serial in a graph of which these are some rows."""
        free = (k for k in self.tables if not any(same_key(k, n) for n in self.options.named))
        return [name for name in free if _numbered(self.tables[name]["text"])]

    def hashes(self, name: str, size: int) -> Ints:
        """(size,) for each node's first value in a column, or 0."""
        table = self.tables.get(name, VALUES.to_frame()).filter(node.is_first_distinct())
        values = np.zeros(size, np.uint64)
        values[table["node"].to_numpy()] = table["text"].hash()
        return values

    def find(self, name: str) -> str | None:
        return next((k for k in self.tables if same_key(name, k)), None)

    def joined(self, keys: list[str]) -> pl.DataFrame:
        """The values of columns that are parts of one value, such as a given name and a surname."""
        parts = [self.tables[k] for k in keys if k in self.tables]
        if len(parts) < 2:
            return parts[0] if parts else VALUES.to_frame()
        rows = pl.concat(parts).group_by("node", maintain_order=True)
        return rows.agg(key.first(), text.str.join(" "), pl.col("weight").first()).sort("node")


def labels_and_values(graph: Graph) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A graph's names and its other values, as in `Field`, without placeholders."""
    keyed = _cleaned(graph.keyed_labels)
    # Of a table's columns `name` and `title`, only the first names the node.
    keys = graph.keyed_labels["key"].unique(maintain_order=True)
    plain_keys = [k for k in keys if ":" not in k and not is_synonym(k)]
    main = sorted(plain_keys, key=lambda k: ("name" not in plain(k), k))[:1]
    apart = key.is_in([k for k in plain_keys if k not in main])
    own = id_names(graph).select("node", key=pl.lit("name"), value="text")
    labels = pl.concat([keyed.filter(~apart), _cleaned(own)]).sort("node", maintain_order=True)

    weight = pl.when(text.str.contains(r"^[\p{Lu}\d]{2,5}$")).then(ACRONYM).otherwise(SYNONYM)
    for pattern, scope in SCOPES.items():
        weight = pl.when(key.str.contains(pattern)).then(weight.clip(0, scope)).otherwise(weight)
    weight = pl.when(node.is_first_distinct()).then(1).otherwise(weight).cast(pl.Float32)
    labels = labels.with_columns(text.str.slice(0, LONGEST), weight=weight)
    others = _cleaned(pl.concat([graph.literals, graph.numbers], how="vertical_relaxed"))
    return labels, pl.concat([keyed.filter(apart), others]).sort("node", maintain_order=True)


def _cleaned(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.select("node", "key", text=pl.col("value").str.slice(0, LONGEST_TEXT), weight=1)
    rows = rows.cast(VALUES)
    rows = rows.with_columns(text=in_base_units(rows["text"]))
    return rows.filter(
        text.str.contains(r"[\pL\pN]"),
        ~text.str.contains(_PLACEHOLDER),
    )


def neighbour_names(graph: Graph, labels: pl.DataFrame, by_relation: bool) -> pl.DataFrame:
    """The main labels of each node's neighbours, as its values: a paper's authors, say."""
    main = labels.filter(node.is_first_distinct()).select(other="node", text="text")
    names = [short(relation) for relation in graph.relations] if by_relation else []
    forward = pl.Series(names or [NEIGHBOURS]).gather(graph.kinds if names else 0 * graph.kinds)
    ends = np.r_[graph.heads, graph.tails], np.r_[graph.tails, graph.heads]
    keys = pl.concat([forward, forward + " of" if names else forward])
    links = pl.DataFrame({"node": ends[0], "other": ends[1], "key": keys})
    links = links.cast({"node": pl.Int32, "other": pl.Int32}).unique()
    rows = links.filter(pl.len().over("node", "key") <= MOST_NEIGHBOURS).join(main, "other")
    return rows.select("node", "key", "text", weight=1).cast(VALUES).sort("node", "key", "text")


def is_serial(table: pl.DataFrame) -> bool:
    """Whether values only count rows, as 1, 2, 3 or Customer 1, Customer 2 do."""
    if not _numbered(texts := table["text"]):
        return False
    numbers = texts.str.extract(r"(\d+)").cast(pl.Float64)
    first, last = numbers.min(), numbers.max()
    return bool(first <= 2 and last < 1.1 * len(numbers))  # type: ignore[operator]


def _numbered(texts: pl.Series) -> bool:
    """Whether they all differ, and only in one number."""
    if len(texts) < FEWEST_SERIAL or not texts.head(FEWEST_SERIAL).str.contains(r"\d").all():
        return False
    texts = texts.str.strip_suffix(".0")
    return texts.str.replace(r"\d+", "0").n_unique() == 1 and texts.is_unique().all()


def _are_ids(table: pl.DataFrame, graph: Graph) -> bool:
    first = table.head(FEWEST_SERIAL)
    ids = graph.id_column.gather(first["node"])
    return table.height == graph.size and first["text"].equals(ids)


def _end_ids(table: pl.DataFrame, graph: Graph) -> bool:
    first = table.head(FEWEST_SERIAL).select("node", "text").iter_rows()
    return all(graph.id_column[n].endswith(f":{value}") for n, value in first)
