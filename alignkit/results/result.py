"""The one type of result, for two graphs or many, in memory or in a run folder."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.errors import InputError
from alignkit.core.pairs import among
from alignkit.core.problem import SIDES, Problem, Truth
from alignkit.model.matching import ScoreKind
from alignkit.results.folder import pair_folder
from alignkit.results.layout import FORMAT_VERSION, PLACES, damaged
from alignkit.results.links import Links
from alignkit.results.merged.collection import Collection, graph_names
from alignkit.results.merged.graph import numbered
from alignkit.results.merged.schema import GoldenField, corresponding
from alignkit.results.selection import Cut, Selection
from alignkit.results.unmatched import unmatched_table
from alignkit.search import Scores, SparseScores, VectorScores


def _stored() -> Any:
    """A part that is read on first use, from the place of its name."""
    part: Any = cached_property(lambda result: result._read(part.attrname))
    return part


class Result:
    """Each part is either given, or read from `folder` when it is first used.

    Attributes:
        folder: where the result is stored; None for one in memory.
        entities: columns `entity`, `graph`, `node` and `confidence`, with a row for every node.
        entity, confidence: (N,) the same, by the node numbers of `collection`.
        seeds: a verdict on each seed, worst first.
        info: the content of run.json, with `summary` and `warnings`.
        model, comparator_state: what the matcher and the comparators fitted, if anything.
        contributions: each feature's share of the log-odds, if the matcher gives them.
        metrics: scores against the test pairs; empty without any.
        changes: how the result differs from a `previous` one; None without one.

    Of two graphs:
        matches: columns `source`, `target` and `confidence`, one-to-one, surest first.
        candidates: columns `source`, `target`, `score` and `rank`.
        unmatched: columns `graph`, `node`, `reason`, `candidate` and `confidence`.
        history: one record for each round of training.
        scores, encoded: the matcher's scores and any encoder's vectors, by node number.
        ranks: (protocol, direction, T) the ranks behind `metrics`, for the pairs of `truth.test`.

    Of a merge:
        links: the probabilities of pairs of nodes.
        known: pairs of nodes: `trusted`, `seeds`, `forbidden`, `answered`, and `given`, which has
            the trusted ones without the answers.
    """

    is_merge = False
    scorer: Any  # what answers `lookup`
    info: dict[str, Any] = _stored()
    recipe: dict[str, Any] = _stored()
    metrics: dict[str, Any] = _stored()
    seeds: pl.DataFrame = _stored()
    changes: pl.DataFrame | None = _stored()
    model: Any = _stored()
    comparator_state: Any = _stored()
    contributions: Any = _stored()
    problem: Problem = _stored()
    matches: pl.DataFrame = _stored()
    candidates: pl.DataFrame = _stored()
    history: list[dict[str, float]] = _stored()
    scores: Scores = _stored()
    encoded: VectorScores | None = _stored()
    truth: Truth = _stored()
    ranks: Floats = _stored()
    known: dict[str, Ints] = _stored()

    def __init__(self, folder: Path | None = None, **parts: Any) -> None:
        self.folder = folder
        if folder is None:
            parts = {"truth": Truth(), "metrics": {}, "ranks": np.empty((2, 2, 0))} | parts
        vars(self).update(parts)

    def __repr__(self) -> str:
        held = f"{len(self.matches):,} matches" if self.folder is None else repr(str(self.folder))
        return f"{type(self).__name__}({held})"

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        """The finished result in a folder, which must be of this class's kind."""
        if not ((folder := Path(folder)) / "run.json").is_file():
            if (folder / "recipe.yaml").is_file():
                raise InputError(
                    f"The run in {folder} has not finished. Continue it with --resume."
                )
            raise InputError(f"{folder} is not a run folder: it has no run.json.")
        if holds_merge(folder) != cls.is_merge:
            kinds = "a run of two graphs", "a merge"
            raise InputError(f"{folder} is {kinds[not cls.is_merge]}, not {kinds[cls.is_merge]}.")
        version = (opened := cls(folder)).info.get("format_version")
        if version not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"{folder} has format version {version}, and this alignkit reads up to "
                f"{FORMAT_VERSION}. Upgrade alignkit."
            )
        return opened

    def export(
        self,
        format: str,
        path: str | Path | None = None,
        min_confidence: float = 0.0,
        *,
        precision: float | None = None,
        prefixes: Mapping[str, str] | None = None,
        rules: Mapping[str, str] | None = None,
        iris_of: str | None = None,
        replace: bool = False,
    ) -> Path:
        """Write the matches, the merged graph or golden records into a file or a database.

        A merge's matches are the pairs of nodes that share an entity.

        Args:
            precision: write as many matches as keep this estimated precision.
            prefixes: the IRIs of compact ids, over what the inputs declared.
            rules: for golden records, a rule by field, as in `{"email": "newest:updated"}`.
            iris_of: for `rdf`, the graph whose IRIs the entities take.
            replace: whether a database's tables of the same names may go.

        Returns:
            The file, or the name of a database on a server.
        """
        from alignkit.results.export import Options, write

        selection = self._selection(Cut(min_confidence, precision), prefixes or {})
        return write(selection, format, self.folder, path, Options(rules, iris_of, replace))

    def to_networkx(self, min_confidence: float = 0.0, *, precision: float | None = None) -> Any:
        """The merged graph as a multigraph with a node for each entity."""
        from alignkit.results.merged.writers import to_networkx

        return to_networkx(self._selection(Cut(min_confidence, precision), {}).merged())

    def lookup(self, queries: Any, *, graph: str | None = None, top: int = 5) -> pl.DataFrame:
        """The `top` targets for each new record: `query`, `candidate`, `confidence`, and fields.

        Args:
            queries: a mapping, a list of them, a frame or a file, with the source's columns.
            graph: on a merge, the graph whose columns they have. A candidate is then an entity.
        """
        from alignkit.io.readers.queries import read_queries

        return self.scorer.query(read_queries(queries), graph, top)

    def pair(self, source: str, target: str) -> Any:
        """A merge's stored run of two graphs, of which the first in the alphabet is the source."""
        return Result.open(self._pair_folder(source, target))

    @cached_property
    def collection(self) -> Collection:
        """The graphs, with their nodes numbered through."""
        if self.is_merge:
            return self._read("collection", [graph["name"] for graph in self.info["graphs"]])
        names = graph_names([self.recipe["data"].get(side) or side for side in SIDES])
        names = names if len(set(names)) == 2 else list(SIDES)
        return Collection(dict(zip(names, self.problem.graphs, strict=True)))

    @cached_property
    def entities(self) -> pl.DataFrame:
        if not self.is_merge:
            return self.collection.members(self.entity, self.confidence)
        return self._stored_entities[0]

    @cached_property
    def entity(self) -> Ints:
        return self._by_node[0]

    @cached_property
    def confidence(self) -> Floats:
        """NaN for a node of two graphs that has no match."""
        return self._by_node[1]

    @cached_property
    def clusters(self) -> Ints:
        """(N,) the entities, numbered without gaps."""
        return np.unique(self.entity, return_inverse=True)[1]

    @cached_property
    def links(self) -> Links:
        return self._read("links", self.collection.owner)

    @cached_property
    def unmatched(self) -> pl.DataFrame:
        if self.info["format_version"] > 1:
            return self._read("unmatched")
        return unmatched_table(self.problem, self.match_pairs, self.scores, self._rated)

    @cached_property
    def match_pairs(self) -> Ints:
        """(K, 2) the nodes in the rows of `matches`. So are the next two, with -1 for none."""
        return self.pairs(self.matches)

    @cached_property
    def candidate_pairs(self) -> Ints:
        return self.pairs(self.candidates)

    @cached_property
    def unmatched_pairs(self) -> Ints:
        own = pl.when(graph=SIDES[0])
        ends = own.then("node").otherwise("candidate"), own.then("candidate").otherwise("node")
        return self.pairs(self.unmatched.select(source=ends[0], target=ends[1]))

    @property
    def score_kind(self) -> ScoreKind:
        """Whether `scores` and the candidates' scores are probabilities, or only rank."""
        consensus = self.recipe["matcher"]["name"] == "consensus"  # format 1 does not record it
        kind: ScoreKind = self.info.get("score_kind", "probability" if consensus else "similarity")
        return kind

    def nodes(self, side: int, ids: pl.Series) -> Ints:
        """Each id's node in the source (0) or target (1), or -1 for a null or an unknown id."""
        return self.problem.graphs[side].numbers_of(ids)

    def pairs(self, table: pl.DataFrame) -> Ints:
        """(P, 2) the nodes in a table's columns `source` and `target`."""
        return np.c_[self.nodes(0, table["source"]), self.nodes(1, table["target"])]

    def likely_pairs(self, least: float) -> tuple[Ints, Floats]:
        """(P, 2) the pairs whose probability is known and at least `least`, and (P,) those."""
        pairs, chance = self.match_pairs, self.matches["confidence"].to_numpy()
        if (rated := self._rated) is not None:
            rated = rated.select(rated.values >= least)
            others = np.c_[rated.sources, rated.targets]
            new = ~among(others, pairs)
            pairs, chance = np.r_[pairs, others[new]], np.r_[chance, rated.values[new]]
        return pairs[chance >= least], chance[chance >= least]

    def has(self, part: str) -> bool:
        """Whether a result of this kind stores such a part."""
        return PLACES[part].only in (None, "merge" if self.is_merge else "run")

    @property
    def _rated(self) -> SparseScores | None:
        """The scores, if they are probabilities."""
        rated = self.score_kind == "probability"
        return self.scores if rated and isinstance(self.scores, SparseScores) else None

    @cached_property
    def _stored_entities(self) -> tuple[pl.DataFrame, Ints]:
        """A merge's table, and each node's row in it."""
        size, table = self.collection.size, vars(self).get("entities")
        table = self._read("entities", size) if table is None else table
        rows = np.argsort(nodes := self.collection.numbers(table))
        if not np.array_equal(nodes[rows], np.arange(size)):
            path = Path(self.folder or "", "entities.tsv")
            raise damaged(path, "it does not list each node once")
        return table, rows

    @cached_property
    def _by_node(self) -> tuple[Ints, Floats]:
        collection = self.collection
        if self.is_merge:
            table = self.entities[self._stored_entities[1]]
            return table["entity"].to_numpy(), table["confidence"].to_numpy()
        ends = self.match_pairs + collection.starts[:2]
        entity, sure = np.arange(collection.size), np.full(collection.size, np.nan)
        entity[ends[:, 1]] = ends[:, 0]
        sure[ends] = self.matches["confidence"].to_numpy()[:, None]
        return numbered(collection, entity), sure

    def _selection(self, cut: Cut, prefixes: Mapping[str, str]) -> Selection:
        unused = self.info["next_entity"] if self.is_merge else None
        return Selection(self.collection, *self._by_node, unused, cut, prefixes, self._schema)

    def _schema(self) -> list[GoldenField]:
        if not self.is_merge:
            return corresponding([(self.collection.names, self.model)])
        if (stored := self.info.get("schema")) is not None:
            return [GoldenField(field["name"], field["columns"]) for field in stored]
        pairs = [(one, other) for one, other in self.info["pairs"] if one != other]
        return corresponding((pair, self.pair(*pair).model) for pair in pairs)

    def _pair_folder(self, source: str, target: str) -> Path:
        names = min(source, target), max(source, target)
        if self.folder is None or list(names) not in self.info.get("pairs", ()):
            raise InputError(f"The merge has no run of {source} and {target}.")
        return pair_folder(self.folder, names)

    def _read(self, part: str, *more: Any) -> Any:
        place, folder = PLACES[part], self.folder
        if not self.has(part) or (folder is None and not place.optional):
            raise AttributeError(f"This {type(self).__name__} has no {part}.")
        if folder is None:
            return None
        if place.optional:
            listed = self.info.get("files")
            if not (place.file in listed if listed else (folder / place.file).exists()):
                return None
        if place.file.endswith(".tsv") and not more:
            more = (self._rows(part),)
        return place.read(folder, *more)

    def _rows(self, table: str) -> int | None:
        """How many rows a table was written with, if that is known."""
        if "rows" in self.info or self.is_merge:
            return self.info.get("rows", {}).get(table)
        summary = self.info["summary"]
        seeds = sum(summary[f"seeds_{verdict}"] for verdict in ("trusted", "kept", "rejected"))
        return {"matches": summary["matches"], "seeds": seeds}.get(table)


def holds_merge(folder: Path) -> bool:
    return (folder / "run.json").is_file() and Result(folder).info.get("kind") == "merge"
