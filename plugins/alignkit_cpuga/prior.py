"""The class prior, by variational inference in a mixture of two Gaussians (Eq. 11-16)."""

import pyro
import pyro.distributions as dist
import torch
from pyro.infer import Trace_ELBO
from torch import Tensor, nn


def log_joint(features: Tensor, weights: Tensor, means: Tensor, precisions: Tensor) -> Tensor:
    """(N, 2) log p(x, component) for features (N, d), with diagonal covariances."""
    squares = (
        features.square() @ precisions.T
        - 2 * features @ (means * precisions).T
        + (means.square() * precisions).sum(1)
    )
    return weights.log() + ((precisions / (2 * torch.pi)).log().sum(1) - squares) / 2


class ClassPrior(nn.Module):
    """The variational posterior q(weights, means, precisions).

    Its parameters are plain ones, so that Pyro's global store stays empty.
    """

    def __init__(self, positive: Tensor, unlabelled: Tensor) -> None:
        """Start one component at each sample's moments, with equal weights."""
        super().__init__()
        samples = positive, unlabelled
        means = torch.stack([sample.mean(0) for sample in samples])
        variances = torch.stack([sample.var(0, correction=0) for sample in samples]) + 0.01
        self.log_concentration = nn.Parameter(means.new_full((2,), 5.0))
        self.mean = nn.Parameter(means)
        self.log_spread = nn.Parameter(torch.full_like(means, -3.0))
        self.log_precision = nn.Parameter(-variances.log())
        self.log_shape = nn.Parameter(torch.full_like(means, 5.0))

    def model(self, features: Tensor) -> None:
        ones = torch.ones_like(self.mean)
        weights = pyro.sample("weights", dist.Dirichlet(ones[:, 0]))
        means = pyro.sample("means", dist.Normal(0 * ones, 3 * ones).to_event(2))
        precisions = pyro.sample("precisions", dist.Gamma(ones, 0.1 * ones).to_event(2))
        pyro.factor("pairs", log_joint(features, weights, means, precisions).logsumexp(1).sum())

    def guide(self, features: Tensor) -> None:
        rate = (self.log_shape - self.log_precision).exp()
        pyro.sample("weights", dist.Dirichlet(self.log_concentration.exp()))
        pyro.sample("means", dist.Normal(self.mean, self.log_spread.exp()).to_event(2))
        pyro.sample("precisions", dist.Gamma(self.log_shape.exp(), rate).to_event(2))

    def loss(self, features: Tensor) -> Tensor:
        """Eq. 13 with one sample, which comes from torch's global generator."""
        return Trace_ELBO().differentiable_loss(self.model, self.guide, features)

    @torch.no_grad()
    def estimate(self, positive: Tensor) -> float:
        """Eq. 14-16: the mean weight of the component that holds most of the positives."""
        weights = self.log_concentration.softmax(0)
        held = log_joint(positive, weights, self.mean, self.log_precision.exp()).argmax(1)
        return float(weights[held.bincount(minlength=2).argmax()])
