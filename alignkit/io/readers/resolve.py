"""Looks pairs of ids up in the two graphs, and explains those that are not there."""

import polars as pl

from alignkit.core.errors import InputError
from alignkit.core.graph import Graph
from alignkit.core.problem import SIDES
from alignkit.io import curies
from alignkit.io.readers.ids import look_up
from alignkit.io.readers.reader import InputFile, describe, shown


def resolve(file: InputFile, pairs: pl.DataFrame, source: Graph, target: Graph) -> pl.DataFrame:
    """The distinct pairs whose ids exist, with their node numbers as `u` and `v`."""
    pairs = located(file, pairs, source, target)
    found = pairs["u"].is_not_null() & pairs["v"].is_not_null()
    backward, pairs = pairs["backward"], pairs.drop("backward")
    swap = f"the columns look swapped. Swap the graphs, or set {file.key('columns')}=target,source."
    if not found.any():
        graphs = [graph.id_column for graph in (source, target)]
        raise _none_found(file, pairs, graphs, swap if backward.any() else "")
    if backward.sum() > found.sum():
        file.warn(f"more pairs are found the other way round: {swap}")
    lost = pairs.filter(~found)
    if lost.height:
        example = lost["source" if lost["u"][0] is None else "target"][0]
        file.note("pairs with an unknown node, left out", lost["line"], example=example)
    return distinct(file, pairs.filter(found), ("u", "v"))


def located(file: InputFile, pairs: pl.DataFrame, source: Graph, target: Graph) -> pl.DataFrame:
    """Adds `u` and `v`, null for an unknown id, and `backward`: whether a row fits if turned."""
    both = pl.concat([pairs["source"], pairs["target"]])
    rows = pairs.height

    def joined(sources: pl.Series, targets: pl.Series) -> pl.Series:
        return sources.is_not_null() & targets.is_not_null()

    in_source, in_target = (look_up(both, graph.id_column) for graph in (source, target))
    if not joined(in_source[:rows], in_target[rows:]).all():
        in_source = _respelled(file, both, source, in_source)
        in_target = _respelled(file, both, target, in_target)
    forward = joined(in_source[:rows], in_target[rows:])
    backward = joined(in_source[rows:], in_target[:rows])
    turned = pairs["either_way"] & backward & ~forward
    return pairs.with_columns(
        u=in_source[rows:].zip_with(turned, in_source[:rows]),
        v=in_target[:rows].zip_with(turned, in_target[rows:]),
        backward=backward,
    )


def distinct(file: InputFile, pairs: pl.DataFrame, ends: tuple[str, str] = SIDES) -> pl.DataFrame:
    """Each pair once, with its greatest confidence. Trusted pairs may not conflict."""
    first = pairs.select(pl.struct(ends).is_first_distinct()).to_series()
    if not first.all():
        file.note("duplicate pairs, merged", pairs["line"].filter(~first))
        pairs = pairs.with_columns(pl.col("confidence").max().over(ends)).filter(first)
    rivals = pairs.filter(pl.col(ends[0]).is_duplicated() | pl.col(ends[1]).is_duplicated())
    if rivals.height and file.role == "trusted":
        end = next(end for end in ends if rivals[end].is_duplicated().any())
        node = rivals[end].filter(rivals[end].is_duplicated())[0]
        one, other = (
            f"{shown(pair['source'])} = {shown(pair['target'])}"
            + (f" (line {pair['line']})" if pair["line"] else "")
            for pair in rivals.filter(pl.col(end) == node).head(2).iter_rows(named=True)
        )
        raise file.error(
            f"the trusted pairs {one} and {other} conflict, since a node has one partner. Delete "
            "one, or give both as seeds to let them compete."
        )
    fate = ", which will compete" if file.role == "seeds" else ""
    file.note(f"pairs in conflict over a node{fate}", rivals["line"])
    file.facts["pairs"] = pairs.height
    return pairs


def no_pairs_error(file: InputFile) -> InputError:
    reasons = "".join(
        f" {what[0].upper()}{what[1:]}: {describe(note)}." for what, note in file.notes.items()
    )
    return file.error(f"it holds no pairs.{reasons} Check the file, or leave out data.{file.role}.")


def _respelled(file: InputFile, ids: pl.Series, graph: Graph, nodes: pl.Series) -> pl.Series:
    """Fills `nodes` where the graph spells an id as an IRI, in compact form or with no prefix."""
    if not ids.str.contains(":", literal=True).any():
        return nodes
    among = graph.id_column
    keys = curies.folded(curies.expand(among, graph.prefixes))
    nodes = nodes.fill_null(look_up(curies.folded(curies.expand(ids, graph.prefixes)), keys))
    bare = []
    for prefix, iri in file.prefixes.items():
        if (has_prefix := ids.str.starts_with(iri)).any():
            bare.append(ids.str.strip_prefix(iri).set(~has_prefix, None))
            compact = curies.folded(f"{prefix}:" + bare[-1])
            nodes = nodes.fill_null(look_up(compact, curies.folded(among)))
    if not nodes.count():
        for local in bare:
            nodes = nodes.fill_null(look_up(local, among))
    return nodes


def _none_found(
    file: InputFile, pairs: pl.DataFrame, graphs: list[pl.Series], hint: str
) -> InputError:
    for end, nodes, ids in zip(SIDES, ("u", "v"), graphs, strict=True):
        if not hint and not pairs[nodes].count():
            hint = _compare(pairs[end], ids, end, file)
    hint = hint or f"check that it belongs to these graphs, and {file.key('columns')}."
    return file.error(f"none of its {pairs.height:,} pairs joins a source to a target node: {hint}")


def _compare(given: pl.Series, ids: pl.Series, end: str, file: InputFile) -> str:
    """How a column's ids differ from those of its graph."""
    for cause, key in (
        ("the letter case differs", lambda s: s.str.to_lowercase()),
        ("quotes or brackets differ", lambda s: s.str.strip_chars("\"'<>")),
        ("numbers are spelled differently", lambda s: s.str.replace_all(r"^0+|\.0+$", "")),
        ("a URI prefix is missing or differs", lambda s: s.str.extract(r"([^/#:>]+)>?$")),
    ):
        keys = key(ids)
        if (alike := key(given).is_in(keys.implode())).any():
            ours = given.filter(alike)[:1]
            theirs = ids.filter(keys == key(ours)[0])[0]
            return (
                f"{cause}. It has {shown(ours[0])} where the {end} graph has {shown(theirs)}. "
                "Spell them alike."
            )
    return (
        f"it has {end} ids such as {shown(given[0])}, and the {end} graph has such as "
        f"{shown(ids[0])}. Check the order of the graphs, and {file.key('columns')}."
    )
