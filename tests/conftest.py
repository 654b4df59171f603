import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_folder():
    if not os.environ.get("ALIGNKIT_DATA"):
        pytest.skip("needs real data: set ALIGNKIT_DATA")
    return Path(os.environ["ALIGNKIT_DATA"])
