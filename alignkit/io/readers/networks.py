"""Graphs of NetworkX and PyG."""

import re
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.graph import Graph
from alignkit.io.readers.columns import EDGES, NODES, chosen_columns, recognised
from alignkit.io.readers.edges import with_directions
from alignkit.io.readers.neo4j import NODE_TYPE
from alignkit.io.readers.nodes import node_columns, with_columns
from alignkit.io.readers.reader import InputFile, shown
from alignkit.io.readers.table import Table

# What Gephi, yEd and igraph store about a drawing says nothing about the node.
_DRAWING = {
    *("x", "y", "z", "r", "g", "b", "size", "color", "shape_type", "pos", "viz", "SUID"),
    *("graphics", "LabelGraphics", "fx", "fy", "vx", "vy"),
}


def graph_of_networkx(file: InputFile, network: Any, named_by: str | None = None) -> Graph:
    """Node attributes are read as a node table's columns, so `columns=id:name` renames nodes.

    Formats that number their nodes give the attribute they are `named_by`. Its values are the ids
    if every node has one of its own.
    """
    table = _node_table(file, network)
    id_column, titles = 0, table.names or []
    if named_by in titles and not table.cells.dtypes[at := titles.index(named_by)].is_nested():
        id_column = at if table.text(at).drop_nulls().n_unique() == len(network) else 0
    id_column = chosen_columns(table, NODES).get("id", [id_column])[0]
    ids = table.raw(id_column)
    if ids.has_nulls():
        node = table.raw(0).filter(ids.is_null())[0]
        raise file.error(f"the node {shown(node)} has no {table.title(id_column)} to be its id.")
    number = {node: at for at, node in enumerate(network)}
    defaults = network.graph.get("edge_default", {})
    edges = [(u, v, {**defaults, **data}) for u, v, data in network.edges(data=True)]
    given = {key for *_, data in edges for key, value in data.items() if str(value)}
    # KGX has a `relation` beside its `predicate`, and a label says less than a type does.
    keys = sorted((key for key in given if isinstance(key, str)), key=lambda k: (k == "label", k))
    keys = [key for key in keys if key != "relation" or "predicate" not in keys]
    named = {meaning: keys[at[0]] for meaning, at in recognised(keys, EDGES).items()}

    kinds: Ints
    relations, kinds, weights = [], np.zeros(len(edges), np.int32), None
    if key := named.get("relation"):
        names, kinds = np.unique(
            [str(data.get(key, "")) for *_, data in edges], return_inverse=True
        )
        relations, file.facts["relation"] = names.tolist(), key
    if key := named.get("weight"):
        try:
            weights = np.array([float(data.get(key, 1)) for *_, data in edges])
        except (TypeError, ValueError) as error:
            raise file.error(f"the edge attribute {key!r} must be a number: {error}.") from None
        file.facts["weight"] = key
    ends = np.array([(number[u], number[v]) for u, v, _ in edges], np.int32).reshape(-1, 2)
    directed = network.is_directed()
    graph = Graph(ids.to_list(), ends[:, 0], ends[:, 1], kinds, relations, weights, directed)
    graph = with_directions(graph, np.full(len(ends), directed))

    columns = node_columns(table)
    # The ids that the file made up, such as n0, are no attribute, and nor are the ids in use.
    columns = {m: [at for at in found if at not in (0, id_column)] for m, found in columns.items()}
    file.facts["columns"] = {"id": table.title(id_column)} | {
        meaning: ", ".join(map(table.title, found)) for meaning, found in columns.items() if found
    }
    return with_columns(graph, pl.Series(range(graph.size)), table, columns)


def _node_table(file: InputFile, network: Any) -> Table:
    columns: dict[str, list[Any]] = {}
    defaults = network.graph.get("node_default", {})
    for at, (_, data) in enumerate(network.nodes(data=True)):
        for key, value in {**defaults, **data}.items():
            if key in ("labels", "label", "TYPE") and re.fullmatch(r"(:[^:]+)+", str(value)):
                key, value = NODE_TYPE, value[1:].split(":")  # Neo4j's :Person:Actor
            is_vector = isinstance(value, list | tuple | np.ndarray) and len(value) > 0
            if is_vector and all(isinstance(part, Real) for part in value):
                fields = {f"{key}[{place}]": part for place, part in enumerate(value)}
            else:
                wanted = key not in _DRAWING or str(key) in (file.options.columns or "")
                fields = {str(key): value} if wanted else {}
            for name, field in fields.items():
                if name not in columns:
                    columns[name] = [None] * len(network)
                columns[name][at] = field
    frame = pl.DataFrame([pl.Series("", list(map(str, network)), pl.String)])
    frame = frame.with_columns(column_of(v).alias(f"{at}") for at, v in enumerate(columns.values()))
    cells = Table.of_frame(file, frame).cells.with_columns(line=None)
    # The name `id` is the node's own, whatever its attributes are called.
    return Table(
        file, cells, ["id", *(f"{n}_attribute" if n.lower() == "id" else n for n in columns)]
    )


def column_of(values: list[Any]) -> pl.Series:
    if any(isinstance(value, list | tuple | set) for value in values):
        lists = [
            v if isinstance(v, list | tuple | set) else [] if v is None else [v] for v in values
        ]
        return pl.Series([sorted(map(str, row)) for row in lists], dtype=pl.List(pl.String))
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)


def graph_of_pyg(file: InputFile, data: Any) -> Graph:
    """`edge_index` with any `edge_weight`, `edge_type` and `x`. Nodes are named from 0."""

    def array(name: str) -> Any:
        tensor = getattr(data, name, None)
        return None if tensor is None else tensor.detach().cpu().to_dense().double().numpy()

    edges, weights, types, features = map(array, ("edge_index", "edge_weight", "edge_type", "x"))
    if edges is None or edges.ndim != 2 or len(edges) != 2:
        raise file.error("it needs an edge_index of shape (2, edges).")
    size = (
        data.num_nodes
        if "num_nodes" in data or features is not None
        else int(edges.max(initial=-1)) + 1
    )
    if edges.size and not 0 <= edges.min() <= edges.max() < size:
        raise file.error(f"edge_index names a node outside 0 to {size - 1}. Check num_nodes.")
    for name, values in (("edge_weight", weights), ("edge_type", types)):
        if values is not None and values.size != edges.shape[1]:
            raise file.error(f"{name} must have one value for each edge.")
    if features is not None and len(features) != size:
        raise file.error("x must have one row for each node.")
    relations, kinds = np.unique(
        np.zeros(edges.shape[1]) if types is None else types.ravel(), return_inverse=True
    )
    features = None if features is None else features.reshape(size, -1)
    return Graph(
        ids=list(map(str, range(size))),
        heads=edges[0].astype(np.int32),
        tails=edges[1].astype(np.int32),
        kinds=kinds,
        relations=[] if types is None else [str(int(kind)) for kind in relations],
        weights=None if weights is None else weights.ravel(),
        directed=types is not None,
        features=features,
        feature_names=[] if features is None else [f"x[{at}]" for at in range(features.shape[1])],
    )
