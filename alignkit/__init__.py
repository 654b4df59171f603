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
    from alignkit.core.graph import Graph
    from alignkit.core.hooks import hookimpl
    from alignkit.core.problem import Problem, Seeds
    from alignkit.io.readers.reader import InputFile, Reader
    from alignkit.io.writers.contract import Writer
    from alignkit.matching.matcher import Matcher
    from alignkit.matching.matching import Contributions, Matching
    from alignkit.merging.api import merge
    from alignkit.merging.merge import Merge
    from alignkit.pipeline.alignment import Alignment, Run
    from alignkit.pipeline.inspection import inspect
    from alignkit.pipeline.reuse import load_encoder
    from alignkit.scores import Scores, Similarity, SparseScores, VectorScores
    from alignkit.similarity.contract import Comparator, Field
    from alignkit.similarity.model import FieldModel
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
    "matching.matcher": ("Matcher",),
    "matching.matching": ("Contributions", "Matching"),
    "merging.api": ("merge",),
    "merging.merge": ("Merge",),
    "pipeline.alignment": ("Alignment", "Run"),
    "pipeline.inspection": ("inspect",),
    "pipeline.reuse": ("load_encoder",),
    "scores": ("Scores", "Similarity", "SparseScores", "VectorScores"),
    "similarity.contract": ("Comparator", "Field"),
    "similarity.model": ("FieldModel",),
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
