import json
import zipfile

import polars as pl
import pytest

import alignkit
from alignkit import InputError
from alignkit.core.pairs import among

pytestmark = pytest.mark.xdist_group("review")


def read_sheet(path):
    return pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False)


def write_known(run, path):
    source, target = run.problem.source.ids, run.problem.target.ids
    seeds = run.problem.seeds.pairs
    known = [*run.truth.test, *seeds[among(seeds, run.truth.known)]]
    path.write_text("".join(f"{source[u]}\t{target[v]}\n" for u, v in known))
    return path


def test_answers_reach_the_next_run_and_are_not_asked_again(run, rerun, cli, tmp_path):
    sheet = read_sheet(run.review(60, tmp_path / "sheet.tsv"))
    assert len(sheet) == sheet["source"].n_unique() == 60
    right = among(run.pairs(sheet), run.truth.known)
    assert 0 < right.sum() < 60
    filled = sheet.with_columns(answer=pl.Series(["yes" if yes else "no" for yes in right]))
    filled.write_csv(tmp_path / "sheet.tsv", separator="\t", quote_style="never")

    second, pair = rerun(tmp_path / "sheet.tsv", tmp_path / "second"), ["source", "target"]
    assert second.matches.join(filled, pair)["answer"].to_list() == ["yes"] * right.sum()
    assert second.candidates.join(filled, pair).is_empty()
    assert read_sheet(second.review(10_000)).join(filled, pair).is_empty()
    kept = second.folder / "answers.tsv"
    assert sorted(read_sheet(kept).rows()) == sorted(filled[*pair, "answer"].rows())
    assert f"--answers {kept}" in cli("review", second.folder).stdout


def test_a_sheet_is_never_overwritten(run, cli):
    first = run.review(3)
    first.write_text("typed")
    assert run.review(3) != first
    refused = cli("review", run.folder, "--budget", 3, "--out", first)
    assert (refused.returncode, first.read_text()) == (2, "typed")
    assert "may hold answers" in refused.stderr


@pytest.mark.parametrize(("budget", "name"), [(0, "a.tsv"), (5, "a.pdf"), (5, "absent/a.tsv")])
def test_a_bad_request_writes_nothing(run, tmp_path, budget, name):
    with pytest.raises(InputError):
        run.review(budget, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_ids_stay_text_in_a_sheet(tmp_path, caplog):
    ids = ["=1+1", "007", "1.0", "@home", "=cmd|x"]
    edges = pl.DataFrame({"source": ids, "target": [*ids[1:], ids[0]]})
    run = alignkit.align(edges, edges, [(name, name) for name in ids], out=tmp_path / "run")
    path = run.review(5, tmp_path / "sheet.xlsx")
    assert sorted(pl.read_excel(path)["source"]) == sorted(ids)
    assert b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
    text = read_sheet(run.review(5))
    assert sorted(text["source"]) == sorted(ids)
    assert "'=cmd|x" in text["source_name"]
    assert ".xlsx" in caplog.text


def test_evaluating_a_run_gives_its_metrics(run, cli, tmp_path):
    known = write_known(run, tmp_path / "known.tsv")
    metrics = json.loads(cli("evaluate", run.folder, "--test", known, "--json").stdout)
    for group in "all_nodes", "test_nodes", "matches":
        assert metrics[group] == run.metrics[group]
    as_pairs = alignkit.evaluate(run.folder / "matches.tsv", known)
    assert as_pairs["matches_complete"] == metrics["matches_complete"]


def test_evaluating_another_tools_pairs(tmp_path):
    (tmp_path / "out.csv").write_text(
        "source,target,score\na,x,5\na,y,-1\nb,y,2\nb,z,2\nb,z,1\nq,x,9\n"
    )
    metrics = alignkit.evaluate(tmp_path / "out.csv", [("a", "x"), ("b", "y"), ("c", "w")])
    assert metrics["all_nodes"]["source_to_target"]["mrr"] == pytest.approx((1 + 1 / 1.5) / 3)
    assert metrics["all_nodes"]["target_to_source"]["hits@1"] == pytest.approx(1 / 3)
    assert metrics["test_nodes"]["target_to_source"]["hits@1"] == pytest.approx(2 / 3)
    assert metrics["matches"] == pytest.approx({"precision": 0.5, "recall": 2 / 3, "f1": 4 / 7})
    assert metrics["matches_complete"]["precision"] == 0.4


def test_same_as_is_read_either_way_round(tmp_path):
    same = "<http://www.w3.org/2002/07/owl#sameAs>"
    (tmp_path / "out.nt").write_text(f"<a:1> {same} <b:1> .\n<b:2> {same} <a:2> .\n")
    metrics = alignkit.evaluate(tmp_path / "out.nt", [("a:1", "b:1"), ("a:2", "b:2")])
    assert metrics["matches"]["f1"] == 1


def test_swapped_columns_are_named_and_can_be_set(tmp_path):
    (tmp_path / "out.tsv").write_text("x\ta\ny\tb\n")
    test = [("a", "x"), ("b", "y")]
    with pytest.raises(InputError, match="swapped"):
        alignkit.evaluate(tmp_path / "out.tsv", test)
    metrics = alignkit.evaluate(tmp_path / "out.tsv", test, pairs_columns="target,source")
    assert metrics["matches"]["f1"] == 1
