import sys
from textwrap import dedent

import pytest


@pytest.fixture
def install(tmp_path, monkeypatch):
    """`install(name, source)` makes a one-file plugin visible, entry point and all."""
    site, names = tmp_path / "site", []
    site.mkdir()

    def put(name, source):
        (site / f"{name}.py").write_text(dedent(source))
        info = site / f"{name}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[alignkit]\n{name} = {name}\n")
        monkeypatch.syspath_prepend(site)
        names.append(name)

    yield put
    for name in names:
        sys.modules.pop(name, None)
