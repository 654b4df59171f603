"""Rows of a pair file that say that two nodes are not the same. They become forbidden pairs."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.graph import Graph
from alignkit.core.pairs import among, distinct
from alignkit.core.problem import no_pairs
from alignkit.io.readers.reader import InputFile, shown
from alignkit.io.readers.resolve import located


def non_matching_nodes(file: InputFile | None, source: Graph, target: Graph) -> Ints:
    if file is None or file.non_matches.is_empty():
        return no_pairs()
    return distinct(_nodes(located(file, file.non_matches, source, target).drop_nulls(["u", "v"])))


def settle_non_matches(
    files: Mapping[str, InputFile], seeds: pl.DataFrame, source: Graph, target: Graph
) -> tuple[pl.DataFrame, Ints]:
    """The seeds (`u`, `v`, `trusted`) that no row denies, and the (F, 2) forbidden pairs.

    The test file's non-matches forbid nothing, since only the evaluator may learn from that file.
    """
    forbidden = no_pairs()
    for role in ("trusted", "seeds"):
        file = files.get(role)
        if file is None or file.non_matches.is_empty():
            continue
        rows = located(file, file.non_matches, source, target)
        known = rows["u"].is_not_null() & rows["v"].is_not_null()
        file.note("non-matches with an unknown node, left out", rows["line"].filter(~known))
        rows = rows.filter(known)
        overruled = among(_nodes(rows), _nodes(seeds.filter("trusted")))
        if overruled.any() and role == "trusted":
            row = rows.filter(overruled).row(0, named=True)
            raise file.error(
                f"{shown(row['source'])} = {shown(row['target'])} is marked as a non-match here, "
                "and as a match in another row. Delete one of them.",
                row["line"],
            )
        file.note("non-matches that are trusted pairs, left out", rows["line"].filter(overruled))
        forbidden = np.r_[forbidden, _nodes(rows)[~overruled]]
    if not len(forbidden):
        return seeds, forbidden
    denied = among(_nodes(seeds), forbidden)
    if denied.any():
        what = "seeds that are also marked as non-matches, left out"
        files["seeds"].note(what, seeds["line"].filter(denied).sort())
    return seeds.filter(~denied), distinct(forbidden)


def _nodes(pairs: pl.DataFrame) -> Ints:
    return pairs.select("u", "v").to_numpy().astype(np.int64)
