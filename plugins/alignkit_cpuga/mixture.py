"""What a sample of positives' scores says about an unlabelled mixture of right and wrong pairs."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from alignkit.arrays import Floats

RISK = 0.1  # that a sample's distribution function is further from the truth than its bound
LEAST_SHARE = 0.01


def right_share(positive: Floats, unlabelled: Floats) -> float:
    """The class prior: the share of U above a cut, over the share of P above it.

    That is an upper bound, and tight where no wrong pair scores so high. The cut is the one with
    the least bound, once the Dvoretzky-Kiefer-Wolfowitz error of both samples is added (the best
    bin estimate of Garg, Wu, Smola, Balakrishnan and Lipton, NeurIPS 2021).
    """
    cuts = np.unique(positive)
    of_p, of_u = (1 - np.searchsorted(np.sort(x), cuts) / len(x) for x in (positive, unlabelled))
    error = sum(np.sqrt(np.log(4 / RISK) / (2 * len(x))) for x in (positive, unlabelled))
    best = np.argmin((of_u + error) / of_p)
    return float(np.clip(of_u[best] / of_p[best], LEAST_SHARE, 1 - LEAST_SHARE))


def log_odds(scores: Floats, positive: Floats, unlabelled: Floats, prior: float) -> Floats:
    """a s + b for the `scores` s, where sigmoid(a s + b) is the chance that such a pair is right.

    By Bayes' rule p(s | P) / p(s | U) = sigmoid(a s + b) / prior. a and b maximise the likelihood,
    under that ratio, of which sample each score came from.
    """
    centre, spread = unlabelled.mean(), np.r_[positive, unlabelled].std() + 1e-12
    both = (np.r_[positive, unlabelled] - centre) / spread
    signs = np.r_[np.ones(len(positive)), -np.ones(len(unlabelled))]
    offset = np.log(len(positive) / len(unlabelled) / prior)

    def cost(line: Floats) -> float:
        logits = offset + log_expit(line[0] * both + line[1])
        return float(-log_expit(signs * logits).sum() + line @ line / 50)

    slope, level = minimize(cost, np.array([1.0, 0.0]), bounds=[(0.01, None), (None, None)]).x
    return slope * (scores - centre) / spread + level
