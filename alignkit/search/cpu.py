"""Exhaustive search and ranking on the CPU, in tiles that stay in the cache.

Each metric is a product plus one term for each node, so that scanning a tile is all that is left:
-|a - b|^2 = 2 a.b - |a|^2 - |b|^2, and -|a - b|_1 = 2 sum(min(a, b)) - sum(a) - sum(b).
"""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from alignkit.arrays import Floats, Ints, Mask
from alignkit.compute.threads import in_slices, workers
from alignkit.search import kernels
from alignkit.search.scores import Vectors

METRICS = {"dot": kernels.DOT, "l1": kernels.L1, "l2": kernels.L2}
ROWS, COLUMNS = 512, 512  # of a tile
ROUNDING = 4e-6  # bounds a tile's error, relative to the size of its terms


class _Tiles:
    """Scores against some targets, less the terms that depend on the source alone."""

    def __init__(self, scores: Vectors, columns: Ints) -> None:
        self.scores = scores
        self.depth = _round_up(
            scores.source.shape[1], kernels.DEPTH if scores.metric == "l1" else 1
        )
        self.width = min(COLUMNS, _round_up(len(columns), kernels.STRETCH))
        count = _round_up(len(columns), self.width) // self.width
        self.right = np.zeros((count, self.depth, self.width), np.float32)
        # The columns that fill up the last tile lose to every real one.
        self.bias = np.full((count, self.width), -np.inf, np.float32)
        for number in range(count):
            nodes = columns[number * self.width : (number + 1) * self.width]
            vectors = scores.target[nodes]
            self.right[number, : vectors.shape[1], : len(nodes)] = self._scaled(vectors).T
            self.bias[number, : len(nodes)] = self.own_term(vectors)
            if scores.target_bias is not None:
                self.bias[number, : len(nodes)] += scores.target_bias[nodes]

    def _scaled(self, vectors: Floats) -> Floats:
        return vectors if self.scores.metric == "dot" else 2 * vectors

    def own_term(self, vectors: Floats) -> Floats:
        if self.scores.metric == "dot":
            return np.zeros(len(vectors))
        terms = vectors if self.scores.metric == "l1" else np.square(vectors)
        return -terms.sum(1, dtype=np.float64)

    def sweep(self, rows: Ints) -> Iterator[tuple[int, Floats]]:
        """Each tile's number and products. The next tile overwrites them."""
        left = self.scores.source[rows]
        tile = np.empty((len(rows), self.width), np.float32)
        product: Callable[..., object] = np.matmul
        if self.scores.metric == "l1":
            left = np.pad(2 * left, [(0, 0), (0, self.depth - left.shape[1])])
            product = kernels.overlap
        for number, right in enumerate(self.right):
            product(left, right, tile)
            yield number, tile


def values(scores: Vectors, sources: Ints, targets: Ints) -> Floats:
    """(P,) scores without the source's bias. Equal vectors give equal values, bit for bit."""
    out = np.empty(len(sources), np.float32)
    rows, columns = (np.ascontiguousarray(nodes, np.int64) for nodes in (sources, targets))
    for nodes, size in zip((rows, columns), scores.shape, strict=True):
        if len(nodes) and not 0 <= nodes.min() <= nodes.max() < size:
            raise IndexError(f"Node numbers must be from 0 to {size - 1}.")
    vectors = scores.source, scores.target, METRICS[scores.metric]
    in_slices(
        lambda part: kernels.pair_values(*vectors, rows[part], columns[part], out[part]),
        len(out),
        ROWS * COLUMNS,
    )
    if scores.target_bias is not None:
        out += scores.target_bias[columns]
    return out


def best(scores: Vectors, k: int, rows: Ints, columns: Ints) -> Ints:
    """(len(rows), k) the positions in `columns` of each row's best targets, in no order."""
    tiles = _Tiles(scores, columns)
    heaps = np.full((len(rows), k), -np.inf, np.float32)
    found = np.tile(np.arange(k), (len(rows), 1))

    def search(part: slice) -> None:
        for number, tile in tiles.sweep(rows[part]):
            first = number * tiles.width
            kernels.keep_best(tile, tiles.bias[number], first, heaps[part], found[part])

    _by_rows(search, len(rows))
    return found


def best_in_cells(
    scores: Vectors, k: int, rows: Ints, columns: Ints, members: list[Ints], visits: Ints
) -> Ints:
    """As `best`, but each row reads only the cells that it `visits` (len(rows), p).

    `members` has each cell's positions in `columns`. A row's cells must hold at least k.
    """
    heaps = np.full((len(rows), k), -np.inf, np.float32)
    found = np.tile(np.arange(k), (len(rows), 1))
    starts = np.cumsum([0, *map(len, members)])

    def search(part: slice) -> None:
        cells = visits[part].ravel()
        ends = np.cumsum(np.bincount(cells, minlength=len(members)))
        visitors = np.split(part.start + np.argsort(cells) // visits.shape[1], ends[:-1])
        for start, own, asking in zip(starts, members, visitors, strict=False):
            tiles = _Tiles(scores, columns[own])
            for at in range(0, len(asking), ROWS):
                some = asking[at : at + ROWS]
                values, places = heaps[some], found[some]
                for number, tile in tiles.sweep(rows[some]):
                    first = int(start) + number * tiles.width
                    kernels.keep_best(tile, tiles.bias[number], first, values, places)
                heaps[some], found[some] = values, places

    _by_rows(search, len(rows), max(ROWS, -(-len(rows) // workers())))
    return np.concatenate(members)[found]


def ranks(scores: Vectors, pairs: Ints, rivals: list[Mask]) -> Floats:
    """Tiles settle the rivals that are clearly ahead or behind, and `values` settles the rest."""
    columns = np.flatnonzero(np.any(rivals, axis=0))
    result = np.ones((len(rivals), len(pairs)))
    if not len(columns):
        return result
    tiles = _Tiles(scores, columns)
    masks = np.zeros((len(rivals), tiles.bias.size), np.float32)
    masks[:, : len(columns)] = np.array(rivals)[:, columns]
    tile_masks = masks.reshape(len(rivals), -1, tiles.width).swapaxes(0, 1).copy()
    own, slack = values(scores, *pairs.T), _slack(scores, pairs[:, 0])

    def rank(part: slice) -> None:
        sources, partners = pairs[part].T
        centre = own[part] - tiles.own_term(scores.source[sources])
        low, high = ((centre + side * slack[part]).astype(np.float32) for side in (-1, 1))
        ahead = np.zeros((len(rivals), len(sources)))
        close = np.empty(len(sources) * tiles.width, np.int64)
        for number, tile in tiles.sweep(sources):
            mask = tile_masks[number]
            count = kernels.count_ahead(tile, tiles.bias[number], low, high, mask, ahead, close)
            if count:
                row, place = np.divmod(close[:count], tiles.width)
                targets = columns[number * tiles.width + place]
                lead = np.sign(values(scores, sources[row], targets) - own[part][row])
                share = (lead + 1) / 2 * (targets != partners[row])
                ahead += [np.bincount(row, share * one[place], len(sources)) for one in mask]
        result[:, part] += ahead

    _by_rows(rank, len(pairs))
    return result


def _slack(scores: Vectors, sources: Ints) -> Floats:
    """(P,) how far rounding may move the entries of each source's row in a tile."""
    if scores.metric == "l1":
        size = np.abs(scores.source[sources]).sum(1) + np.abs(scores.target).sum(1).max()
    else:
        left, right = (np.sqrt(np.einsum("nd,nd->n", x, x)) for x in (scores.source, scores.target))
        left = left[sources]
        size = left * right.max() if scores.metric == "dot" else (left + right.max()) ** 2
    if scores.target_bias is not None:
        size += np.abs(scores.target_bias).max(initial=0, where=np.isfinite(scores.target_bias))
    return ROUNDING * size


def _by_rows(work: Callable[[slice], None], size: int, step: int = ROWS) -> None:
    # Each thread multiplies and scans its own tiles, so BLAS must not start threads as well.
    with _blas().limit(limits=1, user_api="blas"):
        in_slices(work, size, step)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


def _round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple
