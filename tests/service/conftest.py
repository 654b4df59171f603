import threading
from contextlib import ExitStack

import httpx
import polars as pl
import pytest

from alignkit.core.registry import Registry
from alignkit.io.readers.load import Loader
from alignkit.io.readers.options import DataOptions
from alignkit.service.app import Service
from alignkit.service.catalogue import Catalogue
from alignkit.service.guards import Access
from alignkit.service.serving import catalogue_of, listening, server_of

PEOPLE = pl.DataFrame(
    {
        "id": ["c1", "c2", "a/b?c#d"],
        "name": ["Ann Lee", "Ann Leeson", "<script>alert(1)</script>"],
        "city": ["Bath", "York", '"><img src=x>'],
    }
)


class EqualValues:
    """In place of a fitted model: each equal value is worth half of the confidence."""

    def columns(self, graph):
        return ["city", "name"]

    def query(self, frame, graph, top):
        pairs = frame.join(PEOPLE, how="cross", suffix="_")
        same = [(pl.col(c) == pl.col(f"{c}_")).cast(float).fill_null(0) for c in ("city", "name")]
        rows = pairs.select(*same, query="id", candidate="id_", confidence=sum(same) / 2)
        rows = rows.filter(pl.col("confidence") > 0).sort("confidence", descending=True)
        return rows.group_by("query", maintain_order=True).head(top)


@pytest.fixture(scope="module")
def serving():
    """Starts a service on loopback, and gives a client of it. It serves a `run`, or `PEOPLE`."""
    graph = Loader(DataOptions(), {"source": PEOPLE}, Registry()).graph("source")
    catalogue = Catalogue([graph], pl.Series(graph.ids))

    def start(run=None, **rules):
        listener = listening(access := Access(**rules), 0)
        parts = (run.scorer, catalogue_of(run)) if run else (EqualValues(), catalogue)
        server = server_of(Service("people", *parts, access))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        client = httpx.Client(base_url=url, trust_env=False, verify=False, timeout=60)
        return stack.enter_context(client)

    with ExitStack() as stack:
        yield start


@pytest.fixture(scope="module")
def client(serving):
    return serving(origins=["https://refine.example"], hosts=["lookup.example"])
