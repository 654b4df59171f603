"""Scores for pairs of a source and a target node, never held as a dense matrix."""

from alignkit.search.scores import Scores, Similarity, SparseScores
from alignkit.search.vectors import VectorScores

__all__ = ["Scores", "Similarity", "SparseScores", "VectorScores"]
