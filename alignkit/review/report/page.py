"""Put a summary, a subject's data, the script and the styles into one page."""

import base64
import hashlib
import json
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from alignkit.review.report.content import Content
from alignkit.review.report.header import Header
from alignkit.review.report.subject import Subject

ASSETS = Path(__file__).with_name("assets")
STYLES = ("page", "lists", "evidence", "charts")
SCRIPTS = (
    *("common", "data", "answers", "corrections", "entities", "sheet", "search"),
    *("records", "reasons", "neighbours", "pair_panel", "entity_panel"),
    *("lists", "rows", "view", "place", "events", "charts"),
)
MOST_DATA_BYTES = 9_500_000


def build(subject: Subject, header: Header, hashes: dict[str, str]) -> str:
    """The text of report.html. The browser keeps answers under the data and the inputs' hashes."""
    data = _data(subject)
    return Template((ASSETS / "page.html").read_text("utf-8")).substitute(
        header.html(),
        styles="\n".join((ASSETS / f"{name}.css").read_text("utf-8") for name in STYLES),
        script="\n".join((ASSETS / f"{name}.js").read_text("utf-8") for name in SCRIPTS),
        data=data,
        fingerprint=hashlib.sha256((json.dumps(hashes) + data).encode()).hexdigest(),
    )


def _data(subject: Subject) -> str:
    """The page's JSON, safe inside a script element, and shrunk until it fits."""
    content, budget = Content(subject), float(MOST_DATA_BYTES)
    while True:
        data = subject.extras | content.within(budget)
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), default=_packed)
        text = text.replace("<", "\\u003c")
        size = len(text.encode())
        if size <= MOST_DATA_BYTES or budget < 1:
            return text
        budget *= 0.85 * MOST_DATA_BYTES / size


def _packed(array: Any) -> dict[str, str]:
    """An array, row by row, as the bytes of the smallest JavaScript typed array that holds it."""
    kind = np.dtype("f4")
    if array.dtype.kind in "iu":
        low, high = int(array.min(initial=0)), int(array.max(initial=0))
        kind = np.min_scalar_type(min(low, -high - 1) if low < 0 else high)
    content = array.astype(kind.newbyteorder("<")).tobytes()
    return {"type": kind.name, "base64": base64.b64encode(content).decode()}
