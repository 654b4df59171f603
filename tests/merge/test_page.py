import shutil

import networkx as nx
import polars as pl
import pytest

import alignkit

HOSTILE = "</script><img src=x onerror=alert(1)> Besançon"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_finds_an_entity_shows_text_as_text_and_leads_to_a_pairs_report(tmp_path):
    from playwright.sync_api import sync_playwright

    graphs = {name: nx.path_graph(40) for name in ("<b>é", "x y")}
    nx.set_node_attributes(graphs["x y"], {7: HOSTILE}, "label")
    nx.set_node_attributes(graphs["x y"], {7: "on the Doubs"}, "site")
    rows = [(node, name, node) for node in range(30) for name in graphs]
    trusted = pl.DataFrame(rows, ["entity", "graph", "node"], orient="row")
    alignkit.merge(graphs, trusted=trusted, out=tmp_path)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator("#entities tbody").count() == 25
        page.click("#next")
        assert page.inner_text("#range").startswith("26 to")
        page.fill("#search", "doubs besancon")
        shown = page.inner_text("#entities tbody")
        assert all(text in shown for text in (HOSTILE, "on the Doubs", "<b>é", "trusted"))
        assert page.locator("img").count() == 0
        page.locator("#overlaps a").first.click()
        page.wait_for_url("**/pairs/*/report.html")
        assert page.locator("h1").count() == 1
