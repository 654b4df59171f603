import pytest
from alignkit_transe.encoder import TranseEncoder

from alignkit.testing import checks


@pytest.mark.parametrize("check", checks(TranseEncoder))
def test_contract(check):
    check()
