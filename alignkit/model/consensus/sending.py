"""A round begins: each source tells its neighbours whom it believes to be its partner.

Arrays on the shelves are named by what they hold and by their side, as in `mass-0`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats
from alignkit.jobs.shelf import Shelf
from alignkit.model.consensus.basis import Basis
from alignkit.model.consensus.division import Part
from alignkit.model.consensus.kernels import messages
from alignkit.model.consensus.kernels.messages import UNIT, Standing
from alignkit.model.consensus.kernels.search import Candidates, Messages
from alignkit.model.consensus.setting import Setting


def send(setting: Setting, old: Shelf, standing: Shelf, new: Shelf, sent: Shelf) -> sp.csr_array:
    """From the `old` evidence and how it was weighed, begin the `new`.

    That gets the `partners` (n1, W), and each node's `mass`: its probability of having a match.
    `sent` gets what is `told`, the weights that nodes have `carried` into the sketches, their
    `sureness`, which is the mass with each probability cubed, and what each target has `caused`.

    Returns:
        (kinds, kinds') the expected number of edges that join matched pairs on both sides.
    """
    basis, (size, count) = setting.basis, setting.shape
    new.reserve("partners", (size, basis.width), np.int32)
    new.reserve("beliefs", (setting.channels, basis.width), np.uint16)
    new.reserve("mass-0", (size,), np.float32)
    sent.reserve("told", (setting.channels, basis.width), np.uint16)
    sent.reserve("carried-0", (size, basis.width), np.float32)
    sent.reserve("sureness-0", (size,), np.float32)
    named, probability, causes, caused, kinds, amounts = setting.division.joined(
        _send, basis, old, standing, new, sent
    )

    def by_target(targets: Any, values: Any) -> Floats:
        return np.bincount(targets, values, count).astype(np.float32)

    new.put("mass-1", mass := by_target(named, probability))
    sent.put("carried-1", (mass * basis.links(1).scale).reshape(-1, 1))
    sent.put("sureness-1", by_target(named, probability * probability * probability))
    sent.put("caused", by_target(causes, caused) / UNIT)
    return sp.csr_array((amounts, tuple(kinds.T)), basis.kinds).astype(np.float32) / UNIT


def receive(part: Part, basis: Basis, sent: Shelf, evidence: Shelf) -> Floats:
    """Fill in the `beliefs` that the part's sources are sent, and return each one's sum."""
    (low, high), channels = part.span(basis.shape[0]), basis.channels
    beliefs, heard = messages.deliver(low, high, channels, sent.array("told"))
    evidence.fill("beliefs", channels.start[low], beliefs)
    return heard


def messages_of(evidence: Shelf) -> Messages:
    return Messages(*map(evidence.array, Messages._fields))


def _send(
    part: Part, basis: Basis, old: Shelf, standing: Shelf, new: Shelf, sent: Shelf
) -> Sequence[Any]:
    (low, high), graphs = part.span(basis.shape[0]), basis.graphs
    own = Standing(
        Candidates(*part.get(old, "candidates")),
        old.array("ends-0"),
        old.array("ends-1"),
        standing.array("weights"),
        *part.get(standing, "logits"),
        *part.get(standing, "claims"),
    )
    out = messages.send(low, high, graphs, messages_of(old), own, basis.floor)
    chance, ones = out.probability, np.ones(basis.width, np.float32)
    new.fill("partners", low, out.partners)
    new.fill("mass-0", low, np.einsum("nw,w->n", chance, ones))
    sent.fill("told", graphs.channels.start[low], out.told)
    sent.fill("carried-0", low, chance * basis.links(0).scale[low:high, None])
    sent.fill("sureness-0", low, np.einsum("nw,nw,nw->n", chance, chance, chance))
    named, causes = chance > 0, np.flatnonzero(out.caused != 0).astype(np.int32)
    tallies = (out.amounts * UNIT).astype(np.int64), tuple(out.kinds.T)
    met = sp.csr_array(tallies, basis.kinds).tocoo()
    return (
        out.partners[named],
        chance[named],
        causes,
        out.caused[causes],
        np.c_[met.coords],
        met.data,
    )
