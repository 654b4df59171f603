"""Align two graphs from seed pairs that may be wrong.

The names below are the public API, with `alignkit.testing`. Each loads on first use, so that
`import alignkit` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from alignkit.api import align, train
    from alignkit.components import (
        Encoder,
        Judgement,
        Matcher,
        Matching,
        NoiseHandler,
        Options,
        SeedEvidence,
    )
    from alignkit.data.reader import InputFile, Reader
    from alignkit.errors import AlignkitError, InputError
    from alignkit.export.contract import Writer
    from alignkit.graph import Graph
    from alignkit.hooks import hookimpl
    from alignkit.inspection import inspect
    from alignkit.problem import Problem, Seeds
    from alignkit.review.evaluate import evaluate
    from alignkit.run.result import Run, open_run
    from alignkit.scores import Scores, Similarity, SparseScores, VectorScores
    from alignkit.sweeps.running import sweep
    from alignkit.training.contracts import Batch, Queries, Sampler, TrainableEncoder
    from alignkit.training.features import PairFeatures

_EXPORTS = {
    "api": ("align", "train"),
    "components": (
        "Encoder",
        "Judgement",
        "Matcher",
        "Matching",
        "NoiseHandler",
        "Options",
        "SeedEvidence",
    ),
    "data.reader": ("InputFile", "Reader"),
    "errors": ("AlignkitError", "InputError"),
    "export.contract": ("Writer",),
    "graph": ("Graph",),
    "hooks": ("hookimpl",),
    "inspection": ("inspect",),
    "problem": ("Problem", "Seeds"),
    "review.evaluate": ("evaluate",),
    "run.result": ("Run", "open_run"),
    "scores": ("Scores", "Similarity", "SparseScores", "VectorScores"),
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
