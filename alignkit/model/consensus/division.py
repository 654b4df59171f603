"""The nodes in parts, which this machine's cores or a cluster's workers take one step at a time."""

import time
import uuid
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from alignkit.jobs import parts
from alignkit.jobs.shelf import Shelf
from alignkit.model.consensus.room import Room


class Part(NamedTuple):
    """One of `count` equal shares of each graph's nodes."""

    number: int
    count: int  # type: ignore[assignment]

    def span(self, size: int) -> tuple[int, int]:
        return size * self.number // self.count, size * (self.number + 1) // self.count

    def put(self, shelf: Shelf, name: str, *arrays: Any) -> None:
        shelf.put(self.own(name), *arrays)

    def get(self, shelf: Shelf, name: str) -> tuple[Any, ...]:
        return shelf[self.own(name)]

    def own(self, name: str) -> str:
        return f"{name}-{self.number}"


class Division:
    """Runs steps on all parts, and hands out the shelves on which they leave their arrays.

    A step is a function of a part, of shelves and of small values. What it says of a node must not
    depend on the part that the node is in, and it must be harmless to run it twice.
    """

    def __init__(self, room: Room, name: str) -> None:
        """Stored rounds are reused by a division of the same `name`."""
        self._runner = parts.current() if room.stored else parts.Parts()
        self._folder: Path | None = self._runner.folder and self._runner.folder / name
        self._passing = self._folder / "passing" if self._folder and room.spills else None
        self._history, self._announced = name, 0.0
        self.threads = room.threads
        Shelf(self._folder and self._folder / "passing").clear()
        if "parts" not in (plan := self.lasting("plan")):  # stored parts cannot be cut anew
            plan.put("parts", np.array(room.parts))
        count = int(plan.array("parts"))
        self.parts = [Part(number, count) for number in range(count)]

    def passing(self) -> Shelf:
        """A new shelf for what a resumed run can do without."""
        return Shelf(self._passing and self._passing / uuid.uuid4().hex)

    def lasting(self, *purpose: Any) -> Shelf:
        """The next shelf. A resumed run that asks for the same ones in turn finds them filled."""
        self._history = parts.digest(self._history, *purpose)
        return Shelf(self._folder and self._folder / self._history)

    def run(
        self, step: Callable[..., object], *given: Any, on: Sequence[Any] | None = None
    ) -> None:
        """`step(part, *given)` for each part, or for each of the things it is run `on`."""
        work = partial(_step, step, given)
        for _ in self._runner.map(None, work, on or self.parts, at_once=self.threads):
            pass

    def joined(self, step: Callable[..., Sequence[Any]], *given: Any) -> list[Any]:
        """The arrays that a step returns, each joined over the parts."""
        self.run(_shelved, results := self.passing(), step, *given)
        pieces = [part.get(results, "results") for part in self.parts]
        results.clear()
        return [np.concatenate(column) for column in zip(*pieces, strict=True)]

    def announce(self, news: str, rounds_left: int) -> None:
        """Tell the user that a round begins. Each that is left should take as long as the last."""
        last, self._announced = self._announced, time.monotonic()
        seconds = (self._announced - last) * rounds_left if last else 0
        parts.progress.debug("%s.", f"{news}, {parts.to_go(seconds)}" if seconds > 5 else news)


def _step(step: Callable[..., object], given: tuple[Any, ...], part: Any) -> None:
    step(part, *given)


def _shelved(part: Part, results: Shelf, step: Callable[..., Sequence[Any]], *given: Any) -> None:
    part.put(results, "results", *step(part, *given))
