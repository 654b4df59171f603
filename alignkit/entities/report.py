"""The page of a merge."""

from dataclasses import replace
from html import escape
from pathlib import Path
from urllib.parse import quote

import numpy as np
import scipy.sparse as sp

from alignkit.arrays import Floats, Ints
from alignkit.core.pairs import among, first_rows, grouped, rows_of
from alignkit.entities.review import chosen_links
from alignkit.fields.agglomeration import components
from alignkit.model.matching import Contributions
from alignkit.results.folder import pair_folder
from alignkit.results.result import Result
from alignkit.results.summary import percent
from alignkit.review.index import VERDICTS, node_names
from alignkit.review.neighbours import Adjacency
from alignkit.review.reasons import REAL_RIVAL, contested, rival_costs
from alignkit.review.report.charts import MATCH_BANDS, histogram
from alignkit.review.report.header import Figure, Header
from alignkit.review.report.page import build
from alignkit.review.report.rules import rules_of
from alignkit.review.report.subject import QUESTIONS, Field, Ratings, Subject, thousandths
from alignkit.search.scores import places

LINKS = 3  # of each node that the page holds: within its entity, and as many outside it
DIAGONAL = " A graph against itself counts the entities in which it has duplicates."
LINKED = " A linked number leads to the run of those two graphs."


def render(merge: Result) -> str:
    """The text of report.html."""
    summary, names = merge.info["summary"], merge.collection.names
    subject = _subject(merge)
    header = Header(
        kind="Merge",
        inputs=", ".join(names),
        headline=f"{summary['nodes']:,} records form {summary['entities']:,} entities.",
        figures=_figures(merge, len(subject.lists["rejected"])),
        graphs=list(merge.collection.graphs.items()),
        info=merge.info,
        metrics=merge.metrics,
        recipe=merge.recipe,
        section=_overlaps(merge),
    )
    return build(subject, header, merge.info["input_hashes"])


def _figures(merge: Result, rejected: int) -> list[Figure]:
    summary = merge.info["summary"]
    members, precision = summary["memberships"], summary["estimated_precision"]
    figures = [
        (
            "Entities of several records",
            f"{summary['shared_entities']:,}",
            f"with {members:,} records",
        ),
        ("Alone", f"{summary['nodes'] - members:,}", "records, each an entity by itself"),
    ]
    if seeds := len(merge.known["seeds"]):
        figures.append(("Rejected seeds", f"{rejected:,}", f"of {seeds:,} pairs; see seeds.tsv"))
    if since := merge.info.get("previous"):
        note = f"and {since['added']:,} new, {since['removed']:,} gone; see changes.tsv"
        figures.append(("Moved records", f"{since['changed']:,}", note))
    if precision is not None:
        note = "of the records that were joined belong in their entity, trusted ones aside"
        figures.append(("Estimated precision", percent(precision), note))
    return figures


def _overlaps(merge: Result) -> str:
    """A table of the entities that two graphs share, with a link to their run if there is one."""
    names, owner, runs = merge.collection.names, merge.collection.owner, _pair_runs(merge)
    counts = sp.csr_array((np.ones(len(owner), int), (merge.clusters, owner)))
    present = (counts > 0).astype(int)
    shared = (present.T @ present).toarray()
    np.fill_diagonal(shared, (counts > 1).sum(0))
    rows = ["".join(f"<th>{escape(title)}</th>" for title in ("", "Records", "Alone", *names))]
    for row, graph in enumerate(merge.info["graphs"]):
        cells = [f"{graph['nodes']:,}", f"{graph['nodes'] - graph['memberships']:,}"]
        for column in range(len(names)):
            text = f"{shared[row, column]:,}"
            if folder := runs.get((min(row, column), max(row, column))):
                text = f'<a href="{quote(folder.as_posix())}/report.html">{text}</a>'
            cells.append(text if row != column or graph["duplicates"] else "")
        rows.append(f"<th>{escape(graph['name'])}</th>" + "".join(f"<td>{c}</td>" for c in cells))
    note = DIAGONAL * any(graph["duplicates"] for graph in merge.info["graphs"]) + LINKED * bool(
        runs
    )
    table = "".join(f"<tr>{row}</tr>" for row in rows)
    return (
        '<section><h2>Shared entities</h2><div class="card">'
        f'<p class="note">The entities that each two graphs have in common.{note}</p>'
        f'<div class="scroll" tabindex="0"><table id="overlaps">{table}</table></div>'
        "</div></section>"
    )


def _pair_runs(merge: Result) -> dict[tuple[int, int], Path]:
    """The finished runs in the merge's folder, by the numbers of their graphs."""
    number = merge.collection.names.index
    folders = {
        (number(one), number(other)): pair_folder(Path(), (one, other))
        for one, other in merge.info.get("pairs", [])
    }
    return {
        at: own
        for at, own in folders.items()
        if Path(merge.folder or "", own, "run.json").is_file()
    }


def _subject(merge: Result) -> Subject:
    collection, known, entity = merge.collection, merge.known, merge.entity
    names, graphs = collection.names, list(collection.graphs.values())
    seeds, rules = known["seeds"], rules_of(merge, graphs)
    # The fields that tell most come first: those that several graphs have, and the individual.
    schema = sorted(
        merge.info.get("schema", []),
        key=lambda one: (len(one["columns"]) < 2, one["role"] != "individual"),
    )
    doubtful = np.argsort(merge.confidence, kind="stable")
    is_alone = np.bincount(entity)[entity] == 1
    entities = doubtful[~is_alone[doubtful]]
    entities = entities[np.sort(np.unique(entity[entities], return_index=True)[1])]
    ranked = entities, doubtful[is_alone[doubtful]], np.random.default_rng(0).permutation(entities)
    found = merge.confidence[~is_alone & (merge.confidence < 1)]
    chart = histogram("memberships", "Trusted records aside.", found, MATCH_BANDS)
    return Subject(
        graphs=graphs,
        titles=names,
        single=np.array([not graph["duplicates"] for graph in merge.info["graphs"]]),
        names=list(map(node_names, graphs)),
        adjacency=list(map(Adjacency, graphs)),
        schema=[
            Field([f["columns"].get(n, []) for n in names], f["kind"], f["role"], f["name"])
            for f in schema
        ],
        entity=entity,
        lists={
            "questions": np.sort(chosen_links(merge, QUESTIONS)[0].astype(np.int64), axis=1),
            "rejected": seeds[entity[seeds[:, 0]] != entity[seeds[:, 1]]],
        },
        wanted=[nodes[:, None] for nodes in ranked],
        candidates=_best_links(merge),
        rate=lambda pairs: _ratings(merge, pairs),
        reasons=_reasons(merge),
        trusted=np.concatenate([_given_as_trusted(merge), *(rule.pairs for rule in rules)]),
        answered=known["answered"],
        forbidden=known["forbidden"],
        rules=rules,
        columns={"confidence": thousandths(merge.confidence)},
        extras={
            "merge": {"entities": len(entities), "alone": int(is_alone.sum())},
            "charts": [chart] * bool(chart["series"]),
        },
    )


def _best_links(merge: Result) -> Ints:
    """(C, 2) each node with its strongest links, within its entity and outside it."""
    links = merge.links
    both = np.r_[links.pairs, links.pairs[:, ::-1]]
    inside = merge.entity[both[:, 0]] == merge.entity[both[:, 1]]
    groups = grouped(np.c_[both[:, 0], inside])[1]
    order = np.lexsort((-np.tile(links.probability, 2), groups))
    return both[order[places(groups[order]) < LINKS]]


def _ratings(merge: Result, pairs: Ints) -> Ratings:
    together, known = merge.entity[pairs[:, 0]] == merge.entity[pairs[:, 1]], merge.known
    cases = {
        "answered no": among(pairs, known["forbidden"]),
        "trusted": among(pairs, known["trusted"]),
        "rejected seed": among(pairs, known["seeds"]) & ~together,
        "kept seed": among(pairs, known["seeds"]),
        "match": together,
    }
    verdicts = np.select(list(cases.values()), list(map(VERDICTS.index, cases)))
    link = np.append(merge.links.probability, np.nan)[rows_of(pairs, merge.links.pairs)]
    return Ratings(verdicts, link, np.full(len(pairs), np.nan))


def _reasons(merge: Result) -> list[tuple[Contributions, Floats]]:
    """The merge's own shares of its links' log-odds, or else those of its pairwise runs."""
    own, links, collection = merge.contributions, merge.links, merge.collection
    found = [] if own is None else [own]
    for graphs, folder in _pair_runs(merge).items() if own is None else ():
        if (shares := Result(Path(merge.folder or "", folder)).contributions) is not None:
            pairs = np.sort(shares.pairs + collection.starts[list(graphs)], axis=1)
            # A pair of one graph comes in both directions, and the surer counts.
            order = np.argsort(-shares.values.sum(1), kind="stable")
            rows = order[first_rows(pairs[order])]
            found.append(replace(shares, pairs=pairs[rows], values=shares.values[rows]))
    likely = links.pairs[links.probability >= REAL_RIVAL]
    return [
        (
            shares,
            rival_costs(shares, contested(shares.pairs, likely, collection.owner, merge.entity)),
        )
        for shares in found
    ]


def _given_as_trusted(merge: Result) -> Ints:
    """A merge that did not store them has them among the certain pairs that no answers imply."""
    known = merge.known
    if "given" in known:
        return known["given"]
    yes = known["answered"][~among(known["answered"], known["forbidden"])]
    groups = components(merge.collection.size, yes)[known["trusted"]]
    return known["trusted"][groups[:, 0] != groups[:, 1]]
