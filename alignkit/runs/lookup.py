"""Scores new records against a stored run or merge, with its model and its rules."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.errors import InputError, unknown
from alignkit.core.graph import LITERALS, Graph
from alignkit.core.pairs import distinct
from alignkit.core.registry import Registry
from alignkit.fields import constants, derived, mixture
from alignkit.fields.agglomeration import summed
from alignkit.fields.columns import Columns, same_key
from alignkit.fields.comparisons import Comparison, similarities, value_hashes
from alignkit.fields.contract import VALUES, Field
from alignkit.fields.indexes.pairwise import spread
from alignkit.fields.options import FieldOptions
from alignkit.fields.relatives import Conflicts, limited
from alignkit.fields.rules import Rules
from alignkit.fields.schema import INDIVIDUAL
from alignkit.fields.stored import StoredModel
from alignkit.fields.weights import agreement, rarities
from alignkit.io.readers.records import no_nodes
from alignkit.model.verdict import rounded
from alignkit.runs.comparing import comparators_of
from alignkit.runs.recipe import load_recipe
from alignkit.search import SparseScores

CANDIDATES = 30  # records for a query from each search, since many may be of one entity
PARTNERED = (0.1, 0.9)  # the limits of the prior that a query has a partner


class Lookup:
    """The index is built when this is made, from the run's own copy of its graphs."""

    def __init__(self, stored: Any) -> None:
        model = StoredModel.of(stored.model, stored.comparator_state)
        if model is None:
            old = stored.info.get("format_version", 3) < 3
            raise InputError(
                "This run is of an older format, which holds no model to look records up with. "
                "Repeat it to get one; --previous keeps its answers and ids."
                if old
                else "This run compared no fields, or is a merge of graphs that has a model for "
                "each two. Look records up in a run with names=text, or in a merge of tables."
            )
        registry = Registry()
        recipe = load_recipe(stored.recipe, (), registry)
        self.model, self.options = model, recipe.fields
        self.comparators = comparators_of(recipe, registry)
        self.fit = max(model.fits, key=lambda fit: fit.true_pairs)
        if is_merge := stored.info.get("kind") == "merge":
            self.graphs, self.entity = dict(stored.collection.graphs), stored.entity
            self.ids = pl.Series(np.arange(self.entity.max() + 1)).cast(pl.String)
        else:
            self.graphs = {"source": stored.problem.source, "target": stored.problem.target}
            self.ids = pl.Series(stored.problem.target.ids)
            self.entity = np.arange(len(self.ids))
        # A new row's partner is likelier among the targets that have none yet.
        free = np.zeros(len(self.ids))
        if not is_merge:
            free[:] = 1 - np.bincount(
                stored.pairs(stored.matches)[:, 1], stored.matches["confidence"], len(free)
            )
        self.vacancy = np.log(np.maximum(free / (free.mean() + constants.SPARE), 1))
        self.askers = list(self.graphs)[: None if is_merge else 1]
        share = np.clip(
            self.fit.true_pairs / (len(self.entity) if is_merge else stored.problem.source.size),
            *PARTNERED,
        )
        self.fit = replace(self.fit, choices=1.0, base_rate=float(np.log(share / (1 - share))))

        listed = list(enumerate(self.graphs.values()))[not is_merge :]
        columns = [(at, Columns(graph, self.options), graph.size) for at, graph in listed]
        self.fields = self._fields(columns)
        self.rules = self._rules(self.fields)
        self.indexes = {
            (one["field"], one["comparator"]): self._index(one, self.fields)
            for one in model.comparisons
            if one["comparator"] == "literals"
            or (
                one["comparator"] in ("names", "sets")
                and (one["role"] == INDIVIDUAL or len(model.schema) == 1)
            )
        }
        firsts = [
            one
            for one in model.comparisons
            if one["name"] == one["field"]
            and one["field"] in self.fields
            and one["kind"] != "record"
        ]
        counted = [
            self._comparison(
                one, None, value_hashes(self.fields[one["field"]]) if one in firsts else None
            )
            for one in model.comparisons
        ]
        self.rarity = rarities(counted, 1 / np.bincount(self.entity)[self.entity])
        self.conflicts = Conflicts(counted)

    def columns(self, graph: str | None = None) -> list[str]:
        """The columns that a query may have."""
        own = self.graphs[self.askers[self._asker(graph)]]
        return list(
            dict.fromkeys(
                [
                    *own.keyed_labels["key"].unique(maintain_order=True),
                    *own.literals["key"].unique().sort(),
                    *own.feature_names,
                ]
            )
        )

    def query(self, frame: pl.DataFrame, graph: str | None = None, top: int = 5) -> pl.DataFrame:
        """The columns `query`, `candidate` and `confidence`, and each field's log-odds."""
        if top < 1:
            raise InputError(f"top must be 1 or more, not {top}.")
        at, size = self._asker(graph), len(frame)
        asked = self._fields(
            [(at, Columns(self._graph(frame, graph), FieldOptions()), size)], ignore=True
        )
        pairs, sure = self._candidates(asked, size)
        nodes, local = np.unique(pairs[:, 1], return_inverse=True)
        near = {name: _restricted(field, nodes) for name, field in self.fields.items()}
        compared = [
            self._comparison(one, self._similarity(one, asked, near, (size, len(nodes))))
            for one in self.model.comparisons
        ]
        alike = similarities(compared, pairs[:, 0], local)
        found = agreement(alike, self.rarity, pairs[:, 1], pairs[:, 1])

        costs = self.conflicts.costs(alike, self.fit.conflicts).sum(1)
        parts = np.c_[
            np.ones(len(pairs)),
            sure,
            *self.fit.weights.scores(found),
            costs + 0 * sure,
            self.fit.learnt(alike) + 0 * costs,
            self.fit.weights.log_ratios(found),
        ]
        ends, sums, _ = summed(np.c_[pairs[:, 0], self.entity[pairs[:, 1]]], parts)
        means = sums / sums[:, :1]
        means[:, 5] += self.vacancy[ends[:, 1]]
        confidence = self._confidence(ends[:, 0], size, *means.T[1:6])
        best = SparseScores(
            (size, len(self.ids)), ends[:, 0], np.arange(len(ends)), confidence
        ).top(top)
        rows, names = best.targets, [one["field"] for one in self.model.comparisons]
        queries = (
            frame["id"].cast(pl.String)
            if "id" in frame
            else pl.int_range(1, size + 1, eager=True).cast(pl.String)
        )
        shares = {
            name: means[rows, 6:] @ (np.array(names) == name) for name in dict.fromkeys(names)
        }
        heads = {
            "query": queries.gather(best.sources),
            "candidate": self.ids.gather(ends[rows, 1]),
            "confidence": np.where(means[rows, 1] > 0, 1, rounded(best.values)),
        }
        return pl.DataFrame(
            heads | {f"{k} (field)" if k in heads else k: v.round(3) for k, v in shares.items()}
        )

    def _confidence(
        self,
        queries: Ints,
        size: int,
        sure: Floats,
        scores: Floats,
        full: Floats,
        costs: Floats,
        learnt: Floats,
    ) -> Floats:
        rivals = mixture.Rivals.of(size, queries, scores)
        level = rivals.levels(self.fit.spacing)[queries, rivals.place(queries, scores)]
        odds = self.fit.log_odds(self.fit.ratios(scores, full, level), 1 / len(self.ids)) + learnt
        odds = np.exp(np.where(sure > 0, 50, limited(odds.astype(float), costs)))
        return odds / (1 + np.bincount(queries, odds, size))[queries]

    def _candidates(self, asked: dict[str, Field], size: int) -> tuple[Ints, Floats]:
        """(P, 2) queries and records that the rules allow, and (P,) 1 where a rule joins them."""
        found, rules = [np.empty((0, 2), np.int64)], self._rules(asked)
        for one in self.model.comparisons:
            key = one["field"], one["comparator"]
            if key in self.indexes and (
                alike := self.comparators[key[1]].query(self._index(one, asked), self.indexes[key])
            ):
                best = alike.top(CANDIDATES)
                found.append(np.c_[best.sources, best.targets])
        if not self.indexes:  # such as a table of codes alone
            for one in self.model.comparisons:
                best = self._similarity(one, asked, self.fields, (size, len(self.entity))).top(
                    CANDIDATES
                )
                found.append(np.c_[best.sources, best.targets])
        for rule, values in (rules.joining | rules.parting).items():
            ours, theirs = (
                pl.DataFrame({"value": v}).with_row_index().filter(pl.col("value") > 0)
                for v in (values, (self.rules.joining | self.rules.parting)[rule])
            )
            found.append(
                ours.join(theirs.filter(pl.len().over("value") <= CANDIDATES), "value")
                .select("index", "index_right")
                .to_numpy()
                .reshape(-1, 2)
            )
        pairs = distinct(np.concatenate(found))
        for rule, values in rules.parting.items():
            held = np.zeros(len(self.ids), np.uint64)
            np.maximum.at(held, self.entity, self.rules.parting[rule])
            ours_, theirs_ = values[pairs[:, 0]], held[self.entity[pairs[:, 1]]]
            pairs = pairs[(ours_ == theirs_) | (ours_ == 0) | (theirs_ == 0)]
        sure = np.zeros(len(pairs))
        for rule, values in rules.joining.items():
            sure[
                (values[pairs[:, 0]] == self.rules.joining[rule][pairs[:, 1]])
                & (values[pairs[:, 0]] > 0)
            ] = 1
        return pairs, sure

    def _fields(
        self, graphs: list[tuple[int, Columns, int]], ignore: bool = False
    ) -> dict[str, Field]:
        """Over the nodes of some graphs, each given by its number, its columns and its size."""
        owner = np.repeat([at for at, *_ in graphs], [size for *_, size in graphs])
        starts = np.cumsum([0, *(size for *_, size in graphs)]).tolist()

        def field(
            name: str, kind: str, tables: list[pl.DataFrame], is_label: bool = False
        ) -> Field:
            table = pl.concat(
                t.with_columns(pl.col("node") + start)
                for t, start in zip(tables, starts, strict=False)
            )
            return Field(name, kind, (len(owner),) * 2, table, table, is_label, graphs=owner)

        for _, columns, _ in graphs if ignore else ():
            columns.tables = {
                k: t
                for k, t in columns.tables.items()
                if not any(same_key(k, name) for name in self.options.ignore)
            }
        fields = [
            field(one.name, one.kind, [one.values(c, at) for at, c, _ in graphs], one.is_label)
            for one in self.model.schema
        ]
        if any(one["field"] == derived.CODES_INSIDE for one in self.model.comparisons):
            fields.append(field(derived.CODES_INSIDE, "code", [derived.codes_of(fields)]))
        fields.append(
            field(derived.WHOLE_RECORD, "record", [derived.whole_records(c) for _, c, _ in graphs])
        )
        return {one.name: one for one in fields}

    def _rules(self, fields: dict[str, Field]) -> Rules:
        return Rules(
            self.model.schema, [fields[one.name] for one in self.model.schema], self.options
        )

    def _index(self, one: dict[str, Any], fields: dict[str, Field]) -> Any:
        key = one["field"], one["comparator"]
        return self.comparators[key[1]].index(fields[key[0]], self.model.states[key])

    def _similarity(
        self,
        one: dict[str, Any],
        asked: dict[str, Field],
        near: dict[str, Field],
        shape: tuple[int, int],
    ) -> Any:
        """A field that no record can have, such as its neighbours' names, is missing."""
        found = None
        if all(one["field"] in side and side[one["field"]].target.height for side in (asked, near)):
            found = self.comparators[one["comparator"]].query(
                self._index(one, asked), self._index(one, near)
            )
        none = np.empty(0, np.int64)
        return SparseScores(shape, none, none, np.empty(0, np.float32)) if found is None else found

    def _comparison(
        self, one: dict[str, Any], similarity: Any, values: Ints | None = None
    ) -> Comparison:
        return Comparison(one["name"], one["field"], similarity, False, one, {}, values)

    def _asker(self, graph: str | None) -> int:
        if graph is None and len(self.askers) > 1:
            raise InputError(
                f"Say whose columns the query has, with --as {' or '.join(self.askers)}."
            )
        if graph is not None and graph not in self.askers:
            raise unknown("graph for --as", graph, self.askers)
        return self.askers.index(graph) if graph else 0

    def _graph(self, frame: pl.DataFrame, graph: str | None) -> Graph:
        known = self.columns(graph)
        keys = {
            name: next((key for key in known if same_key(name, key)), None)
            for name in frame.columns
        }
        if not any(keys.values()):
            raise InputError(
                f"The query has none of the columns {', '.join(known)}. Name its columns alike."
            )
        cells = [
            frame.select(
                node=pl.int_range(pl.len()),
                key=pl.lit(key),
                value=frame[name].cast(pl.String).str.strip_chars(),
            )
            for name, key in keys.items()
            if key
        ]
        return replace(
            no_nodes(),
            ids=list(map(str, range(len(frame)))),
            literals=pl.concat(cells).drop_nulls().cast(LITERALS),
        )


def _restricted(field: Field, nodes: Ints) -> Field:
    """The field of some nodes alone, numbered in their order."""
    assert field.graphs is not None
    owners = field.target["node"].to_numpy()
    first, last = (
        np.searchsorted(owners, nodes.astype(owners.dtype), side) for side in ("left", "right")
    )
    _, node, place = spread(last - first)
    table = field.target[first[node] + place].with_columns(node=node).cast(VALUES)
    return field.of(table, field.graphs[nodes])
