"""The fields of large tables, in arrays that are mapped from disk and compared part by part."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints, Mask
from alignkit.core.mapped import Arrays, Chunks, Strings, sections
from alignkit.fields import derived
from alignkit.fields.columns import SYNONYM, Columns
from alignkit.fields.comparisons import restored, similarities, value_hashes
from alignkit.fields.contract import VALUES, Comparator, Field
from alignkit.fields.indexes.pairwise import spread
from alignkit.fields.large import kernels, stages
from alignkit.fields.large.blocks import Block
from alignkit.fields.names import SIGN
from alignkit.fields.options import FieldOptions
from alignkit.fields.register import values_of
from alignkit.fields.rules import ruled
from alignkit.fields.stored import StoredModel
from alignkit.fields.types import described
from alignkit.jobs.parts import Shared

OFFSETS = {"rows": "keys", "starts": "content"}  # and the arrays into which they point


@dataclass(frozen=True, eq=False)
class Layout:
    """What a part needs to know of the model.

    Attributes:
        model: as model.json has it.
        fields: each field's kind, and whether it holds labels, by its name.
        keys: those of all columns.
        labels, left_out, unpaired: for each graph, as in `Columns` and `Survey.unpaired_keys`.
        orders: the part of the comparators' state that says how dates are written.
    """

    model: dict[str, Any]
    fields: dict[str, tuple[str, bool]]
    keys: list[str]
    labels: list[str | None]
    left_out: list[dict[str, str]]
    unpaired: list[list[str]]
    orders: Arrays
    options: FieldOptions
    comparators: dict[str, Comparator]

    def stored(self, state: Arrays) -> StoredModel:
        model = StoredModel.of({"fields": self.model | {"fits": []}}, state)
        assert model is not None
        return model


def values_in(layout: Layout, block: Block) -> Arrays:
    """Each field's values as a register holds them, and what is known of each node by itself."""
    columns = Columns(block.read(), layout.options, left_out=layout.left_out[block.owner])
    if columns.label and (label := layout.labels[block.owner]):  # its first row may have a synonym
        columns.tables[label], columns.label = columns.tables.pop(columns.label), label
    model, fields = layout.stored(layout.orders), {}

    def add(name: str, table: pl.DataFrame) -> None:
        kind, is_label = layout.fields[name]
        fields[name] = Field(name, kind, (block.size,) * 2, table, table, is_label)

    for one in model.schema:
        add(one.name, one.values(columns, block.owner))
    if derived.CODES_INSIDE in layout.fields:
        add(derived.CODES_INSIDE, derived.codes_of(list(fields.values())))
    if derived.WHOLE_RECORD in layout.fields:
        add(derived.WHOLE_RECORD, derived.whole_records(columns))

    labels = columns.labels
    telling = labels["text"].str.contains(SIGN).any() or (labels["weight"] < SYNONYM).any()
    found = {"described": described(columns, block.size), "telling": np.array([telling])}
    for name, field in fields.items():
        found |= {f"values/{name}/{k}": v for k, v in values_of(field, 0, layout.keys).items()}
        if field.kind != "record":
            found[f"hashes/{name}/"] = value_hashes(field)
    for one in ruled(model.schema, layout.options):
        found[f"rules/{one.name}/"] = model.rule_values(fields[one.name])
    for owner, keys in enumerate(layout.unpaired):
        for key in keys:
            own = columns.hashes(key, block.size)
            found[f"unpaired/{owner}/{key}/"] = own * np.uint64(owner == block.owner)
    return found


def joined(blocks: list[Arrays]) -> Arrays:
    """What `values_in` gave for each block, as that of all nodes."""

    def chunks(name: str) -> Chunks:
        section, _, own = name.rpartition("/")
        if own not in OFFSETS:
            return Chunks.of([block[name] for block in blocks])
        ends = np.cumsum([0, *(len(block[f"{section}/{OFFSETS[own]}"]) for block in blocks)])
        moved = (block[name][at > 0 :] + ends[at] for at, block in enumerate(blocks))
        return Chunks(np.int32 if ends[-1] < 2**31 else np.int64, moved)

    return {name: chunks(name) for name in blocks[0]}


def from_node(values: Arrays, first: int) -> Arrays:
    """One field's values of the nodes from `first` on."""
    row = values["rows"][first]
    letter = values["starts"][row]
    return {
        "rows": stages.streamed(values["rows"][first:], row),
        "starts": stages.streamed(values["starts"][row:], letter),
        "content": stages.streamed(values["content"][letter:]),
    } | {name: stages.streamed(values[name][row:]) for name in ("keys", "weights")}


def gathered(
    values: Arrays, keys: list[str], nodes: Ints, wanted: Mask | bool = True
) -> pl.DataFrame:
    """One field's table, as in `Field`, of those `wanted` of some nodes, by their places there."""
    places = np.flatnonzero(np.broadcast_to(wanted, len(nodes))).astype(np.int32)
    starts = values["rows"][nodes[places]].astype(np.int64)
    _, node, place = spread(values["rows"][nodes[places] + 1] - starts)
    rows = starts[node] + place
    texts = Strings(values["content"], values["starts"]).series(rows)
    columns = (
        places[node],
        pl.Series(keys).gather(values["keys"][rows]),
        texts,
        values["weights"][rows],
    )
    return pl.DataFrame(dict(zip(VALUES, columns, strict=True)))


def similarities_in(layout: Layout, shared: Shared, starts: Ints, pairs: Ints) -> Arrays:
    """Only the values of these pairs' nodes are indexed, under the states that were fitted.

    Where both have the same value, that of one is compared with itself, which takes little.
    """
    arrays, (nodes, local) = sections(shared.open()), np.unique(pairs, return_inverse=True)
    model, owners = layout.stored(arrays.get("state", {})), np.searchsorted(starts, nodes, "right")
    ours, theirs = local.reshape(-1, 2).T.copy()
    cases = {name: _cases(arrays[f"values/{name}"], pairs) for name in layout.fields}
    if (whole := cases.get(derived.WHOLE_RECORD)) is not None:  # in which the keys count too
        whole[whole == kernels.EQUAL] = kernels.UNEQUAL
    found = np.full((len(model.comparisons), len(pairs)), np.nan, np.float32)
    for case, ends in (kernels.UNEQUAL, (ours, theirs)), (kernels.EQUAL, (ours, ours)):
        for name, (kind, is_label) in layout.fields.items():
            columns = [at for at, one in enumerate(model.comparisons) if one["field"] == name]
            if not columns or not len(rows := np.flatnonzero(cases[name] == case)):
                continue
            own = [end[rows] for end in ends]
            wanted = np.bincount(np.r_[*own], minlength=len(nodes)) > 0
            table = gathered(arrays[f"values/{name}"], layout.keys, nodes.astype(np.int64), wanted)
            field = Field(name, kind, (len(nodes),) * 2, table, table, is_label, None, owners - 1)
            about = [model.comparisons[at] for at in columns]
            compared = restored(about, model.states, layout.comparators, {name: field})
            found[np.c_[columns], rows] = similarities(compared, *own).T
    return {"similarity": found}


def _cases(values: Arrays, pairs: Ints) -> Ints:
    found = np.empty(len(pairs), np.uint8)
    ends = values["rows"][pairs[:, :, None] + np.arange(2)].astype(np.int64)
    letters = values["starts"][ends].astype(np.int64)
    kernels.tell_equals(ends, letters, values["content"], values["weights"], found)
    return found
