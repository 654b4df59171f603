"""What the report shows, lists and finds."""

import re

import numpy as np
import polars as pl
import pytest

import alignkit
from alignkit.results.summary import percent
from alignkit.review.report import page as page_module
from alignkit.review.report import render

pytestmark = pytest.mark.xdist_group("report")
PAGE = 14
#: The least contrast of any text with what lies behind it, and the page's luminance, as in WCAG 2.
CONTRAST = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (c) => (c <= 10 ? c / 3294 : ((c / 255 + 0.055) / 1.055) ** 2.4);
  const luminance = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b);
  const behind = (element) => {
    const colour = channels(getComputedStyle(element).backgroundColor);
    return colour[3] === 0 ? behind(element.parentElement) : luminance(colour);
  };
  const hasText = ({ childNodes }) => [...childNodes].some((node) => node.data?.trim());
  const texts = [...document.body.querySelectorAll("*")].filter((e) => e.offsetWidth && hasText(e));
  const ratios = texts.map((element) => {
    const ends = [luminance(channels(getComputedStyle(element).color)), behind(element)];
    return (Math.max(...ends) + 0.05) / (Math.min(...ends) + 0.05);
  });
  return [Math.min(...ratios), behind(document.body)];
}"""


@pytest.fixture
def page(demo, open_report):
    return open_report(demo)


def chart_titles(page):
    return set(page.locator("#charts h3").all_inner_texts())


def bars(page):
    cells = (page.locator(f"#contributions .{c}").all_inner_texts() for c in ("feature", "number"))
    return {a: float(b.replace("\N{MINUS SIGN}", "-")) for a, b in zip(*cells, strict=True)}


def ring(tmp_path, ids, relations=None, name="ring.tsv"):
    """A ring of these ids, aligned with itself from one trusted pair and the rest as seeds."""
    edges = {"source": ids, "relation": relations or ids, "target": [*ids[1:], ids[0]]}
    pl.DataFrame(edges).write_csv(path := tmp_path / name, separator="\t", quote_style="never")
    pairs = [(node, node) for node in ids]
    return alignkit.align(path, path, pairs[1:], trusted=pairs[:1], out=tmp_path / "run")


def test_the_summary_comes_first_and_rejected_seeds_next(demo, page, listed):
    summary, rejected = demo.info["summary"], demo.seeds.filter(verdict="rejected")
    counts = [str(len(table)) for table in (demo.matches, demo.unmatched, rejected)]
    shares = [percent(summary[f"estimated_{key}"]) for key in ("precision", "recall", "overlap")]
    measured = f"{demo.metrics['matches']['precision']:.1%}"
    assert page.locator(".figures b").all_inner_texts() == [*counts, *shares, measured]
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
    assert f"as wrong\nprecision {demo.metrics['matches_complete']['precision']:.3f}" in facts
    assert f"is known\nprecision {demo.metrics['matches']['precision']:.3f}" in facts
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
    assert page.inner_text("#range").endswith(f"of {len(demo.unmatched)}")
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
        shares = dict(told.contributions.rows())
        if shares.pop("rivals and calibration", None) is not None:
            shares["rivals"] = told.rival_cost
            shares["Total"] = sum(shares.values())
        shown = {feature: value for feature, value in shares.items() if abs(value) >= 0.05}
        assert bars(page) == pytest.approx(shown, abs=0.06)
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


def reopened(run, folder):
    """The page of a run that a test has altered."""
    (folder / "altered.html").write_text(render(run), encoding="utf-8")
    return folder / "altered.html"


@pytest.mark.slow
def test_whole_words_come_first_and_further_hits_are_counted(open_report, listed, tmp_path):
    ids = ["Weinstein", "Einsteinium", "Albert Einstein", *(f"Stein {town}" for town in "ABCDEF")]
    page = open_report(ring(tmp_path, ids, relations=list("123456789")))
    page.fill("#search", "einstein")
    assert [source for source, _ in listed(page)] == ids[2::-1]
    page.fill("#other-targets input", "stein")
    assert page.inner_text("#other-targets .more") == "3 more"
    page.click("#other-targets .more")
    assert page.locator("#other-targets .partner").count() == len(ids)


@pytest.mark.slow
def test_a_shown_confidence_reaches_the_cut_just_if_its_match_is_kept(trams, open_report, tmp_path):
    run = alignkit.open_run(trams.folder)
    edges = [0.58, 0.579999, 0.57, 0.569999, 0.565]
    run.matches = run.matches.with_columns(confidence=np.r_[[0.9] * (len(run.matches) - 5), edges])
    page = open_report(reopened(run, tmp_path))
    page.click("#tab-matches")
    shown = ["0.56", "0.56", "0.57", "0.57", "0.58", "0.90"]
    for cut, left_out in (56, 0), (57, 2), (58, 4):
        page.fill("#threshold", str(cut))
        assert page.locator(".rating > span").all_inner_texts()[: 6 - left_out] == shown[left_out:]
        assert page.inner_text("#expected").startswith(f"{len(run.matches) - left_out} matches")


@pytest.mark.slow
def test_reload_and_back_keep_the_place(page):
    def place():
        return [page.inner_text(part) for part in ("#about", "#range", "#current", "#question")]

    places = [place()]
    page.click("#tab-matches")
    page.fill("#threshold", "80")
    page.select_option("#order", "source")
    page.click("#next")
    page.keyboard.press("ArrowDown")
    places.append(place())
    page.click("#neighbours .neighbour >> nth=0")
    places.append(place())
    page.fill("#search", "an")
    places.append(place())
    page.reload()
    assert len(set(map(tuple, places))) == 4
    assert place() == places.pop()
    while places:
        page.evaluate(
            "new Promise((done) => (addEventListener('popstate', () => done()), history.back()))"
        )
        assert place() == places.pop()


@pytest.mark.slow
def test_the_inputs_are_named_wherever_a_side_is_meant(trams, open_report):
    page = open_report(trams)
    page.click("#tab-unmatched")
    for part in "h1", ".figures", "#columns", "#graph", "#order", "#records", ".facts":
        assert "operator.csv" in page.text_content(part)
    words = page.inner_text("header") + page.inner_text("main")
    assert not re.search(r"\b(source|target)", words, re.IGNORECASE)


def test_the_page_says_which_measured_precision_to_believe(demo):
    run = alignkit.open_run(demo.folder)
    run.metrics["matches"]["precision"] = run.metrics["matches_complete"]["precision"] = 0.998
    assert "believe" not in render(run).partition("<main>")[0]
    run.metrics["matches_complete"]["precision"] = 0.786
    assert "Believe 78.6% only if the known pairs are all there are" in render(run)


@pytest.mark.slow
def test_reasons_are_explained_and_show_the_code_that_matched(open_report, tmp_path):
    rng = np.random.default_rng(0)
    codes = [f"{''.join(rng.choice(list('ABCDEFGH'), 3))}-W{n}" for n in rng.permutation(900)[:150]]
    goods = rng.choice(["camera", "radio", "kettle", "lamp", "drill"], len(codes))
    for side, name in ("a", "{1} {0} black"), ("b", "new {0}, model {1}"):
        names = [name.format(good, code) for good, code in zip(goods, codes, strict=True)]
        table = {"id": [f"{side}{n}" for n in range(len(names))], "name": names, "type": goods}
        pl.DataFrame(table).write_csv(tmp_path / f"{side}.csv")
    run = alignkit.align(tmp_path / "a.csv", tmp_path / "b.csv", out=tmp_path / "run")
    features = ["codes in text", "all values", "base rate", "rivals and calibration"]
    pairs = run.pairs(run.matches)
    values = np.tile(np.float32([12, 9, -3, -11]), (len(pairs), 1))
    run.contributions = alignkit.Contributions(features, pairs, values)
    page = open_report(reopened(run, tmp_path))
    page.fill("#search", codes[7])
    assert bars(page) == {"codes in text": 12, "all values": 9, "base rate": -3, "Total": 18}
    assert page.locator("#contributions li small").count() == 3
    assert f"both have {codes[7]}" in page.inner_text("#contributions")
    assert page.locator("#records mark").all_inner_texts() == ["black", "new", "model"]


@pytest.mark.slow
def test_dark_mode_is_dark_and_legible(browser, demo):
    with browser.new_context(offline=True, color_scheme="dark") as context:
        page = context.new_page()
        page.goto((demo.folder / "report.html").as_uri())
        for button in "#row-0-no", "#row-1-yes":
            page.click(button)
        contrast, background = page.evaluate(CONTRAST)
    assert contrast >= 4.5
    assert background < 0.02
