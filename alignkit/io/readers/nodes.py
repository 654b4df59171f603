"""Adds labels and attributes to a graph, from a node table or from attribute triples."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from alignkit.core.graph import LABELS, LITERALS, VALUE_TABLES, Graph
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
DATES_SAMPLED = 200
Meanings = dict[str, list[int]]  # the columns that are ids, labels, numbers and categories
Filling = Callable[[Graph, pl.Series, Table, Meanings], Graph]


def with_node_table(
    graph: Graph, table: Table, columns: Meanings | None = None, fill: Filling | None = None
) -> Graph:
    """One row for each node: its id, then labels, numbers and categories.

    `fill` takes the place of `with_columns`.
    """
    table = _with_header(in_id_space(table, graph), graph)
    columns = columns or node_columns(table)
    graph, nodes = _with_nodes(graph, table, columns["id"][0])
    if not _ascend(nodes):
        table.file.note("nodes with several rows", table.lines.filter(~nodes.is_first_distinct()))
    return (fill or with_columns)(graph, nodes, table, columns)


def node_columns(table: Table) -> Meanings:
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


def with_columns(graph: Graph, nodes: pl.Series, table: Table, columns: Meanings) -> Graph:
    """Give the node of each row its labels, numbers and categories."""
    graph, table = with_features(graph, nodes, table, columns)
    own = zip(VALUE_TABLES, value_tables(nodes, table, columns), strict=True)
    return graph.changed(**{name: pl.concat([getattr(graph, name), rows]) for name, rows in own})


def value_tables(
    nodes: pl.Series, table: Table, columns: Meanings
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The `VALUE_TABLES` of any rows of a table that `with_features` has returned."""
    value, none = pl.col("value"), LITERALS.to_frame()
    named = sorted(columns.get("label", []), key=lambda at: is_synonym(table.title(at)))
    labels = pl.concat([none, *(_cells(nodes, table, at) for at in named)])
    labels = labels.filter(~value.is_in(["", "-"]))
    literals = pl.concat([none, *(_cells(nodes, table, at) for at in columns.get("category", []))])
    literals = literals.filter(~is_among(literals["value"], MISSING))
    written = [labels if _ascend(labels["node"]) else _once(labels)]
    for at in columns.get("number", []):
        rows = pl.DataFrame({"node": nodes, "key": table.title(at), "value": table.raw(at)})
        written.append(rows.drop_nulls().cast(LITERALS))
    return labels.select("node", text="value").cast(LABELS), literals, pl.concat(written)


def with_features(
    graph: Graph, nodes: pl.Series, table: Table, columns: Meanings
) -> tuple[Graph, Table]:
    """Does all that takes a whole column. In the table, numbers are then spelled as text."""
    cells = table.cells.get_columns()
    for at in (*columns.get("label", []), *columns.get("category", [])):
        if cells[at].dtype != pl.List:
            table.check_lengths(at)
        if cells[at].dtype.is_float():
            cells[at] = table.file.gathered([table.raw(at).to_frame()]).to_series()
    for at in columns.get("category", []):
        _note_bad_dates(table, at)
    if not (numbers := columns.get("number")):
        return graph, Table(table.file, pl.DataFrame(cells), table.names)
    # In the order of their names, so that two tables agree however their columns are arranged.
    numbers = sorted(numbers, key=table.title) if table.names else numbers
    features = np.full((graph.size, len(numbers)), np.nan, np.float32)
    for feature, at in enumerate(numbers):
        values, text = table.numbers(at), table.text(at)
        usable = values.cast(pl.Float32).is_finite().fill_null(False)
        wrong = (~is_among(text, PLACEHOLDERS) & ~usable).fill_null(False)
        if wrong.any():
            what = f"cells of {table.title(at)} that are not numbers, taken as missing"
            table.file.note(what, table.lines.filter(wrong), example=text.filter(wrong)[0])
        features[nodes.filter(usable).to_numpy(), feature] = values.filter(usable).to_numpy()
        # Features have 7 digits, which a long code exceeds.
        spelled = text.zip_with(text.str.contains(r"^\d+$"), values.cast(pl.String))
        cells[at] = table.file.gathered([spelled.set(~usable, None).to_frame()]).to_series()
    graph = graph.changed(
        features=features if graph.features is None else np.hstack([graph.features, features]),
        feature_names=[*graph.feature_names, *map(table.title, numbers)],
    )
    return graph, Table(table.file, pl.DataFrame(cells), table.names)


def is_among(texts: pl.Series, words: Sequence[str]) -> pl.Series:
    """In any case of letters. It is quicker than to put all texts in lower case."""
    return texts.str.contains(f"^(?i-u:{'|'.join(map(pl.escape_regex, words))})$")


def _ascend(nodes: pl.Series) -> bool:
    values = nodes.to_numpy()
    return bool((values[1:] > values[:-1]).all())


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
    known = look_up(first, graph.id_column).is_not_null()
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
    old = graph.id_column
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
        graph = graph.changed(ids=pl.concat([old, new]).rechunk(), features=features)
    return graph, nodes


def _is_numeric(table: Table, column: int) -> bool:
    """Whether nearly all values are numbers. Codes such as 007 and +4722334455 are not."""
    dtype = table.cells.dtypes[column]
    if dtype != pl.String:
        return dtype.is_numeric()
    table.check_lengths(column)
    count, others, lengths = 0, [], []
    for values in _given(table, column):
        count += len(values)
        others.append(values.filter(~values.str.contains(NUMBER)).str.contains(r"\d\d"))
        too_many = sum(map(len, others)) > table.cells.height / 10
        if too_many or values.str.contains(r"^(0\d|\+\d{7,}$)").any():
            return False
        lengths.append(values.filter(values.str.contains(r"^\d{5,}$")).str.len_chars())
    if count - sum(map(len, others)) <= 0.9 * count:
        return False
    # Among postcodes or phone numbers, 60608-1234 is one more, and no number that is mistyped.
    of_one_length = (pl.concat(lengths).unique_counts() > count / 2).any()
    return not (of_one_length and pl.concat(others).any())


def _given(table: Table, column: int) -> Iterator[pl.Series]:
    """A column's values without placeholders, a batch at a time."""
    texts = (batch.text(column) for batch in table.batches())
    return (values.filter(~is_among(values, PLACEHOLDERS)) for values in texts)


def _note_bad_dates(table: Table, column: int) -> None:
    """In a column of dates, the cells that the comparator will find nothing in."""
    if table.cells.dtypes[column] != pl.String:
        return
    sample = pl.Series(dtype=pl.String)
    for values in _given(table, column):
        if len(sample := sample.append(values).head(DATES_SAMPLED)) == DATES_SAMPLED:
            break
    if not sample.str.contains(r"\d\d").any() or as_date(sample).count() <= 0.9 * len(sample):
        return
    text = table.text(column)
    if (wrong := (~is_among(text, PLACEHOLDERS)).fill_null(False) & as_date(text).is_null()).any():
        what = f"cells of {table.title(column)} that are not dates, taken as missing"
        table.file.note(what, table.lines.filter(wrong), example=text.filter(wrong)[0])


def is_synonym(name: str) -> bool:
    return plain(name).startswith(("synonym", "alias", "alt"))


def _cells(nodes: pl.Series, table: Table, column: int) -> pl.DataFrame:
    """As `LITERALS`. A cell may be a list, and a column of synonyms separates them with `|`."""
    values = table.cells.to_series(column)
    if values.dtype == pl.List:
        values = values.cast(pl.List(pl.String))
    elif is_synonym(table.title(column)):
        values = table.text(column).str.split("|").list.eval(pl.element().str.strip_chars())
    else:
        values = table.text(column)
    rows = pl.DataFrame({"node": nodes, "key": table.title(column), "value": values})
    return (rows.explode("value") if values.dtype == pl.List else rows).cast(LITERALS)
