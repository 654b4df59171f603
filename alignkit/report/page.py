"""Put a run's summary, its data, the script and the styles into one page."""

import base64
import hashlib
import json
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import yaml

from alignkit.arrays import Floats
from alignkit.report.charts import charts
from alignkit.report.pairs import pair_data
from alignkit.results.result import Result
from alignkit.review.evidence import corresponding_relations
from alignkit.review.findings import Findings
from alignkit.review.questions import choose_questions

ASSETS = Path(__file__).with_name("assets")
SCRIPTS = ("common", "answers", "why", "lists", "charts")
MOST_DATA_BYTES = 9_000_000
MOST_RELATIONS = 200
QUESTIONS = 60


def render(run: Result) -> str:
    """The text of report.html."""
    findings, summary = Findings(run), run.info["summary"]
    matched, sources = summary["matches"], run.problem.source.size
    return Template((ASSETS / "page.html").read_text("utf-8")).substitute(
        styles=(ASSETS / "page.css").read_text("utf-8"),
        script="\n".join((ASSETS / f"{name}.js").read_text("utf-8") for name in SCRIPTS),
        inputs=escape(_inputs(run.recipe["data"])),
        headline=f"{matched:,} of {sources:,} source nodes have a match.{_verdict(summary)}",
        figures="".join(
            f"<div><dt>{name}</dt><dd><b>{value}</b><small>{note}</small></dd></div>"
            for name, value, note in _figures(summary)
        ),
        warnings="".join(f"<li>{escape(warning)}</li>" for warning in run.info["warnings"]),
        facts="".join(f"<dt>{name}</dt><dd>{escape(text)}</dd>" for name, text in _facts(run)),
        recipe=escape(yaml.safe_dump(run.recipe, sort_keys=False, allow_unicode=True)),
        data=_data(findings),
    )


def _inputs(data: dict[str, Any]) -> str:
    names = (Path(data.get(side) or f"the {side} graph").name for side in ("source", "target"))
    return data.get("dataset") or " and ".join(names)


def _verdict(summary: dict[str, Any]) -> str:
    precision = summary["estimated_precision"]
    return "" if precision is None else f" About {precision:.0%} of those found should be right."


def _figures(summary: dict[str, Any]) -> list[tuple[str, str, str]]:
    trusted, rejected = summary["seeds_trusted"], summary["seeds_rejected"]
    precision, judged = summary["estimated_precision"], rejected + summary["seeds_kept"]
    return [
        (
            "Matched pairs",
            f"{summary['matches']:,}",
            f"{trusted:,} of them given as trusted" if trusted else "one partner for each node",
        ),
        (
            "Source nodes with no match",
            f"{summary['unmatched_sources']:,}",
            f"and {summary['unmatched_targets']:,} target nodes",
        ),
        (
            "Seeds that look wrong",
            f"{rejected:,}",
            f"of {judged:,} that were not trusted" if judged else "there were none to judge",
        ),
        (
            "Estimated precision",
            "none" if precision is None else f"{precision:.0%}",
            "mean confidence, trusted pairs aside",
        ),
    ]


def _facts(run: Result) -> list[tuple[str, str]]:
    facts = [
        (
            name,
            f"{graph.size:,} nodes, {len(graph.heads):,} edges, {len(graph.relations):,} relations",
        )
        for name, graph in (("Source", run.problem.source), ("Target", run.problem.target))
    ]
    shown = {"hits@1": "Hits@1", "hits@10": "Hits@10", "mrr": "MRR"}
    shown |= {"precision": "precision", "recall": "recall", "f1": "F1", "ece": "calibration error"}
    for group in ("all_nodes", "test_nodes", "matches", "seeds"):
        if scores := run.metrics.get(group):
            parts = (f"{name} {scores[key]:.3f}" for key, name in shown.items() if key in scores)
            facts.append((f"Measured: {group}", ", ".join(parts)))
    return [*facts, ("Time", f"{run.info['seconds']:.1f} s")]


def _data(findings: Findings) -> str:
    """JSON that is safe inside a script element, shrunk until it fits."""
    sure = findings.matches[findings.confidence >= 0.5]
    relations = corresponding_relations(findings.problem, sure)
    inputs = json.dumps(findings.run.info["input_hashes"]).encode()
    fixed = {
        "fingerprint": hashlib.sha256(inputs + findings.matches.tobytes()).hexdigest(),
        "threshold": _threshold(findings.confidence),
        "charts": charts(findings),
        "relation_count": len(relations),
    }
    questions, scale = choose_questions(findings, QUESTIONS), 1.0
    while True:
        data = fixed | pair_data(findings, questions, scale)
        data["relations"] = relations.head(int(MOST_RELATIONS * scale**0.5)).to_dicts()
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), default=_packed)
        text = text.replace("<", "\\u003c")
        size = len(text.encode())
        if size <= MOST_DATA_BYTES or scale < 1e-5:
            return text
        scale *= (0.95 * MOST_DATA_BYTES / size) ** 2


def _threshold(confidence: Floats) -> dict[str, Any]:
    """At each hundredth of confidence, how many matches reach it and how many should be right."""
    rising = np.sort(confidence)
    count = len(rising) - np.searchsorted(rising, np.arange(101) / 100)
    return {"count": count, "right": np.r_[0, np.cumsum(rising[::-1])][count]}


def _packed(array: Any) -> dict[str, str]:
    """An array as the bytes of the smallest JavaScript typed array that holds it."""
    kind = np.min_scalar_type(array.max(initial=0)) if array.dtype.kind in "iu" else np.dtype("f4")
    content = array.astype(kind.newbyteorder("<")).tobytes()
    return {"type": kind.name, "base64": base64.b64encode(content).decode()}
