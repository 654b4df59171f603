"""Compiled loops over sparse bags of tokens."""

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.compute.kernels import compiled
from alignkit.compute.prefetching import prefetch
from alignkit.search.kernels import kernel, push

#: A compressed sparse matrix (pointers, indices, values) after an array that links bags and nodes.
Rows = tuple[Ints, Ints, Ints, Floats]

#: A node's first bags, which meet all of another node's. The others meet only its first.
LEADING = 4


#: A token in a batch is one number of 64 bits: its bag, its level, its hash and its weight.
BAG, LEVEL, HASH = 52, 45, 22  # the lowest bit of each
UNIT = 2**20  # a weight of 1
MIX = np.uint64(0x9E3779B97F4A7C15)  # odd, so that multiplying by it loses nothing
FNV_START, FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
SPACE = ord(" ")


@compiled(_nrt=False)  # vector gathers are slower here than a plain loop
def cosines(
    source: Rows,
    target: Rows,
    rows: Ints,
    columns: Ints,
    keys: Ints,
    held: Floats,
    slots: Ints,
    out: Floats,
) -> None:
    """out[p] = the greatest product of a bag of rows[p] and a bag of columns[p].

    The bags of node u are first[u] to first[u + 1]. A bag goes into a hash table once for all
    consecutive pairs with its node. That has zeros at first, `keys` one above the tokens, and the
    weights in `held`. It stays in the cache, which an array of all tokens would not.
    """
    first, pointers, tokens, weights = source
    other_first, other_pointers, other_tokens, other_weights = target
    start, one, mask = 0, np.uint64(1), np.uint64(len(keys) - 1)
    while start < len(rows):
        node, stop = rows[start], start
        while stop < len(rows) and rows[stop] == node:
            out[stop] = -np.inf
            stop += 1
        for bag in range(first[node], first[node + 1]):
            for entry in range(pointers[bag], pointers[bag + 1]):
                slot = tokens[entry] & mask
                while keys[slot]:
                    slot = (slot + one) & mask
                keys[slot], held[slot] = tokens[entry] + one, weights[entry]
                slots[entry - pointers[bag]] = slot
            for pair in range(start, stop):
                if pair + 6 < len(columns):  # each step to a later pair's bag would miss the cache
                    prefetch(other_first, columns[pair + 6])
                    prefetch(other_pointers, other_first[columns[pair + 4]])
                    later = columns[pair + 2]
                    low, high = (
                        other_pointers[other_first[later]],
                        other_pointers[other_first[later + 1]],
                    )
                    for entry in range(low, min(high, low + 256), 16):
                        prefetch(other_tokens, entry)
                        prefetch(other_weights, entry)
                low, high = other_first[columns[pair]], other_first[columns[pair] + 1]
                if bag - first[node] >= LEADING:
                    high = min(high, low + LEADING)
                for other in range(low, high):
                    total = np.float32(0)
                    for entry in range(other_pointers[other], other_pointers[other + 1]):
                        at = np.uint64(entry)  # unsigned, which spares the check for negatives
                        slot, key = other_tokens[at] & mask, other_tokens[at] + one
                        while keys[slot] * (keys[slot] ^ key):  # one branch, and rarely taken
                            slot = (slot + one) & mask
                        total += held[slot] * other_weights[at]
                    if total > out[pair]:
                        out[pair] = total
            for entry in range(pointers[bag + 1] - pointers[bag]):
                keys[slots[entry]], held[slots[entry]] = 0, 0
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


@compiled(_nrt=False)
def fnv(content: Ints, starts: Ints, by_word: bool, rows: Ints, hashes: Ints) -> int:
    """Hash each text, or each of its words, note the text's number, and count them."""
    count = 0
    for row in range(len(starts) - 1):
        empty, value = True, FNV_START
        for at in range(starts[row], starts[row + 1]):
            byte = content[np.uint64(at)]
            if by_word and byte == SPACE:
                rows[count], hashes[count] = row, value
                count, empty, value = count + (not empty), True, FNV_START
            else:
                empty, value = False, (value ^ np.uint64(byte)) * FNV_PRIME
        rows[count], hashes[count] = row, value
        count += not (by_word and empty)
    return count


@compiled(_nrt=False)
def trigrams(codes: Ints, starts: Ints, most: Ints, rows: Ints, hashes: Ints) -> int:
    """Each letter with its neighbours, up to `most` for each text. Returns their number."""
    count = 0
    for row in range(len(starts) - 1):
        start, stop, last = starts[row], starts[row + 1], count + most[row]
        before, own = np.uint64(SPACE), np.uint64(SPACE)
        for at in range(start, stop + 1):
            after = np.uint64(codes[np.uint64(at)] if at < stop else SPACE)
            place = np.uint64(count)
            rows[place], hashes[place] = row, before << np.uint64(42) | own << np.uint64(21) | after
            count += (own != SPACE) & (count < last)
            before, own = own, after
    return count


@compiled(_nrt=False)
def fold(content: Ints, starts: Ints, out: Ints, ends: Ints) -> None:
    """ASCII texts as words in lower case, one space apart. Lone camelCase is split."""
    count = 0
    for row in range(len(starts) - 1):
        alone, parted, small = True, False, False
        for at in range(starts[row], starts[row + 1]):
            alone &= content[np.uint64(at)] != SPACE and content[np.uint64(at)] != 95
        for at in range(starts[row], starts[row + 1]):
            byte = content[np.uint64(at)]
            capital = 65 <= byte <= 90
            if capital or 97 <= byte <= 122 or 48 <= byte <= 57:
                if (parted and count > ends[row]) or (alone and small and capital):
                    out[count], count = SPACE, count + 1
                out[count], count, parted = byte + 32 * capital, count + 1, False
            else:
                parted = True
            small = 97 <= byte <= 122
        ends[row + 1] = count


@compiled(_nrt=False)
def strip(content: Ints, starts: Ints, out: Ints, ends: Ints) -> None:
    """ASCII texts in lower case, with only their letters, digits, pluses and hashes."""
    count = 0
    for row in range(len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            byte = content[np.uint64(at)]
            byte += 32 * (65 <= byte <= 90)
            out[np.uint64(count)] = byte
            count += (97 <= byte <= 122) | (48 <= byte <= 57) | (byte == 43) | (byte == 35)
        ends[row + 1] = count


@compiled(_nrt=False)
def pack(rows: Ints, hashes: Ints, weights: Floats, levels: Ints, bits: int, out: Ints) -> None:
    """Tokens as numbers that sort by bag, and then the rarest first. One weight may serve all."""
    for at in range(len(out)):
        token = np.int64(hashes[at] * MIX >> np.uint64(64 - bits))
        level = np.int64(levels[token]) if len(levels) else 0
        weight = min(np.int64(weights[at if len(weights) > 1 else 0] * UNIT + 0.5), 2**HASH - 1)
        out[at] = np.int64(rows[at]) << BAG | level << LEVEL | token << HASH | weight


@compiled(_nrt=False, error_model="numpy")
def unpack(
    packed: Ints, rarity: Floats, lengths: Floats, ends: Ints, tokens: Ints, values: Floats
) -> int:
    """Sorted tokens as vectors of those `lengths`, with the end of each. Returns the last end.

    A token that a bag has several times counts the root of its summed squared weights.
    """
    at = count = 0
    for bag in range(len(ends)):
        start, total = count, 0.0
        while at < len(packed) and np.int64(packed[at] >> np.uint64(BAG)) == bag:
            key, squares = np.int64(packed[at] >> np.uint64(HASH)), 0.0
            while at < len(packed) and np.int64(packed[at] >> np.uint64(HASH)) == key:
                squares += ((np.int64(packed[at]) & 2**HASH - 1) / UNIT) ** 2
                at += 1
            value = np.sqrt(squares) * rarity[key >> LEVEL - HASH & 2 ** (BAG - LEVEL) - 1]
            tokens[count], values[count] = key & 2 ** (LEVEL - HASH) - 1, value
            count, total = count + 1, total + value**2
        ends[bag], scale = count, lengths[bag] / max(np.sqrt(total), 1e-9)
        for entry in range(start, count):
            values[entry] *= scale
    return count


@compiled(_nrt=False)
def invert(rows: Rows, bags: Ints, limit: int, counts: Ints, lists: Rows) -> None:
    """For each token, the first `limit` of the `bags` that have it, by their place among those.

    `counts` starts with zeros. While `lists` has no room, they are only counted.
    """
    _, pointers, tokens, weights = rows
    _, starts, members, member_weights = lists
    for place in range(len(bags)):
        for entry in range(pointers[bags[place]], pointers[bags[place] + 1]):
            token = tokens[entry]
            if counts[token] < limit:
                if len(members):
                    at = starts[token] + counts[token]
                    members[at], member_weights[at] = place, weights[entry]
                counts[token] += 1
