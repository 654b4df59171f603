"""The contract of a comparator, and the field that it is handed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core import contracts
from alignkit.search import Similarity

VALUES = pl.Schema({"node": pl.Int32, "key": pl.String, "text": pl.String, "weight": pl.Float32})
#: What a comparator has learnt of a field, as arrays of numbers or text. A run stores it.
State = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Field:
    """The values that two lists of nodes have in columns that correspond.

    The two lists need not be the problem's source and target. The model lists the nodes of all
    graphs one after another, and compares that list with itself.

    Attributes:
        name: what the user reads.
        kind: `name`, `text`, `code`, `number`, `date`, `category`, `set` or `place` for one field;
            `record` for all of a node's values together; `vector` for numeric features together.
        shape: the numbers of nodes in the two lists.
        source, target: `node`, `key`, `text` and `weight` in (0, 1], sorted by node, a node's main
            value first. A node may have several rows or none. Placeholders such as N/A are gone.
        is_label: whether these are the nodes' labels and synonyms.
        vectors: for the kind `vector`, (nodes, d) for each list, with NaN for a missing number.
        graphs: where the two lists are one, (nodes,) the number of each node's graph.
    """

    name: str
    kind: str
    shape: tuple[int, int]
    source: pl.DataFrame
    target: pl.DataFrame
    is_label: bool = False
    vectors: tuple[Floats, Floats] | None = None
    graphs: Ints | None = None

    def of(self, table: pl.DataFrame, graphs: Ints, vectors: Floats | None = None) -> "Field":
        """The same field of another list of nodes, against itself."""
        both = None if vectors is None else (vectors, vectors)
        shape = len(graphs), len(graphs)
        return replace(self, shape=shape, source=table, target=table, vectors=both, graphs=graphs)

    @cached_property
    def prepared(self) -> dict["Comparator", Any]:
        """What a comparator's `fit` leaves for its `index`, which would work it out again."""
        return {}

    @property
    def value_graphs(self) -> Ints:
        """(len(target),) the graph that each of the target's values comes from."""
        nodes = self.target["node"].to_numpy()
        return 0 * nodes if self.graphs is None else self.graphs[nodes]


class Comparator:
    """Says how alike two nodes are in one field. The model learns what that is worth.

    Write either `compare`, or the steps `fit`, `index` and `query`. With the steps, a stored run
    scores a new record exactly as it scored its own. Each step's field has one list of nodes, which
    is its `target`. Subclass `Options` in the class body to take recipe keys.
    """

    class Options(contracts.Options):
        pass

    #: The kinds of field that it compares.
    kinds: ClassVar[tuple[str, ...]] = ()
    #: Whether its similarities' `top` is worth asking for candidates.
    proposes: ClassVar[bool] = False

    def __init__(self, options: Any) -> None:
        self.options = options

    def accepts(self, field: Field) -> bool:
        return field.kind in self.kinds

    def compare(self, field: Field) -> Similarity | None:
        """Values in [0, 1], with 1 for equal and minus infinity where a node has no value.

        None if the field holds nothing that it can compare.
        """
        if type(self).query is Comparator.query:
            raise NotImplementedError(f"{type(self).__name__} needs `compare` or `query`.")
        ours, theirs = field.vectors or (None, None)
        graphs, moved = np.repeat([0, 1], field.shape), pl.col("node") + field.shape[0]
        table = pl.concat([field.source, field.target.with_columns(moved)], how="vertical_relaxed")
        state = self.fit(field.of(table, graphs, field.vectors and np.r_[ours, theirs]))
        return self.query(
            self.index(field.of(field.source, graphs[graphs == 0], ours), state),
            self.index(field.of(field.target, graphs[graphs == 1], theirs), state),
        )

    def fit(self, field: Field) -> State:
        """What depends on all the values together, such as how common each word is."""
        return {}

    def index(self, field: Field, state: State) -> Any:
        """The values in the form that `query` needs. They may be ones that `fit` never saw."""
        return field

    def query(self, rows: Any, index: Any) -> Similarity | None:
        """As `compare`, for two results of `index`, which may be the same one."""
        if rows is index:
            return self.compare(index)
        vectors = rows.vectors and (rows.vectors[1], index.vectors[1])
        shape = rows.shape[1], index.shape[1]
        return self.compare(
            replace(index, shape=shape, source=rows.target, vectors=vectors, graphs=None)
        )
