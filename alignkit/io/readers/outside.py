"""Another tool's similarity scores, as a table of pairs."""

import numpy as np
import polars as pl

from alignkit.core.graph import Graph
from alignkit.io.readers.columns import PAIRS, Vocabulary, link_columns, plain
from alignkit.io.readers.ids import look_up
from alignkit.io.readers.resolve import resolve
from alignkit.io.readers.table import Table
from alignkit.search import SparseScores

_LOWER_IS_BETTER = ("evalue", "distance", "pvalue")
SCORES: Vocabulary = {
    "source": f"{PAIRS['source']}|query|qseqid",
    "target": f"{PAIRS['target']}|hit|sseqid",
    "score": "|".join([PAIRS["confidence"], "bitscore", "cosine", *_LOWER_IS_BETTER]),
}
_BLAST_WIDTH = 12  # of `-outfmt 6`, which has no header and ends with the bit score


def scores_of_table(table: Table, source: Graph, target: Graph) -> SparseScores:
    """Each pair's best score, with higher being better."""
    file = table.file
    if table.width == _BLAST_WIDTH and not table.names and not file.options.columns:
        columns = {"source": 0, "target": 1, "score": _BLAST_WIDTH - 1}
    elif table.width == 3 and not table.names and not file.options.columns:
        columns = {"source": 0, "target": 1, "score": 2}
    else:
        columns = link_columns(table, SCORES)
    if "score" not in columns:
        key = file.key("columns")
        raise file.error(f"it needs a column of scores. Name it as in {key}=source,target,score.")
    scores = table.numbers(columns["score"])
    if plain(table.title(columns["score"])) in _LOWER_IS_BETTER:
        scores, file.facts["better scores are"] = -scores, "lower"
    usable = scores.is_finite().fill_null(False)
    file.note("rows whose score is not a number, left out", table.lines.filter(~usable))
    ends = {end: table.text(columns[end]).fill_null("") for end in ("source", "target")}
    rows = pl.DataFrame({**ends, "score": scores, "line": table.lines}).filter(usable)
    if rows.is_empty():
        raise file.error(f"it holds no scores. Check the file, and {file.key('columns')}.")
    u, v = (
        look_up(rows[end], graph.id_column)
        for end, graph in zip(ends, (source, target), strict=True)
    )
    known = u.is_not_null() & v.is_not_null()
    if not known.any():  # which `resolve` explains
        resolve(file, rows.with_columns(either_way=False), source, target)
    file.note("pairs with an unknown node, left out", rows["line"].filter(~known))
    rows = rows.with_columns(u=u, v=v).filter(known)
    best = rows.group_by("u", "v").agg(pl.col("score").max()).sort("u", "v")
    file.facts["pairs"] = best.height
    sources, targets = (best[end].to_numpy().astype(np.int64) for end in "uv")
    return SparseScores((source.size, target.size), sources, targets, best["score"].to_numpy())


def look_like_scores(scores: SparseScores) -> bool:
    """Whether pairs that were given as seeds are hits: several for a node, and far above 1."""
    return bool(np.median(scores.values) > 1 and len(scores) > 1.2 * len(set(scores.sources)))
