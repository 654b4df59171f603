"""A graph's values, sorted into columns that could be compared."""

import re

import numpy as np
import polars as pl

from alignkit.core.graph import Graph
from alignkit.fields.contract import VALUES
from alignkit.fields.names import IRI, LONGEST, id_names
from alignkit.io.readers.columns import plain
from alignkit.io.readers.nodes import PLACEHOLDERS, is_synonym

LONGEST_TEXT = 3000
#: What a name weighs beside the main label, by the pattern of its key. The first that fits counts.
SCOPES = {r"(?i)(broad|narrow)_?synonym": 0.7, r"(?i)related_?synonym|hiddenLabel": 0.92}
SYNONYM, ACRONYM = 0.97, 0.75
MOST_RELATIONS = 12  # beyond these, neighbours are not told apart by their relation
MOST_NEIGHBOURS = 30  # a hub's neighbours are no description of it
NEIGHBOURS = "neighbours"

node, key, text = map(pl.col, ("node", "key", "text"))


def short(name: str) -> str:
    """A property's local name. Other keys stay as they are."""
    return re.sub(r"^.*[/#]", "", name.rstrip("/#")) if re.match(IRI, name) else name


def same_key(one: str, other: str) -> bool:
    return one == other or plain(short(one)) == plain(short(other)) != ""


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
    return rows.filter(
        text.str.contains(r"[\pL\pN]"),
        ~text.str.strip_chars(" []()<>").str.to_lowercase().is_in(PLACEHOLDERS),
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
