"""Align two graphs from seed pairs that may be wrong.

The names below are the public API, with `alignkit.testing`. Each loads on first use, so that
`import alignkit` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from alignkit.api import align, evaluate, load_problem, open_run, solve, train
    from alignkit.compute.kernels import compiled
    from alignkit.compute.threads import in_slices
    from alignkit.core.contracts import (
        Encoder,
        Judgement,
        NoiseHandler,
        Options,
        PseudoLabeler,
        SeedEvidence,
    )
    from alignkit.core.errors import AlignkitError, InputError
    from alignkit.core.field_model import FieldModel
    from alignkit.core.graph import Graph
    from alignkit.core.hooks import hookimpl
    from alignkit.core.problem import Problem, Seeds
    from alignkit.entities.api import merge
    from alignkit.entities.merge import Merge
    from alignkit.fields.contract import Comparator, Field
    from alignkit.io.readers.reader import InputFile, Reader
    from alignkit.io.writers.contract import Writer
    from alignkit.model.matcher import Matcher
    from alignkit.model.matching import Contributions, Matching
    from alignkit.runs.alignment import Alignment, Run
    from alignkit.runs.inspection import inspect
    from alignkit.runs.reuse import load_encoder
    from alignkit.search import Scores, Similarity, SparseScores, VectorScores
    from alignkit.sweeps.running import sweep
    from alignkit.training.contracts import Batch, Queries, Sampler, TrainableEncoder
    from alignkit.training.features import PairFeatures

_EXPORTS = {
    "api": ("align", "evaluate", "load_problem", "open_run", "solve", "train"),
    "compute.kernels": ("compiled",),
    "compute.threads": ("in_slices",),
    "core.contracts": (
        "Encoder",
        "Judgement",
        "NoiseHandler",
        "Options",
        "PseudoLabeler",
        "SeedEvidence",
    ),
    "core.errors": ("AlignkitError", "InputError"),
    "core.graph": ("Graph",),
    "core.hooks": ("hookimpl",),
    "core.problem": ("Problem", "Seeds"),
    "io.readers.reader": ("InputFile", "Reader"),
    "io.writers.contract": ("Writer",),
    "model.matcher": ("Matcher",),
    "model.matching": ("Contributions", "Matching"),
    "entities.api": ("merge",),
    "entities.merge": ("Merge",),
    "runs.alignment": ("Alignment", "Run"),
    "runs.inspection": ("inspect",),
    "runs.reuse": ("load_encoder",),
    "search": ("Scores", "Similarity", "SparseScores", "VectorScores"),
    "fields.contract": ("Comparator", "Field"),
    "core.field_model": ("FieldModel",),
    "sweeps.running": ("sweep",),
    "training.contracts": ("Batch", "Queries", "Sampler", "TrainableEncoder"),
    "training.features": ("PairFeatures",),
}
_HOME = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'alignkit' has no attribute {name!r}")
    return getattr(import_module(f"alignkit.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
