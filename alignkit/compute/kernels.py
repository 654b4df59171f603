"""Compiles kernels with Numba, and keeps them on disk where that is possible.

The cache builds on classes that Numba does not promise to keep, so its version is bounded.
"""

import hashlib
import logging
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

Kernel = Callable[..., Any]


def compiled(**options: Any) -> Callable[[Kernel], Kernel]:
    """Like `numba.njit(cache=True, nogil=True)`, but a cache that fails only costs time."""

    def decorate(function: Kernel) -> Kernel:
        kernel = njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # no folder is writable
            kernel._cache = _Cache(function)
        return kernel  # type: ignore[no-any-return]

    return decorate


class _CheckedFile(IndexDataCacheFile):
    """Stores a checksum with the machine code, since LLVM aborts the process on damaged code."""

    def save(self, key: Any, data: Any) -> None:
        # Numba writes the index first and reuses file names. If the second write then fails, the
        # index names another kernel's code, so the code itself says what it is.
        super().save(key, (self._source_stamp, key, data))

    def load(self, key: Any) -> Any:
        stored = super().load(key)
        return stored[2] if stored and stored[:2] == (self._source_stamp, key) else None

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:  # a damaged pickle can raise anything
            return {}

    def _save_data(self, name: str, data: Any) -> None:
        content = self._dump(data)
        with self._open_for_write(self._data_path(name)) as file:
            file.write(hashlib.sha256(content).digest() + content)

    def _load_data(self, name: str) -> Any:
        stored = Path(self._data_path(name)).read_bytes()
        whole = hashlib.sha256(stored[32:]).digest() == stored[:32]
        return pickle.loads(stored[32:]) if whole else None


class _Cache(FunctionCache):
    def __init__(self, function: Kernel) -> None:
        super().__init__(function)
        # A kernel holds copies of those that it calls, so any change in its folder makes it stale.
        stamp = _folder_stamp(Path(function.__code__.co_filename).parent)
        self._cache_file = _CheckedFile(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own method first imports all of its compiler, which finished code does not need.
        rtsys.initialize(target_context)
        loaded = None
        with suppress(OSError):
            loaded = self._load_overload(sig, target_context)
        if loaded is None:
            _announce()
        return loaded

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


@cache
def _folder_stamp(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()


@cache
def _announce() -> None:
    logging.getLogger("alignkit").info("Compiling kernels. Later runs will reuse them.")
