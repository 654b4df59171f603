"""What rivals cost, apart from the calibration."""

import numpy as np
import pytest

from alignkit import Contributions
from alignkit.review.reasons import REST, contested, rival_costs


def test_only_a_real_rival_costs_anything_whatever_the_calibration():
    evidence = np.r_[np.linspace(-5, 30, 200), 20, 20, 6]
    lost = np.r_[np.zeros(200), -20, -12, -9]
    final = 3 * np.arcsinh((evidence + lost) / 3)
    values = np.c_[evidence, final - evidence]
    shares = Contributions(["name", REST], np.zeros((len(values), 2), int), values)
    assert values[:200, 1].min() < -20
    assert rival_costs(shares, lost < 0) == pytest.approx(lost, abs=0.05)


def test_a_duplicate_in_the_same_entity_and_a_third_graph_are_no_rivals():
    owner, entity = np.array([0, 1, 1, 2, 0, 1, 1]), np.array([0, 0, 0, 1, 2, 2, 3])
    likely = np.array([[0, 1], [0, 2], [0, 3], [4, 5], [4, 6]])
    assert contested(likely, likely, owner, entity).tolist() == [False, False, False, True, True]
