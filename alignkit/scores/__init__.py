"""Scores for pairs of a source and a target node, never held as a dense matrix."""

from alignkit.scores.base import Scores, Similarity
from alignkit.scores.sparse import SparseScores
from alignkit.scores.vectors import VectorScores

__all__ = ["Scores", "Similarity", "SparseScores", "VectorScores"]
