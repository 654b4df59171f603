import numpy as np
import pytest
import torch
from torch.nn import functional

from alignkit import Batch, Graph, Problem, Seeds, TrainableEncoder
from alignkit.io.datasets import BenchmarkOptions, load_dataset
from alignkit.training.batches import Batches
from alignkit_basics.gcn import distances, linear
from alignkit_basics.gcn.adjacency import adjacency, edge_weights
from alignkit_basics.gcn.encoder import Gcn
from alignkit_basics.samplers import Hard

#: Relation 0 has one head and four tails; relation 1 has one edge, parallel to one of those.
STAR = Graph(
    list("abcde"),
    heads=np.zeros(5, int),
    tails=np.array([1, 2, 3, 4, 1]),
    kinds=np.array([0, 0, 0, 0, 1]),
    relations=["r", "s"],
    directed=True,
)
STARS = Problem(STAR, STAR, Seeds(np.array([[0, 0]]), np.array([True]), np.array([np.nan])))


@pytest.fixture(scope="module")
def demo():
    return load_dataset("demo", BenchmarkOptions(), 0).problem


def test_functionality_weighs_the_two_directions():
    weights = edge_weights(STAR, by_functionality=True).toarray()
    assert weights[0] == pytest.approx([0, 1 + 1, 1, 1, 1])
    assert weights[:, 0] == pytest.approx([0, 0.3 + 1, 0.3, 0.3, 0.3])


def test_a_graphs_own_weights_count():
    path = Graph(list("abc"), *np.array([[0, 1], [1, 2], [0, 0]]), weights=np.array([10.0, 30.0]))
    assert edge_weights(path, by_functionality=False).toarray()[1] == pytest.approx([0.5, 0, 1.5])


def test_adjacency_has_self_loops_and_is_normalised_symmetrically():
    matrix = adjacency(STARS, by_functionality=False).toarray()
    assert matrix[0] == pytest.approx([1 / 5, *[10**-0.5] * 4, *[0] * 5])
    assert matrix[6] == pytest.approx([*[0] * 5, 10**-0.5, 1 / 2, 0, 0, 0])


@pytest.mark.parametrize("layers", [1, 2, 3])
@pytest.mark.parametrize("kind", [linear.WholePass, linear.PartialPass])
def test_values_and_gradients_equal_those_of_dense_products(demo, kind, layers):
    encoder = Gcn(demo, Gcn.Options(dim=8, layers=layers, functionality=True), 0)
    nodes, vectors = torch.tensor([5, 900, 5, 1200, 17]), encoder.vectors
    dense = functional.normalize(vectors)
    for _ in range(layers):
        dense = torch.from_numpy(adjacency(demo, by_functionality=True).toarray()) @ dense
    rows = kind(encoder.propagation, vectors, Batch.Split())
    rows.values(nodes[:2])  # as a sampler would
    found = rows(nodes)
    encoder(torch.arange(50))  # another pass reuses the buffers before the gradient is taken
    torch.testing.assert_close(found, dense[nodes])
    gradients = (torch.autograd.grad(h.sin().sum(), vectors) for h in (found, dense[nodes]))
    torch.testing.assert_close(*gradients)


def test_a_few_nodes_need_only_their_neighbourhood(demo):
    encoder = Gcn(demo, Gcn.Options(dim=8), 0)
    encoder.propagation.scratch.fill_(torch.nan)
    assert encoder(torch.tensor([3])).isfinite().all()
    computed = encoder.propagation.scratch[0].isfinite().all(1).sum()
    assert computed == demo.source.degrees[3] + 1


@pytest.mark.parametrize("options", [{}, {"aggregation": "attention"}, {"normalize": False}])
def test_the_fast_loss_is_the_default_one(demo, options, monkeypatch):
    monkeypatch.setattr(distances, "CACHED", 500)
    encoder = Gcn(demo, Gcn.Options(dim=8, **options), 0)
    batches = Batches(encoder, Hard(demo, Hard.Options(), 0), 0)
    batches.set_anchors(torch.ones(len(demo.seeds)))
    losses = encoder.loss(batches.draw(0)), TrainableEncoder.loss(encoder, batches.draw(0))
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(*(torch.autograd.grad(x.mean(), encoder.vectors) for x in losses))


def test_a_layer_with_attention_weights_and_activation_is_equations_2_and_3():
    options = Gcn.Options(
        dim=3,
        layers=1,
        aggregation="attention",
        weights=True,
        activation="leaky_relu",
        normalize=False,
    )
    encoder, generator = Gcn(STARS, options, 0), torch.Generator().manual_seed(0)
    attention = encoder.propagation.attention.data.normal_(generator=generator)[0]
    weights = encoder.propagation.weights.data.normal_(generator=generator)[0]
    inputs = functional.normalize(encoder.vectors)
    logits = (inputs @ attention[:, 1])[:, None] + inputs @ attention[:, 0]
    shares = torch.from_numpy(adjacency(STARS, by_functionality=False).toarray())
    shares = shares * functional.leaky_relu(logits, 0.2).exp()
    expected = functional.leaky_relu(shares / shares.sum(1, keepdim=True) @ inputs @ weights, 0.2)
    torch.testing.assert_close(encoder(torch.arange(10)), expected)


def test_identity_weights_change_nothing(demo):
    plain, weighted = (Gcn(demo, Gcn.Options(dim=8, weights=on), 0) for on in (False, True))
    torch.testing.assert_close(plain(torch.arange(99)), weighted(torch.arange(99)))


def test_what_the_buffers_held_before_never_reaches_a_product(monkeypatch):
    def without_mkl(start, matrix, dense, beta, out):  # as torch 2.6 computes it
        return out.copy_(beta * start + matrix @ dense)

    monkeypatch.setattr(torch, "addmm", without_mkl)
    monkeypatch.setattr(torch, "empty_like", lambda like: torch.full_like(like, torch.nan))
    encoder = Gcn(STARS, Gcn.Options(dim=4), 0)
    encoder.propagation.scratch.fill_(torch.nan)
    encoder(torch.arange(10)).sum().backward()
    assert encoder.vectors.grad.isfinite().all()
