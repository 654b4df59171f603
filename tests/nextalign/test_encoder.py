from dataclasses import replace

import numpy as np
import pytest
import torch

from alignkit import InputError
from alignkit.core.pairs import among
from alignkit.training.batches import Batches
from alignkit_nextalign.diffusion import restart_walks
from alignkit_nextalign.encoder import NextAlign
from alignkit_nextalign.samplers import ConsistencyDisparity
from alignkit_nextalign.scoring import FourTerms


def encoder(problem, **options):
    return NextAlign(problem, NextAlign.Options(**{"dim": 16} | options), 0)


def vectors(model, anchors):
    model.set_anchors(torch.tensor(anchors, dtype=torch.float32))
    return model(torch.arange(sum(model.problem.shape))).detach().numpy()


def dense(table, count):
    matrix = np.zeros((len(table[0]), count))
    np.add.at(matrix, (np.arange(len(matrix))[:, None], table[0]), table[1])
    return matrix


def exact_walks(graph, anchors):
    steps = graph.adjacency.toarray() / np.maximum(graph.degrees, 1)[:, None]
    return 0.15 * np.linalg.inv(np.eye(graph.size) - 0.85 * steps)[:, anchors]


def symmetric(graph):
    degrees = np.maximum(graph.degrees, 1)
    return graph.adjacency.toarray() / np.sqrt(np.outer(degrees, degrees))


def unit(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def test_walks_solve_the_restart_equation(small):
    graph, anchors = small().source, np.array([0, 2, 2, 6])
    found = dense(restart_walks(graph, anchors, 0.15, 100, 10), 4)
    assert found == pytest.approx(exact_walks(graph, anchors), abs=1e-6)


def test_capped_walks_keep_the_nearest_anchors(noisy):
    graph, anchors = noisy.problem.source, np.unique(noisy.problem.seeds.pairs[:, 0])
    table = restart_walks(graph, anchors, 0.15, 5, 16)
    capped = dense(table, len(anchors))
    whole = dense(restart_walks(graph, anchors, 0.15, 5, 1000), len(anchors))
    assert table[0].shape == (graph.size, 16)
    assert (capped <= whole + 1e-6).all()
    assert (capped[np.arange(graph.size), whole.argmax(1)] > 0)[whole.any(1)].all()


@pytest.mark.parametrize("model", ["full", "rwr", "relgcn_u", "relgcn_c"])
def test_vectors_follow_the_equations(small, model):
    problem = small()
    built = encoder(problem, model=model, walk_length=100, power=1, centre=False, relgcn_weight=1)
    attention = np.ones(3)
    if model in ("full", "relgcn_c"):
        built.attention.query.data = torch.linspace(-3, 3, 8)
        attention = built.attention(torch.ones(3)).detach().numpy()
        assert attention.mean() == pytest.approx(1) and attention.std() > 0.05

    sides = list(zip((problem.source, problem.target), problem.seeds.pairs.T, strict=True))
    walks = np.vstack([exact_walks(graph, nodes) for graph, nodes in sides])
    hops = np.vstack([symmetric(graph)[:, nodes] for graph, nodes in sides])
    a, x = (problem.seeds.pairs + np.array([0, 7])).T
    walks[a] = walks[x] = np.eye(3)
    hops[a] = hops[x] = hops[a] + hops[x] + np.eye(3)
    inputs = unit(walks) * (model in ("full", "rwr")) + attention * unit(hops) * (model != "rwr")
    expected = unit(inputs @ built.layer.detach().numpy())
    assert vectors(built, [1, 1, 1]) == pytest.approx(expected, abs=1e-5)


def test_a_hidden_seed_leaves_no_trace(small):
    """Neither its merge nor its column: the vectors are those of a problem without it."""
    attributes = {"features": np.arange(14.0).reshape(7, 2) % 5, "feature_names": ["p", "q"]}
    sides = {"source": attributes, "target": attributes | {"features": np.eye(6, 2)}}
    whole = encoder(small([(0, 1), (2, 0), (4, 3)], **sides))
    without = encoder(small([(0, 1), (2, 0)], **sides))
    without.layer.data = whole.layer.data[:2]
    without.attributes.layer.data = whole.attributes.layer.data
    merged = vectors(whole, [1, 1, 1])
    assert merged[4] == pytest.approx(merged[7 + 3])
    assert vectors(whole, [1, 1, 0]) == pytest.approx(vectors(without, [1, 1]), abs=1e-6)


def test_a_node_in_two_seeds_merges_with_the_weightier(small):
    model = encoder(small([(0, 1), (0, 2), (4, 3)]))
    for weights, partner, other in ([0.9, 0.6, 1], 1, 2), ([0.6, 0.9, 1], 2, 1):
        found = vectors(model, weights)
        assert found[0] == pytest.approx(found[7 + partner])
        assert found[0] != pytest.approx(found[7 + other], abs=0.01)


def test_sparse_rows_give_what_dense_rows_would(noisy):
    model = encoder(noisy.problem, columns=4, centre=False, model="rwr")
    count, positions = len(noisy.problem.seeds), model.positions
    found = vectors(model, np.ones(count))
    walks = dense((positions.walk_seeds.numpy(), positions.walk_values.numpy()), count)
    assert positions.walk_seeds.shape[1] == 4
    assert found == pytest.approx(
        unit(walks @ model.layer.detach().numpy())[positions.rows], abs=1e-5
    )


def test_attributes_are_matched_by_name_and_may_be_missing_or_constant(small):
    values = np.array([[1, 5, 2], [np.nan, 0, 2], *[[3, 1, 2]] * 4, [0, 9, 2]], np.float32)
    source = {"features": values, "feature_names": ["p", "q", "r"]}
    straight = small(source=source, target=source | {"features": values[:6]})
    target = {"features": values[:6, [2, 1, 0, 0]], "feature_names": ["r", "q", "p", "other"]}
    found = vectors(encoder(small(source=source, target=target)), [1, 1, 1])
    assert found == pytest.approx(vectors(encoder(straight), [1, 1, 1]))
    plain = vectors(encoder(small()), [1, 1, 1])
    assert found != pytest.approx(plain, abs=0.01)
    assert vectors(encoder(straight, attributes=False), [1, 1, 1]) == pytest.approx(plain)


@pytest.mark.parametrize("metric", ["dot", "l1"])
def test_the_four_terms(metric):
    terms = FourTerms(metric)
    terms.weights.data = torch.tensor([[0.8, 0.4], [0.2, 0.6]])
    b, x = torch.tensor([[1.0, 2, 3, 5]]), torch.tensor([[-1.0, 0, 2, 7]])
    # b1 with x1 and x2, then b2 with x1 and x2
    parts = np.array([-1, 16, -3, 41] if metric == "dot" else [-4, -6, -9, -3])
    assert terms(b, x, 0).item() == pytest.approx(parts @ [0.8, 0.4, 0.2, 0.6])
    assert terms(b, x, 1).item() == pytest.approx(parts @ [0.6, 0.2, 0.4, 0.8])
    assert terms(b, x).item() == pytest.approx(parts @ [0.7, 0.3, 0.3, 0.7])
    assert terms.listed(b, torch.tensor([[0]]), x, 1).item() == pytest.approx(terms(b, x, 1).item())


@pytest.mark.parametrize("score", ["dot", "l1"])
def test_the_search_ranks_by_the_four_terms(small, score):
    model = encoder(small(), score=score)
    model.terms.weights.data = torch.tensor([[0.8, 0.4], [0.2, 0.3]])
    found, nodes = torch.tensor(vectors(model, [1, 0, 1])), np.arange(6)
    expected = model.score(found[:6], found[7:]).detach().numpy()
    assert model.encode(np.array([1.0, 0, 1])).at(nodes, nodes) == pytest.approx(expected, abs=1e-5)


def test_training_lowers_the_loss_and_finds_unseen_pairs(noisy):
    problem = noisy.problem
    anchors = among(problem.seeds.pairs, noisy.truth.known).astype(np.float32)
    model = encoder(problem, dim=64)
    batches = Batches(model, ConsistencyDisparity(problem, ConsistencyDisparity.Options(), 0), 0)
    batches.set_anchors(torch.tensor(anchors))
    optimizer, losses = torch.optim.Adam(model.parameters(), 0.003), []
    for _ in range(10):
        batch = batches.draw(0)
        losses.append((model.loss(batch) * batch.weights).sum())
        optimizer.zero_grad()
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < 0.95 * losses[0]
    assert not model.layer.grad[anchors == 0].any()
    ranks = model.encode(anchors).ranks(noisy.truth.test, [problem.free(1)])
    assert (ranks <= 10).mean() > 0.7


def test_no_seeds_is_refused(small):
    problem = small()
    with pytest.raises(InputError, match="seeds"):
        encoder(replace(problem, seeds=small([]).seeds))
