"""Read filled review sheets, and turn yes into trusted pairs and no into forbidden ones."""

import csv
import hashlib
import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.errors import InputError
from alignkit.graph import Graph
from alignkit.problem import Inputs, Problem, Seeds, among

COLUMNS = ("source", "target", "answer")
WORDS = {"yes": True, "y": True, "true": True, "no": False, "n": False, "false": False}
ANSWERS = pl.Schema(
    {"source": pl.String, "target": pl.String, "answer": pl.Boolean, "place": pl.String}
)


def read_answers(given: Any) -> pl.DataFrame:
    """The answered rows of a sheet, a data frame or a list of those, and the `place` of each."""
    sheets = given if isinstance(given, list | tuple) else [given]
    return pl.DataFrame(
        [row for sheet in sheets for row in _answered(sheet)], ANSWERS, orient="row"
    )


def apply_answers(inputs: Inputs, given: Any) -> Inputs:
    """The inputs with each yes as a trusted seed and each no as a forbidden pair."""
    problem, answers = inputs.problem, read_answers(given)
    ends = _nodes(problem.source, answers, "source"), _nodes(problem.target, answers, "target")
    pairs, said_yes = np.column_stack(ends), answers["answer"].to_numpy()
    _refuse_contradictions(problem, pairs, answers)
    yes, no = np.unique(pairs[said_yes], axis=0), np.unique(pairs[~said_yes], axis=0)

    old = problem.seeds
    stays = ~among(old.pairs, pairs)
    joined = np.r_[old.pairs[stays], yes]
    order = np.lexsort(joined.T[::-1])
    trusted = np.r_[old.trusted[stays], np.ones(len(yes), bool)]
    prior = np.r_[old.prior[stays], np.full(len(yes), np.nan, old.prior.dtype)]
    seeds = Seeds(joined[order], trusted[order], prior[order])

    test, warnings = inputs.truth.test, list(inputs.warnings)
    given_away = np.isin(test[:, 0], yes[:, 0]) | np.isin(test[:, 1], yes[:, 1])
    if given_away.any():
        warnings.append(
            f"{given_away.sum():,} test pairs were answered with yes and are left out of the scores."
        )
    if answers.is_empty():
        warnings.append("The review sheet has no answers. Type yes or no in its answer column.")
    digest = hashlib.sha256(yes.tobytes() + b"no" + no.tobytes()).hexdigest()
    return replace(
        inputs,
        problem=replace(problem, seeds=seeds, forbidden=np.r_[problem.forbidden, no]),
        truth=replace(inputs.truth, test=test[~given_away]),
        hashes={**inputs.hashes, "answers": digest},
        warnings=warnings,
    )


def _answered(sheet: Any) -> Iterator[tuple[str, str, bool, str]]:
    name = str(sheet) if isinstance(sheet, str | Path) else "the answers"
    rows = enumerate(_rows(sheet), 1)
    headers = ([cell.strip(' "').lower() for cell in row] for _, row in rows)
    header = next((names for names in headers if set(COLUMNS) <= set(names)), None)
    if header is None:
        raise InputError(
            f"{name} has no header with the columns source, target and answer. "
            "Start from a sheet that `alignkit review` wrote, and keep its first row."
        )
    if any(header.count(column) > 1 for column in COLUMNS):
        raise InputError(f"{name} has more than one source, target or answer column. Rename one.")
    columns = [header.index(column) for column in COLUMNS]
    for number, row in rows:
        source, target, typed = (row[column] if column < len(row) else "" for column in columns)
        word, place = typed.strip().strip('"').lower(), f"{name}, row {number}"
        if word and word not in WORDS:
            raise InputError(f"{place}: the answer {typed!r} is neither yes, no nor blank.")
        if word:
            yield source, target, WORDS[word], place


def _rows(sheet: Any) -> list[Sequence[str]]:
    """Every cell as text."""
    if not isinstance(sheet, str | Path):
        if not hasattr(sheet, "columns"):
            raise InputError(f"Answers are a path or a data frame, not {type(sheet).__name__}.")
        cells = zip(*([name, *sheet[name]] for name in sheet.columns), strict=True)
        # pandas marks a blank with NaN or NA, the floats and the objects that are no text.
        return [[_text(cell) for cell in row] for row in cells]
    path = Path(sheet)
    try:
        if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
            return _spreadsheet_rows(path)
        text = path.read_text("utf-8-sig")
        header = next((line for line in text.lower().split("\n") if "answer" in line), "")
        separator = max("\t,;", key=header.count)
        quoting = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
        return list(csv.reader(io.StringIO(text), delimiter=separator, quoting=quoting))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 or as xlsx.") from error
    except (OSError, csv.Error) as error:
        raise InputError(f"Cannot read the answers in {path}: {error}") from error


def _text(cell: object) -> str:
    return str(cell) if isinstance(cell, str | int | np.integer | np.bool_) else ""


def _spreadsheet_rows(path: Path) -> list[Sequence[str]]:
    import fastexcel

    try:
        book = fastexcel.read_excel(path.read_bytes())
        frame = book.load_sheet(0, header_row=None, skip_rows=0, dtypes="string").to_polars()
    except fastexcel.FastExcelError as error:
        raise InputError(f"{path} is not a whole spreadsheet. Save it again.") from error
    return list(frame.fill_null("").rows())


def _nodes(graph: Graph, answers: pl.DataFrame, side: str) -> Ints:
    nodes = []
    for name, place in answers.select(side, "place").iter_rows():
        # Spreadsheets put quotes around a cell with a comma or a quote, even between tabs.
        unquoted = name[1:-1].replace('""', '"') if name[:1] == name[-1:] == '"' else name.strip()
        node = graph.index.get(name, graph.index.get(unquoted))
        if node is None:
            raise InputError(
                f"{place}: {name!r} is not a node of the {side} graph. Correct the id or clear the "
                "answer. If a spreadsheet changed the id, review in an xlsx sheet, which keeps it."
            )
        nodes.append(node)
    return np.array(nodes, np.int64)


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
                    f"{spelled(other)} in {where}. Change or remove one of them."
                )
            if yes:
                settled.setdefault(node, (pair, place))
