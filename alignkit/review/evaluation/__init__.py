"""Scores against known pairs. Only this package and the report's charts read those."""
