"""The page of a merge: its figures, what the graphs share, and the entities, least sure first."""

from html import escape
from pathlib import Path
from string import Template
from urllib.parse import quote

import numpy as np
import polars as pl
import scipy.sparse as sp

from alignkit.entities.pairwise import pair_folder
from alignkit.entities.result import MergeResult
from alignkit.results.merged.collection import Collection
from alignkit.results.summary import percent
from alignkit.review.report.markup import ASSETS, Figure, inlined, script_json, summary_parts

OWN = Path(__file__).with_name("assets")
MOST_DATA_BYTES = 9_000_000
LABEL_LENGTH, FIELDS_LENGTH = 120, 160
DIAGONAL = " A graph against itself counts the entities in which it has duplicates."


def render(merge: MergeResult) -> str:
    """The text of report.html."""
    summary = merge.info["summary"]
    return Template((OWN / "page.html").read_text("utf-8")).substitute(
        summary_parts(_figures(merge), merge.info["warnings"], merge.recipe),
        styles=inlined([ASSETS / "page.css", OWN / "page.css"]),
        script=inlined([ASSETS / "common.js", OWN / "page.js"]),
        names=escape(", ".join(merge.collection.names)),
        headline=f"{summary['nodes']:,} nodes form {summary['entities']:,} entities.",
        diagonal=DIAGONAL * any(graph["duplicates"] for graph in merge.info["graphs"]),
        overlaps=_overlaps(merge),
        data=_data(merge),
    )


def _figures(merge: MergeResult) -> list[Figure]:
    summary = merge.info["summary"]
    precision, alone = summary["estimated_precision"], summary["nodes"] - summary["memberships"]
    figures = [
        (
            "Entities of several nodes",
            f"{summary['shared_entities']:,}",
            f"with {summary['memberships']:,} members; {alone:,} nodes stand alone",
        ),
        (
            "Estimated precision",
            "none" if precision is None else percent(precision),
            "of those memberships, trusted ones aside",
        ),
    ]
    if judged := summary["seeds_kept"] + summary["seeds_rejected"]:
        rejected = f"{summary['seeds_rejected']:,}"
        figures.append(("Seed rows that look wrong", rejected, f"of {judged:,}; see seeds.tsv"))
    if since := merge.info.get("previous"):
        note = f"and {since['added']:,} new, {since['removed']:,} gone; see changes.tsv"
        figures.append(("Moved nodes", f"{since['changed']:,}", note))
    if scores := merge.metrics.get("matches"):
        note = (
            f"where a partner is known; {merge.metrics['matches_complete']['f1']:.3f} on all pairs"
        )
        figures.append(("Measured F1", f"{scores['f1']:.3f}", note))
    return figures


def _overlaps(merge: MergeResult) -> str:
    """A table of the entities that two graphs share, each linked to the report of their run."""
    names, owner = merge.collection.names, merge.collection.owner
    counts = sp.csr_array((np.ones(len(owner), int), (merge.clusters, owner)))
    present = (counts > 0).astype(int)
    shared = (present.T @ present).toarray()
    np.fill_diagonal(shared, (counts > 1).sum(0))
    rows = ["".join(f"<th>{escape(title)}</th>" for title in ("Graph", "Nodes", "Alone", *names))]
    for row, graph in enumerate(merge.info["graphs"]):
        cells = [f"{graph['nodes']:,}", f"{graph['nodes'] - graph['memberships']:,}"]
        for column in range(len(names)):
            pair, text = sorted([names[row], names[column]]), f"{shared[row, column]:,}"
            if pair in merge.info["pairs"]:
                page = quote(pair_folder(Path(), (pair[0], pair[1])).as_posix()) + "/report.html"
                text = f'<a href="{page}">{text}</a>'
            cells.append(text if row != column or graph["duplicates"] else "")
        rows.append(f"<th>{escape(graph['name'])}</th>" + "".join(f"<td>{c}</td>" for c in cells))
    return "".join(f"<tr>{row}</tr>" for row in rows)


def _fields(collection: Collection) -> pl.Series:
    """(N,) each node's values other than its main label, by which a reader can compare records."""
    fields = pl.repeat("", collection.size, dtype=pl.String, eager=True)
    for start, graph in zip(collection.starts, collection.graphs.values(), strict=False):
        values = graph.values.with_columns(pl.col("node").cast(pl.Int64) + int(start))
        others = values.filter(values["value"].ne_missing(collection.labels[values["node"]]))
        joined = others.group_by("node").agg(pl.col("value").str.join(" · "))
        fields.scatter(joined["node"], joined["value"])
    return fields


def _data(merge: MergeResult) -> str:
    """The page's JSON, with as many entities as fit."""
    collection = merge.collection
    table = (
        collection.nodes.with_columns(
            entity=merge.entity,
            graph=collection.owner,
            label=collection.labels.str.slice(0, LABEL_LENGTH).fill_null(""),
            fields=_fields(collection).str.slice(0, FIELDS_LENGTH),
            thousandths=np.floor(merge.confidence * 1000).astype(int),
        )
        .with_columns(
            alone=pl.len().over("entity") == 1, least=pl.min("thousandths").over("entity")
        )
        .sort("alone", "least", "entity", "graph", "node")
        .drop("alone", "least")
    )
    while True:
        members = table.to_dict(as_series=False)
        text = script_json(
            {"graphs": collection.names, "nodes": collection.size, "members": members}
        )
        if (size := len(text.encode())) <= MOST_DATA_BYTES:
            return text
        rows = int(0.95 * len(table) * MOST_DATA_BYTES / size)
        table = table.head(rows).filter(pl.col("entity") != table["entity"][rows])
