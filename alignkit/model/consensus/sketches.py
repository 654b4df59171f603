"""Evidence beyond shared neighbours: what lies two steps away, and kinds of edge.

The targets' sketches go on a shelf, since any part may need them. A part makes its sources' own.
"""

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints
from alignkit.jobs.shelf import Shelf
from alignkit.model.consensus.basis import Basis
from alignkit.model.consensus.division import Division, Part
from alignkit.model.consensus.features import COSINE_SCALE
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.kernels import regions, vectors
from alignkit.model.consensus.kernels.regions import WIDTH, Carried
from alignkit.model.consensus.kernels.search import Candidates
from alignkit.model.consensus.slots import Slots

BLOCK = 2**13  # nodes whose profiles stay in the cache


def kinds_of(slots: Slots, count: int) -> tuple[Floats, Ints, Ints]:
    """(n, kinds) in compressed rows: the root of a node's number of edges of each kind."""
    entries, ones = (slots.holders, slots.table["kind"][slots.held]), np.ones(len(slots.held), "f")
    kinds = sp.csr_array((ones, entries), (slots.size, count)).sqrt()
    return kinds.data, kinds.indices, kinds.indptr


def prepare(
    division: Division, basis: Basis, evidence: Shelf, sent: Shelf, shared: sp.csr_array, salt: int
) -> None:
    """Add to what is `sent` all that `cosines` needs. `shared` is as `send` returns it."""
    if "profile" in basis.sketches:
        sent.put("labels", *_labels(basis, shared, np.random.default_rng(salt)))
    for name in basis.sketches:
        sent.reserve(name, (basis.shape[1], WIDTH), np.int8)

    def find_near(side: int) -> None:
        if "region" in basis.sketches:
            sent.reserve(f"near-{side}", (basis.shape[side], WIDTH), np.int8)
            sent.reserve(f"worth-{side}", (basis.shape[side],), np.float32)
            division.run(_near, basis, evidence, sent, salt, side)

    sent.put("targets", np.arange(basis.shape[1], dtype=np.int32).reshape(-1, 1))
    find_near(1)
    division.run(_sketch_targets, basis, evidence, sent, salt)
    sent.drop("near-1")
    find_near(0)


def cosines(
    part: Part, basis: Basis, evidence: Shelf, sent: Shelf, salt: int, pairs: Candidates
) -> Floats:
    """(P, sketches) the features that they give a part's pairs."""
    out = np.empty((len(pairs.targets), len(basis.sketches)), np.float32)
    sources = pairs.sources - np.int32(part.span(basis.shape[0])[0])
    for column, name in enumerate(basis.sketches):
        own = _sketch(name, part, basis, evidence, sent, salt, 0)
        out[:, column] = regions.cosines(own, sources, sent.array(name), pairs.targets)
    return np.multiply(out, COSINE_SCALE, out=out)


def agreement(basis: Basis, evidence: Shelf, shared: sp.csr_array) -> Floats:
    """(kinds, kinds') how often two kinds of edge occur together; 1 for a typical shared edge."""
    if "profile" not in basis.sketches or not shared.nnz:
        return np.ones(shared.shape, np.float32)
    met = shared.tocoo()
    ours, theirs = (_matched_edges(basis.slots(n), evidence.array(f"mass-{n}")) for n in (0, 1))
    rate = np.minimum(met.data / (np.minimum(ours[met.row], theirs[met.col]) + 1), 1)
    table = np.full(shared.shape, HYPER.least_agreement, np.float32)
    table[met.row, met.col] += (
        (1 - HYPER.least_agreement) * rate / np.average(rate, weights=met.data)
    )
    return table


def _matched_edges(slots: Slots, mass: Floats) -> Floats:
    """(kinds,) the expected number of edges whose two ends both have a partner."""
    table = slots.table
    members = np.add.reduceat(mass[slots.members], table["first_member"])
    return np.bincount(table["kind"], mass[table["neighbour"]] * members).astype(float)


def _kinds(basis: Basis, side: int) -> sp.csr_array:
    return sp.csr_array(basis.shelf[f"kinds-{side}"], (basis.shape[side], basis.kinds[side]))


def _labels(basis: Basis, shared: sp.csr_array, rng: np.random.Generator) -> list[Floats]:
    """For each side (kinds, 64), alike for corresponding kinds of edge."""
    theirs, labels = _kinds(basis, 1), vectors.random_labels(rng, basis.kinds[1], WIDTH)
    rarity = np.sqrt(np.log1p(theirs.shape[0] / (theirs.sum(0) + 1)))
    translated = sp.diags_array(1 / (shared.sum(1) + 1)) @ shared @ (rarity[:, None] * labels)
    returned = sp.diags_array(1 / (shared.sum(0) + 1)) @ shared.T @ translated
    return [translated.astype(np.float32), returned.astype(np.float32)]


def _carried(evidence: Shelf, sent: Shelf, salt: int, side: int) -> Carried:
    """A target is its own partner."""
    partners = sent.array("targets") if side else evidence.array("partners")
    return Carried(partners, sent.array(f"carried-{side}"), salt)


def _near(part: Part, basis: Basis, evidence: Shelf, sent: Shelf, salt: int, side: int) -> None:
    low, high = part.span(basis.shape[side])
    near, worth = regions.near(low, high, basis.links(side), _carried(evidence, sent, salt, side))
    sent.fill(f"near-{side}", low, near)
    sent.fill(f"worth-{side}", low, worth)


def _sketch_targets(part: Part, basis: Basis, evidence: Shelf, sent: Shelf, salt: int) -> None:
    for name in basis.sketches:
        sketch = _sketch(name, part, basis, evidence, sent, salt, 1)
        sent.fill(name, part.span(basis.shape[1])[0], sketch)


def _sketch(
    name: str, part: Part, basis: Basis, evidence: Shelf, sent: Shelf, salt: int, side: int
) -> Ints:
    """(nodes, 64), alike for nodes among the same matches, or with corresponding kinds of edge."""
    low, high = part.span(basis.shape[side])
    if name == "region":
        near = sent.array(f"near-{side}"), sent.array(f"worth-{side}")
        return regions.far(
            low, high, basis.links(side), _carried(evidence, sent, salt, side), *near
        )
    kinds, labels = _kinds(basis, side), sent["labels"][side]
    out = np.empty((high - low, WIDTH), np.int8)
    for first in range(low, high, BLOCK):
        sums = kinds[first : min(first + BLOCK, high)] @ labels
        out[first - low :][:BLOCK] = regions.as_sketches(vectors.to_unit(sums))
    return out
