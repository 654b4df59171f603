"""The table of features. A pair's log-odds against "no match" are their weighted sum."""

from typing import NamedTuple

COSINE_SCALE = 3  # so that one L2 penalty suits all weights


class Feature(NamedTuple):
    """`default` is the weight before any fitting, and `group` the name that users see."""

    default: float
    group: str


BASE_RATE, SEED, RIVALS = "base rate", "given as a seed", "rivals and calibration"
SHARED, UNSHARED, DEGREES = "shared neighbours", "unshared neighbours", "degrees"

#: `kernels.features.describe` computes all but the last two, which are cosines of `sketches`.
#: A run's model.json has the fitted weights under these names, from which to choose defaults.
FEATURES = {
    "constant": Feature(-2.5, BASE_RATE),
    "damped": Feature(3.7, SHARED),
    "rare": Feature(2.3, SHARED),
    "sure": Feature(2.3, SHARED),
    "count": Feature(0.6, SHARED),
    "log_damped": Feature(0.7, SHARED),
    "log_rare": Feature(0.3, SHARED),
    "source_best": Feature(-0.4, SHARED),
    "target_best": Feature(-0.4, SHARED),
    "cosine": Feature(1.2, SHARED),
    "source_share": Feature(1.8, SHARED),
    "target_share": Feature(1.6, SHARED),
    "source_missing": Feature(-1.5, UNSHARED),
    "target_missing": Feature(-0.5, UNSHARED),
    "source_surely_missing": Feature(-0.5, UNSHARED),
    "target_surely_missing": Feature(-0.7, UNSHARED),
    "placed_gap": Feature(-0.25, UNSHARED),
    "source_degree": Feature(0.5, DEGREES),
    "target_degree": Feature(0.3, DEGREES),
    "degree_gap": Feature(-0.3, DEGREES),
    "region": Feature(0.7, "matches two steps away"),
    "profile": Feature(0.3, "kinds of edge"),
}
