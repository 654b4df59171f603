"""The lesson of answers, on made-up decisions whose truth is known."""

from itertools import islice

import numpy as np
import pytest
from scipy.special import expit

from alignkit.fields.agglomeration import Barriers, agglomerate, agglomerate_firmly, history
from alignkit.fields.teaching import Decisions, Lesson
from alignkit.review.telling import telling

CLEAN, SPOUSES, MOVERS, NEAR, STRANGERS = range(5)
KIND = np.repeat(np.arange(5), [900, 60, 60, 100, 2000])


@pytest.fixture
def decisions():
    """The model matches the first three kinds. The first comparison is of given names."""
    rng = np.random.default_rng(0)
    ratios = np.array([[3, 3, 3, 3], [-1, 3, 3, 3], [3, 3, -1, -1], [1, 1, 1, -1], [-1] * 4])
    odds = np.array([12, 6, 5, -2, -9])[KIND] + rng.normal(0, 0.5, len(KIND))
    return Decisions(odds, ratios[KIND] + rng.normal(0, 0.2, (len(KIND), 4)), odds, 1 + 0 * odds)


def matched_after(decisions, rows, yes):
    """The share of each kind that is matched under the lesson, once that has been stored."""
    lesson = Lesson.from_json(decisions.taught(np.array(rows), np.array(yes)).to_json())
    matched = lesson.corrected(decisions.log_odds, decisions.ratios) > 0
    return (np.bincount(KIND, matched) / np.bincount(KIND)).round(1).tolist()


def test_a_few_noes_part_all_spouses_and_nobody_else(decisions):
    rows = np.flatnonzero(KIND == SPOUSES)[:5]
    assert matched_after(decisions, rows, [False] * 5) == [1, 0, 1, 0, 0]


def test_a_sheet_finds_the_kinds_that_the_model_has_wrong(decisions):
    rows = list(islice(telling(decisions, 30), 30))
    assert len(set(rows)) == 30 and {SPOUSES, MOVERS, NEAR} <= set(KIND[rows[:15]])
    yes = np.isin(KIND[rows], [CLEAN, MOVERS, NEAR])
    assert matched_after(decisions, rows, yes) == [1, 0, 1, 1, 0]


def test_answers_that_the_model_expected_change_little(decisions):
    rows = np.arange(0, len(KIND), 60)
    lesson = decisions.taught(rows, decisions.log_odds[rows] > 0)
    after = lesson.corrected(decisions.log_odds, decisions.ratios)
    assert np.abs(expit(after) - expit(decisions.log_odds)).max() < 0.05


@pytest.mark.parametrize(("kind", "word"), [(CLEAN, False), (NEAR, True)])
def test_corrections_alone_do_not_overturn_their_like(decisions, kind, word):
    rows = np.flatnonzero(kind == KIND)[:10]
    assert matched_after(decisions, rows, [word] * 10) == [1, 1, 1, 0, 0]


def test_each_pair_is_traced_to_the_join_that_decided_it():
    pairs = np.array([[0, 1], [2, 3], [0, 2], [1, 3], [3, 4], [4, 5]])
    sums = np.c_[np.ones(6), [9, 7, 1, 3, -4, 0]]
    given = np.array([0, 1, 2, 3, 4, 4]), pairs, sums, lambda sums, _: sums[:, 1] / sums[:, 0]
    free = Barriers(pairs[:0], [], np.full(6, -1))
    joins, sizes, decided = history(*given, free)
    assert agglomerate(*given, free).tolist() == [0, 0, 0, 0, 4, 4] and decided[-1] == -1
    assert joins[decided[:-1], 1].tolist() == [9, 7, 4, 4, -4]
    assert sizes[decided[:-1]].prod(1).tolist() == [1, 1, 4, 4, 8]


def test_a_weak_join_of_groups_puts_only_the_lesser_in_doubt():
    pairs = np.array([[0, 1], [1, 2], [3, 4], [2, 3]])
    sums, free = np.c_[np.ones(4), [90, 80, 70, 1]], Barriers(pairs[:0], [], np.full(5, -1))
    groups, chance = agglomerate_firmly(np.arange(5), pairs, sums, lambda sums, _: sums[:, 1], free)
    assert not groups.any() and chance.round(1).tolist() == [1, 1, 1, 0.7, 0.7]
