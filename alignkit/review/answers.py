"""Read filled review sheets, and turn yes into trusted pairs and no into forbidden ones."""

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.errors import InputError
from alignkit.core.graph import Graph
from alignkit.core.pairs import among, distinct
from alignkit.core.problem import SIDES, Inputs, Problem, Seeds
from alignkit.core.registry import Registry
from alignkit.io.readers.columns import PAIRS, plain
from alignkit.io.readers.load import Loader
from alignkit.io.readers.options import DataOptions
from alignkit.io.readers.table import Table

COLUMNS = ("source", "target", "answer")
YES, NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
WITHDRAWN = "withdrawn"


def read_answers(
    given: Any, data: DataOptions | None = None, registry: Registry | None = None
) -> pl.DataFrame:
    """The answered rows of a sheet, a data frame or a list of those, and the `place` of each."""
    return _standing(read_sheets(given, data, registry))


def read_sheets(
    given: Any, data: DataOptions | None = None, registry: Registry | None = None
) -> pl.DataFrame:
    """The same with the rows that withdraw a pair's earlier answers, whose `answer` is null."""
    data, registry = data or DataOptions(), registry or Registry()
    sheets = given if isinstance(given, list | tuple) else [given]
    loaders = (Loader(data, {"answers": sheet}, registry) for sheet in sheets)
    return pl.concat(_answered(loader.table("answers", PAIRS)) for loader in loaders)


def apply_answers(
    inputs: Inputs, given: Any, data: DataOptions | None = None, registry: Registry | None = None
) -> Inputs:
    """The inputs with each yes as a trusted seed and each no as a forbidden pair."""
    if isinstance(given, list | tuple) and not given:
        return inputs
    problem, answers = inputs.problem, read_sheets(given, data, registry)
    withdrawn = answers.filter(pl.col("answer").is_null()).select(SIDES).unique(maintain_order=True)
    pairs, answers, warnings = _resolved(problem, _standing(answers))
    said_yes = answers["answer"].to_numpy()
    _refuse_contradictions(problem, pairs, answers)
    yes, no = np.unique(pairs[said_yes], axis=0), np.unique(pairs[~said_yes], axis=0)

    old = problem.seeds
    stays = ~among(old.pairs, pairs)
    joined = np.r_[old.pairs[stays], yes]
    order = np.lexsort(joined.T[::-1])
    trusted = np.r_[old.trusted[stays], np.ones(len(yes), bool)]
    prior = np.r_[old.prior[stays], np.full(len(yes), np.nan, old.prior.dtype)]
    seeds = Seeds(joined[order], trusted[order], prior[order])

    overruled = among(problem.forbidden, yes)
    if overruled.any():
        warnings.append(f"A yes overrules {overruled.sum():,} of the known non-matches.")
    forbidden = distinct(np.r_[problem.forbidden[~overruled], no])
    # A yes to a pair that is trusted anyway cannot be taken back, so it is not offered again.
    answered = distinct(np.r_[problem.answered, yes[~among(yes, old.pairs[old.trusted])], no])

    test = inputs.truth.test
    given_away = np.isin(test[:, 0], yes[:, 0]) | np.isin(test[:, 1], yes[:, 1])
    if given_away.any():
        warnings.append(
            f"{given_away.sum():,} test pairs were answered with yes and are not scored."
        )
    if answers.is_empty() and withdrawn.is_empty():
        warnings.append("The review sheet has no answers. Type yes or no in its answer column.")
    digest = hashlib.sha256(yes.tobytes() + b"no" + no.tobytes()).hexdigest()
    dropped = {"answers": {WITHDRAWN: withdrawn.to_dict(as_series=False)}} if len(withdrawn) else {}
    return replace(
        inputs,
        dropped=inputs.dropped | dropped,
        problem=replace(problem, seeds=seeds, forbidden=forbidden, answered=answered),
        truth=replace(inputs.truth, test=test[~given_away]),
        hashes={**inputs.hashes, "answers": digest},
        warnings=[*inputs.warnings, *warnings],
    )


def answers_of(problem: Problem) -> pl.DataFrame:
    """The answers that a problem was given, as the rows of a review sheet."""
    pairs = problem.answered
    ends = {
        name: graph.id_column.gather(nodes)
        for name, graph, nodes in zip(SIDES, problem.graphs, pairs.T, strict=True)
    }
    words = pl.Series(np.where(among(pairs, problem.forbidden), "no", "yes"), dtype=pl.String)
    return pl.DataFrame(ends | {"answer": words}).sort(SIDES)


def without_withdrawn(answers: pl.DataFrame, inputs: Inputs) -> pl.DataFrame:
    """An earlier run's answers, less those that the sheets of these inputs withdraw."""
    withdrawn = inputs.dropped.get("answers", {}).get(WITHDRAWN)
    return answers.join(pl.DataFrame(withdrawn), SIDES, "anti") if withdrawn else answers


def _standing(answers: pl.DataFrame) -> pl.DataFrame:
    """The rows that no later row withdraws."""
    return answers.filter(pl.col("answer").is_null().cum_sum(reverse=True).over(SIDES) == 0)


def _answered(table: Table) -> pl.DataFrame:
    names = [plain(name) for name in table.names or []]
    if any(names.count(column) != 1 for column in COLUMNS):
        raise table.file.error(
            "a review sheet needs one column each named source, target and answer. Start from a "
            "sheet that `alignkit review` wrote, and keep its first row."
        )
    table = table.where(table.text(names.index("answer")).is_not_null())
    source, target, typed = (table.text(names.index(column)) for column in COLUMNS)
    words = typed.str.to_lowercase()
    unknown = ~words.is_in([*YES, *NO, WITHDRAWN])
    table.refuse(unknown, typed, "is no answer. Type yes or no, or leave it blank")
    table.refuse(source.is_null() | target.is_null(), typed, "needs a source and a target")
    said = words.is_in(YES).set(words == WITHDRAWN, None)
    columns = {"source": source, "target": target, "answer": said}
    place = f"{table.file.name}, line " + table.lines.cast(pl.String)
    return pl.DataFrame(columns | {"place": place})


def _resolved(problem: Problem, answers: pl.DataFrame) -> tuple[Ints, pl.DataFrame, list[str]]:
    """The pairs and rows whose nodes still exist, and a warning about the other rows."""
    pairs = np.c_[
        _nodes(problem.source, answers["source"]), _nodes(problem.target, answers["target"])
    ]
    known = (pairs >= 0).all(1)
    if known.all():
        return pairs, answers, []
    row, side = np.argwhere(pairs < 0)[0].tolist()
    cause = (
        f"{answers['place'][row]}: {answers[SIDES[side]][row]!r} is not a node of the "
        f"{SIDES[side]} graph."
    )
    hint = "If a spreadsheet changed the id, review in an xlsx sheet, which keeps it."
    if not known.any():
        raise InputError(f"{cause} No answer can be used: check the sheet and the graphs. {hint}")
    lost = f"Left out {(~known).sum():,} of {len(known):,} answers for an unknown node."
    return pairs[known], answers.filter(known), [f"{lost} {cause} {hint}"]


def _nodes(graph: Graph, ids: pl.Series) -> Ints:
    """Each id's node, or -1."""

    def node(name: str) -> int:
        # Spreadsheets put quotes around a cell with a comma or a quote, even between tabs.
        unquoted = name[1:-1].replace('""', '"') if name[:1] == name[-1:] == '"' else name
        return graph.index.get(name, graph.index.get(unquoted, -1))

    return np.fromiter(map(node, ids), np.int64)


def _refuse_contradictions(problem: Problem, pairs: Ints, answers: pl.DataFrame) -> None:
    """A node has one partner, and a pair is not both right and wrong."""
    trusted = problem.seeds.pairs[problem.seeds.trusted].tolist()
    settled = {
        (side, pair[side]): (pair, "the trusted pairs") for pair in trusted for side in (0, 1)
    }
    rows = zip(pairs.tolist(), answers["answer"], answers["place"], strict=True)

    def spelled(pair: list[int]) -> str:
        return f"{problem.source.ids[pair[0]]!r} = {problem.target.ids[pair[1]]!r}"

    for pair, yes, place in sorted(rows, key=lambda row: not row[1]):
        for node in enumerate(pair):
            other, where = settled.get(node, (None, ""))
            if other and (other == pair) != yes:
                raise InputError(
                    f"{place}: {'yes' if yes else 'no'} to {spelled(pair)} contradicts "
                    f"{spelled(other)} in {where}. Change or remove one of them. A sheet saved "
                    "from a report holds the earlier answers too, so it needs no other."
                )
            if yes:
                settled.setdefault(node, (pair, place))
