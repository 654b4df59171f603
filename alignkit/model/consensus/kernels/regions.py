"""Sketches of the matches one and two steps from each node.

Each target has a label of 64 random signs, and each node carries the labels of its likely partners.
With X (n, 64) what the nodes carry and S = D^-1/2 A D^-1/2, where 1 is added to each degree,

    near = S X,  far = S near - diag(S S) X,  sketch = unit(unit(far) + unit(near) / 2)

On a large graph the time goes into fetching neighbours' vectors. So a label is a hash and is not
stored, and a vector is 64 bytes, which is one line of the cache.
"""

from typing import Any, NamedTuple

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.compute.prefetching import prefetch
from alignkit.model.consensus.kernels.compiling import inner, kernel
from alignkit.model.consensus.slots import Links

WIDTH = 64
AHEAD = 16  # how many edges early a neighbour is asked for
BYTE = np.float32(127)
UNIT = 2 * BYTE  # the length of a sketch. Hardly any entry of a random unit vector is above a half
ROUNDING = np.float32(500)  # 100 times the squared error of a vector that is rounded to integers
TINY = np.float32(1e-20)


class Carried(NamedTuple):
    """Node u carries the labels of `partners[u]`, by its descending `weights[u]`, both (n, W).

    The weights include `Links.scale`. The `salt` changes all labels.
    """

    partners: Ints
    weights: Floats
    salt: int


def near(low: int, high: int, links: Links, carried: Carried) -> tuple[Ints, Floats]:
    """The rows of D^-1/2 near for a range of nodes, as bytes and the worth of 1 in each row."""
    out = np.empty((high - low, WIDTH), np.int8), np.empty(high - low, np.float32)
    _near(low, links, carried, np.empty(WIDTH, np.float32), *out)
    return out


def far(low: int, high: int, links: Links, carried: Carried, nearby: Ints, worth: Floats) -> Ints:
    """The sketches of a range of nodes, from all the rows of `near`."""
    out = np.empty((high - low, WIDTH), np.int8)
    _far(low, links, carried, nearby, worth, np.empty(WIDTH, np.float32), out)
    return out


def as_sketches(units: Floats) -> Ints:
    """Unit vectors (n, 64) in bytes."""
    return np.rint(units * UNIT).clip(-BYTE, BYTE).astype(np.int8)


def cosines(left: Ints, sources: Ints, right: Ints, targets: Ints) -> Floats:
    """(P,) for P pairs of sketches."""
    out = np.empty(len(sources), np.float32)
    _cosines(left, sources, right, targets, out)
    return out


def shared_neighbours(links: Links, nodes: Ints, others: Ints) -> Ints:
    """(P, 2) for P pairs in one graph: the neighbours in common, and 1 if an edge joins them."""
    out = np.empty((len(nodes), 2), np.int32)
    _shared_neighbours(links, nodes, others, out)
    return out


def neighbour_sums(low: int, high: int, links: Links, values: Floats) -> Floats:
    """For a range of nodes, the sum of the `values` (n,) of each one's neighbours."""
    out = np.empty(high - low, np.float32)
    _neighbour_sums(low, links, values.astype(np.float32, copy=False), out)
    return out


@kernel
def _neighbour_sums(low: int, links: Links, values: Any, out: Any) -> None:
    for row in range(len(out)):
        total = 0.0
        for edge in range(links.start[low + row], links.start[low + row + 1]):
            prefetch(values, links.neighbours[min(edge + 4 * AHEAD, len(links.neighbours) - 1)])
            total += values[links.neighbours[edge]]
        out[row] = total


@inner
def _add_labels(total: Any, carried: Carried, node: int, factor: Any) -> None:
    for place in range(carried.weights.shape[1]):
        weight = factor * carried.weights[node, place]
        if weight == 0:
            break
        # SplitMix64
        bits = np.uint64(carried.salt + carried.partners[node, place])
        bits *= np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> np.uint64(31)
        for i in range(WIDTH):
            total[i] += weight if bits >> np.uint64(i) & np.uint64(1) else -weight


@kernel
def _near(low: int, links: Links, carried: Carried, total: Any, out: Any, worth: Any) -> None:
    last = len(links.neighbours) - 1
    for row in range(len(out)):
        u = low + row
        for i in range(WIDTH):
            total[i] = 0
        for edge in range(links.start[u], links.start[u + 1]):
            later = links.neighbours[min(edge + AHEAD, last)]
            prefetch(carried.partners[later], 0)
            prefetch(carried.weights[later], 0)
            _add_labels(total, carried, np.int64(links.neighbours[edge]), np.float32(1))
        most = TINY
        for i in range(WIDTH):
            most = max(most, abs(total[i]))
        factor = BYTE / most
        for i in range(WIDTH):
            out[row, i] = np.int32(np.rint(total[i] * factor))
        worth[row] = links.scale[u] * links.scale[u] / factor if most > TINY else 0


@kernel
def _far(
    low: int, links: Links, carried: Carried, nearby: Any, worth: Any, total: Any, out: Any
) -> None:
    last = len(links.neighbours) - 1
    for row in range(len(out)):
        u = low + row
        back = square = np.float32(0)
        for i in range(WIDTH):
            total[i] = 0
        for edge in range(links.start[u], links.start[u + 1]):
            later, a = links.neighbours[min(edge + AHEAD, last)], links.neighbours[edge]
            prefetch(nearby[later], 0)
            prefetch(worth, later)
            prefetch(links.scale, later)
            vector, weight = nearby[a], worth[a]
            back += links.scale[a] * links.scale[a]
            square += ROUNDING * weight * weight  # keeps what is only rounding error short
            for i in range(WIDTH):
                total[i] += weight * np.float32(vector[i])
        _add_labels(total, carried, u, -back)
        own, own_square = nearby[u], TINY
        for i in range(WIDTH):
            square += total[i] * total[i]
            own_square += np.float32(own[i]) * np.float32(own[i])
        factor = np.float32(1) / np.sqrt(square + TINY)
        own_factor, square = np.float32(0.5) / np.sqrt(own_square), TINY
        for i in range(WIDTH):
            total[i] = factor * total[i] + own_factor * np.float32(own[i])
            square += total[i] * total[i]
        factor = UNIT / np.sqrt(max(square, np.float32(0.25)))
        for i in range(WIDTH):
            out[row, i] = np.int32(np.rint(min(max(total[i] * factor, -BYTE), BYTE)))


@kernel
def _cosines(left: Any, sources: Any, right: Any, targets: Any, out: Any) -> None:
    for pair in range(len(out)):
        prefetch(right[targets[min(pair + AHEAD, len(out) - 1)]], 0)
        ours, theirs, total = left[sources[pair]], right[targets[pair]], np.int32(0)
        for i in range(WIDTH):
            total = np.int32(total + ours[i] * theirs[i])
        out[pair] = np.float32(total) / (UNIT * UNIT)


@inner
def _place(nodes: Any, low: int, high: int, node: int) -> int:
    """The first place from `low` whose node is not below `node`, or else the last."""
    length = high - low
    while length > 1:
        half = length >> 1
        low += half * (nodes[low + half - 1] < node)
        length -= half
    return low


@kernel
def _shared_neighbours(links: Links, nodes: Any, others: Any, out: Any) -> None:
    start, neighbours = links.start, links.neighbours
    for pair in range(len(out)):
        prefetch(start, others[min(pair + AHEAD, len(out) - 1)])
        prefetch(neighbours, start[others[min(pair + AHEAD // 2, len(out) - 1)]])
        few, many = nodes[pair], others[pair]
        if start[few + 1] - start[few] > start[many + 1] - start[many]:
            few, many = many, few
        shared = joined = 0
        for node in neighbours[start[few] : start[few + 1]]:
            shared += neighbours[_place(neighbours, start[many], start[many + 1], node)] == node
            joined |= node == many
        out[pair, 0], out[pair, 1] = shared, joined
