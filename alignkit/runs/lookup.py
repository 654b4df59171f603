"""Scores new records against a stored run or merge, with its model and its rules."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core import mapped
from alignkit.core.errors import InputError, unknown
from alignkit.core.pairs import distinct, grouped
from alignkit.core.registry import Registry
from alignkit.fields import constants, derived, mixture
from alignkit.fields.columns import Columns, _cleaned, same_key
from alignkit.fields.comparisons import restored, similarities
from alignkit.fields.contract import Field
from alignkit.fields.large.keys import search
from alignkit.fields.register import FILE, Register
from alignkit.fields.relatives import Conflicts, limited
from alignkit.fields.stored import StoredModel
from alignkit.fields.weights import Agreement
from alignkit.model.verdict import rounded
from alignkit.results.layout import Place
from alignkit.runs.comparing import comparators_of
from alignkit.runs.recipe.model import Recipe, validated
from alignkit.search.scores import places

NEIGHBOURS = "neighbours"
CANDIDATES, MEMBERS = 16, 30  # from each search: a run's targets, or records of a merge's entities
BATCH = 2000  # queries, which bounds the memory
REPEATED = 0.2  # the prior of a target that has its match, beside 1 for the average target
PARTNERED = (0.1, 0.95)  # the limits of the prior that a query has a partner
CERTAIN = 50  # log-odds


class Lookup:
    """A run that holds no register, being older or in memory, gets one when this is made."""

    def __init__(self, stored: Any) -> None:
        self.stored, self.register = stored, _register(stored)
        self.ids = mapped.Strings(**self.register.parts["ids"])
        self.size, self.askers = len(self.ids.starts) - 1, list(self.register.about["columns"])
        model = StoredModel.of(
            stored.model, self.register.parts.get("state") or stored.comparator_state
        )
        self.fields = model and _Fields(model, stored.recipe, self.register)
        if model is None and not self.register.about["with_edges"]:
            raise _no_model(stored)
        pairs = stored.info["summary"].get("matches", 0)
        pairs = sum(fit.true_pairs for fit in model.fits) if model else pairs
        share = np.clip(pairs / self.register.about["askers"], *PARTNERED)
        self.base_rate = float(np.log(share / (1 - share)))

    def columns(self, graph: str | None = None) -> list[str]:
        """The columns that a query may have."""
        name, about = self.askers[self._asker(graph)], self.register.about
        own = about["columns"][name] if self.fields else []
        return list(dict.fromkeys(own + [NEIGHBOURS] * (name in about["with_edges"])))

    def query(self, frame: pl.DataFrame, graph: str | None = None, top: int = 5) -> pl.DataFrame:
        """The columns `query`, `candidate` and `confidence`, and each field's log-odds."""
        if top < 1:
            raise InputError(f"top must be 1 or more, not {top}.")
        at, known = self._asker(graph), self.columns(graph)
        keys = {
            name: name if name in known else next((k for k in known if same_key(name, k)), None)
            for name in frame.columns
        }
        if not any(keys.values()):
            if not self.fields:
                raise _no_model(self.stored)
            raise InputError(
                f"The query has none of the columns {', '.join(known)}. Name its columns alike."
            )
        ids = _texts(frame["id"]) if "id" in frame else [str(n + 1) for n in range(len(frame))]
        cells = {key: _texts(frame[name]) for name, key in keys.items() if key}
        own = self.register.about["columns"][self.askers[at]]
        named = None if NEIGHBOURS in own else cells.pop(NEIGHBOURS, None)
        named = named if named and any(named) else None
        found = []
        for start in range(0, max(len(frame), 1), BATCH):
            rows = slice(start, start + BATCH)
            part = {key: texts[rows] for key, texts in cells.items()}
            found.append(self._batch(ids[rows], part, named and named[rows], at, top))
        return pl.concat(found) if len(found) > 1 else found[0]

    def _batch(
        self, ids: list[str], cells: dict[str, list], named: list | None, at: int, top: int
    ) -> pl.DataFrame:
        size, entity, near = len(ids), self.register.arrays["entity"], None
        pairs = np.empty((0, 2), np.int64)
        if named:
            near = self._neighbours.of(at, named)
            pairs = near.records(MEMBERS)
        if self.fields:
            ends, odds, sure, shares = self.fields.weigh(cells, at, size, pairs, self._prior)
        else:
            ends, shares = distinct(np.c_[pairs[:, 0], entity[pairs[:, 1]]]), {}
            odds, sure = self._prior(ends[:, 1]) - np.log(self.size), np.zeros(len(ends), bool)
        if near is not None:
            shares[NEIGHBOURS] = near.log_ratios(*ends.T)
            odds = odds + shares[NEIGHBOURS]
        odds = np.exp(np.where(sure, 2 * CERTAIN, odds.clip(max=CERTAIN)))
        confidence = odds / (1 + np.bincount(ends[:, 0], odds, size))[ends[:, 0]]
        rows = np.lexsort((-odds, ends[:, 0]))
        rows = rows[places(ends[rows, 0]) < top]
        heads = [
            pl.Series("query", [ids[row] for row in ends[rows, 0].tolist()], pl.String),
            pl.Series("candidate", self.ids.take(ends[rows, 1]), pl.String),
            pl.Series("confidence", np.where(sure[rows], 1, rounded(confidence[rows]))),
        ]
        taken = [head.name for head in heads]
        return pl.DataFrame(
            heads
            + [
                pl.Series(f"{k} (field)" if k in taken else k, share[rows].astype(float).round(3))
                for k, share in shares.items()
            ]
        )

    def _prior(self, candidates: Ints) -> Floats:
        """The log-odds of a partner at all, and more for a target that has no match yet."""
        if (free := self.register.arrays.get("free")) is None:
            return np.full(len(candidates), self.base_rate)
        usual = self.register.about["free"] + constants.SPARE
        return self.base_rate + np.log(np.maximum(free[candidates] / usual, REPEATED))

    @cached_property
    def _neighbours(self) -> Any:
        from alignkit.runs.neighbours import Neighbours

        return Neighbours(self.stored, self._prior)

    def _asker(self, graph: str | None) -> int:
        if graph is None and len(self.askers) > 1:
            raise InputError(
                f"Say whose columns the query has, with --as {' or '.join(self.askers)}."
            )
        if graph is not None and graph not in self.askers:
            raise unknown("graph for --as", graph, self.askers)
        return self.askers.index(graph) if graph else 0


class _Fields:
    """What the stored model of fields says of new records."""

    def __init__(self, model: StoredModel, recorded: dict[str, Any], register: Register) -> None:
        recipe, registry = validated(Recipe, recorded), Registry()  # which imports no matcher
        self.model, self.register, self.ignored = model, register, recipe.fields.ignore
        self.count = CANDIDATES if "free" in register.arrays else MEMBERS
        self.comparators = comparators_of(recipe, registry)
        self.fits = [replace(fit, choices=1.0, base_rate=0.0) for fit in model.fits]
        self.largest = int(np.argmax([fit.true_pairs for fit in model.fits]))
        self.conflicts = Conflicts(restored(model.comparisons, {}, {}, {}))
        self.kinds = {
            one["name"]: (one["kind"], one["is_label"]) for one in register.about["fields"]
        }
        names = [one["field"] for one in model.comparisons]
        self.names = list(dict.fromkeys(names))
        self.members = np.equal.outer(names, self.names).astype(np.float32)
        usually = {one["name"]: one.get("filled", 1) for one in register.about["fields"]}
        self.usually = np.array([usually.get(name, 1) for name in self.names])

    def weigh(
        self, cells: dict[str, list], at: int, size: int, given: Ints, prior: Any
    ) -> tuple[Ints, Floats, Mask, dict[str, Floats]]:
        """(P, 2) queries and candidates, their log-odds, those that a rule joins, and the shares.

        Args:
            cells: by column, each of `size` queries' text or None. They are of the graph `at`.
            given: pairs of a query and a record that are to be weighed, whatever a search finds.
            prior: gives candidates' log-odds before their values are compared.
        """
        used = {k: own for k, own in cells.items() if not any(same_key(k, i) for i in self.ignored)}
        asked = self._asked(columns := _Cells(used), at, size)
        if index := self.register.parts.get("keys"):
            listed = search(index, columns.written, size, self.count)[0]
            given = np.r_[given, np.c_[np.nonzero(listed >= 0)[0], listed[listed >= 0]]]
        pairs, sure = self._candidates(asked, given)
        nodes, local = np.unique(pairs[:, 1], return_inverse=True)
        tables = {name: field.target for name, field in asked.items()}
        both = {f.name: f for f in self.register.fields(tables, np.full(size, at), nodes)}
        compared = restored(self.model.comparisons, self.model.states, self.comparators, both)
        alike = similarities(compared, pairs[:, 0].copy(), size + local)
        found = Agreement(alike, self.register.rarity(pairs[:, 1], len(compared)))
        filled = np.zeros((size, len(self.names)), bool)
        for column, name in zip(filled.T, self.names, strict=True):
            column[tables[name]["node"].to_numpy() if name in tables else []] = True
        rivals = self.register.parts.get("rivals")
        group = rivals["fit"][pairs[:, 1]] if rivals else np.full(len(pairs), self.largest)
        parts = [
            self._judged(number, filled, pairs[rows], found.select(rows), sure[rows], prior)
            for number in np.unique(group).tolist() or [self.largest]
            for rows in [group == number]
        ]
        ends, odds, joined, ratios = map(np.concatenate, zip(*parts, strict=True))
        return ends, odds, joined, dict(zip(self.names, (ratios @ self.members).T, strict=True))

    def _judged(
        self, number: int, filled: Mask, pairs: Ints, found: Agreement, sure: Mask, prior: Any
    ) -> tuple[Ints, Floats, Mask, Floats]:
        """As `weigh`, under one of the fits. An entity has the mean of its members.

        `filled` (queries, fields) says where a query has a value.
        """
        fit, register = self.fits[number], self.register
        costs = self.conflicts.costs(found.similarity, fit.conflicts).sum(1)
        known = ~np.isnan(found.similarity).all(1)
        weighed = *fit.weights.scores(found), costs, self.conflicts.identity(found.similarity)
        parts = sure, known, *weighed, fit.weights.log_ratios(found)
        ends, rows = grouped(np.c_[pairs[:, 0], register.arrays["entity"][pairs[:, 1]]])
        means = np.zeros((len(ends), 6 + len(self.members)))
        np.add.at(means, rows, np.column_stack(parts) / np.bincount(rows)[rows, None])
        (joined, known, scores, full, costs, factor), ratios = means.T[:6], means[:, 6:]

        (queries, candidates), count = ends.T, len(register.parts["ids"]["starts"]) - 1
        rivals = mixture.Rivals.of(len(filled), queries, scores)
        level = rivals.levels(fit.spacing)[queries, rivals.place(queries, scores)]
        if theirs := register.parts.get("rivals"):
            # A target's rivals had the usual fields, so they say less about a query with fewer.
            worth = fit.weights.curves[:, -1].clip(0) * fit.weights.factors @ self.members
            share = (filled @ worth / (self.usually @ worth + 1e-9)).clip(max=1)[queries]
            weight = theirs["weight"][number] * share
            levels = np.array([level, theirs["level"][candidates]])
            level = mixture.pooled(levels, np.array([1 - weight, weight]), fit.spacing)
            factor *= (register.about["askers"] / count) ** weight  # as `Fit.choices`
        odds = fit.log_odds(factor[:, None] * fit.ratios(scores, full, level), 1 / count)
        odds = limited(np.where(known > 0, odds, -np.log(count)) + prior(candidates), costs)
        return ends, fit.corrected(odds, ratios), joined > 0, ratios

    def _asked(self, columns: "_Cells", at: int, size: int) -> dict[str, Field]:
        """The fields in which the queries have a value."""
        fields, graphs = {}, np.full(size, at)

        def add(name: str, table: pl.DataFrame) -> None:
            if table.height and name in self.kinds:
                kind, is_label = self.kinds[name]
                fields[name] = Field(name, kind, (size, size), table, table, is_label, None, graphs)

        for one in self.model.schema:
            add(one.name, one.values(columns, at))
        if derived.CODES_INSIDE in self.kinds:
            add(derived.CODES_INSIDE, derived.codes_of(list(fields.values())))
        add(derived.WHOLE_RECORD, columns.whole)
        return fields

    def _candidates(self, asked: dict[str, Field], given: Ints) -> tuple[Ints, Mask]:
        """(P, 2) queries and records that the rules allow, and (P,) those that a rule joins."""
        register, count, found, ruled = self.register, self.count, [given], []
        for one in self.model.comparisons:
            if f"postings/{one['name']}" in register.parts and one["field"] in asked:
                found.append(register.similar(one["name"], self._index(one, asked), count))
            if f"vectors/{one['name']}" in register.parts and one["field"] in asked:
                found.append(register.nearest(one["name"], self._index(one, asked), count))
        for name, field in asked.items():
            if holders := register.parts.get(f"holders/{name}"):
                ruled.append((holders, values := self.model.rule_values(field)))
                found.append(register.equal(name, values, MEMBERS))
        pairs = distinct(np.concatenate(found))
        allowed, sure = np.ones(len(pairs), bool), np.zeros(len(pairs), bool)
        for holders, values in ruled:
            ours = values[pairs[:, 0]]
            if "parting" in holders:
                theirs = holders["parting"][register.arrays["entity"][pairs[:, 1]]]
                allowed &= (ours == theirs) | (ours == 0) | (theirs == 0)
            if "joining" in holders:
                sure |= (ours == holders["values"][pairs[:, 1]]) & (ours > 0)
        return pairs[allowed], sure[allowed]

    def _index(self, one: dict[str, Any], fields: dict[str, Field]) -> Any:
        key = one["field"], one["comparator"]
        return self.comparators[key[1]].index(fields[key[0]], self.model.states[key])


class _Cells(Columns):
    """The values of queries. Unlike a graph's, no column is left out for what it holds."""

    def __init__(self, cells: dict[str, list]) -> None:
        rows = sorted(
            (node, key, text.strip())
            for key, texts in cells.items()
            for node, text in enumerate(texts)
            if text
        )
        schema = {"node": pl.Int32, "key": pl.String, "value": pl.String}
        table = pl.DataFrame(rows, schema, orient="row")
        self.written, self.whole = table.rename({"value": "text"}), _cleaned(table)
        self.tables = {table["key"][0]: table for table in self.whole.partition_by("key")}


def _texts(column: pl.Series) -> list:
    return column.cast(pl.String).to_list()


def _register(stored: Any) -> Register:
    if stored.folder and FILE in stored.info.get("files", ()):
        return Register(*Place(FILE, mapped.load, None).read(stored.folder))
    from alignkit.runs.indexing import register_of

    return register_of(stored)


def _no_model(stored: Any) -> InputError:
    if stored.info.get("format_version", 3) < 3:
        return InputError(
            "This run is of an older format, which holds no model to look records up with. "
            "Repeat it to get one; --previous keeps its answers and ids."
        )
    return InputError(
        "This run compared no fields, or is a merge of graphs that has a model for each two. Name "
        f"a node's neighbours in the column {NEIGHBOURS}, or look records up in a run with "
        "names=text or in a merge of tables."
    )
