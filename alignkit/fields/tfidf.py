"""From bags of tokens to TF-IDF vectors, a few thousand bags at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from alignkit.arrays import Floats, Ints
from alignkit.compute.threads import in_slices
from alignkit.fields.tokens import MIX, Tokens

BATCH = 4096


@dataclass(frozen=True)
class Side:
    """The bags of one graph with `size` nodes.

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


def vectors(source: Side, target: Side) -> list[sp.csr_array]:
    """Each bag's unit vector, cut down to the tokens of both sides, the target's rarest first."""
    bits = min(24, max(16, (source.characters + target.characters).bit_length()))
    counts = [_counts(side, bits) for side in (source, target)]
    in_source, in_target = (
        np.bincount(np.concatenate([batch.indices for batch in batches]), minlength=2**bits)
        for batches in counts
    )
    shared = np.flatnonzero((in_source > 0) & (in_target > 0))
    number = np.full(2**bits, -1, np.int32)
    number[shared[np.argsort(in_target[shared], kind="stable")]] = np.arange(len(shared))
    bags = len(source.owners) + len(target.owners)
    rarity = 1 + np.log((1 + bags) / (1 + in_source + in_target).astype(np.float32))

    def weighted(side: Side, batches: list[sp.csr_array]) -> sp.csr_array:
        def weigh(part: slice) -> sp.csr_array:
            batch = batches[part.start // BATCH]
            values, columns = batch.data * rarity[batch.indices], number[batch.indices]
            squares = sp.csr_array((values**2, batch.indices, batch.indptr), batch.shape)
            scale = side.weights[part] / np.maximum(np.sqrt(squares.sum(1)), 1e-9)
            values *= np.repeat(scale, np.diff(batch.indptr)) * (columns >= 0)
            shape = batch.shape[0], max(1, len(shared))
            kept = sp.csr_array((values, np.maximum(columns, 0), batch.indptr), shape)
            kept.eliminate_zeros()
            kept.sort_indices()
            return kept

        return sp.vstack(in_slices(weigh, len(side.owners), BATCH), "csr")

    return [weighted(side, counts.pop(0)) for side in (source, target)]


def _counts(side: Side, bits: int) -> list[sp.csr_array]:
    """(BATCH, 2^bits) each token's weight times the square root of its count, in hashed columns."""
    shift = np.uint64(64 - bits)

    def count(part: slice) -> sp.csr_array:
        kinds = side.tokens(part)
        rows = np.concatenate([kind.rows for kind in kinds], dtype=np.int32)
        columns = np.concatenate([(kind.hashes * MIX >> shift).astype(np.int32) for kind in kinds])
        squares = np.array([kind.weight**2 for kind in kinds], np.float32)
        squares = np.repeat(squares, [len(kind.rows) for kind in kinds])
        return sp.csr_array((squares, (rows, columns)), (part.stop - part.start, 2**bits)).sqrt()

    return in_slices(count, len(side.owners), BATCH)
