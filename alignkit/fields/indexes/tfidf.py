"""From bags of tokens to TF-IDF vectors, a few thousand bags at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from alignkit.arrays import Floats, Ints
from alignkit.compute.threads import in_slices
from alignkit.fields.contract import State
from alignkit.fields.indexes.tokens import MIX, Tokens

BATCH = 4096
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
    held = in_slices(lambda at: _counts(bags, parts[at.start], bits).indices, len(parts), 1)
    counts = np.bincount(np.concatenate([np.empty(0, np.int32), *held]), minlength=2**bits)
    levels, seen = np.zeros(len(counts), np.uint8), np.flatnonzero(counts)
    levels[seen] = np.rint(STEPS * np.log1p(counts[seen]))
    return {"levels": levels, "bags": np.array(sum(part.stop - part.start for part in parts))}


def vectors(bags: Tokenised, state: State) -> sp.csr_array:
    """(B, hashed tokens) each bag's unit vector times its weight, with the rarest tokens first."""
    levels, width = state["levels"], len(state["levels"])
    bits = width.bit_length() - 1
    rarity = (1 + np.log1p(state["bags"]) - np.arange(256) / STEPS).astype(np.float32)

    def weigh(part: slice) -> sp.csr_array:
        batch = _counts(bags, part, bits)
        level, size = levels[batch.indices], batch.shape[0]
        values = batch.data * rarity[level]
        squares = sp.csr_array((values**2, batch.indices, batch.indptr), batch.shape)
        scale = bags.weights[part] / np.maximum(np.sqrt(squares.sum(1)), 1e-9)
        values *= np.repeat(scale, np.diff(batch.indptr))
        keys = level.astype(np.int32) << bits | batch.indices
        ranked = sp.csr_array((values, keys, batch.indptr), (size, 2**31 - 1))
        ranked.sort_indices()
        return sp.csr_array((ranked.data, ranked.indices & (width - 1), batch.indptr), batch.shape)

    batches = in_slices(weigh, len(bags.owners), BATCH)
    return sp.vstack(batches, "csr") if batches else sp.csr_array((0, width), dtype=np.float32)


def _counts(bags: Tokenised, part: slice, bits: int) -> sp.csr_array:
    """(bags of the part, 2^bits) the root of the summed squares of each token's weights."""
    kinds, shift = bags.tokens(part), np.uint64(64 - bits)
    rows = np.concatenate([kind.rows for kind in kinds], dtype=np.int32)
    columns = np.concatenate([(kind.hashes * MIX >> shift).astype(np.int32) for kind in kinds])
    weights = [np.broadcast_to(kind.weight, kind.rows.shape) for kind in kinds]
    squares = np.concatenate(weights, dtype=np.float32) ** 2
    return sp.csr_array((squares, (rows, columns)), (part.stop - part.start, 2**bits)).sqrt()
