"""The records that new ones are matched with: their values, and the indexes that find them.

All of it is arrays that can be mapped from disk, and read only where a query leads. Only
searches have an index. A few records are compared by handing their values to the comparators, as
a run does, which works for any comparator and takes a fraction of the space.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.mapped import Arrays, Strings, sections
from alignkit.fields.contract import VALUES, Field
from alignkit.fields.indexes.bags import BagIndex, shortlist
from alignkit.fields.indexes.pairwise import spread

FILE = "state/register.bin"  # in a run folder
LAST = np.uint32(2**32 - 1)  # above all tokens


def values_of(field: Field, first: int, keys: list[str]) -> Arrays:
    """The values from the node `first` on. Their keys are places among `keys`."""
    table = field.target.filter(pl.col("node") >= first)
    nodes = np.arange(first, field.shape[1] + 1, dtype=np.int32)
    return Strings.of(table["text"])._asdict() | {
        "rows": np.searchsorted(table["node"].to_numpy(), nodes).astype(np.uint32),
        "keys": table["key"].cast(pl.Enum(keys)).to_physical().to_numpy(),
        "weights": table["weight"].to_numpy(),
    }


def postings_of(index: BagIndex, first: int) -> Arrays:
    """The bags of the nodes from `first` on, by token. Only the tokens that occur are listed."""
    owners, starts, members, weights = index.postings(np.arange(index.size) >= first)
    tokens = np.flatnonzero(np.diff(starts))
    return {
        "tokens": np.r_[tokens.astype(np.uint32), LAST],
        "owners": owners - np.int32(first),
        "starts": np.r_[starts[tokens], starts[-1], starts[-1]],
        "members": members,
        "weights": weights,
    }


def holders_of(values: Ints) -> Arrays:
    """For (N,) hashes of the nodes' values, with 0 for none."""
    order = np.argsort(values).astype(np.int32)
    return {"values": values, "sorted": values[order], "order": order}


class Register:
    """Attributes:
    about: JSON. `fields` has each field's `name`, `kind`, `is_label` and `keys`, and the
        share of the run's own queries in which it is `filled`.
    arrays: by `PART/NAME`, where a part is one field's values, postings, vectors or holders,
        or else the comparators' `state`.
    """

    def __init__(self, about: dict[str, Any], arrays: Arrays) -> None:
        self.about, self.arrays, self.parts = about, arrays, sections(arrays)

    def fields(
        self, asked: Mapping[str, pl.DataFrame], owners: Ints, nodes: Ints
    ) -> Iterator[Field]:
        """The fields of one list: new records, and then some stored `nodes`.

        Args:
            asked: the new records' values by field. A field that they lack is left out.
            owners: (new records,) the graph whose columns each has.
        """
        graphs = np.r_[owners, self.arrays["graphs"][nodes]]
        for one in self.about["fields"]:
            if (table := asked.get(one["name"])) is None:
                continue
            part = self.parts[f"values/{one['name']}"]
            starts = part["rows"][nodes].astype(np.int64)
            _, node, place = spread(part["rows"][nodes + 1] - starts)
            rows = starts[node] + place
            keys = [one["keys"][key] for key in part["keys"][rows].tolist()]
            texts = Strings(part["content"], part["starts"]).take(rows)
            columns = (node + len(owners)).tolist(), keys, texts, part["weights"][rows].tolist()
            both = pl.DataFrame(
                [
                    pl.Series(name, table[name].to_list() + stored, kind)
                    for (name, kind), stored in zip(VALUES.items(), columns, strict=True)
                ]
            )
            shape = (len(graphs),) * 2
            yield Field(one["name"], one["kind"], shape, both, both, one["is_label"], None, graphs)

    def similar(self, comparison: str, index: BagIndex, count: int) -> Ints:
        """(P, 2) each node of `index` with the `count` records that share most tokens with it."""
        part, (first, pointers, tokens, weights) = self.parts[f"postings/{comparison}"], index.rows
        places = np.searchsorted(part["tokens"], tokens)
        places[part["tokens"][places] != tokens] = len(part["tokens"]) - 1
        postings: Any = tuple(part[name] for name in ("owners", "starts", "members", "weights"))
        rows = first, pointers, places.astype(np.uint32), weights
        found = shortlist(rows, np.arange(index.size), postings, count)
        return np.c_[np.nonzero(found >= 0)[0], found[found >= 0]]

    def nearest(self, comparison: str, index: Any, count: int) -> Ints:
        """As `similar`, by meaning. It reads all the vectors."""
        part = self.parts[f"vectors/{comparison}"]
        last = min(count, len(part["owners"]))
        rows = [np.argpartition(part["vectors"] @ -one, last - 1)[:last] for one in index.vectors]
        found = part["owners"][np.array(rows, int).ravel()]
        return np.c_[np.repeat(index.table["node"].to_numpy(), last), found]

    def equal(self, field: str, values: Ints, most: int) -> Ints:
        """(P, 2) each of the `values` with the records that hold it, unless more than `most` do."""
        part = self.parts[f"holders/{field}"]
        starts, ends = (np.searchsorted(part["sorted"], values, end) for end in ("left", "right"))
        _, row, place = spread((ends - starts) * ((values > 0) & (ends - starts <= most)))
        return np.c_[row, part["order"][starts[row] + place]]

    def rarity(self, nodes: Ints, width: int) -> Floats:
        """(len(nodes), width) as `weights.rarities` gives it."""
        found = np.zeros((len(nodes), width), np.float32, "F")
        for at, column in self.parts.get("rarity", {}).items():
            found[:, int(at)] = column[nodes]
        return found
