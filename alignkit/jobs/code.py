"""Tells whether two processes would run the same code."""

import hashlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path

SUFFIXES = (".py", ".so", ".pyd")


def source_hash(package: str) -> str:
    """A SHA-256 of the code in a package or a lone module."""
    digest, spec = hashlib.sha256(), find_spec(package)
    assert spec is not None
    folders = spec.submodule_search_locations
    files = [path for folder in folders or () for path in Path(folder).rglob("*")]
    for path in sorted(files) if folders else [Path(str(spec.origin))]:
        if path.suffix in SUFFIXES and path.is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()


@cache
def own_hash() -> str:
    return source_hash("alignkit")[:8]
