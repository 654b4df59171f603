"""True answers, however many, cost at most .01 of F1."""

import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from benchmarks.answers import claimed, f1, run, sheet_of, true_answers, truth_of
from benchmarks.suite.cases import Link, Merge
from benchmarks.suite.tasks import groups

pytestmark = pytest.mark.slow


def households(rng, count):
    """People who share a surname, a street and a phone with up to two others."""

    def words(size, among):
        syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
        return rng.choice(["".join(rng.choice(syllables, 3)) for _ in range(among)], size)

    homes = pl.DataFrame(
        {
            "last_name": words(count, count // 2),
            "street": [f"{rng.integers(1, 200)} {word} road" for word in words(count, count // 3)],
            "town": words(count, 12),
            "phone": [f"0{number}" for number in rng.integers(10**8, 10**9, count)],
        }
    )
    people = homes[np.arange(count).repeat(rng.integers(1, 4, count))]
    born = np.datetime64("1940-01-01") + rng.integers(0, 25_000, len(people))
    people = people.with_columns(first_name=words(len(people), 80), born=born.astype(str))
    return people.with_row_index("entity")


def spoiled(rng, people, prefix):
    """A fifth of the cells are blank, and a tenth have lost a letter."""

    def cell(text):
        chance, at = rng.random(), rng.integers(len(text))
        return None if chance < 0.2 else text[:at] + text[at + 1 :] if chance < 0.3 else text

    columns = {column.name: list(map(cell, column)) for column in people.drop("entity")}
    ids = [f"{prefix}{number}" for number in rng.permutation(len(people))]
    return pl.DataFrame({"id": ids, **columns, "entity": people["entity"]})


def made_up(kind, rng, folder):
    people = households(rng, 200)
    a, b = (spoiled(rng, people.filter(rng.random(len(people)) < 0.7), side) for side in "ab")
    for name, table in {"a": a, "b": b, "table": pl.concat([a, b])}.items():
        table.drop("entity").write_csv(folder / f"{name}.csv")
    if kind == "two tables":
        truth = a.join(b, "entity").select("id", "id_right").rows()
        return Link(folder / "a.csv", folder / "b.csv", truth)
    return Merge([folder / "table.csv"], pl.concat([a, b]).select("entity", node="id"))


def corrections(found, truth, rng):
    """Up to ten wrong matches and ten missed ones, as someone who skips the right ones gives."""
    some = [sorted(pairs) for pairs in (found - truth, truth - found)]
    rows = [(*own[at], own[at] in truth) for own in some for at in rng.permutation(len(own))[:10]]
    return pl.DataFrame(rows, ["source", "target", "answer"], orient="row")


def check(case, rng, folder):
    first, truth = run(case, folder / "first"), truth_of(case)
    before, answers = f1(claimed(first), truth), true_answers(case, sheet_of(first, 200))
    assert before > 0.2 and 0 < answers["answer"].sum() < len(answers)
    some = {
        "a few": answers.head(int(rng.integers(1, 6))),
        "a dozen at random": answers.sample(14, seed=int(rng.integers(1000))),
        "only noes": answers.filter(~pl.col("answer")).head(20),
        "only yeses": answers.filter("answer").head(20),
        "only corrections": corrections(claimed(first), truth, rng),
        "all": answers,
    }
    after = {
        name: f1(claimed(run(case, folder / name, rows)), truth) for name, rows in some.items()
    }
    assert min(after.values()) >= before - 0.01, (before, after)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", ["two tables", "one table"])
def test_on_households(tmp_path, kind, seed):
    rng = np.random.default_rng(seed)
    check(made_up(kind, rng, tmp_path), rng, tmp_path)


@pytest.mark.skipif("ALIGNKIT_DATA" not in os.environ, reason="needs the data folder")
@pytest.mark.parametrize(("group", "task"), [("tables", "agencies"), ("entities", "notebooks")])
def test_on_the_suite(tmp_path, group, task):
    [case] = groups(Path(os.environ["ALIGNKIT_DATA"]))[group][task]()
    check(case, np.random.default_rng(0), tmp_path)
