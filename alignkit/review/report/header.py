"""The parts of the page that are plain HTML: the headline, the figures and the facts of the run."""

from dataclasses import dataclass
from html import escape
from typing import Any

import yaml

from alignkit.core.graph import Graph

Figure = tuple[str, str, str]  # its name, its value and a note
NOTABLE_GAP = 0.01  # between two measured precisions

#: What each group of metrics.json judges.
PROTOCOLS = {
    "all_nodes": "ranked among all nodes",
    "test_nodes": "ranked among the test pairs' nodes only",
}
MEASURED = {
    "matches": "Pairs whose true partner is known",
    "matches_complete": "All pairs, with any unlisted one counted as wrong",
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


@dataclass(frozen=True)
class Header:
    """All is plain text but `notice` and `section`: HTML for above and below the lists."""

    kind: str
    inputs: str
    headline: str
    figures: list[Figure]
    graphs: list[tuple[str, Graph]]
    info: dict[str, Any]
    metrics: dict[str, Any]
    recipe: dict[str, Any]
    notice: str = ""
    section: str = ""

    def html(self) -> dict[str, str]:
        """The HTML for those placeholders of page.html that need no script."""
        texts = {
            "kind": self.kind,
            "inputs": self.inputs,
            "headline": self.headline,
            "belief": _belief(self.metrics),
            "recipe": yaml.safe_dump(self.recipe, sort_keys=False, allow_unicode=True),
        }
        return {name: escape(text) for name, text in texts.items()} | {
            "figures": "".join(
                f"<div><dt>{name}</dt><dd><b>{value}</b><small>{escape(note)}</small></dd></div>"
                for name, value, note in [*self.figures, *self._measured()]
            ),
            "warnings": "".join(f"<li>{escape(text)}</li>" for text in self.info["warnings"]),
            "facts": "".join(f"<dt>{escape(a)}</dt><dd>{escape(b)}</dd>" for a, b in self._facts()),
            "notice": self.notice,
            "section": self.section,
        }

    def _measured(self) -> list[Figure]:
        if not (scores := self.metrics.get("matches")):
            return []
        note = f"of the pairs whose true partner is known; recall {scores['recall']:.1%}"
        return [("Measured precision", f"{scores['precision']:.1%}", note)]

    def _facts(self) -> list[tuple[str, str]]:
        facts = []
        for name, graph in self.graphs:
            sizes = graph.size, len(graph.heads), len(graph.relations)
            counts = zip(sizes, ("nodes", "edges", "relations"), strict=True)
            facts.append((name, ", ".join(f"{size:,} {what}" for size, what in counts if size)))
        for group, title in MEASURED.items():
            if scores := self.metrics.get(group):
                own = (
                    f"{name} {scores[key]:.3f}" for key, name in METRICS.items() if key in scores
                )
                facts.append((title, ", ".join(own)))
        return [*facts, ("Time", f"{self.info['seconds']:.1f} s")]


def _belief(metrics: dict[str, Any]) -> str:
    """Which of the two measured precisions to believe, where they differ."""
    if not metrics.get("matches") or not metrics.get("matches_complete"):
        return ""
    known, complete = (metrics[group]["precision"] for group in ("matches", "matches_complete"))
    if known - complete < NOTABLE_GAP:
        return ""
    return (
        f"Two precisions were measured: {known:.1%} on the nodes whose true partner is known, and "
        f"{complete:.1%} if every pair that the known ones leave out counts as wrong. Believe "
        f"{complete:.1%} only if the known pairs are all there are. If they are a part, as they "
        f"usually are, believe {known:.1%}, as an upper bound: it cannot see the mistakes among "
        "nodes that have no partner."
    )
