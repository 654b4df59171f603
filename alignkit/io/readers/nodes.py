"""Adds labels and attributes to a graph, from a node table or from attribute triples."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from alignkit.core.graph import LABELS, LITERALS, Graph
from alignkit.io.readers.columns import ATTRIBUTES, NODES, chosen_columns, plain, recognised
from alignkit.io.readers.dates import as_date
from alignkit.io.readers.edges import missing_field
from alignkit.io.readers.ids import comparable, look_up, note_respelled_numbers, unwritable
from alignkit.io.readers.neo4j import in_id_space
from alignkit.io.readers.reader import shown
from alignkit.io.readers.table import MISSING, NUMBER, Table

# Label properties by their local name: a node's main label first, then its other names.
_MAIN_LABEL = r"(?i)(^|[/#:])(label|prefLabel|name|title)$"
_SYNONYM = r"(?i)(^|[/#:])(altLabel|hiddenLabel|alternateName|alias|(has\w*)?Synonym|IAO_0000118)$"
LOOSE_SYNONYM = r"(?i)(related|broad|narrow)_?synonym|hiddenLabel"
#: What people write where they have no value.
PLACEHOLDERS = (*MISSING, "unknown", "?", "--", "n.a.", "nil", "missing", "not available", "tbd")


def with_node_table(
    graph: Graph, table: Table, columns: dict[str, list[int]] | None = None
) -> Graph:
    """One row for each node: its id, then labels, numbers and categories."""
    table = _with_header(in_id_space(table, graph), graph)
    columns = columns or node_columns(table)
    graph, nodes = _with_nodes(graph, table, columns["id"][0])
    table.file.note("nodes with several rows", table.lines.filter(~nodes.is_first_distinct()))
    return with_columns(graph, nodes, table, columns)


def node_columns(table: Table) -> dict[str, list[int]]:
    """The recipe's columns or else all of them, the id being the first unless one is so named."""
    named = recognised(table.names or [], NODES)
    unnumbered = int(table.width > 1 and table.names is not None and not table.names[0])
    chosen = chosen_columns(table, NODES)
    id_column = (chosen.get("id") or named.get("id") or [unnumbered])[0]
    if chosen.keys() <= {"id"}:
        labels = named.get("label", [1] if not table.names and table.width == 2 else [])
        others = [at for at in range(unnumbered, table.width) if at != id_column]
        chosen = {"label": [], "number": [], "category": []}
        for at in others:
            numeric = _is_numeric(table, at)
            label = at in labels and (table.names is not None or not numeric)
            chosen["label" if label else "number" if numeric else "category"].append(at)
    columns = {"id": [id_column]} | {m: at for m, at in chosen.items() if at and m != "id"}
    table.file.facts["columns"] = {
        meaning: ", ".join(map(table.title, at)) for meaning, at in columns.items()
    }
    return columns


def with_columns(
    graph: Graph, nodes: pl.Series, table: Table, columns: dict[str, list[int]]
) -> Graph:
    """Give the node of each row its labels, numbers and categories."""
    labels, literals, written = [graph.labels], [graph.literals], [LITERALS.to_frame()]
    for at in sorted(columns.get("label", []), key=lambda at: is_synonym(table.title(at))):
        texts = pl.DataFrame({"node": nodes, "text": _texts(table, at)}).explode("text")
        labels.append(texts.filter(~pl.col("text").is_in(["", "-"])).cast(LABELS))
        written.append(labels[-1].select("node", key=pl.lit(table.title(at)), value="text"))
    for at in columns.get("category", []):
        _note_bad_dates(table, at)
        rows = pl.DataFrame({"node": nodes, "key": table.title(at), "value": _texts(table, at)})
        rows = rows.explode("value").filter(~pl.col("value").str.to_lowercase().is_in(MISSING))
        literals.append(rows.cast(LITERALS))
    keyed = pl.concat([graph.written, _once(pl.concat(written))])
    graph = replace(graph, labels=pl.concat(labels), literals=pl.concat(literals), written=keyed)
    if not (numbers := columns.get("number")):
        return graph
    # In the order of their names, so that two tables agree however their columns are arranged.
    numbers = sorted(numbers, key=table.title) if table.names else numbers
    features = np.full((graph.size, len(numbers)), np.nan, np.float32)
    written = [graph.written]
    for feature, at in enumerate(numbers):
        values, text = table.numbers(at), table.text(at)
        usable = values.cast(pl.Float32).is_finite().fill_null(False)
        wrong = (~text.str.to_lowercase().is_in(PLACEHOLDERS) & ~usable).fill_null(False)
        if wrong.any():
            what = f"cells of {table.title(at)} that are not numbers, taken as missing"
            table.file.note(what, table.lines.filter(wrong), example=text.filter(wrong)[0])
        features[nodes.filter(usable).to_numpy(), feature] = values.filter(usable).to_numpy()
        # Features have 7 digits, which a long code exceeds.
        spelled = text.zip_with(text.str.contains(r"^\d+$"), values.cast(pl.String))
        rows = pl.DataFrame({"node": nodes, "key": table.title(at), "value": spelled})
        written.append(rows.filter(usable).cast(LITERALS))
    return replace(
        graph,
        written=pl.concat(written),
        features=features if graph.features is None else np.hstack([graph.features, features]),
        feature_names=[*graph.feature_names, *map(table.title, numbers)],
    )


def with_attributes(graph: Graph, table: Table) -> Graph:
    """Rows of node, attribute and value, as OpenEA has them."""
    columns = chosen_columns(table, ATTRIBUTES) or recognised(table.names or [], ATTRIBUTES)
    if len(columns) < 3 and table.width == 3 and not table.file.options.columns:
        columns = {"id": [0], "attribute": [1], "value": [2]}
    if len(columns) < 3:
        key = table.file.key("columns")
        raise table.file.error(
            f"it needs three columns. Choose them as in {key}=id,attribute,value."
        )
    table.file.facts["columns"] = {meaning: table.title(at[0]) for meaning, at in columns.items()}
    graph, nodes = _with_nodes(graph, table, columns["id"][0])
    keys, values = (table.text(columns[meaning][0]) for meaning in ("attribute", "value"))
    values = values.str.replace(r'^"(.*)"(\^\^\S+|@[\w-]+)?$', "$1")
    rows = pl.DataFrame({"node": nodes, "key": keys, "value": values})
    return with_literals(graph, rows.drop_nulls())


def with_literals(graph: Graph, rows: pl.DataFrame, label_keys: Sequence[str] = ()) -> Graph:
    """Sort rows of `node`, `key` and `value` into labels and other literals.

    `label_keys` give a node's main label, ahead of the usual properties.
    """
    rows = rows.cast(LITERALS).filter(pl.col("value").str.strip_chars() != "")
    main, synonym = (pl.col("key").str.contains(keys) for keys in (_MAIN_LABEL, _SYNONYM))
    chosen = pl.col("key").is_in(list(label_keys))
    main, loose = main | chosen, pl.col("key").str.contains(LOOSE_SYNONYM)
    named = rows.filter(main | synonym).sort(~chosen, synonym, loose, "value", "key")
    labels = named.select("node", text="value")
    return replace(
        graph,
        labels=pl.concat([graph.labels, labels]),
        literals=pl.concat([graph.literals, rows.filter(~main, ~synonym)]),
        written=pl.concat([graph.written, _once(named)]),
    )


def _once(labels: pl.DataFrame) -> pl.DataFrame:
    """A label that stands under several keys goes by the first."""
    return labels.unique(["node", "value"], keep="first", maintain_order=True)


def _with_header(table: Table, graph: Graph) -> Table:
    """A first row is a header of unknown words if it is no node but all the rows below are."""
    if table.names is not None or table.file.options.header is False or table.cells.height < 2:
        return table
    first = table.head(20).text(0)
    known = look_up(first, pl.Series(graph.ids, dtype=pl.String)).is_not_null()
    names = [(cell or "").strip() for cell in table.cells.row(0)[:-1]]
    if known[0] or not known.any() or _any_number(names):
        return table
    table.file.facts["header"] = f"line {table.lines[0]}"
    if table.width <= 2:
        table.file.warn(
            f"line {table.lines[0]} was taken for a header, since {shown(names[0])} has no edges. "
            f"If it is a node, set {table.file.key('header')}=false."
        )
    return Table(table.file, table.cells[1:], names)


def _any_number(cells: Iterable[str]) -> bool:
    return any(re.match(NUMBER, cell) for cell in cells)


def _with_nodes(graph: Graph, table: Table, column: int) -> tuple[Graph, pl.Series]:
    """Each row's node. Ids that no edge has become nodes without edges."""
    file, ids = table.file, table.text(column)
    if ids.is_empty():
        raise file.error("there are no rows below the header. Export the file again.")
    if ids.has_nulls():
        raise file.error(missing_field(file, "id"), table.lines.filter(ids.is_null())[0])
    if problem := unwritable(ids):
        raise file.error(problem[1], table.lines[problem[0]])
    old = pl.Series(graph.ids, dtype=pl.String)
    nodes = look_up(ids, old) if graph.size else pl.Series(dtype=pl.UInt32).clear(len(ids))
    if graph.size and not nodes.count():
        cause = (
            f"none of its ids, such as {shown(ids[0])}, is in the graph, which has such as "
            f"{shown(old[0])}. Choose the column of ids with {file.key('columns')}=id:NAME."
        )
        if not file.role.endswith("attributes"):  # which may describe only nodes without edges
            raise file.error(cause)
        file.warn(cause)
    file.facts["rows"] = len(ids)
    new = ids.filter(nodes.is_null() & comparable(ids).is_first_distinct())
    if len(new):
        file.facts["nodes without edges"] = len(new)
        note_respelled_numbers(file, pl.concat([old, new]))
        each = pl.int_range(len(ids), dtype=pl.UInt32, eager=True)
        nodes = nodes.fill_null((each if len(new) == len(ids) else look_up(ids, new)) + graph.size)
        features = graph.features
        if features is not None:
            features = np.pad(features, ((0, len(new)), (0, 0)), constant_values=np.nan)
        graph = replace(graph, ids=graph.ids + new.to_list(), features=features)
    return graph, nodes


def _is_numeric(table: Table, column: int) -> bool:
    """Whether nearly all values are numbers. Codes such as 007 and +4722334455 are not."""
    dtype = table.cells.dtypes[column]
    if dtype != pl.String:
        return dtype.is_numeric()
    values = table.text(column)
    values = values.filter(~values.str.to_lowercase().is_in(PLACEHOLDERS))
    is_number = values.str.contains(NUMBER)
    if is_number.sum() <= 0.9 * len(values) or values.str.contains(r"^(0\d|\+\d{7,}$)").any():
        return False
    # Among postcodes or phone numbers, 60608-1234 is one more, and no number that is mistyped.
    lengths = values.filter(values.str.contains(r"^\d{5,}$")).str.len_chars()
    of_one_length = (lengths.unique_counts() > len(values) / 2).any()
    return not (of_one_length and values.filter(~is_number).str.contains(r"\d\d").any())


def _note_bad_dates(table: Table, column: int) -> None:
    """In a column of dates, the cells that the comparator will find nothing in."""
    if table.cells.dtypes[column] != pl.String:
        return
    text = table.text(column)
    given = (~text.str.to_lowercase().is_in(PLACEHOLDERS)).fill_null(False)
    sample = text.filter(given).head(200)
    of_dates = sample.str.contains(r"\d\d").any() and as_date(sample).count() > 0.9 * len(sample)
    if of_dates and (wrong := given & as_date(text).is_null()).any():
        what = f"cells of {table.title(column)} that are not dates, taken as missing"
        table.file.note(what, table.lines.filter(wrong), example=text.filter(wrong)[0])


def is_synonym(name: str) -> bool:
    return plain(name).startswith(("synonym", "alias", "alt"))


def _texts(table: Table, column: int) -> pl.Series:
    """Each row's values as a list. A column of synonyms separates them with `|`."""
    values = table.cells.to_series(column)
    if values.dtype == pl.List:
        return values.cast(pl.List(pl.String))
    if is_synonym(table.title(column)):
        return table.text(column).str.split("|").list.eval(pl.element().str.strip_chars())
    return table.text(column).reshape((-1, 1)).arr.to_list()
