import json
from functools import cache

import numpy as np
import polars as pl
import pytest
import typer
from typer.testing import CliRunner

import alignkit
from alignkit import InputError
from alignkit.cli import audit as command
from alignkit.core.pairs import among
from alignkit.review.audit import Claims, audit, claims_of_run, write_sample
from alignkit.review.evaluation.sample import sample_precision

pytestmark = pytest.mark.xdist_group("review")


def read_sheet(path):
    return pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False)


def filled(path, answers):
    sheet = read_sheet(path)
    words = pl.Series([*answers, *[None] * (len(sheet) - len(answers))], dtype=pl.String)
    sheet.with_columns(answer=words).write_csv(path, separator="\t", quote_style="never")
    return path


def audited(*words):
    app = typer.Typer()
    app.command()(command.command)
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def test_the_interval_of_a_large_result_is_clopper_and_pearsons():
    interval = sample_precision(45, 50, 10**6)["precision_interval"]
    assert interval == pytest.approx([0.7819, 0.9667], abs=1e-4)


def test_a_sample_of_all_leaves_no_doubt():
    assert sample_precision(45, 50, 50)["precision_interval"] == [0.9, 0.9]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("total", "wrong", "size"), [(1265, 170, 50), (5000, 50, 100), (60, 30, 40), (400, 120, 10)]
)
def test_intervals_cover_the_truth_wherever_the_mistakes_lie(tmp_path, total, wrong, size):
    """The wrong pairs stand together, so a draw that favours some places would miss."""
    pairs = np.arange(total).repeat(2).reshape(-1, 2)

    def describe(drawn):
        return pl.DataFrame(drawn.astype(str), ["source", "target"]).with_columns(confidence=0.9)

    claims, truth = Claims(pairs, describe, None, tmp_path), 1 - wrong / total
    interval = cache(lambda right: sample_precision(right, size, total)["precision_interval"])
    paths = (write_sample(claims, size, tmp_path / f"{seed}.tsv", seed) for seed in range(1000))
    rights = [(read_sheet(path)["source"].cast(int) >= wrong).sum() for path in paths]
    low, high = np.array(list(map(interval, rights))).T
    assert np.mean((low <= truth) & (truth <= high)) >= 0.95
    assert np.mean(rights) / size == pytest.approx(truth, abs=0.015)
    assert np.mean(high - low) < 2 / np.sqrt(size)


def test_a_filled_sample_gives_the_precision_to_audit_and_evaluate(run, tmp_path):
    audited(run.folder, "--sample", 50, "--out", path := tmp_path / "sample.tsv")
    drawn, seeds = run.pairs(read_sheet(path)), run.problem.seeds
    assert len(np.unique(drawn, axis=0)) == among(drawn, run.pairs(run.matches)).sum() == 50
    assert not among(drawn, seeds.pairs[seeds.trusted]).any()
    filled(path, ["yes"] * 45 + ["no"] * 5)
    found = json.loads(audited(run.folder, "--answers", path, "--json"))
    low, high = found["precision_interval"]
    assert 0.78 < low < found["precision"] == 0.9 < high < 0.97
    assert run.evaluate(path) == {"matches": found}
    assert alignkit.evaluate(run.matches, path)["matches"]["precision"] == 0.9


def test_a_no_counts_against_a_match_in_any_test_file(run):
    seeds = run.seeds.select("source")
    found = run.matches.join(seeds, "source", "anti").head(10).select("source", "target")
    missed = (
        run.candidates.filter(rank=3).join(found, "source", "anti").join(seeds, "source", "anti")
    )
    labels = pl.concat([found, missed.select("source", "target").head(1)])
    scores = run.evaluate(labels.with_columns(match=pl.Series([1] * 8 + [0, 0, 1])))["matches"]
    assert scores["recall"] == pytest.approx(8 / 9)
    assert scores["precision"] in (pytest.approx(8 / 10), pytest.approx(8 / 11))


def test_the_noes_of_a_sheet_count_when_it_is_given_as_the_test(tmp_path):
    names = [
        "".join(np.random.default_rng(n).choice(list("abcdefghiklmno"), 12)) for n in range(20)
    ]
    table = pl.DataFrame({"id": [f"n{n}" for n in range(20)], "name": names})
    sheet = table[:10].select(source="id", target="id", answer=pl.Series(["yes"] * 8 + ["no"] * 2))
    run = alignkit.align(table, table, test=sheet, out=tmp_path / "run")
    assert run.metrics["matches"]["precision"] == 0.8
    sheet = sheet.with_columns(source="a:" + pl.col("source"), target="b:" + pl.col("target"))
    merge = alignkit.merge({"a": table, "b": table}, test=sheet, duplicates="a", out=tmp_path / "m")
    assert merge.metrics["matches"]["precision"] == 0.8


def test_what_is_no_random_sample_is_pointed_out(run, tmp_path, caplog):
    claims = claims_of_run(run)
    with pytest.raises(InputError, match="no sample"):
        audit(claims, filled(run.review(5, tmp_path / "review.tsv"), ["yes"] * 5))
    path = write_sample(claims, 9, tmp_path / "sample.tsv")
    with pytest.raises(InputError, match="answers none"):
        audit(claims, path)
    assert audit(claims, filled(path, ["yes", "no"]))["answered"] == 2 and not caplog.text
    audit(claims, filled(path, ["yes", None, "no"]))
    assert "1 rows were skipped (the first: line 3)" in caplog.text


@pytest.mark.slow
def test_a_merge_is_audited_by_its_pairs(tmp_path):
    rng = np.random.default_rng(0)
    names = ["".join(rng.choice(list("abcdefghiklmno"), 12)) for _ in range(30)]
    tables = {
        name: pl.DataFrame({"id": range(30), "name": names, "code": [n[::-1] for n in names]})
        for name in "abc"
    }
    merge = alignkit.merge(tables, out=tmp_path / "merge")
    assert "20 of the 90 pairs" in audited(merge.folder, "--sample", 20)
    sheet = read_sheet(path := merge.folder / "audit.tsv")
    assert sheet["source_code"].equals(sheet["target_name"].str.reverse())
    filled(path, ["yes"] * 15 + ["no"] * 5)
    found = json.loads(audited(merge.folder, "--answers", path, "--json"))
    assert (found["precision"], found["pairs"]) == (0.75, 90)
    assert merge.evaluate(path) == {"matches": found}
