"""The baseline: the TF-IDF cosine of 3-grams, cut at the threshold that is best on the truth."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from alignkit import Graph

THRESHOLDS = np.arange(0, 1, 0.02)
BLOCK = 1000  # rows whose cosines are held at once
NEAREST = 20


def vectors(texts: list[str]) -> sp.csr_array:
    columns: dict[str, int] = {}
    padded = [f" {' '.join(text.lower().split())} " for text in texts]
    grams = [
        [columns.setdefault(text[at : at + 3], len(columns)) for at in range(len(text) - 2)]
        for text in padded
    ]
    rows = np.repeat(np.arange(len(texts)), list(map(len, grams)))
    cells = np.ones(len(rows), np.float32), (rows, [gram for own in grams for gram in own])
    counts = sp.csr_array(cells, (len(texts), len(columns) + 1))
    counts.data = (1 + np.log(counts.data)) * (
        1 + np.log(len(texts) / np.bincount(counts.indices)[counts.indices])
    ).astype(np.float32)
    return sp.diags_array(1 / np.sqrt(counts.power(2).sum(1) + 1e-9)) @ counts


def cosines(ours: sp.csr_array, theirs: sp.csr_array) -> Iterator[np.ndarray]:
    index = theirs.T.tocsr()
    for start in range(0, ours.shape[0], BLOCK):
        yield (ours[start : start + BLOCK] @ index).toarray()


def mutual_best(source: Graph, target: Graph) -> list[tuple[str, str, float]]:
    both = vectors(_texts(source) + _texts(target))
    choice, value, wanted = [], [], np.zeros(target.size)
    for block in cosines(both[: source.size], both[source.size :]):
        choice += block.argmax(1).tolist()
        value += block.max(1).tolist()
        wanted = np.maximum(wanted, block.max(0))
    best = {v: (u, s) for u, v, s in zip(source.ids, choice, value, strict=True) if s >= wanted[v]}
    return [(u, target.ids[v], s) for v, (u, s) in best.items()]


def components(table: pl.DataFrame) -> Iterator[np.ndarray]:
    """For each threshold, the groups that the rows' nearest neighbours above it form."""
    rows = vectors(table.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True))[:, 0])
    near, value = [], []
    for block in cosines(rows, rows):
        near.append(np.argpartition(-block, NEAREST, axis=1)[:, :NEAREST])
        value.append(np.take_along_axis(block, near[-1], 1))
    ends = np.repeat(np.arange(len(table)), NEAREST), np.concatenate(near).ravel()
    links = sp.csr_array((np.concatenate(value).ravel(), ends), (len(table), len(table)))
    for cut in THRESHOLDS[THRESHOLDS > 0]:
        yield connected_components(links >= cut, directed=False)[1]


def _texts(graph: Graph) -> list[str]:
    """All of a node's values, or else the end of its id."""
    joined = dict(graph.values.group_by("node").agg(pl.col("value").str.join(" ")).rows())
    ends = (name.rpartition("/")[2].rpartition("#")[2].replace("_", " ") for name in graph.ids)
    return [joined.get(node, end) for node, end in enumerate(ends)]
