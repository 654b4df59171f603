"""Positive-unlabelled learning in which the unlabelled pairs are the untrusted seeds.

Hardly any random pair is right, so among those nnPU has nothing to correct. Among the seeds, the
class prior is the share of right ones.
"""

from typing import Any

import numpy as np
import torch
from scipy.special import ndtri
from scipy.stats import rankdata

from alignkit import Problem, SeedEvidence
from alignkit.arrays import Floats, Mask
from alignkit_cpuga.mixture import log_odds, right_share
from alignkit_cpuga.risk import non_negative_risk
from alignkit_cpuga.rivals import FEATURES, OVER_CROWD, competition

LEARNING_RATE = 0.1


def unflattered(
    evidence: SeedEvidence, problem: Problem, state: dict[str, Any], witnesses: Floats
) -> Floats:
    """(M, FEATURES + W) normal scores of the seeds' features, and then of `witnesses` (M, W).

    A seed that the encoder has memorised keeps the features with which it was admitted. So does a
    fair seed that would have been admitted, or the fair ones would no longer be like right ones.
    """
    trusted, fair = problem.seeds.trusted, evidence.fair
    frozen = np.zeros(len(trusted), bool)
    if (
        fair != trusted
    ).any() and "passed" in state:  # only a memorising encoder has seeds held out
        frozen = state["passed"].numpy()
    features = competition(evidence, problem, fair | ~(trusted | frozen))
    # The fair seeds are never trained on, so they give all rounds one scale.
    spread = features[fair].std(0)
    features = (features - features[fair].mean(0)) / np.where(spread > 0, spread, 1)
    if frozen.any():
        features[frozen] = state["features"].numpy()[frozen]
    state["features"] = torch.from_numpy(features.copy())
    judged, features = fair | ~trusted, np.c_[features, witnesses]
    features[judged] = ndtri(rankdata(features[judged], axis=0) / (judged.sum() + 1))
    return features


def discriminate(
    features: Floats, fair: Mask, untrusted: Mask, prior: float | None, steps: int, decay: float
) -> tuple[Floats, float]:
    """(M,) the log-odds that each seed is right, and the class prior.

    The discriminator is linear, since there may be only dozens of fair seeds. It starts as CSLS
    plus the leads in witnesses, and `decay` draws it back there, the more the fewer they are.
    Admitted seeds are no positives, as they are in Eq. 19: they would only confirm the line that
    admitted them. The prior is found again once it has learnt.
    """
    start = np.zeros(features.shape[1], np.float32)
    start[OVER_CROWD] = start[FEATURES + 1 :] = 1
    scores = features @ start
    share = prior or right_share(scores[fair], scores[untrusted])
    level = -np.quantile(scores[untrusted], 1 - share)
    line = torch.tensor([*start, level], dtype=torch.float32, device="cpu", requires_grad=True)
    inputs = torch.from_numpy(np.c_[features, np.ones(len(features), np.float32)])
    samples = [inputs[torch.from_numpy(rows)] for rows in (fair, untrusted)]
    optimizer = torch.optim.Adam([line], LEARNING_RATE, fused=True)
    with torch.enable_grad():
        for _ in range(steps):
            positive, unlabelled = (sample @ line for sample in samples)
            penalty = decay / len(positive) * (line[:-1] - torch.from_numpy(start)).square().sum()
            optimizer.zero_grad()
            (non_negative_risk(positive, positive, unlabelled, share) + penalty / 2).backward()
            optimizer.step()
    scores = (inputs @ line.detach()).numpy().astype(np.float64)
    share = prior or right_share(scores[fair], scores[untrusted])
    return log_odds(scores, scores[fair], scores[untrusted], share), share
