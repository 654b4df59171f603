import subprocess
import sys

import pytest

from alignkit_basics.handlers import BelieveAll, TrustedOnly
from tests.cpuga.planted import Planted


@pytest.mark.parametrize(("kind", "weights"), [(BelieveAll, [1, 1, 1]), (TrustedOnly, [1, 0, 0])])
def test_weights(kind, weights):
    assert Planted(1, 1, 1).judged(kind)[-1].weights.tolist() == weights


def test_they_need_no_torch():
    code = "import sys, alignkit_basics.handlers; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
