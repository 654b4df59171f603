"""Tasks that are cut from a pair of tables, to find where a small change of input is a cliff."""

from dataclasses import replace

import numpy as np
import polars as pl

from benchmarks.suite.cases import Link, read

#: Rows that are looked up in the whole other table, and the number of such samples that is pooled.
LOOKUPS = {1: 3, 30: 1, 300: 1}
OVERLAPS = (0, 10, 20, 50)  # percent
SAMPLES = (
    *(f"{n} of one" for n in LOOKUPS),
    *(f"{n}% overlap" for n in OVERLAPS),
    "swapped",
    "1% dropped",
)
MOST_ROWS = 500  # on each side of a sample that overlaps in part


def samples(whole: Link) -> dict[str, list[Link]]:
    source, target, rng = read(whole.source), read(whole.target), np.random.default_rng(0)

    def cut(ours: list[str], theirs: list[str]) -> Link:
        kept = set(ours), set(theirs)
        return replace(
            whole,
            source=source.filter(pl.col("id").is_in(ours)),
            target=target.filter(pl.col("id").is_in(theirs)),
            truth=[(a, b) for a, b in whole.truth if a in kept[0] and b in kept[1]],
        )

    def some(table: pl.DataFrame, count: int) -> list[str]:
        return table["id"].gather(rng.permutation(len(table))[:count]).to_list()

    def looked_up(count: int) -> Link:
        if len(source) <= len(target):
            return cut(some(source, count), target["id"].to_list())
        return cut(source["id"].to_list(), some(target, count))

    def overlapping(percent: int) -> Link:
        """Rows without a partner are ends of other true pairs, so they hide no unlisted one."""
        pairs = pl.DataFrame(whole.truth, ["a", "b"], orient="row")
        pairs = pairs.filter(pl.col("a").is_unique(), pl.col("b").is_unique())
        ours, theirs = (end.to_list() for end in pairs[rng.permutation(len(pairs))])
        size = min(MOST_ROWS, len(pairs) // 2)
        shared = size * percent // 100
        return cut(ours[:size], theirs[:shared] + theirs[size : 2 * size - shared])

    found = {f"{n} of one": [looked_up(n) for _ in range(times)] for n, times in LOOKUPS.items()}
    found |= {f"{percent}% overlap": [overlapping(percent)] for percent in OVERLAPS}
    turned = [(b, a) for a, b in whole.truth]
    found["swapped"] = [replace(whole, source=whole.target, target=whole.source, truth=turned)]
    found["1% dropped"] = [cut(*(some(t, round(0.99 * len(t))) for t in (source, target)))]
    return found
