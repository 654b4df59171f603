"""What a plugin implements to add a format to `alignkit export`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import ClassVar

import polars as pl


class Writer(ABC):
    """Writes matches in one format. The core chooses the rows and puts the file in place."""

    #: How the file's name ends by default, as in `.sssom.tsv`.
    suffix: ClassVar[str]
    #: Whether every id must be an IRI. The core then expands compact ids, and leaves out the few
    #: matches whose ids are no IRIs.
    needs_iris: ClassVar[bool] = False
    #: The IRI of each prefix that the run knows, set before `write` if the format `needs_iris`.
    prefixes: Mapping[str, str] = MappingProxyType({})

    @abstractmethod
    def write(self, matches: pl.DataFrame, path: Path) -> None:
        """Write a new file. Raise `InputError`, naming the id, for one that the format cannot hold.

        `matches` may be empty. Its columns are `source`, `target`, `confidence`, `source_label`
        and `target_label`; a label is null where the node has none.
        """
