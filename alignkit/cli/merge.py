"""`alignkit merge`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from alignkit.cli.train import RECIPE_HELP, Answers, Cluster, Jobs, Out, Previous, Refit, Resume

if TYPE_CHECKING:
    from alignkit.entities.merge import Merge


def command(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="GRAPH... [KEY=VALUE]...",
            help="Graphs, and recipe keys to change. graphs.NAME.KEY says how to read one graph.",
        ),
    ],
    seeds: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Entities that may be wrong: entity, graph, node."),
    ] = None,
    trusted: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Entities known to be right.")
    ] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Entities to score the result on.")
    ] = None,
    answers: Answers = None,
    duplicates: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A graph that may hold duplicates. May be repeated."),
    ] = None,
    recipe: Annotated[str, typer.Option(metavar="RECIPE", help=RECIPE_HELP)] = "robust",
    previous: Previous = None,
    refit: Refit = False,
    jobs: Jobs = 1,
    cluster: Cluster = None,
    out: Out = None,
    resume: Resume = False,
) -> None:
    """Find one set of entities in several graphs, or the duplicates in one."""
    from alignkit.entities.api import merge

    # A database's URL may have an = too, but only after its ://.
    overrides = [w for w in words if re.match(r"[^:=]*=", w) and not Path(w).exists()]
    found = merge(
        [word for word in words if word not in overrides],
        seeds,
        trusted=trusted,
        test=test,
        answers=answers or None,
        duplicates=duplicates or (),
        recipe=recipe,
        overrides=overrides,
        previous=previous,
        refit=refit,
        out=out,
        resume=resume,
        jobs=jobs,
        cluster=cluster,
    )
    typer.echo(_summary(found))


def _summary(merge: "Merge") -> str:
    from alignkit.results.summary import percent

    found, since = merge.info["summary"], merge.info.get("previous")
    lines = [
        f"{found['nodes']:,} nodes form {found['entities']:,} entities, of which "
        f"{found['shared_entities']:,} have several nodes."
    ]
    if found["estimated_precision"] is not None:
        lines.append(
            f"Estimated precision of the memberships: {percent(found['estimated_precision'])}."
        )
    counts = {kind: found[f"seeds_{kind}"] for kind in ("trusted", "kept", "rejected")}
    if any(counts.values()):
        lines.append(f"Seed rows: {', '.join(f'{n:,} {kind}' for kind, n in counts.items())}.")
    if since:
        lines.append(
            f"Since the previous merge, {since['added']:,} nodes were added, {since['removed']:,} "
            f"were removed and {since['changed']:,} are in another entity."
        )
    for key, what in ("matches", "pairs with a known partner"), ("matches_complete", "all pairs"):
        if m := merge.metrics.get(key):
            scores = f"precision {m['precision']:.3f}  recall {m['recall']:.3f}  F1 {m['f1']:.3f}"
            lines.append(f"Against the known entities, {what + ':':<28}{scores}")
    lines += [f"Note: {warning}" for warning in merge.info["warnings"]]
    lines += [
        f"Finished in {merge.info['seconds']:.1f} s. The results are in {merge.folder}:",
        "  report.html   start here",
        "  entities.tsv  each node's entity, and how sure that is",
        *["  changes.tsv   what changed, and why"] * bool(since),
        *["  retired.tsv   the entity ids that are gone, and their successors"] * bool(since),
        *["  pairs/        the run of each two graphs"] * (merge.folder / "pairs").is_dir(),
    ]
    return "\n".join(lines)
