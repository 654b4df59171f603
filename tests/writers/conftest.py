from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from alignkit import Graph, Merge, Run
from alignkit.core.graph import LABELS
from alignkit.core.registry import Registry
from alignkit.entities.graphs import read_graphs
from alignkit.io.readers.options import DataOptions


@pytest.fixture
def run_of(tmp_path):
    """Makes the little of a run that `export` reads: each id is matched with the next."""

    def make(ids, label='the "first"\n\tone', prefixes=()):
        none = np.empty(0, int)
        labels = pl.DataFrame({"node": [0, 0], "text": [label, "synonym"]}, LABELS)
        graph = Graph(ids, none, none, none, labels=labels, prefixes=dict(prefixes))
        confidence = np.linspace(0.999999, 0.000001, len(ids)).round(6)
        table = {"source": ids, "target": ids[1:] + ids[:1], "confidence": confidence}
        return Run(
            tmp_path,
            recipe={"data": {}},
            matches=pl.DataFrame(table),
            problem=SimpleNamespace(graphs=(graph, graph)),
        )

    return make


@pytest.fixture
def merge_of(tmp_path):
    """Makes a merge of some inputs, in which each list of GRAPH:ID is an entity."""

    def make(inputs, entities, **info):
        collection, _ = read_graphs(inputs, DataOptions(), {}, Registry())
        entity = np.arange(collection.size) + len(entities)
        for number, members in enumerate(entities):
            entity[[collection.find(member)[0] for member in members]] = number
        table = collection.nodes.with_columns(entity=entity, confidence=0.9)
        info = {"next_entity": int(entity.max()) + 1, "pairs": []} | info
        return Merge(tmp_path, collection=collection, entities=table, info=info)

    return make
