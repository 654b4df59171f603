"""What matchers can ask of the fitted model of names and fields."""

from abc import ABC, abstractmethod
from typing import Any

from alignkit.arrays import Floats, Ints, Mask
from alignkit.search import SparseScores


class FieldModel(ABC):
    """What names and fields say about pairs, in F comparisons.

    Attributes:
        pairs: candidates and seeds, with their probabilities from the fields and the seeds. No
            node's sum to more than 1, unless the source is the target.
        votes: what being a seed added to the log-odds of each of `pairs`.
        proposed: which of `pairs` a comparator found, seed or not.
    """

    pairs: SparseScores
    votes: Floats
    proposed: Mask

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The F comparisons, in words that a user can read."""

    @property
    @abstractmethod
    def true_pairs(self) -> float:
        """The estimated number of true pairs."""

    @property
    @abstractmethod
    def parameters(self) -> dict[str, Any]:
        """What was found and fitted, as JSON values."""

    @property
    def state(self) -> dict[str, Any]:
        """The arrays that are stored beside `parameters`, so that new records can be scored."""
        return {}

    @abstractmethod
    def compare(self, sources: Ints, targets: Ints) -> tuple[Floats, Floats]:
        """(P, F) similarities in [0, 1] with NaN where a value is missing, and `log_ratios`."""

    def log_ratios(self, sources: Ints, targets: Ints) -> Floats:
        """(P, F) log Bayes factors for a match, which add up; 0 where a value is missing."""
        return self.compare(sources, targets)[1]

    @abstractmethod
    def all_alike(self, sources: Ints, targets: Ints) -> bool:
        """Whether nearly all these pairs have like names, as a name matcher's output has."""

    @abstractmethod
    def prior(self, sources: Ints, targets: Ints) -> Floats:
        """(P,) the log-odds against no match before the fields are compared."""

    @abstractmethod
    def allowed(self, sources: Ints, targets: Ints) -> Mask:
        """(P,) whether the two nodes can match at all."""

    @abstractmethod
    def describes(self, sources: Ints, targets: Ints) -> Mask:
        """(P,) whether both nodes have a name or another value of their own."""

    @abstractmethod
    def ceiling(self, sources: Ints, targets: Ints) -> Floats:
        """(P,) the most that a pair's probability may be, whatever else speaks for it."""
