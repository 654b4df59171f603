"""Compares names word by word, by what the words mean.

With c(a, b) the likeness of two words and r(a) a word's rarity, name A is covered by name B to

    sum over a in A of r(a) max over b in B of c(a, b)  /  sum over a in A of r(a),

and the similarity is the geometric mean of both directions.
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.compute.kernels import compiled
from alignkit.compute.threads import in_slices
from alignkit.fields.indexes.pairwise import Pairwise
from alignkit.search import Similarity, SparseScores

MOST_WORDS = 12  # of one name
UNRELATED = 0.2  # the cosine that two words of one topic reach
SYNONYMOUS = 0.9  # two words or names that share a sense, which need not be the one that is meant
STEM, LETTERS = 5, 24  # the fewest letters that kindred words start with, and the most that count
kernel = compiled(_nrt=False, error_model="numpy", fastmath=True)


class Lexicon(NamedTuple):
    """The B names of `size` nodes, made of V distinct words.

    Attributes:
        owners, weights: (B,) each name's node, ascending, and a factor on its similarities.
        whole_senses, senses: (B, S) and (V, S) numbers in the thesaurus, filled up with -1.
        firsts: (B + 1,) where each name starts in `words`, which holds the words' numbers.
        rarity, hashes, rows: (V,) the last is a word's row in `vectors`, or -1.
        letters: (V, LETTERS) code points, filled up with 0.
    """

    size: int
    owners: Ints
    weights: Floats
    whole_senses: Ints
    firsts: Ints
    words: Ints
    rarity: Floats
    hashes: Ints
    letters: Ints
    senses: Ints
    rows: Ints
    vectors: Floats


class WordByWord(Similarity):
    """Two nodes are as alike as their best two names."""

    def __init__(self, ours: Lexicon, theirs: Lexicon) -> None:
        self.lexicons, self.shape = (ours, theirs), (ours.size, theirs.size)
        # Writable copies, so that the kernel is compiled for one signature.
        self.sides = [
            (
                np.searchsorted(one.owners, np.arange(one.size + 1)),
                *(np.require(part, requirements=["C", "W"]) for part in one[2:]),
            )
            for one in self.lexicons
        ]

    def at(self, sources: Ints, targets: Ints) -> Floats:
        out, pairs = np.empty(len(sources), np.float32), np.c_[sources, targets].astype(np.int64)

        def work(part: slice) -> None:
            _alike(*self.sides, pairs[part], np.empty(MOST_WORDS, np.float32), out[part])

        in_slices(work, len(out), 2**13)
        return np.where(out < 0, -np.inf, out)

    def top(self, k: int, sources: Mask | None = None, targets: Mask | None = None) -> SparseScores:
        """Only pairs that share a rare sense. The whole names' vectors find the others."""
        tables = list(map(_rare_senses, self.lexicons))
        found = Pairwise(self.shape, tables).top(self.shape[1], sources, targets)
        values = self.at(found.sources, found.targets)
        return SparseScores(self.shape, found.sources, found.targets, values).top(k)


def _rare_senses(one: Lexicon) -> pl.DataFrame:
    nodes = np.r_[one.owners, np.repeat(one.owners, np.diff(one.firsts))]
    senses = np.r_[one.whole_senses, one.senses[one.words]]
    row, column = np.nonzero(senses >= 0)
    table = pl.DataFrame({"node": nodes[row], "value": senses[row, column]})
    return table.unique().sort("node", "value").with_columns(weight=1.0)


@kernel
def _alike(ours: Any, theirs: Any, pairs: Ints, covers: Floats, out: Floats) -> None:
    """out[p] for each pair of nodes, or -1 if one has no name. `covers` is scratch space."""
    starts, weights, wholes, firsts, words, rarity = ours[:6]
    starts2, weights2, wholes2, firsts2, words2, rarity2 = theirs[:6]
    hashes, letters, senses, rows, vectors = ours[6:]
    hashes2, letters2, senses2, rows2, vectors2 = theirs[6:]
    for pair in range(len(out)):
        best, node, node2 = -1.0, pairs[pair, 0], pairs[pair, 1]
        for name in range(starts[node], starts[node + 1]):
            for name2 in range(starts2[node2], starts2[node2 + 1]):
                count = firsts2[name2 + 1] - firsts2[name2]
                held, total, held2, total2 = 0.0, 1e-9, 0.0, 1e-9
                for at in range(count):
                    covers[at] = 0
                for use in range(firsts[name], firsts[name + 1]):
                    a, cover = words[use], 0.0
                    for at in range(count):
                        b, like = words2[firsts2[name2] + at], 0.0
                        if hashes[a] == hashes2[b]:
                            like = 1.0
                        elif _share(senses, a, senses2, b):
                            like = SYNONYMOUS
                        elif rows[a] >= 0 and rows2[b] >= 0:
                            cosine, row, row2 = np.float32(0), rows[a], rows2[b]
                            for axis in range(vectors.shape[1]):
                                cosine += vectors[row, axis] * vectors2[row2, axis]
                            like = (float(cosine) - UNRELATED) / (1 - UNRELATED)
                        like = max(like, _cognate(letters, a, letters2, b))
                        cover, covers[at] = max(cover, like), max(covers[at], like)
                    held, total = held + cover * rarity[a], total + rarity[a]
                for at in range(count):
                    weight = rarity2[words2[firsts2[name2] + at]]
                    held2, total2 = held2 + covers[at] * weight, total2 + weight
                value = np.sqrt(held / total * held2 / total2)
                if _share(wholes, name, wholes2, name2):
                    value = max(value, SYNONYMOUS)
                best = max(best, min(value, 1.0) * weights[name] * weights2[name2])
        out[pair] = best


@kernel
def _share(senses: Ints, a: int, senses2: Ints, b: int) -> bool:
    for one in range(senses.shape[1]):
        if senses[a, one] < 0:
            return False
        for other in range(senses2.shape[1]):
            if senses[a, one] == senses2[b, other]:
                return True
    return False


@kernel
def _cognate(letters: Ints, a: int, letters2: Ints, b: int) -> float:
    """The share of the longer word that both start with, as `persona` and `personne` do."""
    shared = longer = 0
    while longer < LETTERS and (letters[a, longer] or letters2[b, longer]):
        shared += shared == longer and letters[a, longer] == letters2[b, longer]
        longer += 1
    return min(shared / longer, SYNONYMOUS) if shared >= STEM else 0.0
