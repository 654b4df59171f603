import shutil
from importlib.metadata import version
from pathlib import Path

import pytest

import alignkit
from alignkit.review.answers import read_sheets

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
WALKTHROUGH = Path(__file__).parents[2] / "examples" / "walkthrough"
NOISY_DEMO = {"benchmark.noise": 0.4, "benchmark.trusted_fraction": 0.2, "names": "none"}


def launch_chromium(playwright):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    arguments = ["--disable-gpu", "--disable-quic", "--no-first-run", *QUIET]
    return playwright.chromium.launch(executable_path=chromium, args=arguments)


def launch_firefox(playwright):
    """A stock Firefox, over WebDriver BiDi. Its pages are dark, since only a setting can say so."""
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    if firefox is None:
        pytest.skip("needs firefox-esr on PATH")
    if tuple(map(int, version("playwright").split(".")[:2])) > (1, 64):
        pytest.skip("needs Playwright 1.64: later ones send a command that Firefox 153 lacks")
    settings = {"layout.css.prefers-color-scheme.content-override": 0, "network.dns.disabled": True}
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=firefox, firefox_user_prefs=settings
    )


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(launch_chromium, id="chromium"),
        pytest.param(launch_firefox, id="firefox", marks=pytest.mark.slow),
    ],
)
def browser(request):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield request.param(playwright)


@pytest.fixture
def context(browser):
    with browser.new_context(offline=True, viewport={"width": 1300, "height": 1000}) as context:
        yield context


@pytest.fixture
def open_report(context):
    """Opens a run's report, or a page, and fails the test on a script error or any request."""
    problems = []

    def call(run):
        path = run if isinstance(run, Path) else run.folder / "report.html"
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda sent: sent.url == path.as_uri() or problems.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield call
    assert not problems


@pytest.fixture(scope="session")
def align_trams(tmp_path_factory):
    def call(**more):
        files = (WALKTHROUGH / f"{name}.csv" for name in ("operator", "map", "seeds"))
        return alignkit.align(*files, out=tmp_path_factory.mktemp("trams") / "run", **more)

    return call


@pytest.fixture(scope="session")
def trams(align_trams):
    return align_trams()


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    return alignkit.train("robust", NOISY_DEMO, out=tmp_path_factory.mktemp("demo") / "run")


@pytest.fixture
def listed():
    """The pairs of ids in the open list, with None for a missing end."""

    def call(page, rows=".pair"):
        ids = page.locator(f"{rows} .name").evaluate_all("cells => cells.map(c => c.title || null)")
        return list(zip(ids[::2], ids[1::2], strict=True))

    return call


@pytest.fixture
def save(tmp_path):
    """Saves the sheet as answers.tsv, and gives its answers by the last parts of their ids.

    A withdrawn one is None.
    """

    def call(page):
        with page.expect_download() as saved:
            page.click("#save")
        saved.value.save_as(tmp_path / "answers.tsv")
        rows = read_sheets(tmp_path / "answers.tsv").iter_rows()
        return {(u.rpartition("/")[2], v.rpartition("/")[2]): yes for u, v, yes, _ in rows}

    return call
