"""How alike nodes' literals and numeric features are."""

import numpy as np
import polars as pl

from alignkit.arrays import Floats
from alignkit.graph import Graph
from alignkit.likeness import tokens
from alignkit.likeness.dense import Dense
from alignkit.likeness.names import LONGEST, folded
from alignkit.scores import Similarity

WORD = 0.5  # the weight of one word of a literal, beside the whole value


def literal_likeness(source: Graph, target: Graph) -> Similarity | None:
    """The TF-IDF cosine of all of two nodes' values and of their words.

    Keys seldom agree across graphs, so a value counts under any key, and once more under the same.
    """
    if source.literals.is_empty() or target.literals.is_empty():
        return None
    from alignkit.likeness.bags import Bags, Side

    shared_keys = list(set(source.literals["key"].unique()) & set(target.literals["key"].unique()))
    number = pl.col("value").str.slice(0, LONGEST).str.replace(r"^(-?\d+)\.0+$", "$1")
    sides = []
    for graph in (source, target):
        table = graph.literals.with_columns(folded(number)).filter(pl.col("value") != "")
        owners, bags = np.unique(table["node"].to_numpy(), return_inverse=True)
        keyed = table["key"].is_in(shared_keys).to_numpy()
        values, words = tokens.hashed(table["value"]), tokens.words(table["value"], WORD)
        parts = [
            tokens.Tokens(bags, ~values),
            tokens.Tokens(bags[keyed], (values * tokens.MIX + tokens.hashed(table["key"]))[keyed]),
            tokens.Tokens(bags[words.rows], words.hashes, WORD),
        ]
        sides.append(Side(graph.size, owners, np.ones(len(owners), np.float32), parts))
    return Bags(*sides)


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
    owners = [np.flatnonzero(known[side]) for side in sides]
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
