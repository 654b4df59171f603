"""What a candidate is called and what it holds, for people who choose among candidates."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.graph import Graph
from alignkit.results.merged.schema import local_name

#: How a column is called that holds a record's name, or a part of it.
NAMING = r"(?i)name|label$|title$"
MOST_VALUES, DESCRIBING_VALUES, LONGEST_DESCRIPTION = 200, 8, 200

key, value = pl.col("key"), pl.col("value")


class Catalogue:
    """The candidates of a run or a merge.

    Args:
        graphs: the graphs whose N nodes are candidates, or members of one.
        ids: (N,) the id of each node's candidate.
    """

    def __init__(self, graphs: Iterable[Graph], ids: pl.Series) -> None:
        self.ids = ids.unique().sort()
        numbers = (ids.rank("dense") - 1).cast(pl.Int64).to_numpy()
        values, names, start = [], [], 0
        for graph in graphs:
            own = numbers[start : (start := start + graph.size)]
            values.append(_renumbered(graph.values, own))
            names.append(_renumbered(_names(graph), own))
        self._values = pl.concat(values).sort("node", maintain_order=True)
        self._owners = self._values["node"].to_numpy()
        best = pl.concat(names).group_by("node").agg(value.mode().max())
        self._names = self.ids.clone().scatter(best["node"], best["value"])
        self._searched = (" " + self._names + " " + self.ids).str.to_lowercase()

    def number(self, candidate: str) -> int | None:
        at = int(self.ids.search_sorted(candidate))
        return at if at < len(self.ids) and self.ids[at] == candidate else None

    def name(self, number: int) -> str:
        return self._names[number]

    def values(self, number: int) -> list[tuple[str, str]]:
        """Its keys and values, each once."""
        first, end = np.searchsorted(self._owners, [number, number + 1]).tolist()
        rows = self._values.slice(first, min(end - first, MOST_VALUES)).iter_rows()
        return list(dict.fromkeys((local_name(column), text) for _, column, text in rows))

    def entry(self, number: int) -> dict[str, str]:
        """Its `id`, `name` and `description`."""
        name = self.name(number)
        others = dict.fromkeys(text for _, text in self.values(number) if text not in name)
        description = ", ".join(islice(others, DESCRIBING_VALUES))[:LONGEST_DESCRIPTION]
        return {"id": self.ids[number], "name": name, "description": description}

    def starting_with(self, prefix: str) -> pl.Series:
        """The candidates in whose name or id a word starts so, the shortest names first."""
        found = self._searched.str.contains(f" {prefix.lower()}", literal=True).arg_true()
        return found.gather(self._names.gather(found).str.len_chars().arg_sort())


def _names(graph: Graph) -> pl.DataFrame:
    """Each node's main label, or else the values of its columns of names."""
    labels = graph.labels.select("node", value="text")
    parts = graph.literals.filter(key.str.contains(NAMING)).group_by("node")
    tables = labels, parts.agg(value.str.join(" "))
    return pl.concat(tables, how="vertical_relaxed").unique("node", keep="first")


def _renumbered(table: pl.DataFrame, numbers: Ints) -> pl.DataFrame:
    return table.with_columns(node=pl.Series(numbers[table["node"].to_numpy()]))
