"""The share of a `Setting` that parts read. It is small enough to send to a worker."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from alignkit.arrays import Ints, Mask
from alignkit.jobs.shelf import Shelf
from alignkit.model.consensus.division import Part
from alignkit.model.consensus.kernels.search import Graphs, Proposals
from alignkit.model.consensus.slots import Channels, Links, Slots


class Roles(NamedTuple):
    """Why the Q proposals are made. The run's own process hears how the V watched ones fare.

    Attributes:
        vouched: (Q,) those that the fields suggest, and that therefore count as found.
        watched: (V,) ascending, the seeds and the forbidden, answered and random pairs.
        doubted: (V,) the untrusted seeds among those.
    """

    vouched: Mask
    watched: Ints
    doubted: Mask


@dataclass(frozen=True)
class Basis:
    """Side 0 is the source, and side 1 the target.

    Attributes:
        kinds: how many kinds of edge each side has.
        width, floor: how many partners a message names, and the least probability that is sent.
        sketches: the names of those in use.
        cavity, missing: whether those parts of the method are.
    """

    shelf: Shelf
    shape: tuple[int, int]
    kinds: tuple[int, int]
    width: int
    floor: float
    sketches: tuple[str, ...]
    cavity: bool
    missing: bool

    def slots(self, side: int) -> Slots:
        return Slots(*self.shelf[f"slots-{side}"])

    def links(self, side: int) -> Links:
        return Links(*self.shelf[f"links-{side}"])

    @property
    def channels(self) -> Channels:
        return Channels(*self.shelf["channels"])

    @property
    def graphs(self) -> Graphs:
        return Graphs(self.slots(0), self.channels, self.slots(1))

    @property
    def proposals(self) -> Proposals:
        return Proposals(*self.shelf["proposals"])

    @property
    def roles(self) -> Roles:
        return Roles(*self.shelf["roles"])

    def proposed_in(self, part: Part) -> tuple[slice, slice]:
        """The part's proposals, and its watched ones."""
        ends = self.proposals.start[list(part.span(self.shape[0]))]
        return slice(*ends), slice(*np.searchsorted(self.roles.watched, ends))
