"""The search of all nodes for those on which the loss depends."""

import torch
from torch import Tensor

BLOCK = 2**22  # scores held at once on a CPU; a GPU takes 64 times as many
GROUP = 64
SAMPLE = 1024  # nodes from which a spread is measured


@torch.no_grad()
def nearest(vectors: Tensor, ends: Tensor, pool: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each query's nearest other nodes (Q, count), and the spread (Q,) of its squared distances.

    Args:
        vectors: (N, d) all nodes.
        ends: (Q, 2) each query and its partner, neither of which is returned.
        pool: (P,) distinct nodes to search, at least count + 2, in an order that means nothing.
    """
    queries, candidates = vectors[ends[:, 0]], vectors[pool]
    # [q, 1] . [2 k, -|k|^2] is -|q - k|^2, but for a term that is the same for all k.
    left = torch.cat([queries, torch.ones_like(queries[:, :1])], 1)
    right = torch.cat([2 * candidates, -candidates.square().sum(1, keepdim=True)], 1)
    spread = (left @ right[:SAMPLE].T).std(1)

    filler = right.new_zeros(-len(pool) % GROUP, right.shape[1])
    filler[:, -1] = -1e30
    right = torch.cat([right, filler])
    rows = max(128, BLOCK * (1 if left.is_cpu else 64) // len(right))
    found = pool[torch.cat([_best(part, right, count + 2) for part in left.split(rows)])]
    own = (found[:, :, None] == ends[:, None]).any(2)
    return found.gather(1, own.byte().argsort(dim=1, stable=True)[:, :count]), spread


def _best(left: Tensor, right: Tensor, count: int) -> Tensor:
    """(Q, count) the greatest of left @ right.T. They lie in the groups with the greatest maxima,
    which are much cheaper to find than `topk` of a whole row."""
    scores = (left @ right.T).unflatten(1, (-1, GROUP))
    groups = scores.amax(2).topk(min(count, scores.shape[1])).indices
    places = scores.gather(1, groups[:, :, None].expand(-1, -1, GROUP)).flatten(1).topk(count)
    return groups.gather(1, places.indices // GROUP) * GROUP + places.indices % GROUP
