"""Compiled loops that cut values into blocking keys, and find the rows that share the rare ones."""

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.compute.kernels import compiled
from alignkit.compute.prefetching import prefetch
from alignkit.fields.indexes.kernels import FNV_PRIME, FNV_START, MIX
from alignkit.search.kernels import push

#: While an index is built, an entry is one number: a key's hash, and below it a row with that key.
ROW_BITS = 28
ROW = np.uint64(2**ROW_BITS - 1)
MOST_WORDS, MOST_KEYS = 16, 128  # of one value, and of one row
BRIEF, PAIRED, PAIR_SHARE = 11, 7, 0.1  # the letters of values that are paired, and how many are
PIECES = 7 + PAIRED  # the most keys that a value has beside its words
SHORT, LONG = 4, 8  # the letters in a piece
BYTES = 32  # of a row's signature, in which each of its keys sets one bit
SLOTS = 2**12  # of the table in which one row's search adds up
AHEAD = 16  # keys, for which memory is fetched early
BLANK, EQUAL, UNEQUAL = range(3)
FAINT = 0.01  # a common key with less than this share of a row's weight is not tested for


@compiled(_nrt=False)
def _piece(letters: Ints, first: int, second: int, half: int, salt: int) -> np.uint64:
    value = MIX * np.uint64(salt)
    for at in range(half):
        value = (value ^ np.uint64(letters[first + at])) * FNV_PRIME
        value = (value ^ np.uint64(letters[second + at])) * FNV_PRIME
    return value


@compiled(_nrt=False, error_model="numpy")
def cut(
    content: Ints,
    starts: Ints,
    owners: Ints,
    letters: Ints,
    shorts: Ints,
    rows: Ints,
    keys: Ints,
    shares: Floats,
) -> int:
    """The keys of values in ASCII, with their rows. Returns their number.

    They are a value's words, all its words in any order, all its letters, and its head, tail and
    two ends, of which one survives a typing error. They repeat each other, so each has a share.
    Any two short values of a row also make a key, which is rare where each of them is common.
    """
    count = of_row = paired = 0
    for value in range(len(owners)):
        if not value or owners[value] != owners[value - 1]:
            of_row, paired = count, 0
        start, length, words = count, 0, 0
        word, unordered, whole = FNV_START, np.uint64(0), FNV_START
        for at in range(starts[value], starts[value + 1] + 1):
            byte = content[at] if at < starts[value + 1] else np.uint8(0)
            byte = np.uint8(byte + 32 * (65 <= byte <= 90))
            if 48 <= byte <= 57 or 97 <= byte <= 122:
                letters[length], length = byte, length + 1
                word = (word ^ np.uint64(byte)) * FNV_PRIME
                whole = (whole ^ np.uint64(byte)) * FNV_PRIME
            elif word != FNV_START:
                if words < MOST_WORDS:
                    keys[count], count = word, count + 1
                unordered, word, words = unordered + word, FNV_START, words + 1
        if words > 1:
            keys[count], keys[count + 1], count = whole, unordered, count + 2
        for size in (SHORT, LONG):
            half = size // 2
            if size + 1 < length and (size == LONG or length < LONG + SHORT):
                keys[count] = _piece(letters, 0, half, half, 1)
                keys[count + 1] = _piece(letters, length - size, length - half, half, 2)
                count += 2
        if length > LONG + 1:
            keys[count], count = _piece(letters, 0, length - SHORT, SHORT, 3), count + 1
        share = np.sqrt(np.sqrt(min(words, MOST_WORDS)) / (count - start))
        own = count
        if 0 < length <= BRIEF and paired < PAIRED:
            for other in range(paired):
                keys[count], count = shorts[other] + unordered, count + 1
            shorts[paired], paired = unordered, paired + 1
        count = min(count, of_row + MOST_KEYS)
        for key in range(start, count):
            mixed = (keys[key] ^ keys[key] >> np.uint64(32)) * MIX
            rows[key], keys[key] = owners[value], mixed & ~ROW
            shares[key] = share if key < own else PAIR_SHARE
    return count


@compiled(_nrt=False)
def tell_equals(rows: Ints, spans: Ints, content: Ints, weights: Floats, found: Ints) -> None:
    """EQUAL where both nodes of a pair have one value and the same, and BLANK if either has none.

    `rows` and `spans` (P, 2, 2) say where each node's values, and their letters, start and end.
    """
    for pair in range(len(found)):
        ours, theirs = rows[pair, 0, 0], rows[pair, 1, 0]
        count, other_count = rows[pair, 0, 1] - ours, rows[pair, 1, 1] - theirs
        if not count or not other_count:
            found[pair] = BLANK
            continue
        one, other = spans[pair, 0, 0], spans[pair, 1, 0]
        length = spans[pair, 0, 1] - one
        equal = count == other_count == 1 and length == spans[pair, 1, 1] - other
        for at in range(length if equal else 0):
            equal &= content[one + at] == content[other + at]
        found[pair] = EQUAL if equal and weights[ours] == weights[theirs] else UNEQUAL


@compiled(_nrt=False)
def sign(rows: Ints, keys: Ints, signatures: Ints) -> None:
    """Byte 0 of a signature counts the row's keys."""
    for at in range(len(rows)):
        bit = _bit(keys[at])
        signatures[rows[at] * BYTES + (bit >> 3)] |= 1 << (bit & 7)
        signatures[rows[at] * BYTES] += 1


@compiled(_nrt=False)
def _bit(key: np.uint64) -> int:
    return 8 + int((np.int64(key >> np.uint64(ROW_BITS)) & 0xFFFF) * (8 * BYTES - 8) >> 16)


@compiled(_nrt=False)
def locate(keys: Ints, ranges: Ints, shift: int, heads: Ints, lists: Ints) -> None:
    """lists (keys, 2) where each key's rows start in the index, and their number.

    A head has the lower 32 bits of a key's hash, and below them that start. The hashes whose upper
    bits are r have the heads from ranges[r] on.
    """
    bits, half = np.uint64(shift), np.uint64(32)
    for at in range(len(keys)):
        if at + 2 * AHEAD < len(keys):  # two steps to a head, and each would miss the cache
            prefetch(ranges, np.int64(keys[at + 2 * AHEAD] >> bits))
            prefetch(heads, np.int64(ranges[keys[at + AHEAD] >> bits]))
        part, wanted = np.int64(keys[at] >> bits), np.uint32(keys[at] >> np.uint64(ROW_BITS))
        for head in range(ranges[part], ranges[part + 1]):
            if heads[head] >> half == wanted:
                start, stop = np.uint32(heads[head]), np.uint32(heads[head + 1])
                lists[at, 0], lists[at, 1] = start, stop - start


@compiled(_nrt=False, error_model="numpy", fastmath=True)
def search(
    asked: tuple[Ints, Ints, Ints, Floats],
    index: tuple[Ints, Ints],
    barred: tuple[Ints, Ints, Ints],
    budget: int,
    scratch: tuple[Ints, Ints, Floats, Ints, Ints, Floats],
    found: Ints,
    overlaps: Floats,
) -> None:
    """For each asked row, the indexed rows that share most of its keys, by their weights.

    Keys are read from the rarest on, until `budget` entries are read. The rows that these name are
    then tested for the other keys by their signatures.

    Args:
        asked: where each row's keys start; and the keys, their `locate`d lists and their weights.
        index: the rows of all lists, and the signatures.
        barred: (rows, 2) the indexed rows that each may not find, from the one up to the other;
            and (rules, rows) and (rules, indexed rows) values that may not differ, unless one is 0.
        scratch: three arrays of MOST_KEYS, and three of SLOTS zeros.
    """
    pointers, keys, lists, weights = asked
    rows, signatures = index
    own, ours, theirs = barred
    order, bits, rest, holders, slots, sums = scratch
    for row in range(len(found)):
        first, count, total = pointers[row], pointers[row + 1] - pointers[row], np.float32(0)
        for key in range(first + count, pointers[min(row + 2, len(found))]):
            prefetch(rows, lists[key, 0])
        for at in range(count):
            place, total = at, total + weights[first + at]
            while place and lists[order[place - 1], 1] > lists[first + at, 1]:
                order[place], place = order[place - 1], place - 1
            order[place] = first + at

        seen, left, tested = 0, budget, 0
        for key in order[:count]:
            start, length, weight = lists[key, 0], lists[key, 1], weights[key]
            if length > left:
                bits[tested], rest[tested] = _bit(keys[key]), weight
                tested += weight > FAINT * total
                # If even the rarest keys are common, some of their rows will do.
                length, weight = left * (seen <= found.shape[1]), np.float32(0)
            for entry in range(start, start + length):
                other = np.uint64(rows[np.uint64(entry)])
                slot, holder = other & np.uint64(SLOTS - 1), np.int32(other) + np.int32(1)
                while holders[slot] * (holders[slot] ^ holder):
                    slot = slot + np.uint64(1) & np.uint64(SLOTS - 1)
                slots[np.uint64(seen)], seen = slot, seen + (holders[slot] == 0)
                holders[slot], sums[slot] = holder, sums[slot] + weight
                prefetch(signatures, np.int64(other) * BYTES)
            left -= length

        scale, best = np.float32(np.sqrt(count)) / total, overlaps[row]
        for at in range(seen):
            slot = np.uint64(slots[at])
            candidate, shared = np.int64(holders[slot]) - 1, sums[slot]
            holders[slot], sums[slot], start = 0, 0, candidate * BYTES
            for key in range(tested):
                byte = signatures[np.uint64(start + (bits[key] >> 3))]
                shared += rest[key] * np.float32(byte >> (bits[key] & 7) & 1)
            overlap = shared * scale / np.sqrt(np.float32(signatures[np.uint64(start)]))
            if overlap > best[0] and not own[row, 0] <= candidate < own[row, 1]:
                allowed = True
                for rule in range(len(ours)):
                    one, two = ours[rule, row], theirs[rule, candidate]
                    allowed &= one == two or not one or not two
                if allowed:
                    push(best, found[row], overlap, candidate, 0)
