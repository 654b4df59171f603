"""Put a run's data, the script and the styles into one page."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from alignkit.run.result import Run


def render(run: "Run") -> str:
    return f"<!doctype html><title>alignkit</title><p>{len(run.matches):,} matches"
