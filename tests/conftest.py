import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_folder():
    if not os.environ.get("ALIGNKIT_DATA"):
        pytest.skip("needs real data: set ALIGNKIT_DATA")
    return Path(os.environ["ALIGNKIT_DATA"])


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if "data_folder" in item.fixturenames or item.get_closest_marker("installs"):
            item.add_marker(pytest.mark.slow)
