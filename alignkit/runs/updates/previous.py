"""What an earlier run of two graphs gives today's: its answers, its model and its matches."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.errors import InputError
from alignkit.core.pairs import among, distinct
from alignkit.core.problem import SIDES, Inputs, Problem, WarmStart
from alignkit.results.layout import FORMAT_VERSION
from alignkit.results.result import Result
from alignkit.review.answers import answers_of, apply_answers, read_answers, without_withdrawn
from alignkit.runs.updates.revision import Revision
from alignkit.search import SparseScores

#: Recipe keys that say where inputs and logs are. What was read from there is compared instead.
_PLACES = ("data", "logger")
#: Only such matches start the next run. Doubtful ones would confirm each other, more with each run.
SURE = 0.9


def folder_of(previous: Any) -> Path | None:
    """The folder that the argument `previous` names, or in which that run is stored."""
    if previous is None:
        return None
    if (folder := getattr(previous, "folder", previous)) is None:
        raise InputError("previous takes a stored run. Call the alignment's save(folder) first.")
    return Path(folder)


class Previous:
    """An earlier run, held against today's graphs. One of other data is refused."""

    def __init__(self, run: Result, problem: Problem) -> None:
        self.run = run
        self.revisions = list(map(Revision, run.problem.graphs, problem.graphs))
        for side, revision in enumerate(self.revisions):
            try:
                revision.check_related(f"the {SIDES[side]} graph")
            except InputError:
                turned = Revision(revision.old, problem.graphs[1 - side])
                if (turned.forward >= 0).mean() > max(0.5, (revision.forward >= 0).mean()):
                    revision.check_related(f"the {SIDES[side]} graph", "Swap the two graphs.")
                raise

    def with_answers(self, inputs: Inputs) -> Inputs:
        """The inputs with the earlier answers. The hashes stay those of what was given today."""
        answers, warnings = self._answers(inputs)
        known = apply_answers(inputs, answers) if len(answers) else inputs
        return replace(known, hashes=inputs.hashes, warnings=[*known.warnings, *warnings])

    def with_warm_start(self, inputs: Inputs, recipe: dict[str, Any]) -> Inputs:
        start = WarmStart(self.run.model if self._same(recipe) else None, self._probabilities())
        identity = hashlib.sha256(json.dumps(self.run.info, sort_keys=True).encode()).hexdigest()
        return replace(
            inputs,
            problem=replace(inputs.problem, warm_start=start),
            hashes=inputs.hashes | {"previous": identity},
        )

    def stands(self, problem: Problem, recipe: dict[str, Any]) -> bool:
        """Whether nothing has changed that the earlier result depends on."""

        def evidence(of: Problem) -> list[Any]:
            scores = of.outside
            outside = [] if scores is None else [scores.sources, scores.targets, scores.values]
            return [*vars(of.seeds).values(), distinct(of.forbidden), of.validation, *outside]

        before, now = evidence(self.run.problem), evidence(problem)
        return (
            self.run.info.get("format_version") == FORMAT_VERSION
            and self._same(recipe)
            and len(before) == len(now)
            and all(np.array_equal(a, b, equal_nan=True) for a, b in zip(before, now, strict=True))
            and all(revision.unchanged for revision in self.revisions)
        )

    def moved(self, pairs: Ints) -> Ints:
        """(P, 2) earlier pairs under today's node numbers, with -1 for a node that is gone."""
        return np.c_[self.revisions[0].forward[pairs[:, 0]], self.revisions[1].forward[pairs[:, 1]]]

    def _same(self, recipe: dict[str, Any]) -> bool:
        return all(self.run.recipe.get(k) == v for k, v in recipe.items() if k not in _PLACES)

    def _probabilities(self) -> SparseScores:
        pairs, chance = self.run.likely_pairs(SURE)
        moved, shape = self.moved(pairs), (self.revisions[0].new.size, self.revisions[1].new.size)
        return SparseScores(shape, moved[:, 0], moved[:, 1], chance).select(moved.min(1) >= 0)

    def _answers(self, inputs: Inputs) -> tuple[pl.DataFrame, list[str]]:
        """The earlier answers that still apply. Today's answers and trusted pairs overrule them."""
        problem, answers, warnings = inputs.problem, answers_of(self.run.problem), []
        if self.run.info.get("format_version") == 1 and "answers" in self.run.info["input_hashes"]:
            try:  # such a run kept only the names of its sheets
                sheets = read_answers(self.run.recipe["data"]["answers"]).drop("place")
                word = pl.col("answer").replace_strict({True: "yes", False: "no"})
                answers = sheets.with_columns(word)
            except InputError as error:
                warnings.append(f"Give the earlier run's answers again with --answers: {error}")
        answers = without_withdrawn(answers, inputs)
        old = self.run.pairs(answers)
        pairs = self.moved(old)
        gone, yes = (np.minimum(old, pairs) < 0).any(1), (answers["answer"] == "yes").to_numpy()
        trusted = among(pairs, problem.seeds.pairs[problem.seeds.trusted])
        taken = ~(problem.free(0)[pairs[:, 0]] & problem.free(1)[pairs[:, 1]]) & ~trusted
        overruled = ~gone & np.where(yes, taken | among(pairs, problem.forbidden), trusted)
        for lost, why in (gone, "a node is gone"), (overruled, "today's inputs overrule them"):
            if lost.any():
                warnings.append(f"{lost.sum():,} earlier answers are left out, since {why}.")
        return answers.filter(~gone & ~overruled), warnings
