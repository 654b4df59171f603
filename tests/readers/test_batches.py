"""A table that is read in batches gives what it gives when read whole. Here batches are tiny."""

import io
import pickle

import numpy as np
import polars as pl
import pytest

from alignkit import InputError
from alignkit.core import scratch
from alignkit.core.graph import VALUE_TABLES
from alignkit.io.readers import large, reader
from alignkit.io.readers.formats import sheets

HEAD = "# people\nid,name,synonyms,born,size,zip\n"
ROWS = "".join(
    f"p{n},Ann {n},a{n}|b,2001-02-{n % 28 + 1:02},{n}.5,{n + 10000}\n" for n in range(40)
)
LATE = {
    "nothing": "",
    "quotes": 'q,"Bo,\n\nthe ""first""",,,,\n"# 1",Cy,,,,\nr,Di,,never,,\n',
    "oddities": "\n# a note\np3,Again,,N/A,big,00123\n,,,,,\nTotal,,,,800,\n",
    "a long line": "q,Bo,,,,,more\n",
    "a stray quote": 'q,"Bo,,,,\nr,Cy,,,,\n',
    "no id": ",Bo,,,,\n",
    "an unclear number": 'q,Bo,,,"1,5",\nr,Cy,,,1.200,\n',
    "bad bytes": "q,B\udcffo,,,,\n",
}


@pytest.fixture
def same(loader, monkeypatch):
    def outcome(source):
        own = loader(source=source)
        try:
            graph = own.graph("source")
        except InputError as error:
            return bool(own.files["source"].path), str(error)
        file, on_disk, graph = own.files["source"], graph.on_disk, pickle.loads(pickle.dumps(graph))
        tables = [getattr(graph, name).rows() for name in VALUE_TABLES]
        numbers = np.nan_to_num(graph.features).tolist(), graph.input_order.tolist()
        return on_disk, (graph.ids, tables, numbers, file.facts, file.notes, file.warnings)

    def check(source):
        whole = outcome(source)
        monkeypatch.setattr(reader, "BATCH", 9)
        monkeypatch.setattr(large, "START", 600)
        monkeypatch.setattr(scratch, "ROWS", 16)
        monkeypatch.setattr(sheets, "BATCH_ROWS", 16)
        assert not whole[0] and outcome(source) == (True, whole[1])

    return check


@pytest.mark.parametrize("late", LATE)
def test_text(late, same):
    text = (HEAD + ROWS + LATE[late]).replace("\n", "\r\n")
    same(("t.csv", b"\xef\xbb\xbf" + text.encode(errors="surrogateescape")))


def test_parquet(same):
    row = pl.int_range(40, eager=True)
    columns = {
        "key": row.cast(pl.Float64),
        "name": row / (1 + row // 39),
        "tags": [["a", str(n)][: n % 3] for n in row],
        "kind": ("k" + (row // 7).cast(pl.String)).cast(pl.Categorical),
        "day": row.cast(pl.Date),
        "size": row * 1.5,
    }
    pl.DataFrame(columns).write_parquet(content := io.BytesIO())
    same(("t.parquet", content.getvalue()))
