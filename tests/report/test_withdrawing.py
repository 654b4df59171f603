"""Rows of a sheet that take an earlier answer back."""

from types import SimpleNamespace

import numpy as np
import polars as pl

from alignkit import Graph, Problem, Seeds
from alignkit.core.problem import Inputs, Truth, no_pairs
from alignkit.entities.knowledge import Knowledge, answered_pairs, withdrawn_pairs
from alignkit.entities.previous import PreviousMerge
from alignkit.results.merged.collection import Collection
from alignkit.review.answers import answers_of, apply_answers, read_sheets

NONE = np.empty(0, np.int32)
GRAPH = Graph(["1", "2", "3"], NONE, NONE, NONE)


def sheet(*rows):
    return pl.DataFrame([row.split() for row in rows], ["source", "target", "answer"], orient="row")


def test_a_withdrawal_cancels_the_rows_before_it_only():
    inputs = Inputs(
        Problem(GRAPH, GRAPH, Seeds(no_pairs(), np.empty(0, bool), np.empty(0))), Truth()
    )
    first = sheet("1 1 yes", "2 2 withdrawn", "3 3 no")
    second = sheet("1 1 Withdrawn", "1 3 yes", "2 2 yes", "9 9 withdrawn")
    applied = apply_answers(inputs, [first, second])
    assert answers_of(applied.problem).equals(sheet("1 3 yes", "2 2 yes", "3 3 no"))
    assert not applied.warnings
    assert not apply_answers(inputs, sheet("1 1 withdrawn")).warnings


def test_an_earlier_merge_does_not_hand_on_what_is_withdrawn():
    collection = Collection({"a": GRAPH, "b": GRAPH})
    known = {"answered": np.array([[0, 3], [1, 4], [2, 5]]), "forbidden": np.array([[2, 5]])}
    earlier = SimpleNamespace(collection=collection, entity=np.arange(6), known=known)
    rows = read_sheets(sheet("a:1 b:1 yes", "b:1 a:1 withdrawn", "a:3 b:3 withdrawn"))
    assert not any(map(len, answered_pairs(collection, rows)))
    today = Knowledge(np.ones(2, bool), no_pairs(), np.empty(0), *[no_pairs()] * 3)
    withdrawn = withdrawn_pairs(collection, rows)
    yes, no, warnings = PreviousMerge(earlier, collection).answers(today, withdrawn)
    assert (yes.tolist(), no.tolist(), warnings) == ([[1, 4]], [], [])
