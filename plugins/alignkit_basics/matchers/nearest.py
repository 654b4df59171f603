"""Rank by the encoder's own scores."""

from alignkit import Judgement, Matcher, Matching, VectorScores


class Nearest(Matcher):
    """The nearest node in the encoder's space."""

    def match(self, scores: VectorScores, judgement: Judgement) -> Matching:
        return self.choose(scores, judgement)
