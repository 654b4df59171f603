"""Reads all that a merge is given, and refuses what is wrong before any run starts."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from alignkit.core.errors import InputError, unknown
from alignkit.core.problem import no_pairs
from alignkit.core.registry import Registry
from alignkit.entities.entity_files import Listed, read_entities
from alignkit.entities.graphs import read_graphs
from alignkit.entities.knowledge import Knowledge, answered_pairs, combine, withdrawn_pairs
from alignkit.entities.previous import PreviousMerge
from alignkit.io.readers.load import Loader
from alignkit.io.readers.options import DataOptions
from alignkit.results.merged.collection import Collection
from alignkit.results.result import Result
from alignkit.review.answers import read_sheets
from alignkit.runs.updates.revision import graph_digest


@dataclass(frozen=True, eq=False)
class MergeInputs:
    """`listed` has the entities that were given as `seeds`, `trusted` and `test`.

    `own_keys` are the `graphs.NAME.KEY` settings, which are no part of the recipe.
    """

    collection: Collection
    known: Knowledge
    listed: dict[str, Listed]
    previous: PreviousMerge | None
    hashes: dict[str, str]
    warnings: list[str]
    own_keys: Mapping[str, Any]


def read_inputs(
    graphs: dict[str, Any],
    duplicates: Iterable[str],
    data: DataOptions,
    own_keys: Mapping[str, Any],
    objects: Mapping[str, Any],
    earlier: Result | None,
    registry: Registry,
) -> MergeInputs:
    """`objects` holds the entities and the answers that `data` does not name, by role."""
    for name in (duplicates := set(duplicates)) - graphs.keys():
        raise InputError(f"--duplicates: {unknown('graph', name, graphs)}")
    if len(graphs) < 2 and not duplicates:
        raise InputError("A merge needs two graphs or more, or one with --duplicates NAME.")
    collection, warnings = read_graphs(graphs, data, own_keys, registry)
    previous = PreviousMerge(earlier, collection) if earlier else None
    loader = Loader(data, objects, registry)
    listed = {
        role: read_entities(loader, role, collection) for role in ("seeds", "trusted", "test")
    }
    warnings += [warning for file in loader.files.values() for warning in file.warnings]

    yes = no = withdrawn = no_pairs()
    if (sheets := objects.get("answers", data.answers or None)) is not None:
        rows = read_sheets(sheets, data, registry)
        yes, no, notes = answered_pairs(collection, rows)
        withdrawn = withdrawn_pairs(collection, rows)
        warnings += notes
    single = np.array([name not in duplicates for name in graphs])
    known = combine(collection, single, listed["seeds"], listed["trusted"], yes, no)
    if previous:
        old_yes, old_no, notes = previous.answers(known, withdrawn)
        yes, no = np.r_[yes, old_yes], np.unique(np.r_[no, old_no], axis=0)
        known = combine(collection, single, listed["seeds"], listed["trusted"], yes, no)
        warnings += notes

    hashes = {f"graph {name}": graph_digest(graph) for name, graph in collection.graphs.items()}
    labels = {"single": "duplicates", "prior": "seed confidences", "forbidden": "answers of no"}
    parts = {labels.get(name, name): part for name, part in vars(known).items()}
    parts |= {"previous": previous.entity} if previous else {}
    hashes |= {name: hashlib.sha256(part.tobytes()).hexdigest() for name, part in parts.items()}
    return MergeInputs(collection, known, listed, previous, hashes, warnings, own_keys)
