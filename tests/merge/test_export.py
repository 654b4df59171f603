"""What a merge's entities become in an export."""

import numpy as np
import polars as pl

from alignkit import Graph, Merge
from alignkit.results.merged.collection import Collection


def one_entity(folder, confidence, **graphs):
    """Each graph is one id and its prefixes."""
    none = np.empty(0, int)
    collection = Collection(
        {name: Graph([id_], none, none, none, prefixes=own) for name, (id_, own) in graphs.items()}
    )
    entities = collection.nodes.with_columns(entity=0, confidence=pl.Series(confidence))
    return Merge(folder, collection=collection, entities=entities, info={"next_entity": 1})


def test_graphs_that_share_ids_or_prefixes_export_their_own_iris(tmp_path):
    graphs = {name: ("ex:1", {"ex": f"http://{name}.example/"}) for name in "ab"}
    merge = one_entity(tmp_path, [0.9, 0.9], **graphs)
    source, _, target, _ = merge.export("sameas").read_text().split()
    assert (source, target) == ("<http://a.example/1>", "<http://b.example/1>")
    assert pl.read_csv(merge.export("csv")).rows() == [("a:ex:1", "b:ex:1", 0.9)]


def test_no_exported_pair_is_below_the_least_confidence(tmp_path):
    merge = one_entity(tmp_path, [0.9, 0.9, 1.0], a=("x", {}), b=("y", {}), c=("z", {}))
    pairs = pl.read_csv(merge.export("csv", min_confidence=0.85))
    assert pairs.rows() == [("x", "z", 0.9), ("y", "z", 0.9)]
