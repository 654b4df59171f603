"""Names and reads the graphs of a merge."""

import re
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from alignkit.core.errors import InputError, unknown
from alignkit.core.registry import Registry
from alignkit.fields.large import room
from alignkit.io.databases.address import Address
from alignkit.io.readers.load import Loader
from alignkit.io.readers.options import DataOptions, Reading
from alignkit.results.merged.collection import Collection, graph_names
from alignkit.runs.recipe.model import validated

Graphs = Sequence[str | PathLike[str]] | Mapping[str, Any]
PREFIX = "graphs."
_TABLES = ("nodes", "attributes")
_KEYS = (
    *_TABLES,
    *Reading.model_fields,
    *(f"{table}_{option}" for table in _TABLES for option in Reading.model_fields),
)


def named(graphs: Graphs) -> dict[str, Any]:
    """The graphs by name, in alphabetical order so that the command's order cannot matter."""
    if isinstance(graphs, Mapping):
        listed = [(str(name), graph) for name, graph in graphs.items()]
    elif isinstance(graphs, str) or not all(isinstance(path, str | PathLike) for path in graphs):
        raise InputError("merge takes a list of files, or a mapping from names to graphs.")
    else:
        listed = list(zip(graph_names(list(map(Address, graphs))), graphs, strict=True))
    listed = [(name, Address(g) if isinstance(g, str | PathLike) else g) for name, g in listed]
    seen: dict[str, Any] = {}
    for name, graph in listed:
        if not name or not name.isprintable():
            raise InputError(f"{name!r} cannot be a graph's name. Rename its file.")
        if name.casefold() in seen:
            raise InputError(
                f"Two graphs have the name {name!r}: {seen[name.casefold()]!s:.200} and "
                f"{graph!s:.200}. A graph's name is its file's, without suffixes. Rename one."
            )
        seen[name.casefold()] = graph
    return dict(sorted(listed, key=lambda item: item[0]))


def read_graphs(
    graphs: dict[str, Any], data: DataOptions, own_keys: Mapping[str, Any], registry: Registry
) -> tuple[Collection, list[str]]:
    """The graphs, and warnings. Each is read as a source, with its `graphs.NAME.KEY` on top."""
    shared = dict(data)
    for key, value in shared.items():
        if value is not None and key.startswith(("target", "scores", "dataset", "validation")):
            raise InputError(
                f"data.{key} does not go with merge. data.source_KEY says how to read every graph, "
                "and graphs.NAME.KEY how to read one."
            )
    options = {name: dict(shared) for name in graphs}
    for dotted, value in own_keys.items():
        name, _, key = dotted.removeprefix(PREFIX).rpartition(".")
        for what, word, valid in ("graph", name, list(graphs)), ("key", key, _KEYS):
            if word not in valid:
                raise InputError(f"{dotted}: {unknown(what, word, valid)}")
        if isinstance(value, str) and Address(value).passwords:
            raise InputError(f"{dotted} is recorded in the run. Give its password in PGPASSWORD.")
        options[name][f"source_{key}"] = value
    # Each graph needs an order of its own, or ties would pair equal row numbers.
    loaders = {
        name: Loader(validated(DataOptions, options[name], "data"), {"source": given}, registry, at)
        for at, (name, given) in enumerate(graphs.items())
    }
    room.foresee([size for loader in loaders.values() for size in loader.large_sizes()])
    read, warnings = {}, []
    for name, loader in loaders.items():
        try:
            read[name] = loader.graph("source")
        except InputError as error:
            raise InputError(_about(name, str(error))) from error
        warnings += [_about(name, text) for file in loader.files.values() for text in file.warnings]
    return Collection(read), warnings


def _about(name: str, message: str) -> str:
    """A reader's advice with one graph's keys, since `data.source_KEY` would change them all."""
    return re.sub(
        r"\bdata\.source(_|\b)",
        lambda found: f"{PREFIX}{name}." if found[1] else f"the graph {name}",
        message,
    )
