"""Numbers ids, looks them up, and refuses those that a run could not write."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.io.readers import limits
from alignkit.io.readers.reader import InputFile, shown
from alignkit.io.readers.table import TOO_LONG

#: BioGRID and others write this where they have no id.
NO_ID = "-"
_TYPED_BY_HAND = 50_000
_MANY, _BLOCK = 2**20, 2**17
_INLINE = 12  # bytes
_UNWRITABLE = r"[\t\n\r\x00]"


def comparable(ids: pl.Series) -> pl.Series:
    """Ids without the differences that nobody can see: outer spaces, and how accents are stored."""
    return ids.str.strip_chars().str.normalize("NFC")


def number(values: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct values of a column without nulls, in order, and each row's index among them."""
    if len(values) > _MANY and values.dtype == pl.String and (found := _by_hash(values)):
        return found
    rows = values.to_frame("id").with_row_index("row")
    first = rows.select(pl.col("row").first().over("id")).to_series().to_numpy()
    is_first = np.zeros(len(first), bool)
    is_first[first] = True
    return values.filter(is_first), (is_first.cumsum(dtype=np.int32) - 1)[first]


def _by_hash(values: pl.Series) -> tuple[pl.Series, Ints] | None:
    """As `number`, and several times as fast. None if two values were taken for one."""
    from alignkit.compute.numbering import number_keys  # Numba is slow to import

    blocks = [slice(first, first + _BLOCK) for first in range(0, len(values), _BLOCK)]
    exact = all(views.view(np.uint32)[:, 0].max(initial=0) <= _INLINE for views in _views(values))
    hashes = (values[rows].hash().to_numpy() for rows in blocks)
    keys = _views(values) if exact else (np.c_[np.zeros_like(own), own] for own in hashes)
    firsts, numbers = number_keys(keys, len(values))
    distinct, places = values.gather(firsts).rechunk(), pl.Series(numbers.view(np.uint32))
    if exact or all(distinct.gather(places[rows]).equals(values[rows]) for rows in blocks):
        return distinct, numbers
    return None


def _views(values: pl.Series) -> Iterator[Ints]:
    """By chunk (R, 2), Arrow's 16 bytes for a text: its length and, if it is short, itself."""
    for chunk in values.get_chunks():
        array = chunk.to_arrow(compat_level=pl.CompatLevel.newest())
        views = np.frombuffer(array.buffers()[1] or b"", np.uint64).reshape(-1, 2)
        yield views[array.offset :][: len(array)]


def look_up(ids: pl.Series, among: pl.Series) -> pl.Series:
    """The index of each id in `among`, or null."""

    def find(wanted: pl.Series, keys: pl.Series) -> pl.Series:
        nodes = keys.to_frame("id").with_row_index("node")
        if 2 * len(wanted) < len(keys):  # the smaller column is the quicker to index
            nodes = nodes.filter(keys.is_in(wanted.implode()))
        nodes = nodes.unique("id", keep="none")
        return wanted.to_frame("id").join(nodes, "id", "left", maintain_order="left")["node"]

    found = find(ids, among)
    if found.has_nulls() and not all(map(is_plain, (ids, among))):
        found = found.fill_null(find(comparable(ids), comparable(among)))
    return found


def is_plain(ids: pl.Series) -> bool:
    """Whether they are ASCII without spaces, and so already `comparable`."""
    return not ids.str.contains(r"[^!-~]").any()


def unwritable(ids: pl.Series) -> tuple[int, str] | None:
    """The first id that a run's tables could not hold, and why."""
    for wrong, cause in (
        (ids.str.len_chars() > limits.MAX_FIELD, TOO_LONG),
        (
            ids.str.contains(_UNWRITABLE),
            "has a tab, a line break or a NUL, which results cannot hold",
        ),
        (ids.str.strip_chars() == "", "is blank"),
    ):
        if wrong.any():
            at = wrong.arg_true()[0]
            return at, f"the id {shown(ids[at])} {cause}. Rename that node."
    return None


def note_lookalikes(file: InputFile, ids: pl.Series) -> None:
    """Point out ids that may be one node typed in two ways, where a person may have typed them."""
    note_respelled_numbers(file, ids)
    if len(ids) > _TYPED_BY_HAND:
        return
    alike = ids.filter(
        ids.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".").is_duplicated()
    )
    if len(alike):
        what = "ids that differ only in case, width or a final period, kept apart"
        file.note(what, len(alike), example=alike.sort()[0])


def note_respelled_numbers(file: InputFile, ids: pl.Series) -> None:
    """pandas writes 2 as 2.0 in a column with a blank, and R writes 100000 as 1e+05."""
    numbers = pl.DataFrame({"id": ids, "value": ids.cast(pl.Float64, strict=False)})
    numbers = numbers.filter(pl.col("value").is_finite())
    floats = numbers.filter(pl.col("id").str.contains(r"\.|[eE][-+]"))
    twins = numbers.join(floats, "value", "semi").filter(pl.col("value").is_duplicated())
    if twins.height:
        example = " and ".join(twins.sort("value", "id")["id"][:2])
        what = "ids that are one number spelled in two ways, kept apart"
        file.note(what, twins.height, example=example)


def check_ids(file: InputFile, ids: list[str]) -> None:
    column = pl.Series(ids, dtype=pl.String)
    if problem := unwritable(column):
        raise file.error(problem[1])
    if column.n_unique() < len(ids):
        twice = column.filter(column.is_duplicated())[0]
        raise file.error(f"two nodes have the id {shown(twice)}. Rename one.")
    note_respelled_numbers(file, column)
