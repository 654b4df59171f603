"""Where parts leave arrays for each other: in memory, or in files that any worker can map."""

import shutil
from pathlib import Path
from typing import Any

from numpy.typing import DTypeLike

from alignkit.compute.prefetching import aligned
from alignkit.core import mapped
from alignkit.core.atomic import writing
from alignkit.jobs.parts import placing


class Shelf:
    """Tuples of arrays by name. Without a `folder`, only this process's threads can share it.

    What is read must not be changed. A mapped array takes memory only while someone holds it.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self._held: dict[str, tuple[Any, ...]] = {}

    def __contains__(self, name: str) -> bool:
        return (self.folder / name).exists() if self.folder else name in self._held

    def __getitem__(self, name: str) -> tuple[Any, ...]:
        if self.folder is None:
            return self._held[name]
        return tuple(mapped.load(self.folder / name)[1].values())

    def array(self, name: str) -> Any:
        """The only array of that name."""
        return self[name][0]

    def put(self, name: str, *arrays: Any) -> None:
        if self.folder is None:
            self._held[name] = arrays
            return
        with placing(self.folder / name) as path:
            mapped.save(path, {}, {str(at): array for at, array in enumerate(arrays)})

    def reserve(self, name: str, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        """Make room for an array that parts `fill`. Rows that are already there stay."""
        if self.folder is None:
            self._held[name] = (aligned(shape, dtype),)
        elif name not in self:
            with placing(self.folder / name) as path:
                mapped.reserve(path, shape, dtype)

    def fill(self, name: str, first: int, rows: Any) -> None:
        if self.folder is None:
            self.array(name)[first : first + len(rows)] = rows
            return
        with writing(self.folder / name):
            mapped.fill(self.folder / name, first, rows)

    def drop(self, name: str) -> None:
        self._held.pop(name, None)
        if self.folder:
            (self.folder / name).unlink(missing_ok=True)

    def clear(self) -> None:
        self._held.clear()
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)
