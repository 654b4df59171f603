"""The messages of the Reconciliation Service API 0.2.

https://reconciliation-api.github.io/specs/0.2/
"""

from html import escape
from importlib.metadata import version
from typing import Annotated, Any, Literal
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, Field, model_validator

from alignkit.runs.lookup import NEIGHBOURS
from alignkit.service.catalogue import Catalogue

MOST_QUERIES, MOST_CANDIDATES, LONGEST_VALUE, MOST_VALUES = 100, 100, 10_000, 100
#: From this confidence on, a client may take the best candidate without asking its user.
MATCH_CONFIDENCE = 0.95
TYPE = {"id": "record", "name": "Record"}

Text = Annotated[str, Field(max_length=LONGEST_VALUE)]
Scalar = Text | bool | int | Annotated[float, Field(allow_inf_nan=False)]


class Entity(BaseModel):
    """A cell that is itself reconciled."""

    id: Text
    name: Text | None = None

    def __str__(self) -> str:
        return self.name or self.id


class Property(BaseModel):
    pid: Text
    v: Scalar | Entity | Annotated[list[Scalar | Entity], Field(max_length=MOST_VALUES)]


class Query(BaseModel):
    """There is one type of candidate, so `type` and `type_strict` change nothing."""

    model_config = ConfigDict(extra="forbid")

    query: Text | None = None
    type: Text | list[Text] | None = None
    limit: int = Field(default=5, ge=1)
    properties: list[Property] = Field(default=[], max_length=MOST_VALUES)
    type_strict: Literal["any", "should", "all"] | None = None

    @model_validator(mode="after")
    def _asks_something(self) -> "Query":
        if self.query is None and not self.properties:
            raise ValueError("give a query or properties")
        return self

    def record(self, name_column: str) -> dict[str, str]:
        """Its values by column. Several of one property are joined."""
        cells = {name_column: [self.query]} if self.query else {}
        for given in self.properties:
            values = given.v if isinstance(given.v, list) else [given.v]
            cells.setdefault(given.pid, []).extend(map(as_text, values))
        return {
            column: ("|" if column == NEIGHBOURS else " ").join(texts)[:LONGEST_VALUE]
            for column, texts in cells.items()
        }


def as_text(value: object) -> str:
    """As a table would spell it."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def manifest(name: str, url: str, guarded: bool) -> dict[str, Any]:
    """`url` is the endpoint's, as the client named it."""
    preview = {"url": f"{url}/preview?id={{{{id}}}}"}
    return {
        "versions": ["0.2"],
        "name": f"alignkit: {name}",
        "serviceVersion": version("alignkit"),
        "identifierSpace": f"urn:alignkit:{quote(name)}:",
        "schemaSpace": "urn:alignkit:record",
        "defaultTypes": [TYPE],
        "batchSize": MOST_QUERIES,
        "view": preview,
        "preview": preview | {"width": 430, "height": 300},
        "suggest": {
            kind: {"service_url": url, "service_path": f"/suggest/{kind}"}
            for kind in ("entity", "property", "type")
        },
    } | ({"authentication": {"type": "apiKey", "name": "token", "in": "query"}} if guarded else {})


def result(query: Query, found: list[dict[str, Any]], catalogue: Catalogue) -> dict[str, Any]:
    """Scores are percentages, since OpenRefine shows them as whole numbers."""
    candidates = []
    for rank, row in enumerate(found):
        number = catalogue.number(row["candidate"])
        assert number is not None
        candidates.append(
            catalogue.entry(number)
            | {
                "type": [TYPE],
                "score": round(100 * row["confidence"], 4),
                "match": rank == 0 and row["confidence"] >= MATCH_CONFIDENCE,
                "features": [{"id": name, "value": odds} for name, odds in row["fields"].items()],
            }
        )
    # The specification asks that an id finds its entity. That may be chance, so it is no match.
    if not query.properties and (number := catalogue.number(query.query or "")) is not None:
        own = catalogue.entry(number) | {"type": [TYPE], "score": 100, "match": False}
        candidates = [own, *(c | {"match": False} for c in candidates if c["id"] != own["id"])]
    return {"result": candidates[: query.limit]}


def preview(number: int, catalogue: Catalogue) -> str:
    name = escape(catalogue.name(number))
    rows = "".join(
        f"<tr><th>{escape(key)}</th><td dir=auto>{escape(value)}</td></tr>"
        for key, value in catalogue.values(number)
    )
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{name}</title>
<style>
body {{ font: 13px/1.35 system-ui, sans-serif; margin: 8px; color: #1c1c1c; background: #fff }}
h1 {{ font-size: 15px; margin: 0 0 6px }}
h1, td {{ overflow-wrap: anywhere }}
th, small {{ color: #595959; font-weight: normal }}
th {{ text-align: left; vertical-align: top; padding-right: 12px }}
</style>
<h1><bdi>{name}</bdi> <small>{escape(catalogue.ids[number])}</small></h1>
<table>{rows}</table></html>
"""
