"""Learns which words mean the same from the synonyms that nodes list.

A node called both `stomach mucosa` and `gastric mucosa` suggests that `gastric` is `stomach`.
"""

import polars as pl

LEADING = 12  # the names of a node that are compared with each other
FEWEST_CONTEXTS = 2
BROADER = 8  # a word this many times as common is a wider term, as `cell` is for `neuron`


def same_words(tables: list[pl.DataFrame]) -> dict[str, str]:
    """For words that can stand for a more common one, that one. Tables have `node` and `words`."""
    word, other, node = pl.col("word"), pl.col("word_right"), pl.col("node")
    swaps = []
    for table in tables:
        names = table.filter(pl.len().over(node) > 1, pl.int_range(pl.len()).over(node) < LEADING)
        rows = names.select(node, word=pl.col("words").list.unique()).with_row_index("name")
        rows = rows.explode("word", empty_as_null=False)
        rows = rows.with_columns(context=word.hash().sum().over("name") - word.hash())
        rows = rows.unique(["node", "context", "word"])
        pairs = rows.join(rows, ["node", "context"]).filter(word != other)
        swaps.append(pairs.select("context", word, other))
    uses = dict(pl.concat([table["words"].explode() for table in tables]).value_counts().rows())
    seen = pl.concat(swaps).unique().group_by(word, other).len()
    best = seen.filter(pl.col("len") >= FEWEST_CONTEXTS).sort("len", other, descending=True)
    best = best.unique("word", keep="first", maintain_order=True)
    found = {
        rare: usual
        for rare, usual, _ in best.iter_rows()
        if (uses[rare], rare) < (uses[usual], usual) and uses[usual] < BROADER * uses[rare]
    }
    return {rare: found.get(usual, usual) for rare, usual in found.items()}
