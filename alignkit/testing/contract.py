"""The base of all contract tests."""

import io
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import torch

from alignkit.core.problem import Problem
from alignkit.testing.guards import global_state, pretend_gpu, seeded_globals
from alignkit.testing.toys import toy_problem
from alignkit.training.contracts import Sampler, TrainableEncoder
from alignkit.training.devices import build

SEED = 7
#: Arrays and tensors that a component gave, by what they are.
Results = dict[str, Any]


class Subject:
    """A component under test. Every method named `check_...` is a test."""

    def __init__(self, component: Any, options: Mapping[str, Any], sample: Any) -> None:
        self.component, self.options, self.sample = component, options, sample

    def require(self, holds: object, rule: str) -> None:
        if not holds:
            raise AssertionError(f"{self.component.__name__}: {rule}.")


class Contract(Subject, ABC):
    """The checks that encoders, samplers, noise handlers and matchers share."""

    @cached_property
    def problems(self) -> list[Problem]:
        return [self.sample] if self.sample else [toy_problem(), toy_problem(relations=0)]

    def build(self, problem: Problem | None = None) -> Any:
        arguments = problem or self.problems[0], self.component.Options(**self.options), SEED
        # The core seeds torch's global generator for these, so that layers can be made as usual.
        trains = issubclass(self.component, TrainableEncoder | Sampler)
        return build(self.component, *arguments) if trains else self.component(*arguments)

    @abstractmethod
    def exercise(self, part: Any, device: str = "cpu") -> Results:
        """Call each of the component's methods as the core does, and check what comes back."""

    def prepare_for_gpu(self, part: Any) -> None:
        """Mark the tensors that `part` would leave behind on its way to a GPU."""

    def require_shape(self, value: Any, shape: tuple[int, ...], what: str) -> None:
        found = tuple(value.shape) if hasattr(value, "shape") else type(value).__name__
        self.require(found == shape, f"{what} must have shape {shape}, not {found}")
        self.require(np.isfinite(as_array(value)).all(), f"{what} must be finite")

    def require_same(self, first: Results, second: Results, when: str) -> None:
        for what, value in first.items():
            a, b = as_array(value), as_array(second[what])
            same = a.shape == b.shape and np.allclose(a, b, rtol=1e-4, atol=1e-5)
            self.require(same, f"{what} must be the same {when}")

    def checkpointed(self, part: Any) -> Any:
        """The component's state after a trip through a checkpoint."""
        file = io.BytesIO()
        try:
            torch.save(part.state_dict(), file)
            return torch.load(io.BytesIO(file.getvalue()), weights_only=True)
        except Exception as error:
            rule = "state_dict() may hold only tensors and plain Python values"
            raise AssertionError(f"{self.component.__name__}: {rule}.") from error

    def check_options(self) -> None:
        """The options survive a trip through recipe.yaml."""
        options = self.component.Options(**self.options)
        again = self.component.Options(**json.loads(options.model_dump_json()))
        self.require(again == options, "its options must read back from a recipe unchanged")
        sizes = self.component.memory(self.problems[0], options).values()
        self.require(all(size >= 0 for size in sizes), "memory() must give numbers of bytes")

    def check_shapes(self) -> None:
        for problem in self.problems:
            self.exercise(self.build(problem))

    def check_repeats(self) -> None:
        results = []
        for seed in (1, 2):
            with seeded_globals(seed):
                results.append(self.exercise(self.build()))
        when = "for the same `seed`, whatever the global generators hold"
        self.require_same(results[0], results[1], when)

    def check_global_state(self) -> None:
        problem = self.problems[0]
        with seeded_globals(0):
            before = global_state() | _contents(problem)
            self.exercise(self.build(problem))
            after = global_state() | _contents(problem)
        changed = [name for name in before if before[name] != after[name]]
        self.require(not changed, f"it must leave alone {' and '.join(changed)}")

    def check_devices(self) -> None:
        for problem in self.problems:
            part = self.build(problem)
            self.prepare_for_gpu(part)
            with pretend_gpu():
                self.exercise(part)
            if torch.cuda.is_available():
                self.exercise(self.build(problem), "cuda:0")


def as_array(value: Any) -> np.ndarray:
    return value.detach().cpu().numpy() if isinstance(value, torch.Tensor) else np.asarray(value)


def _contents(problem: Problem) -> dict[str, object]:
    arrays = {"seeds": problem.seeds, "source": problem.source, "target": problem.target}
    for side in ("source", "target"):
        arrays[f"{side}.adjacency"] = getattr(problem, side).adjacency
    return {
        f"problem.{owner}.{name}": value.tobytes()
        for owner, holder in arrays.items()
        for name, value in vars(holder).items()
        if isinstance(value, np.ndarray)
    }
