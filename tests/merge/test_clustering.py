import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alignkit.entities.clustering import cluster
from alignkit.fields.agglomeration import Barriers
from alignkit.results.links import Links

NONE = np.empty((0, 2), np.int64)


def clustered(links, owner, trusted=NONE, forbidden=NONE, duplicates=(), sure_triangles=50):
    """Further nodes form sure triangles, as in runs that find nearly all their pairs."""
    size = len(owner)
    for first in range(size, size + 3 * sure_triangles, 3):
        links = links | {(first + a, first + b): 0.999 for a, b in [(0, 1), (0, 2), (1, 2)]}
    owner = np.array([*owner, *[0, 1, 2] * sure_triangles])
    single = ~np.isin(np.arange(owner.max() + 1), duplicates)
    found = Links(np.array(list(links)).reshape(-1, 2), np.array(list(links.values())), owner)
    found = found.shared_among_duplicates()
    barriers = Barriers(np.array(forbidden), [], np.where(single[owner], owner, -1))
    clusters, confidence = cluster(found, np.array(trusted), barriers)
    groups = {tuple(np.flatnonzero(clusters == one).tolist()) for one in clusters[:size]}
    return sorted(groups), confidence[:size]


def test_a_lone_link_keeps_its_runs_probability():
    groups, confidence = clustered({(0, 1): 0.8, (2, 3): 0.3}, [0, 1, 0, 1])
    assert groups == [(0, 1), (2,), (3,)]
    assert confidence == pytest.approx([0.8, 0.8, 0.7, 0.7])


def test_what_two_graphs_agree_on_is_evidence_for_the_third():
    both = clustered({(0, 1): 0.999, (0, 2): 0.7, (1, 2): 0.7}, [0, 1, 2])
    one = clustered({(0, 1): 0.999, (0, 2): 0.7}, [0, 1, 2])
    assert both[0] == [(0, 1, 2)]
    assert both[1][2] > 0.7
    assert one[0] == [(0, 1), (2,)]


def test_a_third_graph_links_two_whose_own_run_finds_little():
    assert clustered({(0, 1): 0.9, (1, 2): 0.8}, [0, 1, 2], sure_triangles=0)[0] == [(0, 1, 2)]


def test_of_two_nodes_of_one_graph_the_surer_stays_unless_duplicates_are_allowed():
    links, owner = {(0, 1): 0.99, (0, 2): 0.95}, [0, 1, 1]
    assert clustered(links, owner)[0] == [(0, 1), (2,)]
    assert clustered(links | {(1, 2): 0.9}, owner, duplicates=[1])[0] == [(0, 1, 2)]


def test_a_node_that_ties_among_duplicates_joins_them_all():
    links = {(0, 1): 0.33, (0, 2): 0.33, (0, 3): 0.33, (1, 2): 1.0, (1, 3): 1.0, (2, 3): 1.0}
    groups, confidence = clustered(links, [0, 1, 1, 1], duplicates=[1])
    assert (groups, confidence[0] > 0.98) == ([(0, 1, 2, 3)], True)


def test_a_no_holds_through_a_third_node_and_a_yes_beats_a_link():
    links = {(0, 1): 0.99, (1, 2): 0.98, (0, 2): 0.97}
    assert clustered(links, [0, 1, 2], forbidden=[[0, 2]])[0] == [(0, 1), (2,)]
    groups, confidence = clustered({(0, 1): 0.99}, [0, 1, 1], trusted=[[0, 2]])
    assert (groups, confidence[[0, 2]].tolist()) == ([(0, 2), (1,)], [1, 1])


def test_two_sure_pairs_are_no_surer_than_the_bridge_between_them():
    links = {(0, 1): 0.999, (2, 3): 0.999, (1, 2): 0.7}
    groups, confidence = clustered(links, [0, 1, 2, 3], sure_triangles=0)
    assert groups == [(0, 1, 2, 3)]
    assert confidence.max() < 0.7


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.dictionaries(st.tuples(*[st.integers(0, 11)] * 2), st.floats(0.01, 1), min_size=1))
def test_any_links_give_consistent_entities(drawn):
    links = {(min(pair), max(pair)): value for pair, value in drawn.items() if pair[0] != pair[1]}
    groups, confidence = clustered(links, np.arange(12) // 3, forbidden=[[0, 3]], sure_triangles=1)
    assert all(len({node // 3 for node in group}) == len(group) for group in groups)
    assert not any({0, 3} <= set(group) for group in groups)
    assert ((confidence >= 0) & (confidence < 1)).all()
