"""The contract of a matcher."""

from abc import ABC, abstractmethod
from typing import ClassVar

from alignkit.core.contracts import Component, Judgement
from alignkit.model.matching import Matching
from alignkit.search import SparseScores, VectorScores


class Matcher(Component, ABC):
    """Turns the encoder's scores into ranked candidates and matches."""

    #: If False, the recipe may have no encoder, and `match` then gets None for its scores.
    needs_encoder: ClassVar[bool] = True

    @abstractmethod
    def match(self, scores: VectorScores, judgement: Judgement) -> Matching:
        """Match nodes, given the last judgement of the seeds, with no dense n1 x n2 matrix."""

    def choose(self, scores: SparseScores | VectorScores, judgement: Judgement) -> Matching:
        """The rest of the job, for a matcher that only rescores.

        Adds the evidence of names and fields, keeps the believed seeds, matches the other nodes one
        to one or not at all, and estimates how likely each match is.
        """
        from alignkit.model.assignment import assign

        return assign(self.problem, scores, judgement, self.seed)
