"""Builds a recipe's components, and checks what they hand back."""

from typing import Any

import numpy as np

from alignkit.core.contracts import Encoder, Judgement
from alignkit.core.errors import AlignkitError
from alignkit.core.memory import check_memory
from alignkit.core.problem import Problem
from alignkit.core.registry import Registry
from alignkit.model.matcher import Matcher
from alignkit.model.matching import Matching
from alignkit.runs.recipe import Recipe
from alignkit.runs.recipe.resolve import trains
from alignkit.search import SparseScores, VectorScores
from alignkit.training.launch import detect


class ComponentFactory:
    """A recipe with nothing to train has no sampler, and does not import torch here."""

    def __init__(self, recipe: Recipe, problem: Problem, registry: Registry) -> None:
        self.recipe, self.problem = recipe, problem
        self.trainable = trains(recipe, registry)
        self._registry, self._parts = registry, {}
        trained = ["sampler", "pseudo_labeler"] if self.trainable else []
        for kind in ["encoder", "noise_handler", "matcher", *trained]:
            if choice := getattr(recipe, kind):
                component = registry.load(kind, choice.name)
                self._parts[kind] = component, component.Options(**choice.options)

    def options(self, kind: str) -> Any:
        """The options that `build` gives that kind of component, or None if the run has none."""
        return self._parts[kind][1] if kind in self._parts else None

    def origins(self) -> dict[str, dict[str, str | None]]:
        """For run.json: the package and version behind each component that runs."""
        names = {kind: getattr(self.recipe, kind).name for kind in self._parts}
        return {kind: self._registry.origin(kind, name) for kind, name in names.items()}

    def check_memory(self) -> None:
        needs = {
            kind: {f"{kind}.{key}": size for key, size in part.memory(self.problem, given).items()}
            for kind, (part, given) in self._parts.items()
        }
        if self.trainable:
            from alignkit.training.devices import free_gpu_bytes

            launch = detect(self.recipe.trainer)
            check_memory(needs, launch.devices, free_gpu_bytes(self.recipe.trainer, launch))
        else:
            check_memory(needs)

    def build(self, kind: str) -> Any:
        """The component of that kind, or None if the run has none."""
        if kind not in self._parts:
            return None
        component, options = self._parts[kind]
        if self.trainable:
            from alignkit.training.devices import build

            return build(component, self.problem, options, self.recipe.seed)
        return component(self.problem, options, self.recipe.seed)


def checked_embeddings(encoder: Encoder, judgement: Judgement) -> VectorScores:
    vectors, shape = encoder.encode(judgement.weights), encoder.problem.shape
    method = f"{type(encoder).__name__}.encode"
    if not isinstance(vectors, VectorScores):
        raise AlignkitError(f"{method} returned {type(vectors).__name__}, not VectorScores.")
    found = vectors.source.shape, vectors.target.shape
    if found != tuple((size, found[0][-1]) for size in shape):
        raise AlignkitError(
            f"{method} returned vectors of shapes {found[0]} and {found[1]}; "
            f"they must be ({shape[0]}, d) and ({shape[1]}, d)."
        )
    if not np.isfinite(vectors.source.sum() + vectors.target.sum()):
        raise AlignkitError(f"{method} returned vectors that are NaN or infinite.")
    return vectors


def checked_matching(
    matcher: Matcher, embeddings: VectorScores | None, judgement: Judgement
) -> Matching:
    matching = matcher.match(embeddings, judgement)  # type: ignore[arg-type]
    if fault := _fault(matching, matcher.problem):
        raise AlignkitError(f"{type(matcher).__name__}.match returned {fault}.")
    return matching


def _fault(matching: object, problem: Problem) -> str | None:
    if not isinstance(matching, Matching):
        return f"{type(matching).__name__}, not a Matching"
    scores, pairs = matching.scores, np.asarray(matching.pairs)
    if not isinstance(scores, SparseScores | VectorScores) or tuple(scores.shape) != problem.shape:
        return f"scores that are not SparseScores or VectorScores of shape {problem.shape}"
    if pairs.shape[1:] != (2,) or pairs.dtype.kind not in "iu":
        return f"pairs of shape {pairs.shape} and type {pairs.dtype}, not (K, 2) integers"
    if ((pairs < 0) | (pairs >= problem.shape)).any():
        return f"pairs with nodes outside the graphs, whose sizes are {problem.shape}"
    if any(np.bincount(nodes).max(initial=0) > 1 for nodes in pairs.T):
        return "pairs that are not one-to-one"
    for name, length in (("confidence", len(pairs)), ("seed_confidence", len(problem.seeds))):
        values = getattr(matching, name)
        if values is None and name == "seed_confidence":
            continue
        if np.shape(values) != (length,):
            return f"{name} of shape {np.shape(values)}, not {(length,)}"
        if not ((values >= 0) & (values <= 1)).all():
            return f"{name} that is NaN or outside [0, 1]"
    return None
