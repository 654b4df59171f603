import os
import subprocess
import sys
from unittest import mock

import pytest

from alignkit import compiled
from alignkit.compute.kernels import _CheckedFile

SCRIPT = """
import logging
from alignkit import compiled
logging.basicConfig(level=logging.INFO)

@compiled()
def double(number):
    return 2 * number

print(double(21))
"""


def compiles(script, cache):
    env = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, env=env)
    assert done.stdout == "42\n", done.stderr
    return "Compiling kernels" in done.stderr


@pytest.mark.slow
def test_a_damaged_cache_is_compiled_again(tmp_path):
    (script := tmp_path / "kernel.py").write_text(SCRIPT)
    assert compiles(script, tmp_path)
    assert not compiles(script, tmp_path)
    (code,) = tmp_path.rglob("*.nbc")
    content = code.read_bytes()
    code.write_bytes(content[:200] + bytes(500) + content[700:])
    assert compiles(script, tmp_path)


def test_a_kernel_runs_where_no_folder_is_writable(monkeypatch):
    def refuse(_locator):
        raise PermissionError

    monkeypatch.setattr("numba.core.caching._CacheLocator.ensure_cache_path", refuse)
    kernel = compiled()(lambda number: 2 * number)
    assert kernel(21) == 42
    assert kernel.stats.cache_path is None


def test_a_failed_write_never_leaves_the_old_code_under_the_new_index(tmp_path):
    old, new = (_CheckedFile(str(tmp_path), "kernel", stamp) for stamp in ("before", "edited"))
    old.save("signature", "old code")
    with mock.patch.object(new, "_save_data", side_effect=OSError), pytest.raises(OSError):
        new.save("signature", "new code")
    assert new.load("signature") is None
    new.save("signature", "new code")
    assert new.load("signature") == "new code"
