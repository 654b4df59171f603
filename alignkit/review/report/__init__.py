"""report.html: one page that explains a run and works offline."""

from alignkit.review.report.page import render

__all__ = ["render"]
