"""Checkpoints that are whole or absent, and that load without unpickling any object."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from alignkit.core.atomic import replacing
from alignkit.core.contracts import Judgement
from alignkit.core.errors import AlignkitError
from alignkit.search import SparseScores

State = dict[str, Any]
PLAIN = (int, float, bool, str, bytes, type(None), torch.dtype, torch.device)


def previous(path: Path) -> Path:
    """Where the checkpoint before the latest stays until training ends."""
    return path.with_stem(f"{path.stem}.previous")


def save(state: State, path: Path) -> None:
    for owner, part in state.items():
        _check_plain(part, owner)
    with replacing(path, keep=previous(path)) as file:
        try:
            torch.save(state, file)
        except RuntimeError as error:  # torch reports a failed write as a bad offset
            raise error.__context__ or error from None


def is_plain(value: object) -> bool:
    return not any(_foreign_types(value))


def _foreign_types(value: object) -> Iterator[type]:
    if isinstance(value, dict | list | tuple | set):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _foreign_types(item)
    elif not isinstance(value, torch.Tensor) and type(value) not in PLAIN:
        yield type(value)


def _check_plain(value: object, owner: str) -> None:
    """Find out now, and not on the day of a resume, that `load` would refuse a value."""
    for foreign in _foreign_types(value):
        raise AlignkitError(
            f"The {owner}'s state_dict holds a {foreign.__name__}, which a checkpoint cannot. "
            "It must hold only tensors and plain Python values."
        )


def load(path: Path) -> State | None:
    """The latest checkpoint, or None if the run ended before its first."""
    found = [candidate for candidate in (path, previous(path)) if candidate.exists()]
    if not found:
        return None
    try:
        with zipfile.ZipFile(found[0]) as archive:  # torch does not verify its own checksums
            if archive.testzip():
                raise ValueError("a checksum is wrong")
        return dict(torch.load(found[0], map_location="cpu", weights_only=True))
    except Exception as error:
        then = f"go on from {found[1].name}" if found[1:] else "train from the start"
        raise AlignkitError(
            f"The checkpoint {found[0]} is damaged or unreadable ({type(error).__name__}). "
            f"Nothing was changed. Restore it, or delete it and --resume will {then}."
        ) from error


def pack(judgement: Judgement) -> State:
    confidence, beliefs = judgement.confidence, judgement.beliefs
    return {
        "weights": torch.tensor(judgement.weights),
        "confidence": None if confidence is None else torch.tensor(confidence),
        "metrics": {name: float(value) for name, value in judgement.metrics.items()},
        "warnings": list(judgement.warnings),
        "beliefs": None
        if beliefs is None
        else [torch.tensor(part) for part in (beliefs.sources, beliefs.targets, beliefs.values)],
    }


def unpack(state: State, shape: tuple[int, int]) -> Judgement:
    confidence, beliefs = state["confidence"], state["beliefs"]
    return Judgement(
        state["weights"].numpy(),
        None if confidence is None else confidence.numpy(),
        state["metrics"],
        None if beliefs is None else SparseScores(shape, *(part.numpy() for part in beliefs)),
        warnings=tuple(state["warnings"]),
    )
