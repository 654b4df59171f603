"""Python objects in place of files. None of their libraries is imported here."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse as sp

from alignkit.core.graph import Graph
from alignkit.io.databases.values import readable
from alignkit.io.readers.columns import EDGES, NODES, PAIRS, Vocabulary
from alignkit.io.readers.formats.matrices import graph_of_matrix
from alignkit.io.readers.networks import graph_of_networkx, graph_of_pyg
from alignkit.io.readers.options import is_frame
from alignkit.io.readers.pairs import pairs_of_table
from alignkit.io.readers.reader import InputFile, Reader
from alignkit.io.readers.table import Table
from alignkit.io.readers.tabular import graph_of


class ObjectReader(Reader):
    def __init__(self, given: Any) -> None:
        self.given = given

    def _is(self, package: str, name: str) -> bool:
        classes = type(self.given).__mro__
        return any(c.__name__ == name and c.__module__.startswith(package) for c in classes)

    def graph(self, file: InputFile) -> Graph:
        given = self.given
        if isinstance(given, Graph):
            return replace(given)  # without its cached properties
        if self._is("networkx", "Graph"):
            return graph_of_networkx(file, given)
        if self._is("torch_geometric", "Data"):
            return graph_of_pyg(file, given)
        if sp.issparse(given):
            return graph_of_matrix(file, given, first_id=0)
        if isinstance(given, np.ndarray) and given.ndim == 2 and len(given) == given.shape[1] > 3:
            return graph_of_matrix(file, given, first_id=0)
        if isinstance(given, Mapping):
            raise file.error("pass networkx.Graph(mapping), or a list of edges.")
        return graph_of(self.table(file, EDGES))

    def pairs(self, file: InputFile) -> pl.DataFrame:
        return pairs_of_table(self.table(file, PAIRS))

    def table(self, file: InputFile, vocabulary: Vocabulary) -> Table:
        given = self.given
        if isinstance(given, pl.DataFrame | pl.LazyFrame):
            return Table.of_frame(file, given.lazy().collect())
        if self._is("pandas", "DataFrame"):
            keyed = vocabulary is NODES and given.index.dtype.kind != "i"
            if given.index.name or keyed:  # a named index, or one of ids, is a column
                given = given.reset_index(allow_duplicates=True)
            if given.columns.has_duplicates:
                raise file.error("two columns have the same name. Rename one.")
            columns = {str(name): _of_pandas(given[name]) for name in given.columns}
            named = not all(isinstance(name, int) for name in given.columns)
            return Table.of_frame(file, pl.DataFrame(columns), named)
        if is_frame(given) and hasattr(given, "__arrow_c_stream__"):
            return Table.of_frame(file, readable(pl.DataFrame(given)))
        if self._is("torch", "Tensor"):
            given = given.detach().cpu().numpy()
        if isinstance(given, np.ndarray) and given.ndim == 2:
            # PyG keeps edges and pairs as two long rows.
            arrays = given if len(given) == 2 and given.shape[1] > 3 else given.T
            frame = pl.DataFrame({str(at): _of_array(array) for at, array in enumerate(arrays)})
            return Table.of_frame(file, frame, named=False)
        if isinstance(given, Mapping) or self._is("pandas", "Series"):
            given = given.items()
        rows = list(given) if isinstance(given, Iterable) else [given]
        shapes = {len(row) if isinstance(row, tuple | list | np.ndarray) else 0 for row in rows}
        if len(shapes) > 1 or shapes == {0}:
            raise file.error(
                "this cannot be read. Pass a path, a table of pandas, Polars, Arrow or DuckDB, or "
                "a list of tuples of one length; for a graph also NetworkX, PyG's Data or a SciPy "
                "sparse matrix."
            )
        values = list(zip(*rows, strict=True)) or [(), ()]
        frame = pl.DataFrame({str(at): _column(column) for at, column in enumerate(values)})
        return Table.of_frame(file, frame, named=False)


def _of_pandas(column: Any) -> pl.Series:
    """By way of NumPy, since Arrow refuses a column of mixed types."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return _of_array(column.to_numpy())
    return _column(column.astype(object).where(column.notna(), None))


def _of_array(values: Any) -> pl.Series:
    return (
        pl.Series(np.ascontiguousarray(values)) if values.dtype.kind in "iuf" else _column(values)
    )


def _column(values: Iterable[Any]) -> pl.Series:
    values = list(values)
    if values and all(isinstance(value, list) for value in values):
        return pl.Series([list(map(str, value)) for value in values], dtype=pl.List(pl.String))
    if values and all(isinstance(v, Real) and not hasattr(v, "__index__") for v in values):
        return pl.Series(values, dtype=pl.Float64)
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)
