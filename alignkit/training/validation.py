"""Ranks validation pairs after each round, and says when to stop."""

import numpy as np

from alignkit.arrays import Mask
from alignkit.core.errors import InputError
from alignkit.core.problem import Problem
from alignkit.search import Scores, VectorScores
from alignkit.search.cells import EXHAUSTIVE
from alignkit.training.options import TrainerOptions
from alignkit.training.seed_filtering import Row

MONITOR = "val_mrr"
LISTED = 30  # on large graphs, a partner that is not among this many counts as not found


class Validation:
    """The problem's validation pairs, and the seeds (`withheld`, (M,)) that serve as more."""

    def __init__(self, problem: Problem, options: TrainerOptions, seed: int) -> None:
        self.problem, self.patience, seeds = problem, options.patience, problem.seeds
        self.withheld: Mask = np.zeros(len(seeds), bool)
        if options.validation_share:
            rows = np.flatnonzero(seeds.trusted) if seeds.trusted.any() else np.arange(len(seeds))
            count = min(max(1, round(options.validation_share * len(rows))), len(rows) - 1)
            self.withheld[np.random.default_rng([seed, 4]).permutation(rows)[:count]] = True
        self.pairs = np.r_[problem.validation, seeds.pairs[self.withheld]]
        if (options.patience or options.keeps_best) and not len(self.pairs):
            raise InputError(
                "trainer.patience and trainer.keep_best need validation pairs. Give a file as "
                "data.validation, or set trainer.validation_share."
            )

    def metrics(self, scores: VectorScores) -> Row:
        """The mean of both directions, against all nodes in no trusted pair that is trained on."""
        ranks = []
        for side, oriented, pairs in (
            (1, scores, self.pairs),
            (0, scores.transposed(), self.pairs[:, ::-1].copy()),
        ):
            rivals = self.problem.free(side)
            rivals[self.pairs[:, side]] = True
            ranked: Scores = oriented
            if len(pairs) * len(rivals) > EXHAUSTIVE:
                asking = np.isin(np.arange(oriented.shape[0]), pairs[:, 0])
                ranked = oriented.top(LISTED, asking, rivals)
            ranks.append(ranked.ranks(pairs, [rivals]))
        both = np.concatenate(ranks, axis=None)
        hits = {f"val_hits@{k}": float(np.mean(both <= k)) for k in (1, 10)}
        return hits | {MONITOR: float(np.mean(1 / both))}

    def out_of_patience(self, history: list[Row]) -> bool:
        return bool(self.patience and history and rounds_since_best(history) >= self.patience)


def rounds_since_best(history: list[Row]) -> int:
    return len(history) - 1 - int(np.argmax([row.get(MONITOR, -1) for row in history]))
