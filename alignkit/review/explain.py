"""Why a node got its match: its candidates, and the evidence for one of them."""

from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.errors import InputError
from alignkit.core.graph import Graph
from alignkit.core.pairs import rows_of
from alignkit.core.problem import SIDES
from alignkit.fields.options import FieldOptions
from alignkit.results.result import Result
from alignkit.review.explanation import Explanation
from alignkit.review.index import ResultIndex
from alignkit.review.neighbours import AGREEING, STATUSES
from alignkit.review.records import records


def explain(run: Result, source_id: str, target_id: str | None = None) -> Explanation:
    """Explain a pair: by default the source with its match, or else with its best candidate."""
    index, source_id = ResultIndex(run), str(source_id)
    source = _node(index, 0, source_id)
    asked = [] if target_id is None else [_node(index, 1, str(target_id))]
    ranked = run.candidates.filter(source=source_id)
    match, seeds = (rows[rows[:, 0] == source, 1] for rows in (index.matches, index.seeds))
    targets = list(dict.fromkeys([*asked, *match, *run.nodes(1, ranked["target"]), *seeds]))
    pairs = np.array([(source, target) for target in targets], np.int64).reshape(-1, 2)
    candidates = (
        index.describe(pairs)
        .join(ranked, on=["source", "target"], how="left", maintain_order="left")
        .sort("rank", nulls_last=True, maintain_order=True)
    )
    reasons = () if len(match) else run.unmatched.filter(graph="source", node=source_id)["reason"]
    return Explanation(
        source=source_id,
        target=index.ids[1][int(targets[0])] if targets else None,
        candidates=candidates,
        neighbours=_neighbours(index, pairs[:1]),
        contributions=_contributions(run, pairs[:1]),
        fields=_fields(run, [[source], targets[:1]]),
        reason=next(iter(reasons), None),
        rival_cost=_rival_cost(index, pairs[:1]),
        rule=broken_rule(
            run, [(at, graph, pairs[:1, at]) for at, graph in enumerate(run.problem.graphs)]
        ),
    )


def broken_rule(stored: Any, records: list[tuple[int, Graph, Ints]]) -> str | None:
    """As `StoredModel.parted_by`, for a run or a merge."""
    options = FieldOptions(**stored.recipe.get("fields", {}))
    if not options.never_differ and not options.within:
        return None
    from alignkit.fields.stored import StoredModel  # Numba is slow to import

    model = StoredModel.of(stored.model, {})
    return model.parted_by(options, records) if model else None


def _node(index: ResultIndex, side: int, name: str) -> int:
    ids = index.ids[side]
    if (node := ids.index_of(name)) is not None:
        return node
    if name in index.ids[1 - side]:
        hint = "It is in the other graph: give the source's id first."
    else:
        holds = [
            texts.str.to_lowercase().str.contains(name.lower(), literal=True)
            for texts in (ids, index.names[side])
        ]
        nearest = min(ids.filter(holds[0] | holds[1]), key=len, default=None)
        hint = f"Did you mean {nearest!r}?" if nearest else f"Its ids look like {ids[0]!r}."
    raise InputError(f"{name!r} is not a node of the {SIDES[side]} graph. {hint}")


def _contributions(run: Result, pair: Ints) -> pl.DataFrame:
    schema = pl.Schema({"feature": pl.String(), "log_odds": pl.Float64()})
    if run.contributions is None or not len(pair):
        return schema.to_frame()
    values = run.contributions.at(pair)[0]
    table = pl.DataFrame({"feature": run.contributions.features, "log_odds": values}, schema)
    return table.drop_nans().sort("log_odds", descending=True, maintain_order=True)


def _rival_cost(index: ResultIndex, pair: Ints) -> float:
    shares = index.run.contributions
    if shares is None or not len(pair) or (row := rows_of(pair, shares.pairs)[0]) < 0:
        return 0.0
    return float(index.rival_costs(shares)[row])


def _fields(run: Result, nodes: list[list[int]]) -> pl.DataFrame:
    masks = [
        np.isin(np.arange(size), own) for size, own in zip(run.problem.shape, nodes, strict=True)
    ]
    titles, (ours, theirs) = records(run, masks)
    table = ours.select("field", source="value").join(
        theirs.select("field", target="value"), on="field", how="full", coalesce=True
    )
    table = table.sort("field")
    return table.with_columns(field=pl.Series(titles, dtype=pl.String).gather(table["field"]))


def _neighbours(index: ResultIndex, pair: Ints) -> pl.DataFrame:
    """Agreeing neighbours are listed once, from the source's side, with their mirrors."""
    hoods, tables = index.neighbourhoods, []
    for side in 0, 1:
        entries, mirrors, statuses = hoods.classify(side, pair)
        nodes = hoods.adjacency[side].nodes[entries]
        partners = hoods.partners[side][nodes]
        match = rows_of(np.c_[partners, nodes] if side else np.c_[nodes, partners], index.matches)
        columns = {"status": pl.Series(list(STATUSES)).gather(statuses)}
        for end, name in enumerate(SIDES):
            own, adjacency = entries if end == side else mirrors, hoods.adjacency[end]
            columns[name] = _at(index.ids[end], np.append(adjacency.nodes, -1)[own])
            roles = np.append(adjacency.roles, -1)[own]
            columns[f"{name}_relation"] = _at(_roles(index.problem.graphs[end]), roles)
        columns["match"] = _at(index.ids[1 - side], np.where(statuses == AGREEING, -1, partners))
        columns["confidence"] = _at(pl.Series(index.confidence), match)
        tables.append(pl.DataFrame(columns).filter((statuses != AGREEING) | (side == 0)))
    order = "status", pl.col("source").is_null(), -pl.col("confidence")
    return pl.concat(tables).sort(order, maintain_order=True)


def _at(values: pl.Series, rows: Ints) -> pl.Series:
    """The values in those rows, with null for -1."""
    return values.gather(pl.Series(rows).replace(-1, None))


def _roles(graph: Graph) -> pl.Series:
    """Each role in words, with the direction as seen from the pair's node."""
    names = [f": {name}" for name in graph.relations] or [""]
    words = [way + name if graph.directed else None for name in names for way in ("out", "in")]
    return pl.Series(words, dtype=pl.String)
