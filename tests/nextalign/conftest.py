import numpy as np
import pytest

from alignkit import Graph, Problem, Seeds
from alignkit.io.datasets import BenchmarkOptions
from alignkit.io.datasets.generate import power_law_pair
from alignkit.io.datasets.protocol import split


def graph(size, edges, **more):
    heads, tails = np.array(edges).T
    return Graph([str(n) for n in range(size)], heads, tails, np.zeros_like(heads), **more)


@pytest.fixture
def small():
    """Builds a problem of 7 and 6 nodes. Source node 6 has no edge."""

    def build(pairs=((0, 1), (2, 0), (4, 3)), source=None, target=None):
        seeds = Seeds(
            np.array(pairs).reshape(-1, 2), np.ones(len(pairs), bool), np.ones(len(pairs))
        )
        return Problem(
            graph(7, [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (0, 2), (1, 4)], **source or {}),
            graph(6, [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (0, 5), (0, 3)], **target or {}),
            seeds,
        )

    return build


@pytest.fixture(scope="session")
def noisy():
    """Networks of 300 nodes with 120 seeds, of which 40% are wrong and 30% trusted."""
    options = BenchmarkOptions(train_fraction=0.4, noise=0.4, trusted_fraction=0.5)
    return split(power_law_pair(300, 1500, keep=0.9), options, 0)
