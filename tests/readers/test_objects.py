import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp

from alignkit import Graph, InputError

PATH = {("0", "1"), ("1", "2")}


@pytest.mark.parametrize(
    "given",
    [
        nx.path_graph(3),
        nx.MultiGraph([(0, 1), (0, 1), (1, 2)]),
        sp.csr_array(np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])),
        sp.coo_matrix(([True, True], ([0, 1], [1, 2])), (3, 3)),
        pl.DataFrame({"u": [0, 1], "v": [1, 2]}),
        pl.LazyFrame({"note": [[1], [2]], "Target": ["1", "2"], "Source": [0, 1]}),
        pd.DataFrame({"source": [0.0, 1.0], "target": pd.Categorical(["1", "2"])}, index=[5, 9]),
        pd.DataFrame([[0, 1], [1, 2]]),
        [(0, 1), (1, "2")],
        np.array([[0, 1], [1, 2], [2, 1]], np.uint8),
        np.array([[0, 1, 1, 2], [1, 0, 2, 1]]),
        Graph(["0", "1", "2"], np.array([0, 1]), np.array([1, 2]), np.zeros(2, int)),
    ],
    ids=lambda given: type(given).__name__,
)
def test_one_path_in_many_forms(edges, given):
    assert edges(given) == PATH


def test_networkx_attributes(graph, edges):
    network = nx.DiGraph()
    network.add_node((1, 2), name="Ann", team="red", vector=np.array([1.0, 2.0]), synonyms=["A."])
    network.add_node("alone")
    network.add_edge((1, 2), "b", weight=2, relation="knows")
    assert edges(network) == {("(1, 2)", "knows", "b", 2.0)}
    found = graph(network)
    assert (found.size, found.labels["text"].to_list()) == (3, ["Ann", "A."])
    assert found.literals.drop("node").rows() == [("team", "red")]
    assert found.features[found.index["(1, 2)"]].tolist() == [1, 2]


def test_an_undirected_edge_with_a_relation_goes_both_ways(edges):
    assert edges(nx.Graph([("a", "b", {"type": "r"})])) == {("a", "r", "b"), ("b", "r", "a")}


def test_pyg(graph, edges):
    import torch
    from torch_geometric.data import Data

    index = torch.tensor([[0, 1, 1], [1, 0, 2]])
    data = Data(x=torch.arange(8.0).reshape(4, 2).requires_grad_(), edge_index=index)
    found = graph(data)
    assert (edges(data), found.size) == (PATH, 4)
    assert found.features[found.index["3"]].tolist() == [6, 7]
    typed = Data(edge_index=index[:, 2:], edge_type=torch.tensor([7]), edge_weight=torch.ones(1))
    assert edges(typed) == {("1", "7", "2", 1.0)}
    with pytest.raises(InputError, match="outside 0 to 1"):
        graph(Data(edge_index=index, num_nodes=2))


@pytest.mark.parametrize(
    "given",
    [
        [("a", "x"), ["b", "y"]],
        {"a": "x", "b": "y"},
        zip("ab", "xy", strict=True),
        np.array([["a", "x"], ["b", "y"]]),
        pd.Series({"a": "x", "b": "y"}),
        pd.DataFrame({"mouse": ["a", "b"], "human": ["x", "y"]}),
        pl.DataFrame({"target": ["x", "y"], "source": ["a", "b"], "confidence": [None, np.nan]}),
    ],
    ids=lambda given: type(given).__name__,
)
def test_pairs_in_many_forms(seeds, given):
    assert seeds(given) == {("a", "x"): None, ("b", "y"): None}


def test_a_third_item_is_the_confidence_and_no_pairs_are_fine(seeds):
    assert seeds([("a", "x", 0.5), ("b", "y", 1)]) == {("a", "x"): 0.5, ("b", "y"): 1}
    assert seeds([]) == {}


def test_a_node_frame_may_keep_its_ids_in_the_index(graph):
    found = graph("a b", source_nodes=pd.DataFrame({"name": ["Bo", "Ann"]}, index=["b", "a"]))
    assert found.labels.filter(node=found.index["a"])["text"].to_list() == ["Ann"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (42, "the source int: this cannot be read"),
        ([("a", "b"), ("c",)], "tuples of one length"),
        (nx.Graph([(1, "1")]), "two nodes have the id '1'"),
        (nx.Graph([("a\tb", "c")]), "has a tab"),
        (nx.Graph([("a", "b", {"weight": float("nan")})]), "not a number"),
        (nx.Graph(), "holds no nodes"),
        (sp.csr_array((2, 3)), "square"),
        (pd.DataFrame({"source": ["a", None], "target": ["b", "c"]}), "2: this row has no source"),
        (pl.DataFrame({"source": [[1]], "target": ["b"]}), "not text or numbers"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_bad_objects(graph, given, message):
    with pytest.raises(InputError, match=message):
        graph(given)


def test_an_objects_hash_follows_its_content(inputs):
    def hashes(size, partner):
        return inputs(source=nx.path_graph(size), seeds=[(0, partner)]).hashes

    first, other = hashes(3, "x"), hashes(4, "y")
    assert first == hashes(3, "x")
    assert [role for role in first if first[role] != other[role]] == ["source", "seeds"]
