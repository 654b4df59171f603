"""The page of a run of two graphs."""

from dataclasses import replace
from pathlib import PurePath
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import among, rows_of
from alignkit.core.problem import SIDES
from alignkit.results.result import Result
from alignkit.results.summary import percent
from alignkit.review.index import ResultIndex
from alignkit.review.questions import choose_questions
from alignkit.review.relations import corresponding_relations, relation_name
from alignkit.review.report.charts import charts
from alignkit.review.report.header import Figure, Header
from alignkit.review.report.nodes import namespace
from alignkit.review.report.page import build
from alignkit.review.report.rules import rules_of
from alignkit.review.report.subject import QUESTIONS, Field, Ratings, Subject

MOST_RELATIONS, RELATION_LENGTH = 200, 200
IN_A_MERGE = (
    "This run is one part of a merge, so it takes no answers. "
    'Make your corrections in <a href="../../report.html">the report of the merge</a>.'
)


def render(run: Result) -> str:
    """The text of report.html."""
    titles = _titles(run)
    subject = _subject(ResultIndex(run), titles)
    return build(subject, _header(run, titles), run.info["input_hashes"])


def _titles(run: Result) -> list[str]:
    """The first naming that tells the graphs apart: a merge's, their files' or their IRIs'."""
    paths = [PurePath(run.recipe["data"].get(side) or "") for side in SIDES]
    namings = [
        run.info.get("merge_graphs", [""]),
        [path.name for path in paths],
        ["/".join(path.parts[-2:]) for path in paths],
        [urlsplit(namespace(graph.id_column)).netloc for graph in run.problem.graphs],
    ]
    return list(next((own for own in namings if all(own) and own[0] != own[1]), SIDES))


def _header(run: Result, titles: list[str]) -> Header:
    summary, size = run.info["summary"], run.problem.source.size
    named = "the source" if titles[0] == SIDES[0] else titles[0]
    headline = f"{summary['matches']:,} of the {size:,} nodes of {named} have a match."
    if (precision := summary["estimated_precision"]) is not None:
        headline += f" About {percent(precision)} of those found should be right."
    data = run.recipe["data"]
    files = [PurePath(data[side]).name for side in SIDES if data.get(side)]
    inputs = run.info.get("merge_graphs") or files or ["two graphs given in Python"]
    return Header(
        kind="Alignment",
        inputs=data.get("dataset") or " and ".join(inputs),
        headline=headline,
        figures=[*_counts(summary, titles), *_estimates(summary)],
        graphs=list(zip(titles, run.problem.graphs, strict=True)),
        info=run.info,
        metrics=run.metrics,
        recipe=run.recipe,
        notice=IN_A_MERGE * ("merge_graphs" in run.info),
    )


def _counts(summary: dict[str, Any], titles: list[str]) -> list[Figure]:
    trusted, rejected = summary["seeds_trusted"], summary["seeds_rejected"]
    given = f"{trusted:,} of them given as trusted" if trusted else "one partner for each node"
    alone = [summary[f"unmatched_{side}s"] for side in SIDES]
    shares = ", ".join(f"{count:,} of {title}" for count, title in zip(alone, titles, strict=True))
    counts = [
        ("Matched pairs", f"{summary['matches']:,}", given),
        ("No match", f"{sum(alone):,}", f"nodes: {shares}"),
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


def _subject(index: ResultIndex, titles: list[str]) -> Subject:
    run, problem = index.run, index.problem
    offset = np.array([0, problem.shape[0]])

    def through(pairs: Ints) -> Ints:
        return np.where(pairs < 0, -1, pairs + offset)

    unmatched, nearest = run.unmatched, run.unmatched_pairs
    alone, turned = through(nearest), (unmatched["graph"] == SIDES[1]).to_numpy()
    alone[turned] = alone[turned, ::-1]
    nearness = unmatched["confidence"].to_numpy()
    order = np.argsort(-np.nan_to_num(nearness, nan=-1), kind="stable")
    reasons = unmatched["reason"].unique().sort().to_list()
    reason = np.full(sum(problem.shape), -1, np.int8)
    reason[alone[:, 0]] = unmatched["reason"].cast(pl.Enum(reasons)).to_physical().to_numpy()

    def rate(pairs: Ints) -> Ratings:
        return _ratings(index, pairs - offset, nearest, nearness)

    matches, entity = through(index.matches), np.arange(sum(problem.shape))
    entity[matches[:, 1]] = matches[:, 0]
    rejected = index.seeds[index.rejected]
    suggested = np.c_[rejected[:, 0], run.nodes(1, run.seeds["suggestion"].filter(index.rejected))]
    trusted = problem.seeds.pairs[problem.seeds.trusted]
    compared = ((run.model or {}).get("fields") or {}).get("comparisons", [])
    shares = [] if run.contributions is None else [run.contributions]
    return Subject(
        graphs=list(problem.graphs),
        titles=titles,
        single=np.ones(2, bool),
        names=index.names,
        adjacency=list(index.neighbourhoods.adjacency),
        schema=[Field([c["source"], c["target"]], c.get("kind"), c.get("role")) for c in compared],
        entity=entity,
        lists={
            "matches": matches[::-1],
            "questions": through(choose_questions(index, QUESTIONS)),
            "rejected": through(rejected),
            "suggestions": through(suggested),
            "unmatched": alone[order],
        },
        wanted=[np.random.default_rng(0).permutation(matches)],
        candidates=through(index.candidates[0]),
        rate=rate,
        reasons=[(replace(s, pairs=s.pairs + offset), index.rival_costs(s)) for s in shares],
        trusted=through(trusted[~among(trusted, problem.answered)]),
        answered=through(problem.answered),
        forbidden=through(problem.forbidden),
        rules=rules_of(run, list(problem.graphs)),
        columns={"reason": reason},
        extras={
            "readOnly": "merge_graphs" in run.info,
            "whyUnmatched": reasons,
            "threshold": _threshold(index.confidence),
            "charts": charts(index, titles),
            "relations": _relations(index),
        },
    )


def _ratings(index: ResultIndex, pairs: Ints, nearest: Ints, nearness: Floats) -> Ratings:
    """`nearest` (U, 2) has each unmatched node with its best candidate, at `nearness` (U,)."""
    verdicts, confidence = index.verdicts(pairs)
    candidates, _, scores = index.candidates
    asked = np.zeros(index.problem.shape[0] + 1, bool)
    asked[pairs[:, 0].clip(-1, index.problem.shape[0] - 1)] = True
    candidates, scores = candidates[own := asked[candidates[:, 0]]], scores[own]
    scores = np.append(scores, np.nan)[rows_of(pairs, candidates)]
    others = [scores] if index.run.score_kind == "probability" else []
    found = (nearest[:, 1] >= 0) & (nearest[:, 0] >= 0) & asked[nearest[:, 0]]
    others.append(np.append(nearness[found], np.nan)[rows_of(pairs, nearest[found])])
    for other in others:
        confidence = np.where(np.isnan(confidence), other, confidence)
    return Ratings(verdicts, confidence, scores)


def _relations(index: ResultIndex) -> dict[str, Any]:
    table = corresponding_relations(index.problem, index.matches[index.confidence >= 0.5])
    rows = [
        row | {side: relation_name(row[side])[:RELATION_LENGTH] for side in SIDES}
        for row in table.head(MOST_RELATIONS).to_dicts()
    ]
    return {"rows": rows, "total": len(table)}


def _threshold(confidence: Floats) -> dict[str, Any]:
    """At each hundredth of confidence, how many matches reach it and how many should be right."""
    rising = np.sort(confidence)
    count = len(rising) - np.searchsorted(rising, np.arange(101) / 100)
    return {"count": count, "right": np.r_[0, np.cumsum(rising[::-1])][count].tolist()}
