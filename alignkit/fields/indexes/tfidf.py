"""From bags of tokens to TF-IDF vectors, a few thousand bags at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from alignkit.arrays import Floats, Ints
from alignkit.compute.threads import in_slices
from alignkit.fields.contract import State
from alignkit.fields.indexes import kernels
from alignkit.fields.indexes.tokens import Tokens

BATCH = 2 ** (64 - kernels.BAG)
FITTED_BATCHES = 50
STEPS = 8  # levels of frequency in each factor of e, so that a level fits in 7 bits
BITS = (16, 23)  # the fewest and the most of a token's hash that are kept


@dataclass(frozen=True)
class Tokenised:
    """The B bags of a list of `size` nodes.

    Attributes:
        owners: (B,) each bag's node, in ascending order. A node may have several or none.
        weights: (B,) in [0, 1], a factor on each bag's cosines.
        characters: the length of all the text, which bounds the number of distinct tokens.
        tokens: those of a slice of the bags, whose rows count from its start.
        keys: (B,) equal for bags that are equal, if a node may have many.
    """

    size: int
    owners: Ints
    weights: Floats
    characters: int
    tokens: Callable[[slice], list[Tokens]]
    keys: NDArray[np.uint64] | None = None


def frequencies(bags: Tokenised) -> State:
    """The log of the number of bags that hold each hashed token, in a sample of the batches."""
    bits, count = int(np.clip(bags.characters.bit_length() + 1, *BITS)), len(bags.owners)
    starts = range(0, count, BATCH)[:: 1 + count // (BATCH * FITTED_BATCHES)]
    parts = [slice(start, min(start + BATCH, count)) for start in starts]
    held = in_slices(lambda at: _batch(bags, parts[at.start], bits)[1], len(parts), 1)
    seen, counts = np.unique(np.concatenate([np.empty(0, np.uint32), *held]), return_counts=True)
    levels = np.zeros(2**bits, np.uint8)
    levels[seen] = np.rint(STEPS * np.log1p(counts))
    return {"levels": levels, "bags": np.array(sum(part.stop - part.start for part in parts))}


def vectors(bags: Tokenised, state: State) -> tuple[Ints, Ints, Floats]:
    """Each bag's unit vector times its weight, as the pointers, tokens and values of sparse rows.

    A bag's rarest tokens come first.
    """
    bits = len(state["levels"]).bit_length() - 1
    batches = in_slices(lambda part: _batch(bags, part, bits, state), len(bags.owners), BATCH)
    pointers = [np.zeros(1, np.int64)]
    for ends, *_ in batches:
        pointers.append(ends + pointers[-1][-1])
    tokens, values = (np.empty(pointers[-1][-1], kind) for kind in (np.uint32, np.float32))
    for before in pointers[-2::-1]:  # each batch is freed once it is copied
        ends, *own = batches.pop()
        part = slice(before[-1], before[-1] + ends[-1])
        tokens[part], values[part] = own
    return np.concatenate(pointers), tokens, values


def _batch(
    bags: Tokenised, part: slice, bits: int, state: State | None = None
) -> tuple[Ints, Ints, Floats]:
    """Where each bag of the part ends, and the tokens and values. No `state` makes all as rare."""
    levels = state["levels"] if state else np.empty(0, np.uint8)
    rarity = 1 + np.log1p(state["bags"] if state else 0) - np.arange(128) / STEPS
    kinds, start = bags.tokens(part), 0
    packed = np.empty(sum(len(kind.rows) for kind in kinds), np.uint64)
    for kind in kinds:
        rows, weights = kind.rows.astype(np.int32), np.array(kind.weight, np.float32, ndmin=1)
        own = packed[start : (start := start + len(rows))]
        kernels.pack(rows, kind.hashes, weights, levels, bits, own)
    packed.sort()
    ends = np.empty(part.stop - part.start, np.int64)
    tokens, values = np.empty(len(packed), np.uint32), np.empty(len(packed), np.float32)
    lengths = bags.weights[part].astype(np.float32)
    count = kernels.unpack(packed, rarity, lengths, ends, tokens, values)
    return ends, tokens[:count], values[:count]
