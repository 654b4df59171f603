import numpy as np
import pytest
import torch
from torch.nn.functional import normalize
from torch.utils._python_dispatch import TorchDispatchMode

import alignkit
from alignkit.testing import toy_problem
from alignkit.testing.toys import ToySampler, toy_weights
from alignkit.training.batches import Batches
from alignkit.training.devices import build
from alignkit_relational import sparse
from alignkit_relational.encoder import Relational
from alignkit_relational.search import nearest


def built(problem, **options):
    return build(Relational, problem, Relational.Options(**{"dim": 6} | options), 0)


def by_the_equations(encoder):
    """The hops, with one message for each edge."""
    edges, nodes, kinds = [], 0, 0
    for graph in encoder.problem.graphs:
        count = max(1, len(graph.relations))
        for head, tail, kind in zip(graph.heads, graph.tails, graph.kinds, strict=True):
            back = kind + count * graph.directed
            edges += (
                (head + nodes, tail + nodes, kind + kinds),
                (tail + nodes, head + nodes, back + kinds),
            )
        nodes, kinds = nodes + graph.size, kinds + count * (1 + graph.directed)
    receivers, senders, relations = torch.tensor(np.array(edges)).long().T
    around, received = torch.eye(nodes), torch.zeros(nodes, kinds)
    around[receivers, senders] = received[receivers, relations] = 1
    inputs = normalize(around, p=1) @ encoder.nodes, normalize(received, p=1) @ encoder.relations
    normals, hops = normalize(encoder.relations)[relations], []
    incidence = (torch.arange(nodes)[:, None] == receivers).float()
    for hidden, layers in zip(inputs, encoder.attention, strict=True):
        hops.append(hidden.tanh())
        for query in layers:
            sent = hops[-1][senders]
            messages = sent - 2 * (sent * normals).sum(1, keepdim=True) * normals
            hops.append((normalize(incidence * (normals @ query).exp(), p=1) @ messages).tanh())
    return hops


@pytest.mark.parametrize("product", [sparse._by_bags, sparse._by_matrix], ids=["cpu", "cuda"])
@pytest.mark.parametrize("relations", [0, 4])
def test_sparse_products_give_the_values_and_gradients_of_the_equations(
    relations, product, monkeypatch
):
    monkeypatch.setattr(sparse, "_times", product)
    encoder = built(toy_problem(relations=relations), proxies=0)
    found, expected = (
        torch.cat(hops, 1)
        for hops in (encoder.hops(alignkit.Batch.Split()), by_the_equations(encoder))
    )
    torch.testing.assert_close(found, expected)
    direction = torch.randn(found.shape, generator=torch.Generator().manual_seed(0))
    gradients = [
        torch.autograd.grad((vectors * direction).sum(), list(encoder.parameters()))
        for vectors in (found, expected)
    ]
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-4)


def test_a_step_uses_no_operation_that_is_known_to_wait_for_a_gpu(monkeypatch):
    used = set()

    class Watching(TorchDispatchMode):
        def __torch_dispatch__(self, op, types, args=(), kwargs=None):
            name, kwargs = op.overloadpacket.__name__, kwargs or {}
            if name.startswith("index") and isinstance(args[1], list):
                name = "by mask" if any(i.dtype == torch.bool for i in args[1]) else name
            used.add("sized" if kwargs.get("output_size") else name)
            return op(*args, **kwargs)

    monkeypatch.setattr(sparse, "_times", sparse._by_matrix)
    encoder = built(problem := toy_problem(), batch_size=8, proxies=2)
    batches = Batches(encoder, ToySampler(problem), 0)
    batches.set_anchors(torch.from_numpy(toy_weights(problem)))
    with Watching():
        encoder.loss(batches.draw(0)).sum().backward()
    waiting = {"_local_scalar_dense", "nonzero", "_unique2", "masked_select", "bincount"}
    assert "topk" in used
    assert not used & {*waiting, "repeat_interleave", "by mask", "_embedding_bag_forward_only"}


@pytest.mark.parametrize("size", [5, 64, 700])
def test_the_search_is_exact_and_leaves_out_the_pair(size):
    vectors = torch.randn(size, 8, generator=torch.Generator().manual_seed(0))
    ends = torch.tensor([[0, 1], [3, 2], [4, 0]])
    vectors[1] = vectors[0]
    found, spread = nearest(vectors, ends, torch.arange(size).flip(0), 3)
    distances = torch.cdist(vectors[ends[:, 0]], vectors).square()
    torch.testing.assert_close(spread, distances.std(1))
    expected = distances.scatter(1, ends, torch.inf).topk(3, largest=False).values
    torch.testing.assert_close(distances.gather(1, found), expected)


def test_with_every_node_as_a_negative_the_loss_is_the_papers():
    problem = toy_problem()
    encoder = built(problem, negatives=999, proxies=0, dropout=0, margin=0.01)
    batches = Batches(encoder, ToySampler(problem), 0)
    batches.set_anchors(torch.from_numpy(toy_weights(problem)))
    batch, vectors = batches.draw(0), torch.cat(encoder.hops(alignkit.Batch.Split()), 1)
    search, expected = encoder._search, 0
    spreads = []
    for ends in (batch.pairs, batch.pairs.flip(1)):
        distances = (vectors[ends[:, 0], None] - vectors).square().sum(2)
        spreads.append(distances.std(1))
        violations = 0.01 + distances.gather(1, ends[:, 1:]) - distances
        violations = violations.scatter(1, ends[:, 1:], 0).scatter(1, ends[:, :1], -torch.inf)
        expected += (30 * violations / spreads[-1][:, None]).logsumexp(1) / 2
    # The sketch only estimates the spreads.
    encoder._search = lambda *given: (search(*given)[0], torch.cat(spreads))
    torch.testing.assert_close(encoder.loss(batch), expected, rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize(
    ("nodes", "given", "expected"),
    [
        (50, {}, (2048, 20_000)),
        (50_000, {}, (4000, 25_000)),
        (150_000, {}, (8192, 48_000)),
        (50_000, {"batch_size": 7, "pool": 100}, (7, 100)),
    ],
)
def test_the_batch_and_the_pool_follow_the_graphs_unless_they_are_given(nodes, given, expected):
    ends = np.arange(10)
    graph = alignkit.Graph(list(map(str, range(nodes))), ends, ends + 1, 0 * ends)
    problem = alignkit.Problem(graph, graph, toy_problem().seeds)
    options = built(problem, **given).options
    assert (options.batch_size, options.pool) == expected


@pytest.mark.slow
def test_self_training_helps_and_its_pairs_are_still_scored(tmp_path):
    short = {"trainer.rounds": 6, "encoder.dim": 32, "noise_handler": "trusted_only"}
    alone, helped = (
        alignkit.train("relational", short | {"pseudo_labeler": name}, out=tmp_path / str(name))
        for name in (None, "mutual")
    )
    assert helped.history[-1]["pseudo_labels"] > 50
    assert (helped.truth.test == alone.truth.test).all()
    assert helped.metrics["all_nodes"]["hits@1"] > alone.metrics["all_nodes"]["hits@1"] + 0.02
