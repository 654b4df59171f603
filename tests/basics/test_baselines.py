from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from alignkit import InputError
from alignkit.testing.toys import ToySampler, toy_problem, toy_weights
from alignkit.training.batches import Batches
from alignkit_basics.baselines.attention import attended
from alignkit_basics.baselines.convolution import Symmetric
from alignkit_basics.baselines.translation import AlignEA, ITransE
from alignkit_basics.baselines.triples import energies
from alignkit_basics.gcn.adjacency import adjacency

PROBLEM = toy_problem()


def with_batch(kind, problem=PROBLEM):
    encoder = kind(problem, kind.Options(dim=8), 0)
    batches = Batches(encoder, ToySampler(problem), 0)
    batches.set_anchors(torch.from_numpy(toy_weights(problem)))
    return encoder, batches.draw(0)


def test_a_corruption_has_the_energy_of_the_likeliest_stranger():
    heads, tails, strangers = ends = normalize(torch.randn(3, 4, 5), dim=-1)
    relations = torch.randn(4, 5)
    true, false = energies(ends, relations, 4)
    asked = torch.cat([(heads + relations)[:2], (tails - relations)[2:]])
    torch.testing.assert_close(false[:, 0], torch.cdist(asked, strangers).square().amin(1))
    torch.testing.assert_close(true[:, 0], (heads + relations - tails).square().sum(1))


def test_attention_over_two_steps_and_its_gradient_equal_the_dense_ones():
    matrix = adjacency(PROBLEM, False)
    inputs = hidden, query = [torch.randn(s, requires_grad=True) for s in ((162, 4), (4,))]
    paths = torch.from_numpy((matrix @ matrix).toarray())
    dense = (paths.log() + (hidden @ query).tanh()).softmax(1) @ hidden
    found, expected = (
        (x, *torch.autograd.grad(x.sin().sum(), inputs))
        for x in (attended(Symmetric(matrix), hidden, query, hops=2), dense)
    )
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("kind", [ITransE, AlignEA])
def test_only_believed_seeds_lend_their_vectors(kind):
    encoder, batch = with_batch(kind)
    moves = {frozenset(move) for move in enumerate(encoder.stand_ins(batch).tolist())}
    moves = {move for move in moves if len(move) == 2}
    assert set() < moves <= set(map(frozenset, encoder.ends[batch.anchors > 0].tolist()))


def test_a_graph_without_edges_is_refused():
    none = np.empty(0, np.int32)
    bare = replace(PROBLEM.target, heads=none, tails=none, kinds=none)
    with pytest.raises(InputError, match="a graph has none"):
        with_batch(ITransE, replace(PROBLEM, target=bare))
