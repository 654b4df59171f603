"""Adjacency matrices: SciPy's, and Matrix Market files."""

import io
import re
from typing import Any

import numpy as np
import scipy.sparse as sp

from alignkit.core.graph import Graph
from alignkit.io.readers import limits
from alignkit.io.readers.reader import InputFile, Reader


class MatrixMarketReader(Reader):
    """A square Matrix Market file. Its nodes are named from 1, as the file names them."""

    def graph(self, file: InputFile) -> Graph:
        from scipy.io import mminfo, mmread

        content = file.utf8().rstrip() + b"\n"
        try:
            rows, columns, entries, *_ = mminfo(io.BytesIO(content))
            _check_shape(file, (rows, columns))
            if entries > len(content):
                raise ValueError(f"it declares {entries:,} entries and is too short to hold them")
            matrix = mmread(io.BytesIO(content))
        except (ValueError, OverflowError) as error:
            cause = re.sub(r"^Line (\d+): ", r"on line \1, ", str(error)).rstrip(".")
            raise file.error(
                f"this is not a whole Matrix Market file: {cause}. If it is a plain edge list, "
                f"set {file.key('format')}=csv."
            ) from None
        return graph_of_matrix(file, matrix, first_id=1)


def graph_of_matrix(file: InputFile, matrix: Any, first_id: int) -> Graph:
    _check_shape(file, matrix.shape)
    if matrix.dtype.kind not in "biuf":
        raise file.error(f"its entries are {matrix.dtype}, and weights must be real numbers.")
    entries = sp.coo_array(matrix)
    return Graph(
        ids=list(map(str, range(first_id, first_id + matrix.shape[0]))),
        heads=entries.row,
        tails=entries.col,
        kinds=np.zeros(entries.nnz, np.int32),
        weights=None if (entries.data == 1).all() else entries.data.astype(np.float64),
    )


def _check_shape(file: InputFile, shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise file.error(f"an adjacency matrix is square, and this one has the shape {shape}.")
    if shape[0] > limits.MAX_NODES:
        raise file.error(f"its {shape[0]:,} nodes are past the limit of {limits.MAX_NODES:,}.")
