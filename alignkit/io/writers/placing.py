"""Puts written files in place, whole, and never over another."""

import filecmp
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from alignkit.core.errors import AlignkitError, InputError


def place(files: Mapping[Path, Callable[[Path], None]]) -> None:
    """Write each of some files of one folder. If one is refused, none appears."""
    path = next(iter(files))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Written aside first, so that a refusal or a full disk leaves no half of a file.
        with tempfile.TemporaryDirectory(prefix=".export-", dir=path.parent) as scratch:
            for path, write in files.items():
                write(draft := Path(scratch, path.name))
                if path.exists() and not _same(draft, path):
                    raise InputError(
                        f"{path} exists already. Remove it, or name another with --out."
                    )
            for path in files:
                if not path.exists():
                    Path(scratch, path.name).rename(path)
    except OSError as error:
        cause = error.strerror or error
        raise AlignkitError(f"Cannot write {path}: {cause}. Name another with --out.") from error


def _same(draft: Path, path: Path) -> bool:
    if draft.is_dir():
        return all(_same(file, path / file.name) for file in draft.iterdir())
    return path.is_file() and filecmp.cmp(draft, path, shallow=False)
