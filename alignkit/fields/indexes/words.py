"""Compiled loops that compare names word by word."""

from typing import Any

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.compute.kernels import compiled
from alignkit.compute.prefetching import prefetch

LONGEST_WORD = 30  # letters that are compared for typing errors
MISTYPED, SHORTENED = 0.9, 0.85  # what such a word counts, beside 1 for an equal one
NINE = ord("9")
# These allocate nothing, so they need no reference counts, which would dominate their loops.
kernel = compiled(_nrt=False, error_model="numpy")
inlined = compiled(_nrt=False, error_model="numpy", forceinline=True)


@kernel
def containment(names: Any, ours: Ints, theirs: Ints, scratch: Ints, out: Floats) -> None:
    """out[p] = the weighted share of one name's words that the other has, at the better end.

    `names` has the letters of all words, each word's start, each name's first word, and each
    word's hash and weight.
    """
    letters, starts, firsts, hashes, weights = names
    for pair in range(len(out)):
        if pair + 6 < len(out):  # each step to a later pair's words would miss the cache
            prefetch(firsts, theirs[pair + 6])
            word = firsts[theirs[pair + 4]]
            prefetch(starts, word)
            prefetch(hashes, word)
            prefetch(weights, word)
            prefetch(letters, starts[firsts[theirs[pair + 2]]])
        best = 0.0
        for end in range(2):
            one, other = (ours[pair], theirs[pair]) if end else (theirs[pair], ours[pair])
            held, lost, total = 0.0, 0.0, 1e-9
            for word in range(firsts[one], firsts[one + 1]):
                total += weights[word]
            for word in range(firsts[one], firsts[one + 1]):
                if total - lost < best * total:  # the other end is better
                    break
                share = 0.0
                for rival in range(firsts[other], firsts[other + 1]):
                    if hashes[word] == hashes[rival]:
                        share = 1.0
                low, high = starts[word], starts[word + 1]
                for rival in range(firsts[other], firsts[other + 1]):
                    if share < SHORTENED:
                        last = starts[firsts[other + 1]]
                        ends = low, high, starts[rival], starts[rival + 1], last
                        share = max(share, _likeness(letters, ends, scratch))
                held += share * weights[word]
                lost += (1 - share) * weights[word]
            best = max(best, held / total)
            if best > 0.999:
                break
        out[pair] = best


@inlined
def _likeness(letters: Ints, ends: Any, scratch: Ints) -> float:
    """Of two different words, letters[a:b] and letters[c:d]. The second's name ends at e."""
    a, b, c, d, e = ends
    size, other = b - a, d - c
    # Run together: the word is several of the other name's, or the end of one.
    for start in (c, d - size):
        if size >= 3 and c <= start <= e - size and (size > other or letters[a] > NINE):
            same = 0
            while same < size and letters[a + same] == letters[start + same]:
                same += 1
            if same == size:
                return MISTYPED if size > other else SHORTENED
    if letters[a] <= NINE and letters[c] <= NINE and min(size, other) < 5:
        return 0.0
    allowed = min(2, (max(size, other) + 1) // 4)
    if abs(size - other) <= allowed and min(size, other) > 2 and _near(letters, ends, allowed):
        edits = _edits(letters, a, min(size, LONGEST_WORD), c, min(other, LONGEST_WORD), scratch)
        if edits <= allowed:
            return MISTYPED**edits
    if letters[a] != letters[c]:
        return 0.0
    if size > other:
        a, b, c, d = c, d, a, b
    for at in range(c, d):  # Ltd stands in Limited, and J in John
        if a < b and letters[a] == letters[at]:
            a += 1
    return SHORTENED if a == b else 0.0


@inlined
def _near(letters: Ints, ends: Any, allowed: int) -> bool:
    """False for most words that are further apart: a letter that the other lacks takes an edit."""
    a, b, c, d, _ = ends
    ours = theirs = 0
    for at in range(a, min(b, a + LONGEST_WORD)):
        ours |= 1 << (letters[at] & 31)
    for at in range(c, min(d, c + LONGEST_WORD)):
        theirs |= 1 << (letters[at] & 31)
    ours, theirs = ours & ~theirs, theirs & ~ours
    for _ in range(allowed):
        ours, theirs = ours & ours - 1, theirs & theirs - 1
    return ours | theirs == 0


@kernel
def _edits(letters: Ints, a: int, size: int, c: int, other: int, rows: Ints) -> int:
    """The optimal string alignment distance, in three `rows` that take turns."""
    for j in range(other + 1):
        rows[0, j] = j
    for i in range(1, size + 1):
        now, last, before = i % 3, (i + 2) % 3, (i + 1) % 3
        rows[now, 0] = least = i
        for j in range(1, other + 1):
            x, y = a + i - 1, c + j - 1
            cost = rows[last, j - 1] + (letters[x] != letters[y])
            cost = min(cost, rows[last, j] + 1, rows[now, j - 1] + 1)
            if i > 1 and j > 1 and letters[x] == letters[y - 1] and letters[x - 1] == letters[y]:
                cost = min(cost, rows[before, j - 2] + 1)
            rows[now, j], least = cost, min(least, cost)
        if least > 2:
            return least
    return rows[size % 3, other]


@kernel
def numerals(parts: Any, ours: Ints, theirs: Ints, out: Floats) -> None:
    """out[p] = 1 less a half for each of the two names that has a numeral which the other lacks.

    `parts` has each name's first numeral, and each numeral's digits and letter. A numeral without
    a letter agrees with the same one that has it.
    """
    firsts, digits, letters = parts
    for pair in range(len(out)):
        out[pair] = 1
        for end in range(2):
            one, other = (ours[pair], theirs[pair]) if end else (theirs[pair], ours[pair])
            lacks = False
            for at in range(firsts[one], firsts[one + 1]):
                found = False
                for rival in range(firsts[other], firsts[other + 1]):
                    fits = letters[at] == letters[rival] or letters[at] * letters[rival] == 0
                    found |= fits and digits[at] == digits[rival]
                lacks |= not found
            out[pair] -= np.float32(0.5) * lacks
