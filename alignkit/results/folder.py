"""A run's folder while it is being written: one run at a time, and results whole or absent."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml
from filelock import FileLock, Timeout

from alignkit.core.atomic import replacing, writing
from alignkit.core.errors import InputError
from alignkit.io.readers.options import ROLES
from alignkit.jobs.parts import PARTS

LOCK, STARTED, STAGING = ".lock", "started.json", ".results.partial"
CHECKPOINT = "checkpoint.ckpt"
LONGEST_NAME = 250  # of a folder, which with a suffix for its log is what file systems allow
#: Recipe keys that a resumed run may change. Input files are compared by content, not by path.
FREE_KEYS = {
    "logger",
    *(f"trainer.{key}" for key in ("rounds", "checkpoint_every", "timeout_minutes", "divide")),
    *(f"trainer.{key}" for key in ("accelerator", "devices", "num_nodes")),
    *(f"trainer.{key}" for key in ("callbacks", "loggers")),
    *(f"data.{key}" for key in ROLES),
}


def check_usable(out: Path | None, resume: bool) -> None:
    """Refuse a folder that holds anything but the run to resume."""
    if out is None:
        if resume:
            raise InputError("--resume needs the folder of the run: add --out DIR.")
        return
    with writing(out):
        if out.exists() and not out.is_dir():
            raise InputError(f"{out} is a file. Give --out a new or empty folder.")
        names = {path.name for path in out.iterdir()} if out.exists() else set()
    if STARTED in names:
        if not resume:
            raise InputError(
                f"{out} is not empty: it holds another run. Choose another --out, "
                "or add --resume to continue that run."
            )
    elif names - {LOCK, PARTS, f".{STARTED}.partial"}:
        nothing = ", and holds no run to resume" if resume else ""
        raise InputError(f"{out} is not empty{nothing}. Give --out a new or empty folder.")


@contextmanager
def claimed(
    out: Path | None,
    name: str,
    resume: bool,
    recipe: dict[str, Any],
    hashes: dict[str, str],
    completed: Callable[[dict[str, Any]], dict[str, Any]] = dict,
) -> Iterator[Path]:
    """The run's folder, locked, with a record of what the run started from.

    `completed` adds to a stored recipe the keys that did not exist when it was written.
    """
    made = out is None or not out.exists()
    folder = out or _new_folder(name)
    with _locked(folder):
        check_usable(folder, resume)
        fresh, start = not (folder / STARTED).exists(), {"recipe": recipe, "inputs": hashes}
        if fresh:
            _drop_other_parts(folder / PARTS, start, completed)
            with replacing(folder / STARTED) as file:
                file.write(json.dumps(start, indent=2).encode())
        else:
            _check_unchanged(folder, start, completed)
        if not (folder / "recipe.yaml").exists():
            _write_recipe(folder, recipe)
        try:
            yield folder
        except InputError:
            if fresh and not (folder / CHECKPOINT).exists():  # so that the mended command can run
                if any((folder / PARTS).rglob("*.bin")):  # the same command will reuse them
                    (folder / STARTED).replace(folder / PARTS / STARTED)
                else:
                    shutil.rmtree(folder / PARTS, ignore_errors=True)
                for own in ("recipe.yaml", STARTED, LOCK):
                    (folder / own).unlink(missing_ok=True)
                if made and not any(folder.iterdir()):
                    folder.rmdir()
            raise


def _drop_other_parts(
    parts: Path, start: dict[str, Any], completed: Callable[[dict[str, Any]], dict[str, Any]]
) -> None:
    """Those that a refused run has left, unless it had the same inputs and recipe."""
    try:
        _check_unchanged(parts, start, completed)
    except InputError:
        shutil.rmtree(parts, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The kernel drops this lock with the process, however that ends."""
    with ExitStack() as stack:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(folder / LOCK, blocking=False))
            except Timeout:
                raise InputError(
                    f"Another run is using {folder}. Wait for it to end, or choose another --out."
                ) from None
        yield


@contextmanager
def publishing(folder: Path, recipe: dict[str, Any]) -> Iterator[Path]:
    """An empty folder for the results, which then move into place.

    run.json marks a run as finished, so an older one goes first and the new one comes last.
    """
    staging = folder / STAGING
    shutil.rmtree(staging, ignore_errors=True)
    try:
        with writing(folder):
            staging.mkdir()
            _write_recipe(staging, recipe)
            yield staging
            files = [path.relative_to(staging) for path in staging.rglob("*") if path.is_file()]
            for name in files:
                (folder / name).parent.mkdir(exist_ok=True)
                with (staging / name).open("r+b") as file:
                    os.fsync(file.fileno())
            (folder / "run.json").unlink(missing_ok=True)
            for name in sorted(files, key=lambda name: name == Path("run.json")):
                (staging / name).replace(folder / name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def pair_folder(merge: Path, names: tuple[str, str]) -> Path:
    """Where a merge keeps the run of two of its graphs."""
    name = "+".join(quote(name, safe="") for name in names)
    if len(name) > LONGEST_NAME:
        name = f"{name[:100]}-{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    return merge / "pairs" / name


def _new_folder(name: str) -> Path:
    stem, attempts = f"{name}-{time.strftime('%Y%m%d-%H%M%S')}", count(2)
    folder = Path("runs", stem)
    with writing(folder):
        folder.parent.mkdir(exist_ok=True)
        while True:
            with suppress(FileExistsError):
                folder.mkdir()
                return folder
            folder = Path("runs", f"{stem}-{next(attempts)}")


def _write_recipe(folder: Path, recipe: dict[str, Any]) -> None:
    with replacing(folder / "recipe.yaml") as file:
        yaml.safe_dump(recipe, file, encoding="utf-8", allow_unicode=True, sort_keys=False)


def _check_unchanged(
    folder: Path, start: dict[str, Any], completed: Callable[[dict[str, Any]], dict[str, Any]]
) -> None:
    try:
        before = json.loads((folder / STARTED).read_bytes())
        old, hashes = flattened(before["recipe"]), dict(before["inputs"])
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"Cannot resume: {folder / STARTED} is damaged. Restore it, or start in a new folder."
        ) from error
    with suppress(InputError):  # such as a plugin that is gone, which the comparison names
        old = flattened(completed(before["recipe"])) | old
    new = flattened(start["recipe"])
    changed = [key for key in old | new if key not in FREE_KEYS and old.get(key) != new.get(key)]
    swapped = tuple(key.removesuffix("name") for key in changed if key.endswith(".name"))
    changes = [
        f"{key} was {old.get(key)!r} and is now {new.get(key)!r}"
        for key in changed
        if key.endswith(".name") or not key.startswith(swapped)
    ] + [
        f"the input {role!r} has changed"
        for role in hashes | start["inputs"]
        if hashes.get(role) != start["inputs"].get(role)
    ]
    if changes:
        raise InputError(
            f"Cannot resume the run in {folder}: {'; '.join(changes)}. "
            "Undo that, or start in a new folder."
        )


def flattened(nested: dict[str, Any], joint: str = ".", prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        inner = isinstance(value, dict)
        flat |= flattened(value, joint, prefix + key + joint) if inner else {prefix + key: value}
    return flat
