"""The parts of the page that are plain HTML: the headline, the figures and the facts of the run."""

from html import escape
from pathlib import Path
from typing import Any

from alignkit.core.problem import SIDES
from alignkit.results.result import Result
from alignkit.results.summary import percent
from alignkit.review.report.markup import Figure, summary_parts

#: What each group of metrics.json judges.
PROTOCOLS = {
    "all_nodes": "ranked among all nodes",
    "test_nodes": "ranked among the test pairs' nodes only",
}
MEASURED = {
    "matches_complete": "All matches, against all known pairs",
    "matches": "Only matches whose source has a test pair",
    **{group: f"Test pairs, {meaning}" for group, meaning in PROTOCOLS.items()},
    "seeds": "Kept seeds, against those known to be right",
}
METRICS = {
    "hits@1": "Hits@1",
    "hits@10": "Hits@10",
    "mrr": "MRR",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "ece": "calibration error",
}


def static_parts(run: Result) -> dict[str, str]:
    """The HTML for those placeholders of page.html that need no script."""
    summary = run.info["summary"]
    headline = f"{summary['matches']:,} of {run.problem.source.size:,} source nodes have a match."
    if (precision := summary["estimated_precision"]) is not None:
        headline += f" About {percent(precision)} of those found should be right."
    figures = *_counts(summary), *_estimates(summary)
    return summary_parts(figures, run.info["warnings"], run.recipe) | {
        "inputs": escape(_inputs(run.recipe["data"])),
        "headline": headline,
        "facts": "".join(f"<dt>{name}</dt><dd>{escape(text)}</dd>" for name, text in _facts(run)),
    }


def _inputs(data: dict[str, Any]) -> str:
    files = [f"{Path(data[side]).name} ({side})" for side in SIDES if data.get(side)]
    return data.get("dataset") or " and ".join(files) or "two graphs given in Python"


def _counts(summary: dict[str, Any]) -> list[Figure]:
    trusted, rejected = summary["seeds_trusted"], summary["seeds_rejected"]
    given = f"{trusted:,} of them given as trusted" if trusted else "one partner for each node"
    counts = [
        ("Matched pairs", f"{summary['matches']:,}", given),
        (
            "No match",
            f"{summary['unmatched_sources']:,}",
            f"source nodes, and {summary['unmatched_targets']:,} target nodes",
        ),
    ]
    if judged := rejected + summary["seeds_kept"]:
        counts.append(("Rejected seeds", f"{rejected:,}", f"of {judged:,} that were not trusted"))
    return counts


def _estimates(summary: dict[str, Any]) -> list[Figure]:
    notes = {
        "precision": "of the matches found are right",
        "recall": "of the true pairs are found",
        "overlap": "of the smaller graph has a partner",
    }
    if interval := summary.get("estimated_precision_interval"):
        notes["precision"] += f" ({' to '.join(dict.fromkeys(map(percent, interval)))})"
    return [
        (f"Estimated {name}", percent(share), note)
        for name, note in notes.items()
        if (share := summary.get(f"estimated_{name}")) is not None
    ]


def _facts(run: Result) -> list[tuple[str, str]]:
    facts = []
    for name, graph in zip(("Source", "Target"), run.problem.graphs, strict=True):
        sizes = {"nodes": graph.size, "edges": len(graph.heads), "relations": len(graph.relations)}
        facts.append((name, ", ".join(f"{size:,} {what}" for what, size in sizes.items() if size)))
    for group, title in MEASURED.items():
        if scores := run.metrics.get(group):
            parts = (f"{name} {scores[key]:.3f}" for key, name in METRICS.items() if key in scores)
            facts.append((title, ", ".join(parts)))
    return [*facts, ("Time", f"{run.info['seconds']:.1f} s")]
