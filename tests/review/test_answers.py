from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from alignkit import Graph, InputError, Problem, Seeds
from alignkit.core.problem import Inputs, Truth
from alignkit.review.answers import answers_of, apply_answers

HEADER = "source\ttarget\tanswer\n"


@pytest.fixture
def apply(tmp_path):
    none = np.empty(0, np.int32)
    source = Graph(["a", "007", "Paris, Texas", "d"], none, none, none)
    target = Graph(["w", "=1+1", "y", "z"], none, none, none)
    pairs = np.array([[0, 0], [2, 2], [3, 3]])
    seeds = Seeds(pairs, np.array([True, False, False]), np.array([np.nan, 0.3, 0.6]))
    inputs = Inputs(Problem(source, target, seeds), Truth(test=np.array([[1, 1]])))

    def call(*sheets, **changes):
        paths = [tmp_path / f"sheet{i}.tsv" for i in range(len(sheets))]
        for path, sheet in zip(paths, sheets, strict=True):
            if isinstance(sheet, str):
                path.write_bytes(sheet.encode())
        given = [p if isinstance(s, str) else s for p, s in zip(paths, sheets, strict=True)]
        return apply_answers(replace(inputs, problem=replace(inputs.problem, **changes)), given)

    return call


def check(inputs):
    seeds = inputs.problem.seeds
    assert seeds.pairs.tolist() == [[0, 0], [1, 1], [3, 3]]
    assert seeds.trusted.tolist() == [True, True, False]
    assert seeds.prior[2] == 0.6
    assert inputs.problem.forbidden.tolist() == [[2, 2]]
    assert len(inputs.truth.test) == 0


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "007\t=1+1\tyes\nParis, Texas\ty\tno\nd\tz\t\n",
        "\ufeffSource\tTarget\tAnswer\r\n007\t=1+1\t Y \r\n\r\nParis, Texas\ty\tNO\r\nd\tz\r\n",
        HEADER + '007\t=1+1\tTRUE\n"Paris, Texas"\ty\tn\n007\t=1+1\tYes\n',
        'note,answer,target,source\n"sure, 100%",Yes,=1+1,007\n,No,y,"Paris, Texas"\n,,,\n',
        "Checked on Monday\nsource;target;answer\n007;=1+1;1\nParis, Texas;y;0\n",
    ],
)
def test_sheets_as_people_save_them(apply, text):
    check(apply(text))


def test_several_sheets_and_frames(apply):
    first = HEADER + "007\t=1+1\tyes\n"
    rows = {"source": ["Paris, Texas", "d"], "target": ["y", "z"]}
    check(apply(first, pl.DataFrame(rows | {"answer": [False, None]})))
    check(apply(first, pd.DataFrame(rows | {"answer": ["no", np.nan]})))


def test_xlsx_with_text_and_boolean_answers(apply, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        rows = [HEADER.split(), ["007", "=1+1", True], ["Paris, Texas", "y", "No"], ["d", "z"]]
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    check(apply(tmp_path / "a.xlsx"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "a\tw\tyes\nd\tz\tmaybe\n", "line 3: 'maybe' is no answer"),
        ("source\ttarget\na\tw\n", "source, target and answer"),
        (HEADER + "7\t=1+1\tyes\n", "line 2: '7' is not a node of the source"),
        (HEADER + "d\t\tyes\n", "line 2: 'yes' needs a source and a target"),
        (HEADER + "d\tz\tno\nd\tz\tyes\n", "line 2: no to 'd' = 'z' contradicts .* line 3"),
        (HEADER + "d\tz\tyes\n007\tz\tyes\n", "line 3: yes to '007' = 'z' contradicts"),
        (HEADER + "a\tw\tno\n", "contradicts 'a' = 'w' in the trusted pairs"),
    ],
)
def test_bad_sheets_name_the_place(apply, text, message):
    with pytest.raises(InputError, match=message):
        apply(text)


@pytest.mark.parametrize("rows", ["", "d\tz\t\n"])
def test_an_unfilled_sheet_changes_nothing_and_says_so(apply, rows):
    inputs = apply(HEADER + rows)
    assert len(inputs.problem.seeds) == 3
    assert "no answers" in inputs.warnings[0]


def test_a_row_with_a_deleted_node_is_left_out_with_a_warning(apply):
    inputs = apply(HEADER + "007\t=1+1\tyes\nd\tgone\tyes\nParis, Texas\ty\tno\n")
    check(inputs)
    assert "1 of 3 answers" in inputs.warnings[0]
    assert "line 3: 'gone' is not a node of the target" in inputs.warnings[0]


def test_the_problem_remembers_the_answers_and_no_other_settled_pair(apply):
    sheet = HEADER + "a\tw\tyes\n007\t=1+1\tyes\nParis, Texas\ty\tno\n"
    carried = answers_of(apply(sheet, forbidden=np.array([[3, 1]])).problem)
    assert carried.rows() == [("007", "=1+1", "yes"), ("Paris, Texas", "y", "no")]
    check(apply(carried))


def test_a_yes_overrules_a_known_non_match(apply):
    inputs = apply(HEADER + "d\ty\tyes\n", forbidden=np.array([[3, 1], [3, 2]]))
    assert inputs.problem.forbidden.tolist() == [[3, 1]]
    assert "overrules 1" in inputs.warnings[0]
