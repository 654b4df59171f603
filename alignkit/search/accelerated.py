"""Exhaustive search and ranking on a torch device, a block of rows at a time."""

from collections.abc import Iterator

import numpy as np
import torch

from alignkit.arrays import Floats, Ints, Mask
from alignkit.search.scores import Vectors

BLOCK = 2**26  # scores held at once


def best(scores: Vectors, k: int, rows: Ints, columns: Ints) -> Ints:
    """(len(rows), k) the positions in `columns` of each row's best targets, in no order."""
    found = [block.topk(k, sorted=False).indices for _, block in _blocks(scores, rows, columns)]
    return torch.cat(found).cpu().numpy()


def ranks(scores: Vectors, pairs: Ints, rivals: list[Mask]) -> Floats:
    masks = torch.tensor(np.array(rivals), dtype=torch.float32, device=scores.device)
    partners = torch.tensor(pairs[:, 1:], dtype=torch.int64, device=scores.device)
    halves = masks.new_empty(len(rivals), len(pairs))
    for part, block in _blocks(scores, pairs[:, 0], np.arange(scores.shape[1])):
        ahead = block.sub_(block.gather(1, partners[part])).sign_().add_(1)
        halves[:, part] = masks @ ahead.scatter_(1, partners[part], 0).T
    return 1 + halves.cpu().numpy().astype(np.float64) / 2


def _blocks(scores: Vectors, rows: Ints, columns: Ints) -> Iterator[tuple[slice, torch.Tensor]]:
    """Blocks of scores, right up to a constant for each row."""
    left = torch.as_tensor(scores.source[rows], device=scores.device)
    right = torch.as_tensor(scores.target[columns], device=scores.device)
    bias = right.new_zeros(len(columns))
    if scores.target_bias is not None:
        bias += torch.as_tensor(scores.target_bias[columns], device=scores.device)
    if scores.metric == "l2":
        bias -= right.square().sum(1)
    step = max(1, BLOCK // len(columns))
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        if scores.metric == "l1":
            yield part, torch.cdist(left[part], right, p=1).neg_().add_(bias)
        else:
            scale = 2 if scores.metric == "l2" else 1
            yield part, torch.addmm(bias, left[part], right.T, alpha=scale)
