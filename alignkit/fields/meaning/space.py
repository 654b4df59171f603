"""The space in which a field's texts are compared: a model's vectors, less what they all share."""

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.fields.contract import State

PRIOR_MEAN, PRIOR_SPREAD = 20, 1000
SAMPLED = 20_000
BEST = 10  # pairs


def fit_space(vectors: Floats, graphs: Ints, count: int) -> State:
    """From (B, d) unit vectors and (B,) the graph of each, of `count` graphs.

    What one graph's texts share is mostly their language, so each graph has its own mean. What a
    few texts share is more their meaning, so the means are shrunk as if by PRIOR_MEAN more texts
    that point everywhere, and the covariance as if by PRIOR_SPREAD more.
    """
    own = (graphs == np.arange(count)[:, None]).astype(np.float32)
    means = own @ vectors / (own.sum(1, keepdims=True) + PRIOR_MEAN)
    step = 1 + len(vectors) // SAMPLED
    centred = (vectors[::step] - means[graphs[::step]]).astype(float)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    floor = (variances.mean() + 1e-9) * (0.5 + PRIOR_SPREAD / len(centred))
    whitening = axes / np.sqrt(1 + variances.clip(0) / floor) @ axes.T
    return {"means": means, "whitening": whitening.astype(np.float16)}


def placed(vectors: Floats, graphs: Ints, state: State) -> Floats:
    """(B, d) unit vectors."""
    white = (vectors - state["means"][graphs]) @ state["whitening"].astype(np.float32)
    return white / np.linalg.norm(white, axis=1, keepdims=True).clip(1e-9)


def best_cosine(vectors: Floats, graphs: Ints) -> float:
    """The mean of the BEST pairs across graphs, among those in which each is the other's best."""
    unit = placed(vectors, graphs, fit_space(vectors, graphs, graphs.max() + 1))
    cosines = np.where(graphs[:, None] < graphs, unit @ unit.T, 0)
    rows, partners = np.arange(len(unit)), cosines.argmax(1)
    mutual = cosines.argmax(0)[partners] == rows
    return float(np.sort(cosines[rows, partners] * mutual)[-BEST:].mean())
