"""What all formats of tables share."""

from abc import ABC, abstractmethod

import polars as pl

from alignkit.core.graph import Graph
from alignkit.io.readers.columns import EDGES, PAIRS, Vocabulary
from alignkit.io.readers.edges import graph_of_table
from alignkit.io.readers.pairs import pairs_of_table
from alignkit.io.readers.reader import InputFile, Reader
from alignkit.io.readers.table import Table


class TableReader(Reader, ABC):
    """A format whose files can be edges, pairs, nodes or attributes."""

    @abstractmethod
    def table(self, file: InputFile, vocabulary: Vocabulary) -> Table:
        """The rows. `vocabulary` has the names by which a header is known."""

    def graph(self, file: InputFile) -> Graph:
        return graph_of_table(self.table(file, EDGES))

    def pairs(self, file: InputFile) -> pl.DataFrame:
        return pairs_of_table(self.table(file, PAIRS))
