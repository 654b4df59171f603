"""The contract of a comparator, and the field that it is handed."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl

from alignkit.arrays import Floats
from alignkit.core import contracts
from alignkit.search import Similarity

VALUES = pl.Schema({"node": pl.Int32, "key": pl.String, "text": pl.String, "weight": pl.Float32})


@dataclass(frozen=True, eq=False)
class Field:
    """The values that two lists of nodes have in columns that correspond.

    The two lists need not be the problem's source and target: the model also compares a graph with
    itself, to see how alike different things can be.

    Attributes:
        name: what the user reads.
        kind: `name`, `text`, `code`, `number`, `date`, `category` or `set` for one field; `record`
            for all of a node's values together; `vector` for numeric features taken together.
        shape: the numbers of nodes in the two lists.
        source, target: `node`, `key`, `text` and `weight` in (0, 1], sorted by node, a node's main
            value first. A node may have several rows or none. Placeholders such as N/A are gone.
        is_label: whether these are the nodes' labels and synonyms.
        vectors: for the kind `vector`, (nodes, d) for each list, with NaN for a missing number.
    """

    name: str
    kind: str
    shape: tuple[int, int]
    source: pl.DataFrame
    target: pl.DataFrame
    is_label: bool = False
    vectors: tuple[Floats, Floats] | None = None


class Comparator(ABC):
    """Says how alike two nodes are in one field. The model learns what that is worth.

    Subclass `Options` in the class body to take recipe keys.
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

    @abstractmethod
    def compare(self, field: Field) -> Similarity | None:
        """Values in [0, 1], with 1 for equal and minus infinity where a node has no value.

        None if the field holds nothing that it can compare.
        """
