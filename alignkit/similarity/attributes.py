"""How alike nodes' literals and numeric features are."""

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.graph import Graph
from alignkit.scores import Similarity
from alignkit.similarity import tokens
from alignkit.similarity.bags import Bags
from alignkit.similarity.dense import Dense
from alignkit.similarity.names import LONGEST, folded
from alignkit.similarity.tfidf import Side

WORD = 0.5  # the weight of one word of a literal, beside the whole value


def literal_likeness(source: Graph, target: Graph) -> Similarity | None:
    """The TF-IDF cosine of all of two nodes' values and of their words.

    Keys seldom agree across graphs, so a value counts under any key, and once more under the same.
    """
    number = pl.col("value").str.slice(0, LONGEST).str.replace(r"^(-?\d+)\.0+$", "$1")
    tables = [
        graph.literals.with_columns(folded(number)).filter(pl.col("value") != "").sort("node")
        for graph in (source, target)
    ]
    if any(table.is_empty() for table in tables):
        return None
    keys = list(set(tables[0]["key"].unique()) & set(tables[1]["key"].unique()))
    bags = Bags(_side(source.size, tables[0], keys), _side(target.size, tables[1], keys))
    return bags if bags.source.nnz else None


def _side(size: int, table: pl.DataFrame, shared_keys: list[str]) -> Side:
    owners, bag_of_row = np.unique(table["node"].to_numpy(), return_inverse=True)

    def cut(part: slice) -> list[tokens.Tokens]:
        first, last = np.searchsorted(bag_of_row, [part.start, part.stop]).tolist()
        rows, bags = table[first:last], bag_of_row[first:last] - part.start
        values, words = tokens.hashed(rows["value"]), tokens.words(rows["value"], WORD)
        keyed = values * tokens.MIX + tokens.hashed(rows["key"])
        shared = rows["key"].is_in(shared_keys).to_numpy()
        return [
            tokens.Tokens(bags, ~values),
            tokens.Tokens(bags[shared], keyed[shared]),
            tokens.Tokens(bags[words.rows], words.hashes, WORD),
        ]

    characters = int(table["value"].str.len_bytes().cast(pl.Int64).sum())
    return Side(size, owners, np.ones(len(owners), np.float32), characters, cut)


def feature_likeness(source: Graph, target: Graph) -> Similarity | None:
    """exp(-2 d), where d is the distance of standardised features and is 1 for a typical pair.

    Columns correspond by name, or by position if they have none. A missing value is the mean.
    """
    columns = _corresponding(source, target)
    if columns is None:
        return None
    both = np.ma.masked_invalid(np.concatenate(columns, dtype=np.float64))
    both = both[:, both.std(0).filled(0) > 0]
    if not both.shape[1]:
        return None
    scaled = ((both - both.mean(0)) / both.std(0)).filled(0) / np.sqrt(2 * both.shape[1])
    known = both.count(1) > 0
    sides = slice(source.size), slice(source.size, None)
    owners: list[Ints] = [np.flatnonzero(known[side]) for side in sides]
    vectors = [scaled[side][known[side]] for side in sides]
    return Dense((source.size, target.size), owners, vectors, lambda gap: np.exp(-2 * np.sqrt(gap)))


def _corresponding(source: Graph, target: Graph) -> tuple[Floats, Floats] | None:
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
