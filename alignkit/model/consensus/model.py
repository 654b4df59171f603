"""What `fit` learns of a problem, and `infer` applies."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from alignkit.arrays import Floats
from alignkit.core.seed_noise import SeedNoise
from alignkit.model.consensus.calibration import Calibration
from alignkit.model.consensus.features import Feature


@dataclass(frozen=True)
class Model:
    """Attributes:
    weights: by the name of the feature, for the rounds. One that is absent has its default.
    overlap: the share of the smaller graph's nodes that have a partner; None if it is unknown.
    overlooked: the factor on the chance of a true pair that the rounds did not favour.
    signal: in nats, how much better than chance the held-out seeds were found.
    guessed: whether it was fitted to pairs that names or a guess chose. Those are the easy ones,
        so the overlap is then a lower bound.
    """

    weights: Mapping[str, float] = field(default_factory=dict)
    noise: SeedNoise = field(default_factory=SeedNoise)
    overlap: float | None = None
    overlooked: float = 1.0
    signal: float = 0.0
    calibration: Calibration = field(default_factory=Calibration)
    guessed: bool = False

    def vector(self, features: Mapping[str, Feature]) -> Floats:
        return np.array([self.weights.get(name, one.default) for name, one in features.items()])

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Model":
        known = {name: stored[name] for name in cls.__dataclass_fields__ if name in stored}
        known.setdefault("guessed", stored.get("from_structure", False))  # its name in format 2
        known["noise"] = SeedNoise(**stored["noise"])
        known["calibration"] = Calibration(**stored["calibration"])
        return cls(**known)
