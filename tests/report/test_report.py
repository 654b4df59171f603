import shutil

import polars as pl
import pytest

import alignkit
from alignkit.report import page as page_module
from alignkit.report import render
from alignkit.review.answers import read_answers

pytestmark = pytest.mark.xdist_group("report")
ROWS = "#pairs tbody tr"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    noisy = {"benchmark.noise": 0.4, "benchmark.trusted_fraction": 0.2, "names": "none"}
    return alignkit.train("robust", noisy, out=tmp_path_factory.mktemp("report") / "run")


@pytest.fixture
def page(run, open_report):
    return open_report(run.folder / "report.html")


def shown_pairs(page):
    ids = page.locator(f"{ROWS} span[title]").evaluate_all("cells => cells.map(c => c.title)")
    return list(zip(ids[::2], ids[1::2], strict=True))


def chart_titles(page):
    return set(page.locator("#charts h3").all_inner_texts())


def test_the_summary_comes_first_and_rejected_seeds_next(run, page):
    summary, rejected = run.info["summary"], run.seeds.filter(verdict="rejected")
    counts = [summary[key] for key in ("matches", "unmatched_sources", "seeds_rejected")]
    figures = [*map(str, counts), f"{summary['estimated_precision']:.0%}"]
    assert page.locator(".figures b").all_inner_texts() == figures
    assert shown_pairs(page) == rejected.select("source", "target").head(15).rows()
    links = page.locator(f"{ROWS} .link").evaluate_all("links => links.map(l => l.title)")
    assert links == rejected["suggestion"].head(15).drop_nulls().to_list()
    assert {"Hits@k", "Accuracy by degree", "Calibration"} < chart_titles(page)
    assert "Training loss" not in chart_titles(page)
    assert "acquaintance" in page.locator("#relations tr", has_text="knows").first.inner_text()


def test_threshold_search_and_sort(run, page):
    page.click("#tab-matches")
    page.click("th >> text=Confidence")
    assert page.inner_text(f"{ROWS} .number") == f"{run.matches['confidence'].min():.2f}"
    page.fill("#threshold", "80")
    sure = run.matches.filter(pl.col("confidence") >= 0.8)
    expected = f"{len(sure)} matches, with an expected precision of {sure['confidence'].mean():.1%}"
    assert page.inner_text("#expected").startswith(expected)
    assert page.inner_text("#range").endswith(f"of {len(sure)}")
    page.fill("#search", sure["target"][100].upper())
    assert sure.row(100)[:2] in shown_pairs(page)
    page.fill("#search", "no such node")
    assert not shown_pairs(page)


def test_the_drawing_says_what_explain_says(run, page):
    page.click("#tab-questions")
    for row, (source, target) in enumerate(shown_pairs(page)[:4]):
        page.locator(f"{ROWS} td:first-child").nth(row).click()
        told = run.explain(source, target).candidates.filter(target=target).row(0, named=True)
        chips = page.locator(".chips span").all_inner_texts()
        assert chips[0] == f"{told['agreeing']} agreeing"
        assert sum(map(int, chips[1].split()[:3:2])) == told["conflicting"]
        assert float(chips[3].split()[1][:-1]) == pytest.approx(
            100 * told["name_similarity"], abs=1
        )
        assert page.locator("#why g.agreeing").count() == 2 * min(told["agreeing"], 6)


def test_answers_by_keyboard_outlast_the_page_and_save_as_a_sheet(run, page, open_report, tmp_path):
    pairs = shown_pairs(page)
    page.focus(ROWS)
    for key in "y", "ArrowDown", "n":
        page.keyboard.press(key)
    again = open_report(run.folder / "report.html")
    with again.expect_download() as saved:
        again.click("#save")
    saved.value.save_as(tmp_path / "answers.tsv")
    answers = read_answers(tmp_path / "answers.tsv").drop("place")
    assert answers.rows() == [(*pairs[0], True), (*pairs[2], False)]


def test_users_text_stays_text(open_report, tmp_path):
    ids = [
        "</script><script>fail()</script>",
        "<img src=x onerror=fail()>",
        "<!--",
        "$data",
        "北京 %",
    ]
    edges = pl.DataFrame({"source": ids, "relation": ids, "target": [*ids[1:], ids[0]]})
    path = tmp_path / "<img src=x>.tsv"
    edges.write_csv(path, separator="\t", quote_style="never")
    run = alignkit.align(path, path, trusted=[(name, name) for name in ids], out=tmp_path / "run")
    page = open_report(run.folder / "report.html")
    assert sorted(page.locator(f"{ROWS} td:first-child").all_inner_texts()) == sorted(ids)
    assert path.name in page.inner_text("header")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_a_page_too_large_says_what_it_leaves_out(run, open_report, tmp_path, monkeypatch):
    monkeypatch.setattr(page_module, "MOST_DATA_BYTES", 100_000)
    moved = alignkit.open_run(shutil.copytree(run.folder, tmp_path / "moved"))
    (tmp_path / "small.html").write_text(render(moved), encoding="utf-8")
    page = open_report(tmp_path / "small.html")
    assert len(page.text_content("#data").encode()) <= 100_000
    page.click("#tab-matches")
    assert "matches.tsv has them all" in page.inner_text("#about")
    assert page.inner_text("#expected").startswith(f"{len(run.matches)} matches")


def test_a_trained_run_has_its_curves(open_report, tmp_path):
    quick = {"trainer.rounds": 4, "trainer.steps_per_round": 2, "encoder.dim": 8}
    run = alignkit.train("cpuga", quick, out=tmp_path / "run")
    curves = {"Training loss", "Curriculum: threshold", "Curriculum: prior", "Seeds admitted"}
    assert curves < chart_titles(open_report(run.folder / "report.html"))
    assert len(run.explain(run.candidates["source"][0]).candidates) >= 10
    assert len(run.review(20).read_text().splitlines()) == 21
