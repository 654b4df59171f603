"""A finished merge, as it is read from its folder."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.errors import InputError
from alignkit.core.registry import Registry
from alignkit.entities.knowledge import Knowledge
from alignkit.entities.links import Links
from alignkit.entities.pairwise import pair_folder, run_on_demand
from alignkit.results import store
from alignkit.results.merged.collection import Collection
from alignkit.results.opening import StoredFolder
from alignkit.results.tables import read_table
from alignkit.runs.alignment import Run, open_run
from alignkit.runs.recipe import load_recipe

ENTITIES = pl.Schema(
    {"entity": pl.Int64(), "graph": pl.String(), "node": pl.String(), "confidence": pl.Float64()}
)


class MergeResult(StoredFolder):
    """The parts of a merge, each read when it is first used.

    Attributes:
        entities: columns `entity`, `graph`, `node` and `confidence`, with a row for every node.
        info: the content of run.json, with `summary` and `warnings`.
        metrics: scores against the test entities; empty without any.
        entity, confidence: (N,) the same as `entities`, by the node numbers of `collection`.
        known: pairs by those numbers: `trusted`, `seeds`, `forbidden`, `answered`, and
            `given`, which has the trusted ones without the answers.
    """

    def __init__(self, folder: Path, **parts: Any) -> None:
        super().__init__(folder)
        vars(self).update(parts)

    @cached_property
    def collection(self) -> Collection:
        names = [graph["name"] for graph in self.info["graphs"]]

        def graphs(state: Path) -> Collection:
            return Collection({n: store.load_graph(state, str(at)) for at, n in enumerate(names)})

        collection: Collection = self._read("state", graphs)
        return collection

    @cached_property
    def entities(self) -> pl.DataFrame:
        def whole(path: Path) -> pl.DataFrame:
            table = read_table(path, self.collection.size, ENTITIES)
            if not np.array_equal(np.sort(self.collection.numbers(table)), np.arange(len(table))):
                raise ValueError("it does not list each node once")
            return table

        table: pl.DataFrame = self._read("entities.tsv", whole)
        return table

    @cached_property
    def entity(self) -> Ints:
        return self._by_node["entity"].to_numpy()

    @cached_property
    def confidence(self) -> Floats:
        return self._by_node["confidence"].to_numpy()

    @cached_property
    def clusters(self) -> Ints:
        """(N,) the entities, numbered without gaps."""
        return np.unique(self.entity, return_inverse=True)[1]

    @cached_property
    def links(self) -> Links:
        arrays = self._read("state/links.npz", store.load_arrays)
        return Links(**arrays, owner=self.collection.owner)

    @cached_property
    def known(self) -> dict[str, Ints]:
        return dict(self._read("state/known.npz", store.load_arrays))

    def pair(self, source: str, target: str) -> Run:
        """The run of two graphs, whose source is the one that comes first in the alphabet.

        Tables are merged without such runs, so theirs is made now, and kept in the merge's folder.
        """
        names = min(source, target), max(source, target)
        if list(names) not in self.info["pairs"]:
            raise InputError(f"The merge has no run of {source} and {target}.")
        if (
            not (pair_folder(self.folder, names) / "run.json").is_file()
            and self.info["format_version"] > 2
        ):
            single = np.array([not graph["duplicates"] for graph in self.info["graphs"]])
            stored: dict[str, Any] = {n: v for n, v in self.known.items() if n != "given"}
            known, recipe = (
                Knowledge(single, **stored),
                load_recipe(self.recipe, (), Registry()),
            )
            run_on_demand(self.folder, names, self.collection, known, recipe)
        return open_run(pair_folder(self.folder, names))

    @cached_property
    def _by_node(self) -> pl.DataFrame:
        return self.entities[np.argsort(self.collection.numbers(self.entities))]
