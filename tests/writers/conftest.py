from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from alignkit import Graph
from alignkit.core.graph import LABELS


@pytest.fixture
def run_of(tmp_path):
    """Makes the little of a run that `export` reads: each id is matched with the next."""

    def make(ids, label='the "first"\n\tone', prefixes=()):
        none = np.empty(0, int)
        labels = pl.DataFrame({"node": [0, 0], "text": [label, "synonym"]}, LABELS)
        graph = Graph(ids, none, none, none, labels=labels, prefixes=dict(prefixes))
        confidence = np.linspace(0.999999, 0.000001, len(ids)).round(6)
        table = {"source": ids, "target": ids[1:] + ids[:1], "confidence": confidence}
        return SimpleNamespace(
            folder=tmp_path,
            matches=pl.DataFrame(table),
            seeds=pl.DataFrame(schema={"source": pl.String, "verdict": pl.String}),
            problem=SimpleNamespace(graphs=(graph, graph)),
        )

    return make
