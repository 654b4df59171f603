import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
POSIX_ONLY = re.compile(r"^(import|from) (fcntl|resource|pwd|grp|termios)\b", re.MULTILINE)


def test_no_module_begins_by_importing_what_windows_lacks():
    sources = [path for top in ("alignkit", "plugins") for path in (ROOT / top).rglob("*.py")]
    assert sources
    assert not [path for path in sources if POSIX_ONLY.search(path.read_text("utf-8"))]
