"""Keeps the evidence of a large graph's rounds on disk, for `--resume`.

A resumed run goes through all the rounds, but only weighs the evidence of those that were finished.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from alignkit.core.mapped import Arrays
from alignkit.jobs import parts
from alignkit.jobs.code import source_hash
from alignkit.model.consensus.evidence import Evidence
from alignkit.model.consensus.kernels import dividing
from alignkit.model.consensus.kernels.messages import Standing
from alignkit.model.consensus.kernels.search import Candidates, Messages
from alignkit.model.consensus.setting import Setting

#: How each attribute of `Evidence` that holds several arrays is put together from them.
GROUPS: dict[str, Callable[[Any], Any]] = {
    "messages": Messages._make,
    "candidates": Candidates._make,
    "ends": tuple,
    "masses": tuple,
    "near_seeds": tuple,
}


def round_name(setting: Setting, standing: Standing, salt: int) -> str | None:
    """What the round after `standing` is known by. None where it is too quick to be worth it."""
    if parts.current().folder is None or setting.shape[0] <= dividing.PART:
        return None
    digest = hashlib.sha256(repr((_code(), setting.options, [*setting.features], salt)).encode())
    for array in standing.claims, standing.candidates.targets, setting.proposals.targets:
        digest.update(np.ascontiguousarray(array).data)
    return f"round-{digest.hexdigest()[:24]}"


def kept(name: str | None, find: Callable[[], Evidence]) -> Evidence:
    """What `find` gives, or gave in a run that was killed."""
    if name and (stored := parts.current().recall(name)):
        return _assembled(stored)
    evidence = find()
    if name:
        parts.current().keep(name, _arrays(evidence))
    return evidence


@cache
def _code() -> str:
    return source_hash("alignkit")


def _arrays(evidence: Evidence) -> Arrays:
    return {
        f"{name} {at}": array
        for name, value in evidence._asdict().items()
        for at, array in enumerate(value if name in GROUPS else [value])
        if array is not None
    }


def _assembled(stored: Arrays) -> Evidence:
    def attribute(name: str) -> Any:
        arrays = (array for key, array in stored.items() if key.split()[0] == name)
        return GROUPS[name](arrays) if name in GROUPS else next(arrays, None)

    return Evidence._make(map(attribute, Evidence._fields))
