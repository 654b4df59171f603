"""Rank by the encoder's own scores."""

from alignkit import Judgement, Matcher, Matching, VectorScores
from alignkit_basics.matchers.choice import choose


class Nearest(Matcher):
    """The nearest node in the encoder's space."""

    def match(self, scores: VectorScores, judgement: Judgement) -> Matching:
        return choose(self.problem, scores, judgement)
