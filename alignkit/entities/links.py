"""The former place of `Links`, until its last users have moved."""

from alignkit.results.links import FAINT, Links

__all__ = ["FAINT", "Links"]
