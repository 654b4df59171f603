"""report.html: one page that explains a run or a merge, takes corrections, and works offline."""

from alignkit.review.report.two_graphs import render

__all__ = ["render"]
