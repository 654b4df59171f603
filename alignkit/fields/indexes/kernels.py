"""Compiled loops over sparse bags of tokens."""

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.compute.kernels import compiled
from alignkit.search.kernels import kernel, push

#: A compressed sparse matrix (pointers, indices, values) after an array that links bags and nodes.
Rows = tuple[Ints, Ints, Ints, Floats]

#: A node's first bags, which meet all of another node's. The others meet only its first.
LEADING = 4


@compiled()  # vector gathers are slower here than a plain loop
def cosines(
    source: Rows, target: Rows, rows: Ints, columns: Ints, scratch: Floats, out: Floats
) -> None:
    """out[p] = the greatest product of a bag of rows[p] and a bag of columns[p].

    The bags of node u are first[u] to first[u + 1]. `scratch` holds one zero for each token. A bag
    is spread into it once for all consecutive pairs with its node.
    """
    first, pointers, tokens, weights = source
    other_first, other_pointers, other_tokens, other_weights = target
    start = 0
    while start < len(rows):
        node, stop = rows[start], start
        while stop < len(rows) and rows[stop] == node:
            out[stop] = -np.inf
            stop += 1
        for bag in range(first[node], first[node + 1]):
            for entry in range(pointers[bag], pointers[bag + 1]):
                scratch[tokens[entry]] = weights[entry]
            for pair in range(start, stop):
                low, high = other_first[columns[pair]], other_first[columns[pair] + 1]
                if bag - first[node] >= LEADING:
                    high = min(high, low + LEADING)
                for other in range(low, high):
                    total = np.float32(0)
                    for entry in range(other_pointers[other], other_pointers[other + 1]):
                        at = np.uint64(entry)  # unsigned, which spares the check for negatives
                        total += scratch[other_tokens[at]] * other_weights[at]
                    if total > out[pair]:
                        out[pair] = total
            for entry in range(pointers[bag], pointers[bag + 1]):
                scratch[tokens[entry]] = 0
        start = stop


@kernel
def shortlist(
    source: Rows, index: Rows, rows: Ints, sums: Floats, seen: Ints, heap: Floats, found: Ints
) -> None:
    """Write to found[i] the target nodes whose bags share the most with those of rows[i].

    A bag reads the index from its rarest token on, and stops before it has read len(seen) entries.
    `sums` holds one zero for each target bag.
    """
    first, pointers, tokens, weights = source
    owners, lists, members, member_weights = index
    for row in range(len(rows)):
        for place in range(len(heap)):
            heap[place] = 0
        for bag in range(first[rows[row]], first[rows[row] + 1]):
            count, budget = 0, len(seen) - 1
            for entry in range(pointers[bag], pointers[bag + 1]):
                start, stop = lists[tokens[entry]], lists[tokens[entry] + 1]
                if stop - start > budget:
                    if count:
                        break
                    stop = start + budget  # even the rarest token is common: some will do
                budget -= stop - start
                weight = weights[entry]
                for posting in range(start, stop):
                    member = members[np.uint64(posting)]
                    seen[np.uint64(count)] = member
                    count += int(sums[member] == 0)
                    sums[member] += weight * member_weights[np.uint64(posting)]
            for place in range(count):
                other = np.uint64(seen[place])
                if sums[other] > heap[0]:
                    # A node that another pair of bags has brought keeps its one place.
                    held = 0
                    for slot in range(len(heap)):
                        held += slot * int(found[row, slot] == owners[other])
                    if sums[other] > heap[held]:
                        push(heap, found[row], sums[other], owners[other], held)
                sums[other] = 0


@compiled()
def fnv(content: Ints, ends: Ints, out: Ints) -> None:
    """out[i] = the hash of the bytes from ends[i - 1] up to ends[i]."""
    start = 0
    for text in range(len(ends)):
        value = np.uint64(0xCBF29CE484222325)
        for at in range(start, ends[text]):
            value = (value ^ np.uint64(content[at])) * np.uint64(0x100000001B3)
        out[text], start = value, ends[text]
