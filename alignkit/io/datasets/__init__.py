"""Benchmark data sets: graphs with known answers, from which seeds are drawn and corrupted."""

from typing import TYPE_CHECKING

from alignkit.io.datasets.catalogue import describe, locate
from alignkit.io.datasets.options import BenchmarkOptions

if TYPE_CHECKING:
    from alignkit.core.problem import Inputs

__all__ = ["BenchmarkOptions", "describe", "load_dataset"]


def load_dataset(name_or_path: str, benchmark: BenchmarkOptions, seed: int) -> "Inputs":
    """Read a named set, a benchmark folder or an .npz, and draw its seeds from `seed`."""
    # Imported here, since checking a recipe needs only the options.
    from alignkit.io.datasets.demo import demo
    from alignkit.io.datasets.layouts import read
    from alignkit.io.datasets.protocol import split

    dataset = demo() if name_or_path == "demo" else read(locate(name_or_path), benchmark.fold)
    return split(dataset, benchmark, seed)
