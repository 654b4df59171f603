"""Files that appear whole or not at all."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from alignkit.errors import AlignkitError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write `path` into a message."""
    try:
        yield
    except OSError as error:
        locked = isinstance(error, PermissionError) or error.errno == errno.EROFS
        raise AlignkitError(
            f"Cannot write {path}: {error.strerror or error}. Whatever was saved before is whole. "
            f"{'Make the folder writable' if locked else 'Free some space'} and try again; "
            "a run goes on with --resume."
        ) from error


@contextmanager
def replacing(path: Path, keep: Path | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is on disk. The old one moves to `keep`."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with writing(path):
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if keep and path.exists():
                path.replace(keep)
            partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()
