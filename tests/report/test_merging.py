"""Reading and correcting a merge in a browser."""

from urllib.parse import urlsplit
from urllib.request import url2pathname

import networkx as nx
import numpy as np
import polars as pl
import pytest

import alignkit
from alignkit.entities.entity_files import Listed
from alignkit.entities.knowledge import answered_pairs, combine
from alignkit.entities.report import render
from alignkit.review.answers import read_sheets
from alignkit.review.report import page as page_module

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("report")]
HOSTILE = "</script><img src=x onerror=alert(1)> Besançon"
PEOPLE = 120
ENTITIES = "distinct(allNodes.map(entityOf)).map((members) => members.map(sheetId).sort())"
#: Corrections of every kind, drawn at random among the records of a few entities.
MEDDLE = """(draws) => {
  const few = [...entityMembers.values()].filter((own) => own.some((n) => nodes.ids[n] < 5)).flat();
  for (const [kind, ...ends] of draws) {
    const [node, other] = ends.map((end) => few[end % few.length]), pair = pairOf(node, other);
    if (kind % 5 === 0) takeOut(node);
    else if (kind % 5 === 1) unite("Joined", [node, other]);
    else if (node !== other && answerable(pair)) answer(pair, ["yes", "no"][kind % 5 - 2]);
  }
  redraw();
}"""


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)

    def words(length):
        syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
        return ["".join(rng.choice(syllables, length)).title() for _ in range(PEOPLE)]

    names = [f"{first} {last}" for first, last in zip(words(3), words(4), strict=True)]
    phones = [f"0{number}" for number in rng.integers(10**8, 10**9, PEOPLE)]
    return pl.DataFrame({"id": range(PEOPLE), "name": names, "town": words(3), "phone": phones})


@pytest.fixture(scope="module")
def merge(people, tmp_path_factory):
    """Three tables with the same ids, of which crm has a duplicate and shop an unlike record."""
    folder = tmp_path_factory.mktemp("people")
    stranger = {"id": 500, "name": "Quentin Exe", "town": "Wye", "phone": "0777"}
    moved = pl.when(id=3).then(pl.lit("Newtown")).otherwise("town")
    tables = {
        "crm": pl.concat([people, people[1].with_columns(id=pl.lit(900, pl.Int64))]),
        "mail": people.with_columns(town=moved),
        "shop": pl.concat([people.filter(pl.col("id") != 2), pl.DataFrame([stranger])]),
    }
    for name, table in tables.items():
        table.write_csv(folder / f"{name}.csv")
    trusted = pl.DataFrame({"entity": [0, 0], "graph": ["crm", "mail"], "node": ["0", "0"]})

    def call(**more):
        files, out = [folder / f"{name}.csv" for name in tables], tmp_path_factory.mktemp("merge")
        return alignkit.merge(files, trusted=trusted, duplicates="crm", out=out, **more)

    return call


@pytest.fixture(scope="module")
def first(merge):
    return merge()


def entities(merge):
    ids = merge.entities.group_by("entity").agg(pl.col("graph") + ":" + pl.col("node"))
    return sorted(map(sorted, ids["graph"].to_list()))


def take_out(page, record):
    page.fill("#search", record)
    page.click(f'.out[data-id="{record}"]')


def join(page, record, other):
    page.fill("#search", record)
    page.fill("#other-entities input", other)
    page.click("#other-entities .partner >> nth=0")


def reopened(merge, folder):
    (folder / "altered.html").write_text(render(merge), encoding="utf-8")
    return folder / "altered.html"


def test_an_entity_shows_its_records_their_differences_and_why(first, people, open_report):
    page = open_report(first)
    figures = page.locator(".figures b").all_inner_texts()
    tabs = [page.inner_text(f"#tab-{key} small") for key in ("entities", "alone")]
    assert tabs == figures[:2] == [str(PEOPLE), str(sum(len(own) == 1 for own in entities(first)))]
    page.fill("#search", people["name"][3].lower())
    assert page.locator("#records th[scope=col]").count() == 3
    assert page.locator("#records mark").all_inner_texts() == ["Newtown"]
    assert page.inner_text("#members").count("is linked to") == 3
    page.click("#members .link >> nth=0")
    assert "They are in one entity" in page.inner_text("#evidence")
    assert page.locator("#contributions li").count() > 2


def test_a_rerun_reflects_every_correction_and_carries_it_on(
    first, merge, open_report, save, tmp_path
):
    page = open_report(first)
    take_out(page, "mail:4")
    join(page, "crm:2", "quentin")
    page.click("#join")
    join(page, "shop:5", "shop:6")
    assert "both have a record of" in page.inner_text(".claim")
    assert page.locator("#join").count() == 0
    take_out(page, "shop:5")
    page.reload()
    expected = sorted(page.evaluate(ENTITIES))
    for members in ["mail:4"], ["crm:2", "mail:2", "shop:500"], ["crm:5", "mail:5"], ["shop:5"]:
        assert members in expected
    assert page.inner_text("#tab-alone") == f"Alone {sum(len(own) == 1 for own in expected)}"
    said = save(page)
    second = merge(answers=tmp_path / "answers.tsv")
    assert entities(second) == expected

    # The newest sheet alone is enough, also where it overrules an earlier correction.
    later = open_report(second)
    take_out(later, "mail:2")
    join(later, "mail:4", "shop:4")
    later.click("#join")
    expected = sorted(later.evaluate(ENTITIES))
    assert ["crm:2", "shop:500"] in expected
    assert save(later).keys() >= said.keys()
    assert entities(merge(answers=tmp_path / "answers.tsv")) == expected

    # What is withdrawn does not come back with --previous.
    later.evaluate("[...answers.byPair.values()].forEach(({ pair }) => answer(pair))")
    assert set(save(later).values()) == {None}
    assert entities(merge(answers=tmp_path / "answers.tsv", previous=second)) == entities(first)


@pytest.mark.usefixtures("one_browser")
def test_no_order_of_corrections_makes_a_sheet_that_is_refused(first, open_report, save, tmp_path):
    page, collection, rng = open_report(first), first.collection, np.random.default_rng(0)
    given = collection.numbers(pl.DataFrame({"graph": ["crm", "mail"], "node": ["0", "0"]}))
    trusted = Listed(pl.Series([0, 0]), given, np.full(2, np.nan))
    for _ in range(12):
        page.evaluate(MEDDLE, rng.integers(1000, size=(15, 3)).tolist())
        save(page)
        yes, no, _ = answered_pairs(collection, read_sheets(tmp_path / "answers.tsv"))
        known = combine(collection, np.array([False, True, True]), trusted, trusted, yes, no)
        shown = {n: at for at, members in enumerate(page.evaluate(ENTITIES)) for n in members}
        entity = np.array([shown[name] for name in collection.ids])
        assert not np.diff(entity[known.trusted]).any()
        assert np.diff(entity[no]).all()
    assert min(len(yes), len(no)) > 3


@pytest.mark.usefixtures("one_browser")
def test_trusted_records_cannot_be_parted_and_y_confirms_an_entity(first, open_report, save):
    page = open_report(first)
    take_out(page, "crm:0")
    assert ["crm:0", "mail:0"] in page.evaluate(ENTITIES)
    page.fill("#search", "crm:7")
    for key in "Enter", "y":
        page.keyboard.press(key)
    assert sorted(save(page).values()) == [False, True, True]


@pytest.mark.usefixtures("one_browser")
def test_no_correction_breaks_a_rule(merge, open_report, save, tmp_path):
    rules = ["fields.never_differ=town", "fields.same_if=phone"]
    page = open_report(merge(overrides=rules[:1]))
    join(page, "crm:3", "mail:3")
    assert "the rule fields.never_differ=town parts" in page.inner_text(".claim")
    assert page.locator("#join").count() == 0
    page.evaluate(MEDDLE, np.random.default_rng(0).integers(1000, size=(60, 3)).tolist())
    assert True in save(page).values()
    merge(overrides=rules[:1], answers=tmp_path / "answers.tsv")

    page = open_report(merge(overrides=rules[1:]))
    page.fill("#search", "crm:4")
    assert "by the rule fields.same_if=phone" in page.inner_text("#members")
    assert page.locator(".out").count() == 0


@pytest.mark.usefixtures("one_browser")
def test_the_schema_sets_fields_side_by_side_with_their_roles(first, open_report, tmp_path):
    merge = type(first)(first.folder)
    columns = {"crm": ["town", "phone"], "mail": ["phone"]}
    merge.info["schema"] = [{"name": "at", "kind": "text", "role": "shared", "columns": columns}]
    links = merge.links.pairs
    shares = np.tile(np.float32([6, -2, -1]), (len(links), 1))
    features = ["at", "look-alikes", "rivals and calibration"]
    merge.contributions = alignkit.Contributions(features, links, shares)
    page = open_report(reopened(merge, tmp_path))
    page.fill("#search", "crm:9")
    cells = page.locator("#records tr:has(.role) > *").all_inner_texts()
    town, phone = cells[1].split("; ")
    assert (cells[0], town.isalpha(), {*cells[2:]}) == ("at\nshared", True, {phone, "\N{EN DASH}"})
    assert "For: at. Against: look-alikes." in page.inner_text("#members")


@pytest.mark.usefixtures("one_browser")
def test_a_page_too_large_holds_whole_entities(first, open_report, tmp_path, monkeypatch):
    monkeypatch.setattr(page_module, "MOST_DATA_BYTES", 25_000)
    page = open_report(reopened(first, tmp_path))
    shown = page.evaluate(ENTITIES)
    assert 10 < len(shown) < PEOPLE
    assert all(members in entities(first) for members in shown)
    assert page.inner_text("#tab-entities") == f"Entities {PEOPLE}"
    assert "entities.tsv has them all" in page.inner_text("#about")


@pytest.mark.usefixtures("one_browser")
def test_text_stays_text_and_a_pairs_report_leads_back_for_corrections(open_report, tmp_path):
    graphs = {name: nx.path_graph(40) for name in ("<b>é", "x y")}
    nx.set_node_attributes(graphs["x y"], {7: HOSTILE}, "label")
    nx.set_node_attributes(graphs["x y"], {7: "on the Doubs"}, "site")
    rows = [(node, name, node) for node in range(30) for name in graphs]
    trusted = pl.DataFrame(rows, ["entity", "graph", "node"], orient="row")
    merge = alignkit.merge(graphs, trusted=trusted, out=tmp_path)
    page = open_report(merge)
    page.fill("#search", "doubs besancon")
    shown = page.inner_text("#evidence")
    assert all(text in shown for text in (HOSTILE, "on the Doubs", "<b>é", "trusted"))
    assert page.locator("img, .out").count() == 0

    run = merge.pair(*graphs)
    target = page.locator("#overlaps a").first.evaluate("link => link.href")
    assert alignkit.open_run(url2pathname(urlsplit(target).path).removesuffix("report.html")).info
    part = open_report(run)
    part.click("#tab-unmatched")
    part.keyboard.press("y")
    assert part.locator(".yes, footer:visible").count() == 0
    assert part.locator("#notice a").evaluate("link => link.href") == page.url
