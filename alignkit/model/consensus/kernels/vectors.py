"""Dense node vectors: spreading them along edges and scaling them, on all cores."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats
from alignkit.compute.prefetching import prefetch
from alignkit.model.consensus.kernels.compiling import inner, kernel, over_ranges

AHEAD = 12  # how many rows early a vector is asked for; past the cache, waiting is the main cost


def random_labels(rng: np.random.Generator, count: int, width: int) -> Floats:
    """(count, width) signs: nearly orthogonal stand-ins for one-hot vectors."""
    return rng.integers(0, 2, (count, width), np.int8).astype(np.float32) * 2 - 1


def symmetric_normalised(adjacency: sp.csr_array) -> sp.csr_array:
    """D^-1/2 A D^-1/2, with 1 added to each degree."""
    scale = sp.diags_array((adjacency.sum(1) + 1).astype(np.float32) ** -0.5)
    return sp.csr_array(scale @ adjacency @ scale)


def spread(matrix: sp.csr_array, vectors: Floats) -> Floats:
    """`matrix @ vectors` in float32."""
    out = np.empty((matrix.shape[0], vectors.shape[1]), np.float32)
    start, columns = (
        matrix.indptr.astype(np.int64, copy=False),
        matrix.indices.astype(np.int32, copy=False),
    )
    values = matrix.data.astype(np.float32, copy=False)

    def work(low: int, high: int) -> None:
        _spread(start[low : high + 1], columns, values, vectors, out[low:high])

    over_ranges(work, len(out), 2048)
    return out


def blend(vectors: Floats, others: Floats, weights: Floats | float, unit: bool) -> Floats:
    """Add `weights` (n,) times `others` to `vectors` (n, d) in place, then perhaps scale to 1."""
    factors = np.broadcast_to(weights, len(vectors)).astype(np.float32)

    def work(low: int, high: int) -> None:
        _blend(vectors[low:high], others[low:high], factors[low:high], unit)

    over_ranges(work, len(vectors), 8192)
    return vectors


def to_unit(vectors: Floats) -> Floats:
    """Scale rows to length 1 in place. Rows of zeros stay."""
    return blend(vectors, vectors, 0.0, unit=True)


@inner
def _ask_for(vectors: Any, rows: Any, place: int) -> None:
    vector = vectors[rows[min(place, len(rows) - 1)]]
    for i in range(0, len(vector), 16):  # 16 floats fill a cache line
        prefetch(vector, i)


@kernel
def _spread(start: Any, columns: Any, values: Any, vectors: Any, out: Any) -> None:
    for row in range(len(out)):
        total = out[row]
        for i in range(len(total)):
            total[i] = 0
        for entry in range(start[row], start[row + 1]):
            _ask_for(vectors, columns, entry + AHEAD)
            vector, value = vectors[columns[entry]], values[entry]
            for i in range(len(total)):
                total[i] += value * vector[i]


@kernel
def _blend(vectors: Any, others: Any, factors: Any, unit: bool) -> None:
    for row in range(len(vectors)):
        vector, other, factor = vectors[row], others[row], factors[row]
        if factor:
            for i in range(len(vector)):
                vector[i] += factor * other[i]
        if unit:
            square = np.float32(1e-12)  # keeps what is only rounding error short
            for i in range(len(vector)):
                square += vector[i] * vector[i]
            scale = np.float32(1) / np.sqrt(square)
            for i in range(len(vector)):
                vector[i] *= scale
