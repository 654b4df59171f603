"""What the report shows, lists and finds."""

import polars as pl
import pytest

import alignkit
from alignkit.results.summary import percent
from alignkit.review.report import page as page_module
from alignkit.review.report import render

pytestmark = pytest.mark.xdist_group("report")
PAGE = 14


@pytest.fixture
def page(demo, open_report):
    return open_report(demo)


def chart_titles(page):
    return set(page.locator("#charts h3").all_inner_texts())


def ring(tmp_path, ids, relations=None, name="ring.tsv"):
    """A ring of these ids, aligned with itself from one trusted pair and the rest as seeds."""
    edges = {"source": ids, "relation": relations or ids, "target": [*ids[1:], ids[0]]}
    pl.DataFrame(edges).write_csv(path := tmp_path / name, separator="\t", quote_style="never")
    pairs = [(node, node) for node in ids]
    return alignkit.align(path, path, pairs[1:], trusted=pairs[:1], out=tmp_path / "run")


def test_the_summary_comes_first_and_rejected_seeds_next(demo, page, listed):
    summary, rejected = demo.info["summary"], demo.seeds.filter(verdict="rejected")
    counts = [str(summary[key]) for key in ("matches", "unmatched_sources", "seeds_rejected")]
    shares = [percent(summary[f"estimated_{key}"]) for key in ("precision", "recall", "overlap")]
    assert page.locator(".figures b").all_inner_texts() == counts + shares
    rows = [
        (u, v) for u, *ends in rejected["source", "target", "suggestion"].rows() for v in ends if v
    ]
    assert listed(page) == rows[:PAGE]
    assert "acquaintance" in page.locator("#relations tr", has_text="knows").first.inner_text()


def test_charts_and_measures_say_what_they_show(demo, page):
    assert {"Hits@k", "Accuracy by degree", "Calibration"} < chart_titles(page)
    assert all(page.locator("#charts .y-label").all_inner_texts())
    assert page.locator("#charts .y-label").count() == len(chart_titles(page))
    bars = page.locator("figure", has_text="Confidence of the matches").locator(".value")
    found = len(demo.matches) - demo.info["summary"]["seeds_trusted"]
    assert sum(map(int, bars.all_text_contents())) == found
    facts = page.inner_text(".facts")
    assert (
        f"all known pairs\nprecision {demo.metrics['matches_complete']['precision']:.3f}" in facts
    )
    assert f"has a test pair\nprecision {demo.metrics['matches']['precision']:.3f}" in facts
    assert "all_nodes" not in page.inner_text("main")


def test_no_estimate_is_rounded_up_to_certainty(trams):
    run = alignkit.open_run(trams.folder)
    run.info["summary"]["estimated_precision"] = 0.9968
    assert "About 99.6% of those" in render(run)


def test_threshold_and_order(demo, page, listed):
    page.click("#tab-matches")
    assert listed(page) == demo.matches["source", "target"].reverse().head(PAGE).rows()
    page.fill("#threshold", "80")
    sure = demo.matches.filter(pl.col("confidence") >= 0.8)
    count, *_, precision = page.inner_text("#expected").partition("%")[0].split()
    assert int(count) == len(sure)
    assert 0 <= 100 * sure["confidence"].mean() - float(precision) < 0.1
    assert page.inner_text("#range").endswith(f"of {len(sure)}")
    page.select_option("#order", "confidence")
    page.click("#next")
    assert listed(page) == sure["source", "target"].slice(PAGE, PAGE).rows()


def test_nodes_with_no_match_are_listed_for_both_graphs(demo, page, listed):
    page.click("#tab-unmatched")
    assert page.inner_text("#tab-unmatched") == f"No match {len(demo.unmatched)}"
    assert len(set(listed(page))) == PAGE
    for side, graph in enumerate(["source", "target"]):
        page.select_option("#graph", str(side))
        nodes = demo.unmatched.filter(graph=graph).head(PAGE)
        ends = ["candidate", "node"] if side else ["node", "candidate"]
        assert listed(page) == nodes.select(ends).rows()
        assert page.inner_text("#range").endswith(f"of {len(demo.unmatched.filter(graph=graph))}")
        tags = page.locator(".pair .rating small").all_inner_texts()
        assert tags == [f"no match: {reason}" for reason in nodes["reason"]]
        assert "has no match" in page.inner_text("#evidence")
    page.fill("#search", nodes["node"][3])
    assert listed(page)[0] == nodes["candidate", "node"].row(3)


def test_the_evidence_is_what_explain_gives(demo, page, listed):
    page.click("#tab-questions")
    page.fill("#other-targets input", demo.matches["target"][300])
    page.click("#other-targets .partner >> nth=0")  # a pair that the run never considered
    for _ in range(4):
        [pair] = listed(page, "#current")
        told = demo.explain(*pair)
        for status in "agreeing", "conflicting", "unmatched":
            headings = page.locator(f"#neighbours .{status} h5").all_inner_texts()
            shown = sum(int(heading.split()[0]) for heading in headings)
            assert shown == len(told.neighbours.filter(status=status))
        shares = dict(told.contributions.rows()) | {"Total": told.contributions["log_odds"].sum()}
        bars = page.locator("#contributions li").all_inner_texts()
        assert bool(bars) == bool(len(told.contributions))
        for feature, value in (bar.replace("\N{MINUS SIGN}", "-").split("\n") for bar in bars):
            assert float(value) == pytest.approx(shares[feature], abs=0.11)
        page.keyboard.press("ArrowDown")


def test_search_ignores_accents_and_punctuation_and_puts_exact_names_first(
    open_report, listed, tmp_path
):
    ids = [
        "AS Saint-Étienne",
        "Saint-Étienne-de-Bolton",
        "Saint-Étienne",
        "Besançon",
        "Łódź",
        "O'Hare",
    ]
    page = open_report(ring(tmp_path, ids, relations=list("123456")))
    expected = {
        "saint etienne": ids[2::-1],
        "BESANCON": ids[3:4],
        "lodz": ids[4:5],
        "ohare": ids[5:],
    }
    for query, found in (expected | {"bolton saint": ids[1:2], "paris": []}).items():
        page.fill("#search", query)
        assert [source for source, _ in listed(page)] == found
    page.fill("#search", "besancon")
    assert "in: relation #3" in page.inner_text("#neighbours")


def test_users_text_stays_text(open_report, save, tmp_path):
    ids = [
        "</script><script>fail()</script>",
        "<img src=x onerror=fail()>",
        "<!--",
        "$data",
        "北京 %",
        '5" disk',
    ]
    page = open_report(ring(tmp_path, ids, name="<img src=x>.tsv"))
    page.click("#tab-matches")
    assert sorted(page.locator(".name:first-child").all_inner_texts()) == sorted(ids)
    for _ in ids:
        page.keyboard.press("y")
    assert save(page) == {(node, node): True for node in ids[1:]}
    assert "<img src=x>.tsv" in page.inner_text("header")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_a_page_too_large_keeps_the_doubtful_and_says_what_it_leaves_out(
    demo, open_report, listed, tmp_path, monkeypatch
):
    monkeypatch.setattr(page_module, "MOST_DATA_BYTES", 60_000)
    (tmp_path / "small.html").write_text(render(demo), encoding="utf-8")
    page = open_report(tmp_path / "small.html")
    assert len(page.text_content("#data").encode()) <= 60_000
    page.click("#tab-matches")
    assert "matches.tsv has them all" in page.inner_text("#about")
    assert page.inner_text("#expected").startswith(f"{len(demo.matches)} matches")
    assert listed(page) == demo.matches["source", "target"].reverse().head(PAGE).rows()
    assert page.locator("#contributions, #neighbours").count() == 2


@pytest.mark.slow
def test_a_trained_run_has_its_curves(open_report, tmp_path):
    quick = {"trainer.rounds": 4, "trainer.steps_per_round": 2, "encoder.dim": 8}
    run = alignkit.train("cpuga", quick, out=tmp_path / "run")
    curves = {"Training loss", "Curriculum: threshold", "Curriculum: prior", "Seeds admitted"}
    assert curves < chart_titles(open_report(run))
    assert len(run.explain(run.candidates["source"][0]).candidates) >= 10
    assert len(run.review(20).read_text().splitlines()) == 21


def test_records_stand_side_by_side_and_namesakes_are_told_apart(open_report, listed, tmp_path):
    people = [
        "Ada King,London,1815-12-10",
        "Ada King,Leeds,1902-03-04",
        "Emmy Noether,Erlangen,1882-03-23",
    ]
    for side in "ab":
        rows = [f"{side}{number},{person}" for number, person in enumerate(people)]
        (tmp_path / f"{side}.csv").write_text("\n".join(["id,name,city,born", *rows]))
    run = alignkit.align(
        tmp_path / "a.csv", tmp_path / "b.csv", [("a2", "b2")], out=tmp_path / "run"
    )
    page = open_report(run)
    page.fill("#search", "leeds")
    assert listed(page)[0][0] == "a1"
    page.fill("#other-targets input", "london")
    page.click("#other-targets .partner")
    assert page.inner_text("#question") == "Is Ada King (a1) the same as Ada King (b0)?"
    shown = [tuple(line.split("\t")) for line in page.locator("#records tr").all_inner_texts()]
    assert shown[1] == ("name", "Ada King", "Ada King")
    assert ("city", "Leeds", "London") in shown
    assert shown[1:-1] == run.explain("a1", "b0").fields.rows()
