"""Scores against known pairs. No other package computes anything from them."""
