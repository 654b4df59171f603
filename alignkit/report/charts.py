"""The numbers behind each chart. assets/charts.js draws them."""

from typing import Any

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import among
from alignkit.evaluation.metrics import PROTOCOLS
from alignkit.review.findings import Findings

Chart = dict[str, Any]
MOST_POINTS = 200
DEGREES = {"0-1": 0, "2": 2, "3-4": 3, "5-8": 5, "9-16": 9, "17-32": 17, "33+": 33}


def charts(findings: Findings) -> list[Chart]:
    run = findings.run
    drawn = [
        _histogram(
            "Confidence of the matches",
            "How many fall in each band, trusted pairs aside.",
            findings.confidence[run.problem.free(0)[findings.matches[:, 0]]],
        ),
        _histogram(
            "Confidence of the seeds",
            "Two peaks mean that right and wrong were told apart.",
            run.seeds["confidence"].filter(run.seeds["verdict"] != "trusted").to_numpy(),
        ),
        *_training(run.history),
    ]
    if len(run.truth.test):
        drawn += [_hits(run.ranks), _by_degree(findings), _calibration(findings)]
    return [chart for chart in drawn if chart["series"]]


def _chart(
    title: str, note: str, x_label: str, x: list[Any], series: dict[str, Any], **style: bool
) -> Chart:
    """A series with no finite value is left out."""
    values = {name: np.array(numbers, float).round(6) for name, numbers in series.items()}
    shown = {
        name: [number if np.isfinite(number) else None for number in numbers.tolist()]
        for name, numbers in values.items()
        if np.isfinite(numbers).any()
    }
    return {"title": title, "note": note, "x_label": x_label, "x": x, "series": shown, **style}


def _means(groups: Ints, values: Floats, size: int) -> Floats:
    counts = np.bincount(groups, minlength=size)
    return np.bincount(groups, values, size) / np.where(counts, counts, np.nan)


def _histogram(title: str, note: str, confidence: Floats) -> Chart:
    counts, edges = np.histogram(confidence, 20, (0, 1))
    series = {"pairs": counts} if len(confidence) else {}
    return _chart(title, note, "confidence", (edges[1:] - 0.025).tolist(), series, bars=True)


def _training(history: list[dict[str, float]]) -> list[Chart]:
    if len(history) < 2:
        return []
    rounds = np.unique(np.linspace(0, len(history) - 1, MOST_POINTS).astype(int)).tolist()

    def curves(title: str, note: str, *keys: str) -> Chart:
        series = {key: [history[i].get(key, np.nan) for i in rounds] for key in keys}
        return _chart(title, note, "round", [i + 1 for i in rounds], series)

    return [
        curves("Training loss", "The encoder's mean loss in each round.", "loss"),
        curves("Curriculum: threshold", "The noise handler's bar for a seed.", "threshold"),
        curves("Curriculum: prior", "The estimated share of right seeds.", "prior"),
        curves("Seeds admitted", "Untrusted seeds believed after each round.", "admitted"),
    ]


def _hits(ranks: Floats) -> Chart:
    cutoffs = list(range(1, 31))
    series = {
        protocol: [np.mean(both <= k) for k in cutoffs]
        for protocol, both in zip(PROTOCOLS, ranks, strict=True)
    }
    note = "Test pairs ranked among the best k, in both directions."
    return _chart("Hits@k", note, "k", cutoffs, series, shares=True)


def _by_degree(findings: Findings) -> Chart:
    run = findings.run
    degrees = findings.neighbourhoods.links[0].degrees[run.truth.test[:, 0]]
    bands = np.digitize(degrees, list(DEGREES.values())) - 1
    series = {"Hits@1": _means(bands, (run.ranks[0] <= 1).mean(0), len(DEGREES))}
    note = "Hits@1 on the test pairs, among all nodes."
    x_label = "neighbours of the source node"
    return _chart(
        "Accuracy by degree", note, x_label, list(DEGREES), series, bars=True, shares=True
    )


def _calibration(findings: Findings) -> Chart:
    test = findings.run.truth.test
    judged = np.isin(findings.matches[:, 0], test[:, 0])
    confidence, right = findings.confidence[judged], among(findings.matches[judged], test)
    used, bands = np.unique(np.minimum(confidence * 10, 9).astype(int), return_inverse=True)
    x = _means(bands, confidence, len(used)).tolist()
    series = {"share right": _means(bands, right.astype(float), len(used))}
    note = "The share of test matches that are right. Ideal is dashed."
    return _chart("Calibration", note, "confidence", x, series, shares=True, diagonal=True)
