"""Turns the failures of NetworkX's parsers into messages."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from alignkit.core.errors import InputError
from alignkit.io.readers.reader import InputFile


@contextmanager
def parsing(file: InputFile, format: str) -> Iterator[None]:
    file.facts["format"] = format
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:  # on a damaged file they fail with whatever Python raises
        cause = {
            StopIteration: "it ends too soon",
            RecursionError: "it nests too deeply",
            KeyError: f"{error} is missing or unknown",
        }.get(type(error), str(error))
        raise file.error(
            f"this is not valid {format} ({cause[:300]}). Export it again, or set "
            f"{file.key('format')}."
        ) from None
