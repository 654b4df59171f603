"""First vectors from the nodes' names or features, in one space for both graphs."""

import warnings
from typing import Literal

import numpy as np
import polars as pl
import scipy.sparse as sp

from alignkit.arrays import Floats
from alignkit.core.errors import InputError
from alignkit.core.problem import Problem
from alignkit.fields.names import folded, names_of

Start = Literal["random", "names", "features"]
GRAM = 3
#: The random vector's length beside a description's, so that nodes described alike can part.
RANDOM_SHARE = 0.3


def started(problem: Problem, random: Floats, start: Start, seed: int) -> Floats:
    """(n1 + n2, d) vectors about as long as the `random` ones, which undescribed nodes keep.

    A random projection to d columns keeps the descriptions' cosines in expectation.
    """
    described = _grams(problem) if start == "names" else _features(problem)
    shape = described.shape[1], random.shape[1]
    vectors = described @ np.random.default_rng([seed, 5]).standard_normal(shape, np.float32)
    found, wanted = (np.linalg.norm(x, axis=1, keepdims=True) for x in (vectors, random))
    mixed = vectors * (wanted / found.clip(1e-12)) + RANDOM_SHARE * random
    return np.where(found > 0, mixed / np.hypot(1, RANDOM_SHARE), random).astype(np.float32)


def _grams(problem: Problem) -> sp.csr_array:
    """(n1 + n2, G) the inverse document frequency of each 3-gram that both graphs' names have."""
    source, target = (names_of(graph) for graph in problem.graphs)
    names = pl.concat([source, target.with_columns(pl.col("node") + problem.source.size)])
    text, in_source = pl.col("text"), pl.col("node") < problem.source.size
    grams = (
        names.with_columns(text=" " + folded(text) + " ")
        .filter(text.str.len_chars() >= GRAM)
        .with_columns(at=pl.int_ranges(text.str.len_chars() - (GRAM - 1)))
        .explode("at")
        .select("node", gram=text.str.slice(pl.col("at"), GRAM))
        .unique()
        .filter(in_source.n_unique().over("gram") == 2)
    )
    if grams.is_empty():
        raise InputError(
            "encoder.start=names needs names in both graphs, with some spelling in common. "
            "Give the nodes labels, or set encoder.start=random."
        )
    columns, size = grams["gram"].rank("dense").to_numpy().astype(np.int64) - 1, sum(problem.shape)
    weights = np.log(size / np.bincount(columns)).astype(np.float32)
    return sp.csr_array((weights[columns], (grams["node"], columns)), (size, len(weights)))


def _features(problem: Problem) -> Floats:
    """(n1 + n2, F) the features that both graphs have, standardised. A missing value is 0."""
    shared = [name for name in problem.source.feature_names if name in problem.target.feature_names]
    if not shared:
        raise InputError(
            "encoder.start=features needs numeric columns with the same names in both graphs. "
            "Give them in node tables, or set encoder.start=random."
        )
    values = np.concatenate(
        [
            np.asarray(graph.features)[:, list(map(graph.feature_names.index, shared))]
            for graph in problem.graphs
        ]
    )
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a constant column
        scaled = (values - np.nanmean(values, 0)) / np.nanstd(values, 0)
    return np.nan_to_num(scaled, posinf=0, neginf=0)
