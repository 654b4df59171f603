"""What can be asked of scores. Higher is always better."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Self

from alignkit.arrays import Floats, Ints, Mask

if TYPE_CHECKING:
    from alignkit.scores.sparse import SparseScores


class Similarity(ABC):
    """A value for pairs, which can be looked up and searched."""

    @abstractmethod
    def at(self, sources: Ints, targets: Ints) -> Floats:
        """(P,) the values of P pairs; minus infinity where a pair has none."""

    @abstractmethod
    def top(
        self, k: int, sources: Mask | None = None, targets: Mask | None = None
    ) -> "SparseScores":
        """The best k of `targets` for each of `sources`. None stands for all nodes."""


class Scores(Similarity):
    """A similarity that can also be ranked in both directions and stored with a run."""

    @abstractmethod
    def transposed(self) -> Self:
        """The same scores with source and target exchanged."""

    @abstractmethod
    def ranks(self, pairs: Ints, rivals: list[Mask]) -> Floats:
        """(len(rivals), P) the rank of each pair's target among each set of rival targets.

        The best is 1, ties count at their mean rank, and a pair with no score ranks at infinity.
        """

    def shortlist(self, k: int, sources: Mask, targets: Mask) -> "SparseScores":
        """The pairs of `sources` and `targets` in which either node is among the other's best k."""
        backward = self.transposed().top(k, targets, sources).transposed()
        return self.top(k, sources, targets).union(backward)
