"""What all formats of tables share."""

from abc import ABC, abstractmethod

import polars as pl

from alignkit.core.graph import Graph
from alignkit.io.readers import neo4j
from alignkit.io.readers.adjacency import graph_of_adjacency, matrix_nodes
from alignkit.io.readers.columns import EDGES, PAIRS, Vocabulary
from alignkit.io.readers.edges import graph_of_table
from alignkit.io.readers.nodes import with_node_table
from alignkit.io.readers.pairs import pairs_of_table
from alignkit.io.readers.reader import InputFile, Reader
from alignkit.io.readers.records import no_nodes
from alignkit.io.readers.table import Table
from alignkit.io.readers.totals import without_totals


class TableReader(Reader, ABC):
    """A format whose files can be edges, pairs, nodes or attributes."""

    @abstractmethod
    def rows(self, file: InputFile, vocabulary: Vocabulary) -> Table:
        """All rows below the header. `vocabulary` has the names by which a header is known."""

    def table(self, file: InputFile, vocabulary: Vocabulary) -> Table:
        return neo4j.with_plain_header(without_totals(self.rows(file, vocabulary)))

    def graph(self, file: InputFile) -> Graph:
        return graph_of(self.table(file, EDGES))

    def pairs(self, file: InputFile) -> pl.DataFrame:
        return pairs_of_table(self.table(file, PAIRS))


def is_whole_graph(table: Table) -> bool:
    """Whether a table holds nodes as well as edges."""
    return bool(matrix_nodes(table) or neo4j.nodes_and_edges(table))


def graph_of(table: Table) -> Graph:
    """The graph of an edge list, an adjacency matrix or APOC's one file."""
    if ids := matrix_nodes(table):
        return graph_of_adjacency(table, ids)
    if not (halves := neo4j.nodes_and_edges(table)):
        return graph_of_table(table)
    nodes, edges = halves
    graph = graph_of_table(edges) if edges.cells.height else no_nodes()
    return with_node_table(graph, nodes) if nodes.cells.height else graph
