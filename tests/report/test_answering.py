"""Reviewing the walk-through in a browser."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = [pytest.mark.xdist_group("report"), pytest.mark.slow]
WRONG_SEED, AIRPORT = ("Kingsbridge_Market", "Elmbrook_Mkt"), ("Kingsbridge_Market", "Airport")
HARBOUR = "Birchmere_Market", "Harbour"
FULL = "Storage.prototype.setItem = () => { throw new Error('full'); }"
BLOCKED = "Object.defineProperty(window, 'localStorage', { get() { throw new Error('denied'); } })"


@pytest.fixture
def page(trams, open_report):
    return open_report(trams)


def row(page, pair):
    found = page.locator(".pair")
    for name in pair:
        found = found.filter(has_text=name.replace("_", " "))
    return found


def test_yes_beside_a_suggestion_accepts_the_suggestion(page, save, trams, align_trams, tmp_path):
    page.click("#pairs >> text=Airport")
    assert page.inner_text("#question") == "Is Kingsbridge Market the same as Airport?"
    page.click("#current .yes")
    assert save(page) == {AIRPORT: True}
    second = align_trams(answers=tmp_path / "answers.tsv")
    assert second.seeds.filter(verdict="trusted")["target"].item().endswith("Airport")
    assert len(second.matches) >= len(trams.matches) - 1


def test_the_highlighted_row_and_the_keys_follow_the_evidence(page, save, listed):
    row(page, AIRPORT).click(position={"x": 20, "y": 20})
    page.click("#neighbours .agreeing .neighbour >> nth=0")
    [(source, target)] = listed(page, "#current")
    neighbours = source.rpartition("/")[2], target.rpartition("/")[2]
    assert neighbours != AIRPORT
    assert page.inner_text("#question") == "Is {} the same as {}?".format(*neighbours).replace(
        "_", " "
    )
    page.keyboard.press("y")
    page.click("#back")
    assert "Airport" in page.inner_text("#question")
    assert page.locator("#back").count() == 0
    assert save(page) == {neighbours: True}


def test_a_later_yes_replaces_those_for_either_node(page, save):
    row(page, WRONG_SEED).locator(".yes").click()
    row(page, HARBOUR).locator(".yes").click()
    row(page, AIRPORT).locator(".yes").click()
    assert "replaces your yes to Kingsbridge Market = Elmbrook Mkt" in page.inner_text("footer")
    assert "you chose another" in row(page, WRONG_SEED).inner_text()
    assert save(page) == {HARBOUR: True, AIRPORT: True}

    page.fill("#other-targets input", "harbour")
    page.click("#other-targets .partner")
    assert page.locator(".claim").count() == 2
    page.click("#evidence-yes")
    crossed = "Kingsbridge_Market", "Harbour"
    assert save(page) == {crossed: True, HARBOUR: None, AIRPORT: None}
    page.click("#undo")
    assert save(page) == {crossed: None, HARBOUR: True, AIRPORT: True}


def test_a_match_is_corrected_to_another_candidate(page, save):
    page.fill("#search", "glenbrook street")
    candidate = page.locator("#other-targets .partner").first
    target = candidate.get_attribute("title").rpartition("/")[2]
    candidate.click()
    assert "A yes replaces the match Glenbrook Street = Glenbrook St" in page.inner_text(
        "#evidence"
    )
    assert page.locator("#contributions li").count() > 1
    page.click("#evidence-yes")
    assert target != "Glenbrook_St"
    assert save(page) == {("Glenbrook_Street", target): True}


def test_a_held_key_answers_once_and_can_be_undone(page, save):
    page.click("#tab-matches")
    for _ in range(20):
        page.keyboard.down("y")
    page.keyboard.up("y")
    assert page.inner_text("#saved") == "1 answer, 1 change not saved"
    for key in "n", "ArrowDown", "n", "u":
        page.keyboard.press(key)
    assert list(save(page).values()) == [True, False]
    assert page.inner_text("#saved").startswith("2 answers, all saved")
    page.keyboard.press("Control+z")
    assert page.inner_text("#saved") == "1 answer, 1 change not saved"


def test_typing_a_double_click_and_keys_out_of_sight_add_no_answer(page, save):
    page.locator("#search").press_sequentially("ny")
    page.fill("#search", "")
    for clicks in 1, 2:  # on a busy machine, Firefox would count two real clicks as single ones
        row(page, AIRPORT).locator(".yes").dispatch_event("click", {"detail": clicks})
    page.set_viewport_size({"width": 1300, "height": 400})
    page.locator(".facts").scroll_into_view_if_needed()
    page.keyboard.press("n")
    assert save(page) == {AIRPORT: True}


def test_tabs_share_their_answers(page, trams, open_report, save):
    newer = open_report(trams)
    row(newer, AIRPORT).locator(".yes").click()
    expect(row(page, AIRPORT).locator(".yes")).to_have_attribute("aria-pressed", "true")
    row(page, WRONG_SEED).locator(".no").click()
    assert save(page) == {AIRPORT: True, WRONG_SEED: False}
    expect(newer.locator("#saved")).to_contain_text("2 answers, all saved")
    newer.reload()
    assert newer.inner_text("#tab-answers") == "Your answers 2"


@pytest.mark.parametrize(
    "script", [FULL, pytest.param(BLOCKED, marks=pytest.mark.slow)], ids=["full", "blocked"]
)
def test_without_storage_answers_still_save(context, trams, open_report, save, script):
    context.add_init_script(script)
    page = open_report(trams)
    row(page, AIRPORT).locator(".yes").click()
    row(page, HARBOUR).locator(".yes").click()
    assert "will forget" in page.inner_text("#saved")
    assert save(page) == {AIRPORT: True, HARBOUR: True}


@pytest.mark.usefixtures("one_browser")
def test_a_run_carries_its_answers_on(page, save, align_trams, open_report, listed, tmp_path):
    row(page, WRONG_SEED).locator(".no").click()
    row(page, AIRPORT).locator(".yes").click()
    first = save(page)
    trusted = [("https://operator.example/Ashgate_Street", "https://map.example/Ashgate_St")]
    second = open_report(align_trams(answers=tmp_path / "answers.tsv", trusted=trusted))
    row(second, HARBOUR).locator(".yes").click()
    assert save(second) == first | {HARBOUR: True}

    second.click("#tab-answers")
    assert len(listed(second)) == 3
    assert "answered yes earlier" in row(second, AIRPORT).inner_text()
    row(second, WRONG_SEED).locator(".yes").click()
    assert save(second) == (last := {WRONG_SEED: True, HARBOUR: True, AIRPORT: None})

    # A yes that took a node from a trusted pair would stop the next run.
    second.fill("#other-targets input", "ashgate st")
    second.click("#other-targets .partner >> nth=0")
    assert "given as trusted" in second.inner_text("#evidence")
    second.keyboard.press("y")
    assert second.locator("#evidence-yes, #current .yes").count() == 0
    assert save(second) == last
    third = align_trams(answers=tmp_path / "answers.tsv", trusted=trusted)
    assert len(third.problem.answered) == 2


@pytest.mark.slow
@pytest.mark.usefixtures("one_browser")
def test_a_withdrawn_answer_does_not_come_back_with_previous(
    page, save, align_trams, open_report, tmp_path
):
    for pair in AIRPORT, HARBOUR:
        row(page, pair).locator(".yes").click()
    save(page)
    second = align_trams(answers=tmp_path / "answers.tsv")
    later = open_report(second)
    later.click("#tab-answers")
    for report in page, later:  # the one that saved the answer, and the one that was given it
        row(report, AIRPORT).locator(".yes").click()
        assert save(report) == {AIRPORT: None, HARBOUR: True}
    third = align_trams(answers=tmp_path / "answers.tsv", previous=second)
    assert third.seeds.filter(verdict="trusted")["target"].item().endswith("Harbour")
    assert not any("answers" in warning for warning in third.info["warnings"])


@pytest.mark.slow
def test_a_key_after_the_last_row_overwrites_nothing(page, save):
    rows = page.locator(".pair").count()
    for key in "n" * (rows - 1) + "yn":
        page.keyboard.press(key)
    assert "That was the last row" in page.inner_text("#range")
    assert list(save(page).values()).count(True) == 1
    page.click("#current", position={"x": 20, "y": 20})
    page.keyboard.press("n")
    assert list(save(page).values()) == [False] * rows


def test_on_a_phone_names_answers_and_evidence_are_in_view(page, save):
    page.set_viewport_size({"width": 390, "height": 844})
    page.click("#pairs >> text=Airport")
    for part in "#current .name >> nth=0", "#current .name >> nth=1", "#current .no", "#records":
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    sizes = "all => all.map(element => parseFloat(getComputedStyle(element).fontSize))"
    assert min(page.locator("body *").evaluate_all(sizes)) >= 12
    page.click("#evidence-yes")
    assert save(page) == {AIRPORT: True}
