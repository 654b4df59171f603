import numpy as np
import pytest

from alignkit import InputError
from alignkit.core.graph import Graph
from alignkit.core.pairs import among
from alignkit.io.datasets import BenchmarkOptions, load_dataset
from alignkit.io.datasets.generate import power_law_pair
from alignkit.io.datasets.protocol import Dataset, split

CPUGA = BenchmarkOptions(noise=0.4, trusted_fraction=0.5)


def test_cpugas_protocol():
    inputs = split(power_law_pair(1000, 4000), CPUGA, 0)
    seeds, truth = inputs.problem.seeds, inputs.truth
    right = among(seeds.pairs, truth.known)
    assert (len(seeds), right.sum(), seeds.trusted.sum(), len(truth.test)) == (300, 180, 90, 700)
    assert right[seeds.trusted].all()
    assert not among(seeds.pairs, truth.test).any()
    assert np.array_equal(seeds.pairs, np.unique(seeds.pairs, axis=0))

    wrong, lost = (
        seeds.pairs[~right],
        truth.known[~among(truth.known, np.r_[truth.test, seeds.pairs])],
    )
    stayed = np.array([np.isin(wrong[:, side], lost[:, side]) for side in (0, 1)])
    assert stayed.any(axis=0).all()
    assert (~stayed).sum(axis=1).min() > 30, "either end gets replaced"
    for side in (0, 1):
        assert not np.isin(wrong[:, side], seeds.pairs[right, side]).any()


def test_wrong_seeds_are_wrong_and_distinct_where_nodes_are_few():
    for seed in range(10):
        inputs = split(power_law_pair(5, 10), BenchmarkOptions(train_fraction=0.8, noise=1), seed)
        assert len(inputs.problem.seeds) == 4
        assert not among(inputs.problem.seeds.pairs, inputs.truth.known).any()


def test_noise_that_cannot_be_made_is_refused():
    none = np.empty(0, int)
    graph = Graph(["only"], none, none, none)
    dataset = Dataset(graph, graph, np.array([[0, 0]]))
    with pytest.raises(InputError, match=r"benchmark\.noise"):
        split(dataset, BenchmarkOptions(train_fraction=0.9, noise=1), 0)


def test_the_seed_moves_the_demos_split_but_not_its_graphs():
    first, again, other = (load_dataset("demo", CPUGA, seed) for seed in (0, 0, 1))
    assert np.array_equal(first.problem.seeds.pairs, again.problem.seeds.pairs)
    assert among(first.problem.seeds.pairs, other.problem.seeds.pairs).mean() < 0.5
    assert first.problem.target.ids == other.problem.target.ids
    assert np.array_equal(first.problem.target.tails, other.problem.target.tails)


def test_noise_leaves_the_test_pairs_as_they_are():
    clean, noisy = (load_dataset("demo", options, 3) for options in (BenchmarkOptions(), CPUGA))
    assert np.array_equal(clean.truth.test, noisy.truth.test)


def test_demo_has_unmatched_nodes_and_partly_equal_names():
    inputs = load_dataset("demo", CPUGA, 0)
    source, target, known = inputs.problem.source, inputs.problem.target, inputs.truth.known
    assert len(known) < 0.95 * min(inputs.problem.shape)
    assert all("synthetic" in name for name in source.ids + target.ids)
    assert len(target.index) == target.size
    equal = source.labels["text"][known[:, 0]] == target.labels["text"][known[:, 1]]
    assert 0.15 < equal.mean() < 0.5


def test_generated_graphs_have_the_asked_shape():
    dataset = power_law_pair(4000, 20000, relations=5, overlap=0.8, target_share=0.5)
    inputs = split(dataset, BenchmarkOptions(), 0)
    source, target, known = inputs.problem.source, inputs.problem.target, inputs.truth.known
    assert (inputs.problem.shape, len(known), len(source.relations)) == ((4000, 2000), 1600, 5)
    assert len(source.heads) == pytest.approx(20000, rel=0.1)
    assert source.degrees.max() > 10 * np.median(source.degrees)
    assert abs(np.corrcoef(known.T)[0, 1]) < 0.1
    left, right = (g.adjacency[n][:, n] for g, n in zip((source, target), known.T, strict=True))
    assert (left * right).sum() / left.sum() == pytest.approx(0.8, abs=0.03)


def test_generated_hub():
    problem = split(power_law_pair(4000, 8000, hub=2000), BenchmarkOptions(), 0).problem
    assert min(problem.source.degrees.max(), problem.target.degrees.max()) > 1900


def test_a_near_miss_is_the_free_node_with_the_most_alike_neighbours():
    near = BenchmarkOptions(noise=0.5, noise_kind="near")
    inputs = split(power_law_pair(200, 1200), near, 0)
    pairs, target = inputs.problem.seeds.pairs, inputs.problem.target
    right, partner = among(pairs, inputs.truth.known), dict(inputs.truth.known.tolist())
    assert right.sum() == (~right).sum() == 30
    around = [set(row) for row in target.adjacency.tolil().rows]
    for source, given in pairs[~right]:
        own = around[partner[source]]
        free = set(range(target.size)) - {partner[source], *pairs[right, 1]}
        jaccard = {node: len(own & around[node]) / len(own | around[node]) for node in free}
        assert jaccard[given] == max(jaccard.values())
