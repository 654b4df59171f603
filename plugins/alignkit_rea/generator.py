"""The generator: a policy that picks one of a pair's corruptions."""

import torch
from torch import Tensor
from torch.nn import functional

#: The first layer's weight (h, d) and bias (h,), and the second layer's weight (h,).
Weights = list[Tensor]


def new_generator(width: int, hidden: int, device: torch.device) -> Weights:
    """A generator that finds all corruptions equally likely. Uses torch's global generator."""
    first = torch.randn(hidden, width, device=device) / width**0.5
    return [first, first.new_zeros(hidden), first.new_zeros(hidden)]


def log_policy(generator: Weights, differences: Tensor) -> Tensor:
    """(R, C) log probabilities of each of R pairs' C corruptions, from |h_u - h_v| (R, C, d)."""
    first, bias, second = generator
    relative = differences / differences.mean((1, 2), keepdim=True).clamp(min=1e-20) - 1
    return (functional.linear(relative, first, bias).relu_() @ second).float().log_softmax(1)


def sample(log_probabilities: Tensor, uniform: Tensor) -> Tensor:
    """(R, k) columns drawn from each row's distribution (R, C), given uniform numbers (R, k)."""
    bounds = log_probabilities.detach().exp().cumsum(1)
    return (uniform[:, :, None] >= bounds[:, None, :-1]).sum(2)


def reinforce_loss(chosen: Tensor, rewards: Tensor, baseline: Tensor) -> Tensor:
    """Its gradient estimates minus that of the expected reward, from log probabilities (R,)."""
    return -(chosen * (rewards - baseline).detach()).mean()
