"""Pairs as a classifier's input, for components that learn to tell right pairs from wrong."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from scipy.optimize import isotonic_regression
from torch import Tensor, nn

from alignkit.arrays import Floats, Mask
from alignkit.core.contracts import SeedEvidence
from alignkit.core.problem import Problem

REFERENCE_PAIRS = 4096


class PairFeatures:
    """A round's features on one scale, whatever the encoder's.

    A pair has d + 1 numbers: |h_u - h_v| standardised and divided by sqrt(d), then the rank of its
    score, so that the score weighs as much as the whole vector. Draws depend only on `seed` and
    the round.

    Attributes:
        seeds: (M, d + 1) the features of all seeds.
    """

    def __init__(self, evidence: SeedEvidence, problem: Problem, seed: int) -> None:
        self._evidence, self._problem = evidence, problem
        self._rng = np.random.default_rng([seed, evidence.round])
        self._pairs = torch.as_tensor(problem.seeds.pairs, device=evidence.device)
        seeds = evidence.seeds()
        random = evidence.pairs(*self._random_pairs(min(REFERENCE_PAIRS, 8 * len(self._pairs))))
        vectors, scores = (torch.cat(both).float() for both in zip(seeds, random, strict=True))
        spread, self._mean = torch.std_mean(vectors, dim=0)
        self._scale = (spread + 0.01 * spread.mean()).clamp(min=1e-20) * len(spread) ** 0.5
        self._scores = scores.sort().values
        self.seeds = self.standardise(*seeds)

    def standardise(self, vectors: Tensor, scores: Tensor) -> Tensor:
        """(..., d + 1) from the features (..., d) and scores (...) that the evidence gives."""
        ranks = torch.searchsorted(self._scores, scores.float().contiguous()) / len(self._scores)
        return torch.cat([(vectors - self._mean) / self._scale, 4 * ranks[..., None] - 2], dim=-1)

    @contextmanager
    def seeded(self) -> Iterator[None]:
        """Make torch's global generator repeatable inside, and leave it as it was."""
        seed, device = int(self._rng.integers(2**32)), self.seeds.device
        gpus = [device] if device.type == "cuda" else []
        with torch.random.fork_rng(gpus):
            torch.default_generator.manual_seed(seed)
            for gpu in gpus:
                torch.cuda.default_generators[gpu.index].manual_seed(seed)
            yield

    def network(self, hidden: Sequence[int], add_score: bool = True) -> nn.Module:
        """A new ReLU network from features (..., d + 1) to logits (...).

        With `add_score` it is added to the score's rank, so with too few pairs to learn from, the
        score decides. Without, it never sees the score.
        """
        layers: list[nn.Module] = []
        with self.seeded():
            for inputs, outputs in pairwise([self.seeds.shape[1] - (not add_score), *hidden, 1]):
                layers += nn.Linear(inputs, outputs, device=self.seeds.device), nn.ReLU()
        return (_OverScore if add_score else _WithoutScore)(*layers[:-1])

    def uniform(self, *shape: int) -> Tensor:
        """Random numbers in [0, 1)."""
        return torch.as_tensor(self._rng.random(shape, np.float32), device=self._evidence.device)

    def draw(self, among: Mask, count: int) -> Tensor:
        """(count,) rows of the table of seeds, drawn with replacement from the mask (M,)."""
        return torch.as_tensor(
            self._rng.choice(np.flatnonzero(among), count), device=self._evidence.device
        )

    def unlabelled(self, count: int) -> Tensor:
        """(count, d + 1) the features of fresh random pairs."""
        return self.standardise(*self._evidence.pairs(*self._random_pairs(count)))

    def corrupt(self, rows: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """The raw features (R, count, d) and scores of seeds (R,) with one end replaced."""
        sides = self.uniform(len(rows), count) < 0.5
        ends = []
        for side, size in enumerate(self._problem.shape):
            end = self._pairs[rows, side, None]
            other = (end + 1 + (self.uniform(len(rows), count) * (size - 1)).long()) % size
            ends.append(torch.where(sides == side, other, end))
        return self._evidence.pairs(*ends)

    @torch.no_grad()
    def probabilities(self, classifier: Callable[[Tensor], Tensor]) -> Floats:
        """(M,) the chance that each seed is right, from any score (K,) for features (K, d + 1).

        By Bayes' rule it is 1 - p(wrong) p(score | wrong) / p(score), where corrupted seeds show
        how wrong ones score. The classifier's own positives, which it flatters, play no part.
        """
        fair, untrusted = self._evidence.fair, ~self._problem.seeds.trusted
        if not untrusted.any():
            return np.ones(len(untrusted), np.float32)
        unseen = ~self._memorised
        rows = self.draw(unseen if unseen.any() else untrusted, REFERENCE_PAIRS)
        wrong = self.standardise(*self.corrupt(rows, 1))[:, 0]
        ranks, wrong_ranks, scores, wrong_scores = (
            values.cpu().numpy()
            for values in (self.seeds[:, -1], wrong[:, -1], *map(classifier, (self.seeds, wrong)))
        )
        share = wrong_share(ranks[untrusted], ranks[fair], wrong_ranks)
        ratios = density_ratios(scores, wrong_scores, scores[untrusted])
        return (1 - share * ratios).clip(0, 1).astype(np.float32)

    def confidence(self, chances: Floats, state: dict[str, Any]) -> Floats:
        """`chances`, corrected by the earlier ones, which are kept in `state`.

        A seed that the encoder has memorised looks right whether it is or not, so it keeps at most
        the probability that it had when it was admitted.
        """
        if "confidence" in state:
            earlier = state["confidence"].cpu().numpy()
            chances = np.where(self._memorised, np.minimum(chances, earlier), chances)
        state["confidence"] = torch.from_numpy(chances)
        return chances

    @property
    def _memorised(self) -> Mask:
        # The core holds trusted seeds back only from an encoder that memorises.
        memorises = (self._evidence.fair != self._problem.seeds.trusted).any()
        return (self._evidence.weights > 0) & memorises

    def _random_pairs(self, count: int) -> list[Tensor]:
        drawn = (self._rng.integers(size, size=count) for size in self._problem.shape)
        return [torch.as_tensor(nodes, device=self._evidence.device) for nodes in drawn]


class _OverScore(nn.Sequential):
    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features)[..., 0] + features[..., -1]


class _WithoutScore(nn.Sequential):
    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features[..., :-1])[..., 0]


def wrong_share(mixed: Floats, right: Floats, wrong: Floats) -> float:
    """The share of wrong pairs among the `mixed` scores, by how many of each sample score low."""
    cut = np.quantile(wrong, 0.7)
    low_mixed, low_right, low_wrong = ((scores <= cut).mean() for scores in (mixed, right, wrong))
    # Admitting a seed is hard to undo, so a small sample errs towards more wrong ones.
    low_right -= (low_right * (1 - low_right) / len(right)) ** 0.5
    if low_right >= low_wrong:
        return 1.0  # the scores tell nothing, so nothing vouches for any seed
    return float(np.clip((low_mixed - low_right) / (low_wrong - low_right), 0.01, 1))


def density_ratios(scores: Floats, wrong: Floats, mixed: Floats) -> Floats:
    """p(score | wrong) / p(score | mixed), taken to fall as the score rises."""
    levels, level = np.unique(np.r_[wrong, mixed], return_inverse=True)
    wrongs, others = (
        np.bincount(part, minlength=len(levels)) / len(part)
        for part in np.split(level, [len(wrong)])
    )
    total = wrongs + others
    share = isotonic_regression(wrongs / total, weights=total, increasing=False).x
    share = np.interp(scores, levels, share).clip(1 / (len(wrong) + 2), 0.999)
    return share / (1 - share)
