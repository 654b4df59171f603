"""A panel for each metric, with one standard deviation as error bars."""

from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from matplotlib import rc_context
from matplotlib.figure import Figure

MARKERS = "osD^vP*"
STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}


@rc_context(STYLE)
def draw_search(summary: pl.DataFrame, keys: list[str], metric: str, path: Path) -> None:
    """A panel for each key, since a search's combinations lie on no grid."""
    columns, rows = min(3, len(keys)), ceil(len(keys) / 3)
    figure = Figure((max(5.5, 4 * columns), 3.1 * rows + 0.6), dpi=130, layout="constrained")
    for number, key in enumerate(keys, start=1):
        axes = figure.add_subplot(rows, columns, number, xlabel=key, ylabel=metric)
        numbers = summary[key].cast(pl.Float64, strict=False).to_numpy()
        across = summary[key].to_list() if np.isnan(numbers).any() else numbers
        axes.scatter(across, summary[metric].to_numpy())
        if 0 < 20 * numbers.min() <= numbers.max():
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")  # the usual one writes mathematics
            axes.minorticks_off()
        axes.grid(axis="y", alpha=0.3)
    figure.savefig(path)


@rc_context(STYLE)
def draw(summary: pl.DataFrame, keys: list[str], metrics: list[str], path: Path) -> None:
    """The first key with numbers for values, or else the first key, runs along x."""
    if not keys:
        summary, keys = summary.with_columns(recipe=pl.lit("")), ["recipe"]
    numeric = [k for k in keys if not summary[k].cast(pl.Float64, strict=False).has_nulls()]
    across = (numeric or keys)[0]
    others = [key for key in keys if key != across]
    ticks = summary[across].unique(maintain_order=True).to_list()
    places = np.array([float(tick) for tick in ticks] if numeric else range(len(ticks)), float)
    summary = summary.with_columns(x=pl.col(across).replace_strict(ticks, places))
    series = summary.partition_by(others, as_dict=True) if others else {(): summary}

    columns = ceil(len(metrics) / ceil(len(metrics) / 3))
    rows = ceil(len(metrics) / columns)
    figure = Figure((max(5.5, 4 * columns), 3.1 * rows + 0.6), dpi=130, layout="constrained")
    for number, metric in enumerate(metrics, start=1):
        axes = figure.add_subplot(rows, columns, number, title=metric, xlabel=across)
        for place, (values, points) in enumerate(series.items()):
            points = points.sort("x")
            aside = 0 if numeric else 0.5 * ((place + 0.5) / len(series) - 0.5)
            axes.errorbar(
                points["x"].to_numpy() + aside,
                points[metric].to_numpy(),
                points[f"{metric}.std"].to_numpy(),
                marker=MARKERS[place % len(MARKERS)],
                linestyle="-" if numeric else "none",
                capsize=3,
                label=", ".join(map(str, values)),
            )
        if not numeric:
            axes.set_xlim(-0.5, len(ticks) - 0.5)
        elif places.min() > 0 and places.max() >= 20 * places.min():
            axes.set_xscale("log")
        axes.set_xticks(places, ticks)
        if len("".join(ticks)) > 30:
            axes.set_xticklabels(ticks, rotation=25, ha="right")
        axes.minorticks_off()
        axes.grid(axis="y", alpha=0.3)
    if others:
        handles, labels = figure.axes[0].get_legend_handles_labels()
        title = ", ".join(others)
        figure.legend(
            handles, labels, title=title, loc="outside lower center", ncols=3, frameon=False
        )
    figure.savefig(path)
