import numpy as np
import pytest

from alignkit import VectorScores
from alignkit_basics.pseudo_labels import MutualNeighbours


def proposed(source, target, sources=None, **options):
    labeler = MutualNeighbours(None, MutualNeighbours.Options(**options), 0)
    sources = np.ones(len(source), bool) if sources is None else sources
    found = labeler.propose(VectorScores(source, target, "l2"), sources, np.ones(len(target), bool))
    return dict(zip(found.sources.tolist(), found.targets.tolist(), strict=True))


@pytest.fixture
def vectors():
    rng = np.random.default_rng(0)
    return rng.normal(size=(100, 64)) + 0.3 * rng.normal(size=(2, 100, 64))


@pytest.mark.parametrize("search_dim", [32, 64])
def test_it_pairs_only_free_nodes_that_have_a_partner(vectors, search_dim):
    source, target = vectors[0, :80], vectors[1, 20:]
    pairs = proposed(source, target, np.arange(80) < 70, search_dim=search_dim, lead=3)
    assert pairs == {node: node - 20 for node in range(20, 70)}


def test_twins_stay_unpaired(vectors):
    vectors[1, 1] = vectors[1, 0]
    assert 0 not in proposed(*vectors, lead=0)
    assert proposed(*vectors, lead=0)[2] == 2


def test_no_free_node_gives_no_pair(vectors):
    assert proposed(*vectors, np.zeros(100, bool)) == {}
