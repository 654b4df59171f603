"""The pluggy hooks. They only register names.

Each returns a mapping from a name to a class, or to `"module:Class"`, which is imported only when
a run needs it.
"""

from collections.abc import Mapping

import pluggy

hookspec = pluggy.HookspecMarker("alignkit")
hookimpl = pluggy.HookimplMarker("alignkit")

Offer = Mapping[str, type | str]


@hookspec
def alignkit_encoders() -> Offer:  # type: ignore[empty-body]
    """Subclasses of `Encoder` or `TrainableEncoder`."""


@hookspec
def alignkit_samplers() -> Offer:  # type: ignore[empty-body]
    """Subclasses of `Sampler`."""


@hookspec
def alignkit_noise_handlers() -> Offer:  # type: ignore[empty-body]
    """Subclasses of `NoiseHandler`."""


@hookspec
def alignkit_pseudo_labelers() -> Offer:  # type: ignore[empty-body]
    """Subclasses of `PseudoLabeler`."""


@hookspec
def alignkit_matchers() -> Offer:  # type: ignore[empty-body]
    """Subclasses of `Matcher`."""


@hookspec
def alignkit_comparators() -> Offer:  # type: ignore[empty-body]
    """Subclasses of `Comparator`."""


@hookspec
def alignkit_readers() -> Offer:  # type: ignore[empty-body]
    """Subclasses of `Reader`."""


@hookspec
def alignkit_writers() -> Offer:  # type: ignore[empty-body]
    """Subclasses of `Writer`."""
