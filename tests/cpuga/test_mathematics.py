import math
from itertools import product

import numpy as np
import pyro
import pytest
import torch
from scipy import stats

from alignkit_cpuga.curriculum import pace, self_paced_scores
from alignkit_cpuga.prior import ClassPrior, log_joint
from alignkit_cpuga.risk import non_negative_risk


def logits(*probabilities):
    return torch.tensor(probabilities).logit().requires_grad_()


def test_risk_takes_selected_seeds_in_its_first_term_only():
    risk = non_negative_risk(logits(0.9, 0.7, 0.8), logits(0.9, 0.5), logits(0.1, 0.5), 0.25)
    assert risk.item() == pytest.approx(0.25 * 0.2 + (0.3 - 0.25 * 0.7))


def test_a_negative_risk_on_negatives_counts_as_zero():
    unlabelled = logits(0.1, 0.1)
    risk = non_negative_risk(logits(0.6), logits(0.9), unlabelled, 0.5)
    risk.backward()
    assert risk.item() == pytest.approx(0.5 * 0.4)
    assert not unlabelled.grad.any()


def test_risk_equals_the_supervised_one_when_the_prior_is_right():
    positive, negative = logits(0.9, 0.6), logits(0.1, 0.2, 0.3, 0.1, 0.4, 0.1)
    risk = non_negative_risk(positive, positive, torch.cat([positive, negative]), 2 / 8)
    assert risk.item() == pytest.approx((0.1 + 0.4 + 1.2) / 8)


def test_pace_with_the_papers_constants():
    assert [pace(round_, 15, 8, 20) for round_ in (0, 20, 2000)] == pytest.approx(
        [23, 15 + 8 / math.e, 15]
    )


def test_scores_are_the_logistic_loss_and_do_not_overflow():
    scores = self_paced_scores(np.float32([0, math.log(3), 1000]))
    assert scores == pytest.approx([math.log(2), math.log(4), 1000])


def test_thresholding_minimises_equation_17():
    scores, threshold = self_paced_scores(np.float32([-2, 0.4, 3, 1.5, 0.9])), pace(1, 0.5, 2, 1)
    best = min(product((0, 1), repeat=5), key=lambda v: -scores @ v + threshold * sum(v))
    assert list(scores > threshold) == list(best) == [0, 0, 1, 1, 1]


def test_mixture_density_agrees_with_scipy():
    rng = np.random.default_rng(0)
    points, means, precisions = rng.normal(size=(5, 3)), rng.normal(size=(2, 3)), rng.random((2, 3))
    weights = np.array([0.3, 0.7])
    expected = [
        math.log(weight) + stats.multivariate_normal(mean, np.diag(1 / precision)).logpdf(points)
        for weight, mean, precision in zip(weights, means, precisions, strict=True)
    ]
    found = log_joint(*map(torch.from_numpy, (points, weights, means, precisions)))
    np.testing.assert_allclose(found.T, expected)


def test_loss_is_equation_13():
    torch.manual_seed(0)
    points = torch.randn(6, 2)
    mixture = ClassPrior(points[:3], points[3:])
    torch.manual_seed(1)
    loss = mixture.loss(points).item()
    torch.manual_seed(1)
    sites = pyro.poutine.trace(mixture.guide).get_trace(points).nodes
    weights, means, precisions = (
        sites[name]["value"].detach().double().numpy()
        for name in ("weights", "means", "precisions")
    )
    weights /= weights.sum()
    q = {name: value.double().numpy() for name, value in mixture.state_dict().items()}
    shape = np.exp(q["log_shape"])
    log_q = (
        stats.dirichlet(np.exp(q["log_concentration"])).logpdf(weights)
        + stats.norm(q["mean"], np.exp(q["log_spread"])).logpdf(means).sum()
        + stats.gamma(shape, scale=np.exp(q["log_precision"]) / shape).logpdf(precisions).sum()
    )
    log_prior = (
        stats.dirichlet([1, 1]).logpdf(weights)
        + stats.norm(0, 3).logpdf(means).sum()
        + stats.gamma(1, scale=10).logpdf(precisions).sum()
    )
    densities = stats.norm(means, precisions**-0.5).pdf(points.numpy()[:, None]).prod(2)
    assert loss == pytest.approx(log_q - log_prior - np.log(densities @ weights).sum(), abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.1, 0.3, 0.7])
def test_a_known_prior_is_recovered(share):
    torch.manual_seed(0)
    positive, points = torch.randn(50, 4) - 3, torch.randn(1000, 4)
    points[: round(1000 * share)] -= 3
    mixture = ClassPrior(positive, points)
    optimizer = torch.optim.Adam(mixture.parameters(), 0.05)
    for _ in range(120):
        optimizer.zero_grad()
        mixture.loss(points).backward()
        optimizer.step()
    assert mixture.estimate(positive) == pytest.approx(share, abs=0.04)
    assert mixture.estimate(positive + 3) == pytest.approx(1 - share, abs=0.04)
    assert not pyro.get_param_store().keys()
