"""The kernels against plain computations of the same quantities."""

import itertools

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.special import expit

from alignkit import Graph
from alignkit.compute.competition import compete
from alignkit.core import seed_noise
from alignkit.model.consensus import regression
from alignkit.model.consensus.calibration import Calibration, fit_curve, with_answers
from alignkit.model.consensus.kernels import regions
from alignkit.model.consensus.kernels.search import (
    WHOLE,
    Graphs,
    Messages,
    Proposals,
    Request,
    search,
)
from alignkit.model.consensus.propagation import Propagation
from alignkit.model.consensus.slots import Links, build_channels, build_slots, offsets


def slots_of(graph):
    return build_slots(graph, graph.size, graph.directed)


def shared_neighbours(problem, budget):
    """Counts for all pairs when node i of each graph is believed to match, through the search."""
    (source, links), (target, _) = map(slots_of, problem.graphs)
    channels, size = build_channels(source, links), problem.source.size
    partners = np.arange(size, dtype=np.int32)[:, None]
    beliefs = np.full((len(channels.reverse), 1), WHOLE, np.uint16)
    messages = Messages(partners, beliefs, np.ones((1, 1), np.float32))
    everyone = Proposals(np.arange(size + 1) * size, np.tile(partners[:, 0], size))
    request = Request(everyone, np.full(size, -1, np.int32), 5, 5, budget)
    found = search(0, size, Graphs(source, channels, target), messages, request)
    return found.sums[found.proposed, 0].reshape(size, size), found


@pytest.mark.parametrize("budget", [1, 10, 10_000])
def test_sums_are_exact_whatever_the_budget(generated, budget):
    problem = generated(60, 300).problem
    counts, found = shared_neighbours(problem, budget)
    expected = (problem.source.adjacency @ problem.target.adjacency.T).toarray()
    np.testing.assert_allclose(counts, expected, atol=1e-5)
    assert np.bincount(found.sources[found.found]).max() in (4, 5)
    assert (found.sums[found.found, 0] > 0).all()


def test_parallel_edges_are_one_channel_with_a_way_back():
    graph = Graph(
        list("abc"),
        np.array([0, 0, 1]),
        np.array([1, 1, 2]),
        np.array([0, 1, 0]),
        ["p", "q"],
        directed=True,
    )
    channels = build_channels(*slots_of(graph))
    assert channels.start.tolist() == [0, 1, 3, 4]
    assert channels.reverse.tolist() == [1, 0, 3, 2]


def test_sketches_in_bytes_follow_their_equation(generated):
    graph, rng = generated(200, 600).problem.source, np.random.default_rng(0)
    nodes, mass = np.arange(200, dtype=np.int32).reshape(-1, 1), rng.random((200, 1), np.float32)
    links, lone = slots_of(graph)[1], np.ones((200, 1), np.float32)
    itself = Links(np.arange(201), nodes[:, 0], lone[:, 0])
    carried = mass * np.sign(regions.near(0, 200, itself, regions.Carried(nodes, lone, 7))[0])
    step = graph.adjacency.toarray() * np.outer(links.scale, links.scale).astype(float)

    def unit(rows):
        return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)

    far = (step @ step - np.diag((step**2).sum(1))) @ carried
    expected = unit(unit(far) + unit(step @ carried) / 2)
    given = 0, 200, links, regions.Carried(nodes, mass * links.scale[:, None], 7)
    found = regions.far(*given, *regions.near(*given))
    cosines = regions.cosines(found, nodes[:, 0], found, nodes[::-1, 0].copy())
    np.testing.assert_allclose(cosines, (expected * expected[::-1]).sum(1), atol=0.03)
    pairs = rng.integers(200, size=(2, 2000), dtype=np.int32)
    plain = (graph.adjacency @ graph.adjacency)[*pairs], graph.adjacency[*pairs]
    np.testing.assert_array_equal(regions.shared_neighbours(links, *pairs).T, plain)


def test_competition_gives_the_exact_marginals_on_a_tree():
    pairs = np.array([(0, 0), (0, 1), (1, 1), (2, 1), (2, 2)], np.int32)
    odds = np.array([2.0, 5.0, 3.0, 0.5, 7.0])
    total, marginals = 0, np.zeros(5)
    for chosen in map(np.array, itertools.product([False, True], repeat=5)):
        if all(len(set(side)) == chosen.sum() for side in pairs[chosen].T):
            total += odds[chosen].prod()
            marginals += chosen * odds[chosen].prod()
    outcome = compete(offsets(pairs[:, 0], 3), pairs[:, 1].copy(), odds, 3)
    np.testing.assert_allclose(outcome, marginals / total, rtol=1e-6)


def test_fitting_recovers_known_weights():
    rng, true, count = np.random.default_rng(0), np.array([1.5, -1.0]), 4000
    features = rng.normal(size=(count, 4, 2))
    utility = np.c_[features @ true, np.zeros(count)] + rng.gumbel(size=(count, 5))
    chosen = utility.argmax(1)[:, None] == np.arange(4)
    choices = regression.Choices(
        features.reshape(-1, 2),
        np.zeros(4 * count),
        np.repeat(np.arange(count), 4),
        chosen.ravel(),
        np.ones(count),
    )
    weights = regression.fit_weights(np.zeros(2), np.zeros(2), choices, steps=8)
    np.testing.assert_allclose(weights, true, atol=0.1)


def test_fitting_finds_the_share_of_right_seeds_and_heeds_a_useful_prior():
    rng = np.random.default_rng(0)
    right = rng.random(2000) < 0.3
    hint = rng.normal(size=2000) + 2 * right
    seeds = seed_noise.HeldOut(
        np.where(right, 0.9, 1e-7),
        np.tile([1e-3, 0, 0], (2000, 1)),
        hint - hint.mean(),
        np.zeros(2000, bool),
    )
    noise = seed_noise.fit_noise(seed_noise.SeedNoise(), seeds, steps=20)
    assert noise.prior(seeds.hint).mean() == pytest.approx(right.mean(), abs=0.01)
    assert noise.heed == pytest.approx(2, abs=0.3)


def test_the_curve_corrects_beliefs_that_are_too_bold():
    rng = np.random.default_rng(0)
    believed = expit(rng.uniform(-2, 8, 20_000))
    true = Calibration(-1, 0.8)(believed)
    curve = fit_curve(believed, rng.random(len(true)) < true, np.ones(len(true)))
    np.testing.assert_allclose(curve(believed), true, atol=0.04)


def test_answers_move_the_curve_only_if_they_surprise_it():
    believed, curve = np.full(100, 0.7), Calibration(error=0.3)
    expected, dismal = (with_answers(curve, believed, np.arange(100) < yes) for yes in (70, 7))
    assert expected(believed)[0] == pytest.approx(0.7, abs=0.03)
    assert dismal(believed)[0] < 0.2
    assert dismal(np.array([0.999]))[0] < 0.7


@pytest.mark.parametrize(
    ("no", "yes", "least", "most"),
    [
        (0, 1, 0.995, 1),
        (1, 0, 0.98, 1),
        (5, 0, 0.97, 1),
        (8, 6, 0.9, 1),
        (40, 0, 0, 0.1),
        (5, 45, 0.8, 0.95),
    ],
)
def test_corrections_and_hard_cases_discredit_no_other_match_but_a_sample_does(
    no, yes, least, most
):
    sure = np.full(no + yes, 0.99999)
    curve = with_answers(Calibration(error=0.3), sure, np.arange(no + yes) < yes)
    assert least < curve(sure)[0] < most


def test_propagation_approximates_a_walk_with_restart(generated):
    problem = generated(80, 300, noise=0).problem
    pairs, anchors = problem.seeds.pairs, np.ones(len(problem.seeds), np.float32)
    anchors[0] = 0
    positions = []
    for side, graph in enumerate((problem.source, problem.target)):
        scale = sp.diags_array((graph.degrees + 1.0) ** -0.5)
        step = 0.85 * (scale @ graph.adjacency @ scale).toarray()
        walk = sum(np.linalg.matrix_power(step, t) for t in range(4))[:, pairs[:, side]] * anchors
        positions.append(walk / (np.linalg.norm(walk, axis=1, keepdims=True) + 1e-9))
    scores = Propagation(problem, Propagation.Options(dim=8192), 0).encode(anchors)
    np.testing.assert_allclose(
        scores.source @ scores.target.T, positions[0] @ positions[1].T, atol=0.06
    )


def test_the_work_for_two_nodes_stops_growing_with_their_relations():
    def entries(count):
        ends, names = np.zeros(count, int), list(map(str, range(count)))
        graph = Graph(["a", "b"], ends, ends + 1, np.arange(count), names, directed=True)
        return len(slots_of(graph)[0].held)

    assert entries(2) < entries(10) == entries(100)
