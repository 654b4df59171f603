"""The confidence against the truth, where many nodes have no partner or the seeds mislead."""

import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import alignkit
from alignkit import Graph, Problem, Seeds
from alignkit.core.pairs import among
from alignkit.io.datasets import BenchmarkOptions, load_dataset
from alignkit.io.datasets.generate import power_law_pair
from alignkit.io.datasets.protocol import split
from benchmarks import confidence as benchmark

NODES = 600
FAMILIES = {
    "power law": lambda n, seed: nx.powerlaw_cluster_graph(n, 5, 0.3, seed),
    "random": lambda n, seed: nx.gnm_random_graph(n, 6 * n, seed),
    "small world": lambda n, seed: nx.watts_strogatz_graph(n, 12, 0.3, seed),
    "communities": lambda n, seed: nx.planted_partition_graph(n // 30, 30, 0.3, 3 / n, seed),
}
MISTAKES = ("random", "neighbour", "swapped")


def graph_of(edges, size):
    heads, tails = np.array(edges).T
    return Graph(list(map(str, range(size))), heads, tails, 0 * heads)


def problem_of(source, target, pairs):
    pairs = np.unique(pairs, axis=0)
    seeds = Seeds(pairs, np.zeros(len(pairs), bool), np.full(len(pairs), np.nan))
    return Problem(source, target, seeds)


def task(family, overlap, mistake, seed=0, wrong=0.3):
    """Two views of one graph, each with 85% of its edges. The first nodes of each are shared."""
    rng, shared = np.random.default_rng(seed), round(overlap * NODES)
    whole = FAMILIES[family](2 * NODES - shared, seed)
    order, graphs = rng.permutation(len(whole)), []
    for own in (order[shared::2], order[shared + 1 :: 2]):
        number = {node: place for place, node in enumerate(np.r_[order[:shared], own])}
        edges = [(number[a], number[b]) for a, b in whole.subgraph(number).edges]
        graphs.append(graph_of([edge for edge in edges if rng.random() < 0.85], len(number)))
    sources = rng.permutation(shared)[: round(0.3 * shared)]
    targets, count = sources.copy(), round(wrong * len(sources))
    neighbours = graphs[1].adjacency.tolil().rows
    targets[:count] = {
        "random": rng.integers(graphs[1].size, size=count),
        "neighbour": [rng.choice(neighbours[node] or [0]) for node in sources[:count]],
        "swapped": np.roll(sources[:count], 1),
    }[mistake]
    return problem_of(*graphs, np.c_[sources, targets]), np.c_[:shared, :shared]


def solve(problem, *overrides, recipe="robust"):
    return alignkit.solve(problem, recipe, ["names=none", *overrides])


def claims(alignment, known):
    """The confidence of each match that was no seed, and whether it is right."""
    pairs = alignment.pairs(alignment.matches)
    new = ~among(pairs, alignment.problem.seeds.pairs)
    return alignment.matches["confidence"].to_numpy()[new], among(pairs[new], known)


def holds(confidence, right, tolerance):
    chance = 2 * np.sqrt(confidence @ (1 - confidence))
    return abs(confidence.sum() - right.sum()) <= tolerance * len(right) + chance


def cases():
    """Any two of a family, an overlap and a mistake meet in some case."""
    for seed, case in enumerate(itertools.product(FAMILIES, (1.0, 0.75, 0.5), MISTAKES)):
        if (seed // 9 + seed // 3) % 3 == seed % 3:
            yield pytest.param(*case, seed, marks=() if seed == 4 else pytest.mark.slow)


@pytest.mark.parametrize(("family", "overlap", "mistake", "seed"), list(cases()))
def test_the_estimated_precision_holds(family, overlap, mistake, seed):
    problem, known = task(family, overlap, mistake, seed)
    alignment = solve(problem)
    confidence, right = claims(alignment, known)
    assert holds(confidence, right, 0.1)
    assert overlap == 0.5 or right.sum() > 0.3 * len(known)


@pytest.mark.slow
def test_the_summary_knows_the_overlap_and_the_recall():
    problem, known = task("random", 0.7, "random")
    alignment = solve(problem)
    summary, pairs = alignment.info["summary"], alignment.pairs(alignment.matches)
    low, high = summary["estimated_precision_interval"]
    assert low < summary["estimated_precision"] < high < 1
    assert summary["estimated_overlap"] == pytest.approx(0.7, abs=0.08)
    assert summary["estimated_recall"] == pytest.approx(among(known, pairs).mean(), abs=0.08)
    assert solve(problem, "overlap=0.9").info["summary"]["estimated_overlap"] == pytest.approx(0.9)


@pytest.mark.slow
def test_a_run_too_unsure_to_claim_many_matches_says_what_would_help(data_folder):
    protocol = BenchmarkOptions(train_fraction=0.2, noise=0.4, trusted_fraction=0)
    inputs = load_dataset("networks/phone-email_0.2", protocol, 0)
    unsure, told = solve(inputs.problem), solve(inputs.problem, "overlap=1")
    assert len(claims(unsure, inputs.truth.known)[0]) < 15
    assert "state it, as in overlap=" in unsure.info["warnings"][0]
    assert claims(told, inputs.truth.known)[1].sum() > 30


def test_look_alikes_among_the_seeds_are_rejected():
    protocol = BenchmarkOptions(noise=0.5, noise_kind="near", trusted_fraction=0)
    inputs = split(power_law_pair(600, 2400), protocol, 0)
    alignment, seeds = solve(inputs.problem), inputs.problem.seeds.pairs
    confidence, right = alignment.scores.at(*seeds.T), among(seeds, inputs.truth.known)
    kept = confidence > 0.5
    assert np.mean(kept == right) > 0.85
    assert confidence[kept].mean() == pytest.approx(right[kept].mean(), abs=0.1)


@pytest.mark.slow
def test_seeds_one_step_off_are_counted_as_wrong():
    problem, _ = task("power law", 1.0, "neighbour", wrong=0.5)
    assert solve(problem).info["summary"]["estimated_wrong_seeds"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.slow
def test_hubs_paired_with_hubs_of_an_unrelated_graph_are_no_signal():
    graphs = [graph_of(nx.barabasi_albert_graph(NODES, 5, seed).edges, NODES) for seed in (0, 1)]
    alignment = solve(problem_of(*graphs, np.c_[*(np.argsort(-g.degrees)[:60] for g in graphs)]))
    assert alignment.matches.is_empty()
    assert "no signal" in alignment.info["warnings"][0]


def test_one_seed_cannot_orient_a_grid():
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(15, 15))
    relabelled = np.random.default_rng(0).permutation(225)
    graphs = graph_of(grid.edges, 225), graph_of(relabelled[np.array(grid.edges)], 225)
    alignment = solve(problem_of(*graphs, [(112, relabelled[112])]))
    assert (alignment.matches["confidence"] > 0.9).sum() <= 1
    assert alignment.info["warnings"]


def test_answers_correct_what_no_method_can_see():
    """Four copies of one graph. The seeds agree in matching three of them to the wrong copy."""
    whole = nx.disjoint_union_all([nx.powerlaw_cluster_graph(100, 3, 0.3, 0)] * 4)
    graph, rng, known = graph_of(whole.edges, 400), np.random.default_rng(0), np.c_[:400, :400]
    sources = rng.permutation(400)[:80]
    problem = problem_of(graph, graph, np.c_[sources, np.r_[100:300, :100, 300:400][sources]])
    first = solve(problem)
    assert first.info["summary"]["estimated_precision"] > 0.9

    asked = rng.permutation(first.pairs(first.matches))[:40]
    wrong = asked[~among(asked, known)]
    second = solve(replace(problem, forbidden=wrong, answered=asked))
    assert second.scores.values.max() < 0.6
    assert second.info["summary"]["estimated_wrong_seeds"] > 0.4


@pytest.mark.slow
@pytest.mark.parametrize("seeded", [True, False])
def test_true_answers_on_the_least_sure_matches_lose_no_others(seeded):
    problem, known = task("power law", 0.75 if seeded else 1.0, "random")
    if not seeded:
        problem = problem_of(*problem.graphs, known[:0])
    first = solve(problem)
    asked = first.pairs(first.matches.sort("confidence").head(14))
    yes = among(asked, known)
    pairs = np.unique(np.r_[problem.seeds.pairs, asked[yes]], axis=0)
    pairs = pairs[~among(pairs, asked[~yes])]
    seeds = Seeds(pairs, among(pairs, asked), np.full(len(pairs), np.nan))
    second = solve(replace(problem, seeds=seeds, forbidden=asked[~yes], answered=asked))
    before, after = (among(run.pairs(run.matches), known).sum() for run in (first, second))
    assert after > 0.95 * before > 200


@pytest.mark.slow
@pytest.mark.parametrize("matcher", ["nearest", "sinkhorn"])
def test_other_matchers_share_the_calibration(matcher):
    problem, known = task("power law", 0.7, "random")
    confidence, right = claims(solve(problem, f"matcher={matcher}"), known)
    assert right.sum() > 50
    assert holds(confidence, right, 0.07)


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["cpuga", "nextalign"])
def test_trained_recipes_claim_nothing_of_unrelated_graphs(recipe):
    problem = task("power law", 1.0, "random")[0]
    seeds = replace(problem.seeds, trusted=np.arange(len(problem.seeds)) % 2 == 0)
    other = task("power law", 1.0, "random", seed=1)[0].target
    short = "trainer.rounds=3", "trainer.steps_per_round=10"
    alignment = solve(replace(problem, target=other, seeds=seeds), *short, recipe=recipe)
    assert (alignment.info["summary"]["estimated_precision"] or 0) < 0.1
    assert any("no signal" in warning for warning in alignment.info["warnings"])


@pytest.mark.parametrize(
    ("data", "share", "f1"), [("zh_en", 0.75, 0.45), ("real-noise", 0.5, 0.35)]
)
def test_real_graphs_that_overlap_in_part(data_folder, data, share, f1):
    inputs = benchmark.partly_overlapping(benchmark.whole(data), share, 0)
    found = benchmark.judged(solve(inputs.problem), inputs)
    assert found["estimated 0"] == pytest.approx(found["true 0"], abs=0.06)
    assert found["estimated 0.9"] == pytest.approx(found["true 0.9"], abs=0.06)
    assert found["F1"] > f1
