"""The routes. They only read."""

import re
from collections.abc import Awaitable, Callable, Mapping
from threading import Lock
from typing import Annotated, Any, Protocol
from urllib.parse import parse_qsl

import polars as pl
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from alignkit.core.errors import InputError, unknown
from alignkit.results.merged.schema import local_name
from alignkit.service import reconciliation
from alignkit.service.catalogue import NAMING, Catalogue
from alignkit.service.guards import Access, bounded_body
from alignkit.service.reconciliation import MOST_CANDIDATES, MOST_QUERIES, Query, Scalar, Text

SUGGESTIONS = 10
_NO_SCRIPTS = "default-src 'none'; style-src 'unsafe-inline'"
_BATCH = TypeAdapter(dict[str, Query])
_RECORD = dict[str, Scalar | None]
_ONE, _MANY = TypeAdapter(_RECORD), TypeAdapter(list[_RECORD])


class Scorer(Protocol):
    """What the service needs of `alignkit.runs.lookup.Lookup`."""

    def query(self, frame: pl.DataFrame, graph: str | None, top: int) -> pl.DataFrame: ...

    def columns(self, graph: str | None) -> list[str]: ...


class _Parameters(BaseModel):
    top: int = Field(default=5, ge=1, le=MOST_CANDIDATES)
    graph: Annotated[Text | None, Field(alias="as")] = None
    prefix: Text = ""
    cursor: int = Field(default=0, ge=0, lt=2**31)


class Service:
    """`graph` is the one whose columns a query has, and `name_column` takes a query's own text."""

    def __init__(
        self,
        name: str,
        scorer: Scorer,
        catalogue: Catalogue,
        access: Access,
        graph: str | None = None,
        name_column: str | None = None,
    ) -> None:
        self.name, self.scorer, self.catalogue, self.access = name, scorer, catalogue, access
        self.graph, self.columns = graph, scorer.columns(graph)
        naming = [column for column in self.columns if re.search(NAMING, column)]
        self.name_column = name_column or [*naming, *self.columns][0]
        if self.name_column not in self.columns:
            raise unknown("column in --query-column", self.name_column, self.columns)
        self._scoring = Lock()  # a look-up is mostly Python, which threads would only slow down

    def app(self) -> Starlette:
        routes = [
            Route("/lookup", self._guarded(self._lookup), methods=["POST"]),
            Route("/reconcile", self._guarded(self._reconcile), methods=["GET", "POST"]),
            Route("/reconcile/suggest/{kind}", self._guarded(self._suggest)),
            Route("/reconcile/preview", self._guarded(self._preview)),
        ]
        refusals: Any = dict.fromkeys((HTTPException, InputError, ValidationError), _refusal)
        return Starlette(
            routes=routes, middleware=self.access.middleware(), exception_handlers=refusals
        )

    def _guarded(
        self, answer: Callable[[Request, bytes], Response]
    ) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            # The specification lets anyone read the manifest, which says how to log in.
            self.access.admit(
                request, public=answer == self._reconcile and _wants_manifest(request)
            )
            response = await run_in_threadpool(answer, request, await bounded_body(request))
            framing = f"frame-ancestors {' '.join(self.access.pages)}"
            response.headers.update(
                {
                    "Content-Security-Policy": f"{_NO_SCRIPTS}; {framing}",
                    "X-Content-Type-Options": "nosniff",
                    "Cache-Control": "no-store",
                }
            )
            return response

        return endpoint

    def _lookup(self, request: Request, body: bytes) -> Response:
        asked = _Parameters.model_validate(dict(request.query_params))
        many = body.lstrip().startswith(b"[")
        given = _MANY.validate_json(body) if many else [_ONE.validate_json(body)]
        records = [
            {key: reconciliation.as_text(cell) for key, cell in record.items() if cell is not None}
            for record in given
        ]
        ids = [record.pop("id", str(number)) for number, record in enumerate(records, 1)]
        found = self._scored(records, asked.graph or self.graph, asked.top)
        return JSONResponse(
            [{"query": name} | row for name, rows in zip(ids, found, strict=True) for row in rows]
        )

    def _reconcile(self, request: Request, body: bytes) -> Response:
        if _wants_manifest(request):
            url = str(request.url.replace(query=""))
            return JSONResponse(reconciliation.manifest(self.name, url, bool(self.access.token)))
        form = dict(request.query_params) | dict(parse_qsl(body.decode(errors="replace")))
        if "queries" not in form:
            raise InputError("Send a batch as JSON in the form field `queries`.")
        batch = _BATCH.validate_json(form["queries"])
        top = min(MOST_CANDIDATES, max((query.limit for query in batch.values()), default=1))
        found = self._scored([q.record(self.name_column) for q in batch.values()], self.graph, top)
        results = map(reconciliation.result, batch.values(), found, [self.catalogue] * len(batch))
        return JSONResponse(dict(zip(batch, results, strict=True)))

    def _suggest(self, request: Request, _: bytes) -> Response:
        asked = _Parameters.model_validate(dict(request.query_params))
        page, kind = slice(asked.cursor, asked.cursor + SUGGESTIONS), request.path_params["kind"]
        if kind == "entity":
            numbers = self.catalogue.starting_with(asked.prefix)[page]
            return JSONResponse({"result": list(map(self.catalogue.entry, numbers))})
        offered = {
            "property": [{"id": column, "name": local_name(column)} for column in self.columns],
            "type": [reconciliation.TYPE],
        }
        if kind not in offered:
            raise HTTPException(404)
        found = [item for item in offered[kind] if asked.prefix.lower() in item["name"].lower()]
        return JSONResponse({"result": found[page]})

    def _preview(self, request: Request, _: bytes) -> Response:
        number = self.catalogue.number(request.query_params.get("id", ""))
        if number is None:
            raise HTTPException(404, "No record has this id.")
        return HTMLResponse(reconciliation.preview(number, self.catalogue))

    def _scored(
        self, records: list[dict[str, str]], graph: str | None, top: int
    ) -> list[list[dict[str, Any]]]:
        """Each record's candidates, with `candidate`, `confidence` and `fields`."""
        if len(records) > MOST_QUERIES:
            raise HTTPException(413, f"A request may have {MOST_QUERIES} queries. Send fewer.")
        columns = self.scorer.columns(graph)
        for column in {column for record in records for column in record} - set(columns):
            raise unknown("column", column[:200], columns)
        found: list[list[dict[str, Any]]] = [[] for _ in records]
        if rows := [record | {"id": str(at)} for at, record in enumerate(records) if record]:
            frame = pl.DataFrame(rows, dict.fromkeys(["id", *columns], pl.String))
            with self._scoring:
                table = self.scorer.query(frame, graph, top)
            for row in table.iter_rows(named=True):
                found[int(row.pop("query"))].append(_candidate(row))
        return found


def _wants_manifest(request: Request) -> bool:
    return request.method != "POST" and "queries" not in request.query_params


def _candidate(row: Mapping[str, Any]) -> dict[str, Any]:
    shares = {k: v for k, v in row.items() if k not in ("candidate", "confidence") and v}
    return {"candidate": str(row["candidate"]), "confidence": row["confidence"], "fields": shares}


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, ValidationError):
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"]))[:200] or "the request"
        return JSONResponse({"error": f"{place}: {first['msg']}."}, 400)
    return JSONResponse({"error": str(error)}, 400)
