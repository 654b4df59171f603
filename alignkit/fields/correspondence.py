"""Finds which columns of two graphs hold the same thing, whatever they are called."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.fields.columns import same_key
from alignkit.fields.names import folded
from alignkit.fields.parsing import as_phone
from alignkit.io.readers.dates import as_date

Tables = dict[str, pl.DataFrame]
MOST_COLUMNS = 40  # of each graph, those with the most nodes
MOST_ANCHORS = 400
FEWEST_ANCHORS = 5
AGREEMENT = 0.25  # how much more of their words two columns share in anchors than by chance
CONTAINED = 0.5
PURITY = 0.7  # the share of a category's anchors that go to its counterpart
CATEGORIES = 60


@dataclass
class Correspondence:
    """Keys of the source and of the target. Several on one side are parts, as of a name."""

    keys: tuple[list[str], list[str]]
    recoding: dict[str, str] = field(default_factory=dict)


def correspond(
    columns: list[Tables], anchors: Ints, given: list[tuple[str, str]]
) -> list[Correspondence]:
    """The `given` pairs of keys, then equal keys, then those whose values agree in `anchors`.

    Anchors are (K, 2) pairs that are likely to match.
    """
    free = [_largest(side) for side in columns]
    found: list[Correspondence] = []

    def take(ours: str, theirs: str) -> None:
        found.append(Correspondence(([ours], [theirs])))
        free[:] = [
            [k for k in keys if k != gone] for keys, gone in zip(free, (ours, theirs), strict=True)
        ]

    for ours, theirs in given:
        take(ours, theirs)
    for ours, theirs in product(*free):
        if ours in free[0] and theirs in free[1] and same_key(ours, theirs):
            take(ours, theirs)
    if any(free) and len(anchors) >= FEWEST_ANCHORS:
        sample = np.random.default_rng(0).permutation(anchors)[:MOST_ANCHORS]
        words = [
            {key: _words(side[key], nodes) for key in {*keys, *(c.keys[at][0] for c in found)}}
            for at, (side, keys, nodes) in enumerate(zip(columns, free, sample.T, strict=True))
        ]
        scores = {
            (a, b): _lift(words[0][a], words[1][b])
            or AGREEMENT * _recodes(columns[0][a], columns[1][b], anchors)
            for a, b in product(*free)
        }
        for ours, theirs in sorted(scores, key=lambda pair: -scores[pair]):
            if scores[ours, theirs] >= AGREEMENT and ours in free[0] and theirs in free[1]:
                take(ours, theirs)
        _add_parts(found, free, words)
    for one in found:
        if len(one.keys[0]) == len(one.keys[1]) == 1:
            one.recoding = recoding(columns[0][one.keys[0][0]], columns[1][one.keys[1][0]], anchors)
    return found


def _largest(columns: Tables) -> list[str]:
    return sorted(sorted(columns, key=lambda key: (-columns[key].height, key))[:MOST_COLUMNS])


def _words(column: pl.DataFrame, nodes: Ints) -> list[set[str]]:
    """The words that each of the nodes has in a column. A date or a phone number is one word."""
    rows = column.filter(pl.col("node").is_in(nodes.tolist()))
    rows = rows.with_columns(text=as_date(rows["text"]).fill_null(rows["text"]))
    text = pl.col("text")
    dialled = text.str.contains(r"^[+(]*(\d[ ()./-]{0,2}){9,}$")
    number = (
        pl.when(dialled).then(as_phone(text)).otherwise(text.str.replace(r"^(-?\d+)\.0+$", "$1"))
    )
    found: dict[int, set[str]] = {}
    for node, words in rows.select("node", folded(number)).iter_rows():
        found.setdefault(node, set()).update(words.split())
    return [found.get(node, set()) for node in nodes.tolist()]


def _lift(ours: list[set[str]], theirs: list[set[str]], contained: bool = False) -> float:
    """The share of words in common, above chance; 0 if that is too little to go by."""
    both = [(a, b) for a, b in zip(ours, theirs, strict=True) if a and b]
    if len(both) < FEWEST_ANCHORS:
        return 0.0

    def share(shift: int) -> float:
        pairs = ((a, both[at - shift][1]) for at, (a, _) in enumerate(both))
        return float(np.mean([len(a & b) / len(a if contained else a | b) for a, b in pairs]))

    lift = share(0) - share(1)
    return lift if lift >= (CONTAINED if contained else AGREEMENT) else 0.0


def _add_parts(
    found: list[Correspondence], free: list[list[str]], words: list[dict[str, list[set[str]]]]
) -> None:
    """A given name joins the surname, where the other graph has both in one column."""
    for side, one in product((0, 1), found):
        if len(one.keys[1 - side]) > 1:
            continue
        whole, held = words[1 - side][one.keys[1 - side][0]], words[side][one.keys[side][0]]
        rest = [all_words - own for all_words, own in zip(whole, held, strict=True)]
        if sum(map(bool, rest)) < CONTAINED * sum(map(bool, whole)):
            continue
        for key in list(free[side]):
            if _lift(words[side][key], rest, contained=True):
                one.keys[side].append(key)
                free[side].remove(key)


def _recodes(ours: pl.DataFrame, theirs: pl.DataFrame, anchors: Ints) -> bool:
    table = recoding(ours, theirs, anchors)
    return len(table) > 1 and ours["text"].is_in(list(table)).sum() > PURITY * ours["text"].count()


def recoding(ours: pl.DataFrame, theirs: pl.DataFrame, anchors: Ints) -> dict[str, str]:
    """The target's word for each category of the source, where anchors show it to be another."""
    if any(side["text"].head(5000).n_unique() > CATEGORIES for side in (ours, theirs)):
        return {}
    pairs = pl.DataFrame({"u": anchors[:, 0], "v": anchors[:, 1]}).cast(pl.Int32)
    pairs = pairs.join(ours.select(u="node", a="text"), "u")
    counts = pairs.join(theirs.select(v="node", b="text"), "v").group_by("a", "b").len()
    count = pl.col("len")
    pure = pl.all_horizontal(count >= PURITY * count.sum().over(side) for side in "ab")
    # Where the graphs overlap little, most anchors are wrong, and no category is pure.
    chance = count.sum().over("a") / count.sum() * count.sum().over("b")
    counts = counts.with_columns(excess=(count - chance) / chance.sqrt())
    excess = pl.col("excess")
    leads = pl.all_horizontal(excess >= 3, *(excess == excess.max().over(side) for side in "ab"))
    # A value that both graphs use means the same in both.
    foreign = ~pl.col("a").is_in(theirs["text"].unique().implode())
    return dict(
        counts.filter(count >= 3, pure | leads, foreign).select("a", "b").sort("a").iter_rows()
    )
