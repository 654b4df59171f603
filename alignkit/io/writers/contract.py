"""What a plugin implements to add a format to `alignkit export`."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

import polars as pl


class Writer(ABC):
    """Writes matches in one format. The core chooses the rows and puts the file in place."""

    #: How the file's name ends by default, as in `.sssom.tsv`.
    suffix: ClassVar[str]

    @abstractmethod
    def write(self, matches: pl.DataFrame, path: Path) -> None:
        """Write a new file. Raise `InputError`, naming the id, for one that the format cannot hold.

        `matches` may be empty. Its columns are `source`, `target`, `confidence`, `source_label`
        and `target_label`; a label is null where the node has none.
        """
