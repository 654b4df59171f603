import numpy as np
import pytest

from alignkit.fields.indexes import dense
from alignkit.fields.whole_nodes import build


def test_a_rare_value_links_nodes_under_any_key(nodes, matrix):
    def people(key, dates):
        rows = [(node, "type", "person") for node in range(len(dates))]
        return nodes(5, literals=rows + [(node, key, date) for node, date in enumerate(dates)])

    source = people("born", ["1912-06-23", "1815-12-10", "77"])
    target = people("birthDate", ["77.0", "1912/06/23", "10.12.1815", "1906-12-09"])
    likeness = build(source, target, "text")
    values = matrix(likeness["literals"])
    assert list(likeness) == ["literals"]
    assert values[:3].argmax(1).tolist() == [1, 2, 0]
    assert np.isneginf(values[3:]).all() and np.isneginf(values[:, 4]).all()


def test_a_category_counts_more_under_the_same_key(nodes, matrix):
    rows = [(0, "smokes", "yes"), (0, "drives", "no"), (1, "smokes", "no"), (1, "drives", "yes")]
    graph = nodes(2, literals=rows)
    values = matrix(build(graph, graph, "text")["literals"])
    assert values[0, 0] == pytest.approx(1) and values[0, 1] < 0.8


def test_features_correspond_by_name_whatever_their_scale(nodes, matrix):
    rows = np.random.default_rng(0).normal(size=(20, 4)) * [1, 1e6, 0, 1]
    source = nodes(20, features=rows[:, :3], feature_names=["Age", "income", "constant"])
    changed = rows[:, [3, 2, 1, 0]]
    changed[0] = np.nan
    target = nodes(20, features=changed, feature_names=["other", "constant", "income", "age"])
    features = build(source, target, "text")["features"]
    values = matrix(features)
    assert np.isneginf(values[:, 0]).all()
    assert (values.diagonal()[1:] == 1).all() and 0.05 < np.median(values) < 0.3
    assert features.top(1).targets[1:].tolist() == list(range(1, 20))


def test_features_that_do_not_correspond_are_left_out(nodes):
    def graph(width, names=()):
        return nodes(3, features=np.eye(3)[:, :width], feature_names=list(names))

    assert build(graph(2), graph(3), "text") == {}
    assert build(graph(2, "ab"), graph(2, "cd"), "text") == {}
    assert list(build(graph(2), graph(2), "text")) == ["features"]


def test_search_by_cells_finds_near_vectors(nodes, monkeypatch):
    monkeypatch.setattr(dense, "EXHAUSTIVE", 100)
    rows, noise = np.random.default_rng(1).normal(size=(2, 900, 12))
    source, target = nodes(900, features=rows), nodes(900, features=rows + 0.1 * noise)
    best = build(source, target, "text")["features"].top(1, targets=np.arange(900) > 0)
    assert (best.sources == best.targets).mean() > 0.97
    assert best.targets.min() > 0
