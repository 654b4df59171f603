"""Put a run's summary, its data, the script and the styles into one page."""

import base64
import hashlib
import json
from string import Template
from typing import Any

import numpy as np

from alignkit.arrays import Floats
from alignkit.results.result import Result
from alignkit.review.index import ResultIndex
from alignkit.review.relations import corresponding_relations, relation_name
from alignkit.review.report.charts import charts
from alignkit.review.report.data import PageData
from alignkit.review.report.header import static_parts
from alignkit.review.report.markup import ASSETS, inlined, script_json

STYLES = ("page", "lists", "evidence", "charts")
SCRIPTS = (
    "common",
    "data",
    "answers",
    "search",
    "neighbours",
    "evidence",
    "lists",
    "view",
    "events",
    "charts",
)
MOST_DATA_BYTES = 9_500_000
MOST_RELATIONS, RELATION_LENGTH = 200, 200


def render(run: Result) -> str:
    """The text of report.html."""
    data = _data(ResultIndex(run))
    inputs = json.dumps(run.info["input_hashes"])
    return Template((ASSETS / "page.html").read_text("utf-8")).substitute(
        static_parts(run),
        styles=inlined(ASSETS / f"{name}.css" for name in STYLES),
        script=inlined(ASSETS / f"{name}.js" for name in SCRIPTS),
        data=data,
        fingerprint=hashlib.sha256((inputs + data).encode()).hexdigest(),
    )


def _data(index: ResultIndex) -> str:
    """The page's JSON, shrunk until it fits."""
    fixed = {
        "threshold": _threshold(index.confidence),
        "charts": charts(index),
        "relations": _relations(index),
    }
    content, budget = PageData(index), float(MOST_DATA_BYTES)
    while True:
        text = script_json(fixed | content.within(budget), _packed)
        size = len(text.encode())
        if size <= MOST_DATA_BYTES or budget < 1:
            return text
        budget *= 0.85 * MOST_DATA_BYTES / size


def _relations(index: ResultIndex) -> dict[str, Any]:
    table = corresponding_relations(index.problem, index.matches[index.confidence >= 0.5])
    rows = [
        row | {side: relation_name(row[side])[:RELATION_LENGTH] for side in ("source", "target")}
        for row in table.head(MOST_RELATIONS).to_dicts()
    ]
    return {"rows": rows, "total": len(table)}


def _threshold(confidence: Floats) -> dict[str, Any]:
    """At each hundredth of confidence, how many matches reach it and how many should be right."""
    rising = np.sort(confidence)
    count = len(rising) - np.searchsorted(rising, np.arange(101) / 100)
    return {"count": count, "right": np.r_[0, np.cumsum(rising[::-1])][count].tolist()}


def _packed(array: Any) -> dict[str, str]:
    """An array, row by row, as the bytes of the smallest JavaScript typed array that holds it."""
    kind = np.dtype("f4")
    if array.dtype.kind in "iu":
        low, high = int(array.min(initial=0)), int(array.max(initial=0))
        kind = np.min_scalar_type(min(low, -high - 1) if low < 0 else high)
    content = array.astype(kind.newbyteorder("<")).tobytes()
    return {"type": kind.name, "base64": base64.b64encode(content).decode()}
