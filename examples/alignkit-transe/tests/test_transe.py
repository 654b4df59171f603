import pytest
from alignkit_transe.encoder import TransE

from alignkit.testing import checks


@pytest.mark.parametrize("check", checks(TransE))
def test_contract(check):
    check()
