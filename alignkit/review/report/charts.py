"""The numbers behind each chart. assets/charts.js draws them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import among
from alignkit.review.evaluation import metrics
from alignkit.review.index import ResultIndex
from alignkit.review.report.header import PROTOCOLS

Chart = dict[str, Any]
Series = dict[str, tuple[Iterable[Any], Iterable[float]]]
MOST_POINTS = 200
CUTOFFS = (1, 2, 3, 5, 10, 20, 30)
#: Bands, by their lower ends.
DEGREES = {"0-1": 0, "2": 2, "3-4": 3, "5-8": 5, "9-16": 9, "17-32": 17, "33+": 33}
MATCH_BANDS = {
    "<.5": 0,
    ".5-.7": 0.5,
    ".7-.9": 0.7,
    ".9-.99": 0.9,
    ".99-.999": 0.99,
    ".999+": 0.999,
}
SEED_BANDS = {"<.01": 0, ".01-.1": 0.01, ".1-.5": 0.1, ".5-.9": 0.5, ".9-.99": 0.9, ".99+": 0.99}


def charts(index: ResultIndex, titles: list[str]) -> list[Chart]:
    run = index.run
    found = index.confidence[run.problem.free(0)[index.matches[:, 0]]]
    judged = run.seeds["confidence"].filter(run.seeds["verdict"] != "trusted").to_numpy()
    drawn = [
        histogram(
            "matches", "Trusted pairs aside. The doubtful are on the left.", found, MATCH_BANDS
        ),
        histogram(
            "seeds", "Two peaks mean that right and wrong were told apart.", judged, SEED_BANDS
        ),
        *_training(run.history),
    ]
    if len(run.truth.test):
        drawn += [_hits(run.ranks), _by_degree(index, titles[0]), _calibration(index, titles[0])]
    return [chart for chart in drawn if chart["series"]]


def _chart(title: str, note: str, axes: tuple[str, str], series: Series, **style: Any) -> Chart:
    """Points that are not finite are left out, and so is a series with none."""
    points = {
        name: [(x, round(float(y), 6)) for x, y in zip(*columns, strict=True) if np.isfinite(y)]
        for name, columns in series.items()
    }
    shown = {name: own for name, own in points.items() if own}
    return {"title": title, "note": note, "axes": axes, "series": shown, **style}


def _means(groups: Ints, values: Floats, size: int) -> Floats:
    counts = np.bincount(groups, minlength=size)
    return np.bincount(groups, values, size) / np.where(counts, counts, np.nan)


def histogram(what: str, note: str, confidence: Floats, bands: dict[str, float]) -> Chart:
    counts, _ = np.histogram(confidence, [*bands.values(), 1])
    series: Series = {what: (bands, counts)} if len(confidence) else {}
    axes = "confidence", f"{what} (log scale)"
    return _chart(f"Confidence of the {what}", note, axes, series, bars=True, scale="log")


def _training(history: list[dict[str, float]]) -> list[Chart]:
    if len(history) < 2:
        return []
    rounds = np.unique(np.linspace(0, len(history) - 1, MOST_POINTS).astype(int)).tolist()

    def curve(title: str, note: str, key: str, unit: str) -> Chart:
        points = [i + 1 for i in rounds], [history[i].get(key, np.nan) for i in rounds]
        return _chart(title, note, ("round", unit), {key: points})

    return [
        curve("Training loss", "The encoder's mean loss in each round.", "loss", "loss"),
        curve(
            "Curriculum: threshold", "The noise handler's bar for a seed.", "threshold", "threshold"
        ),
        curve("Curriculum: prior", "The estimated share of right seeds.", "prior", "share"),
        curve("Seeds admitted", "Untrusted seeds believed after each round.", "admitted", "seeds"),
    ]


def _hits(ranks: Floats) -> Chart:
    series: Series = {
        PROTOCOLS[protocol]: (map(str, CUTOFFS), [np.mean(both <= k) for k in CUTOFFS])
        for protocol, both in zip(metrics.PROTOCOLS, ranks, strict=True)
    }
    if (ranks <= 1).all():
        series = {}  # a flat line at 1 adds nothing to the figure
    note = "How often a test pair's partner is among the best k. The axis is zoomed in."
    return _chart("Hits@k", note, ("k", "share of test pairs"), series, scale="zoomed")


def _by_degree(index: ResultIndex, source: str) -> Chart:
    degrees = index.neighbourhoods.adjacency[0].degrees[index.run.truth.test[:, 0]]
    bands = np.digitize(degrees, list(DEGREES.values())) - 1
    hits = _means(bands, (index.run.ranks[0] <= 1).mean(0), len(DEGREES))
    series: Series = {"Hits@1": (DEGREES, hits)} if np.ptp(bands) else {}
    note, axes = "Test pairs, ranked among all nodes.", (f"neighbours in {source}", "Hits@1")
    return _chart("Accuracy by degree", note, axes, series, bars=True, scale="share")


def _calibration(index: ResultIndex, source: str) -> Chart:
    truth, matches = index.run.truth, index.matches
    right = among(matches, truth.known).astype(float)
    judged = {
        "all matches but seeds; an unlisted one counts as wrong": ~among(matches, index.seeds),
        f"only matches whose node of {source} has a test pair": np.isin(
            matches[:, 0], truth.test[:, 0]
        ),
    }
    series: Series = {}
    for name, rows in judged.items():
        confidence = index.confidence[rows]
        used, bands = np.unique(np.minimum(confidence * 10, 9).astype(int), return_inverse=True)
        x, y = (_means(bands, values, len(used)) for values in (confidence, right[rows]))
        series[name] = x.tolist(), y
    note = "A true confidence lies on the grey diagonal."
    axes = "confidence", "share that is right"
    return _chart("Calibration", note, axes, series, scale="share", diagonal=True)
