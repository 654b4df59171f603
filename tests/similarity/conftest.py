import numpy as np
import polars as pl
import pytest

from alignkit.core.graph import LABELS, LITERALS, Graph


@pytest.fixture(scope="session")
def nodes():
    """Makes a graph without edges, from its ids or from their number."""

    def make(ids, labels=(), literals=(), **more):
        none = np.empty(0, np.int32)
        return Graph(
            list(map(str, range(ids))) if isinstance(ids, int) else ids,
            none,
            none,
            none,
            labels=pl.DataFrame(list(labels), LABELS, orient="row"),
            literals=pl.DataFrame(list(literals), LITERALS, orient="row"),
            **more,
        )

    return make


@pytest.fixture(scope="session")
def matrix():
    """All values of a similarity."""

    def read(similarity):
        return similarity.at(*np.indices(similarity.shape).reshape(2, -1)).reshape(similarity.shape)

    return read
