"""Catches two mistakes that a run on one CPU hides: wrong devices, and global state."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


class _NoMixing(TorchDispatchMode):
    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, Tensor)]
        # A stray tensor has no values, so any use of it is refused, and not only a mixed one.
        if any(tensor.is_meta for tensor in tensors):
            raise AssertionError(
                f"{op} got a tensor that would stay on the CPU when training on a GPU. Pass "
                "device= wherever a tensor or layer is made (device='cpu' if that is meant), and "
                "keep lasting tensors in buffers, or move them in the sampler's `to`."
            )
        return op(*args, **kwargs)


class _TensorsStay(TorchFunctionMode):
    """`as_tensor` leaves a tensor where it is, unless a default device is set, as it is here."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is torch.as_tensor and args and isinstance(args[0], Tensor):
            kwargs = kwargs | {"device": kwargs.get("device") or args[0].device}
        return func(*args, **kwargs)


@contextmanager
def pretend_gpu() -> Iterator[None]:
    """The CPU plays the GPU, and `meta` plays the CPU: a tensor made with no device lands there."""
    with torch.device("meta"), _TensorsStay(), _NoMixing():
        yield


def strand(component: object, moved: object) -> None:
    """Put on `meta` each tensor whose twin in `moved` failed to follow it there."""
    for name, twin in vars(moved).items():
        if isinstance(twin, Tensor) and not twin.is_meta:
            vars(component)[name] = twin.to("meta")
    if isinstance(component, nn.Module) and isinstance(moved, nn.Module):
        for child, twin in zip(component.children(), moved.children(), strict=True):
            strand(child, twin)


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seed the global generators for the block alone."""
    python, numpy = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng([]):
            random.seed(seed)
            np.random.seed(seed)
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


def global_state() -> dict[str, object]:
    pyro = sys.modules.get("pyro")
    return {
        "Python's global generator": random.getstate(),
        "NumPy's global generator": [np.asarray(part).tobytes() for part in np.random.get_state()],
        "torch's global generator": torch.get_rng_state().numpy().tobytes(),
        "torch's default dtype": torch.get_default_dtype(),
        "torch's gradient mode": torch.is_grad_enabled(),
        "torch's number of threads": torch.get_num_threads(),
        "Pyro's parameter store": list(pyro.get_param_store()) if pyro else [],
        "the working directory": Path.cwd(),
    }
