"""Files that appear whole or not at all."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from alignkit.core.errors import AlignkitError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write `path` into a message."""
    try:
        yield
    except Exception as error:
        # Polars wraps the system's error in one of its own.
        wrapped = re.search(r"\(os error (\d+)\)", str(error))
        if not wrapped and not isinstance(error, OSError):
            raise
        code = int(wrapped[1]) if wrapped else getattr(error, "errno", None)
        locked = code in (errno.EACCES, errno.EPERM, errno.EROFS)
        full = code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, None)
        fix = "Make the folder writable" if locked else "Free some space" if full else "Mend that"
        raise AlignkitError(
            f"Cannot write {path}: {os.strerror(code) if code else error}. Whatever was saved "
            f"before is whole. {fix} and try again; a run goes on with --resume."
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
