import shutil
from importlib.metadata import version
from pathlib import Path

import pytest

import alignkit
from alignkit.review.answers import read_sheets

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# Chromium draws its own toolbar as web pages, which cost as much as ours. This list replaces
# Playwright's, so its second line repeats those that keep the browser off the network.
FEATURES = """WebUIOmniboxPopup WebUIOmniboxAimPopup WebUIReloadButton InitialWebUI
MediaRouter DialMediaRouteProvider OptimizationHints NetworkTimeServiceQuerying Translate AimEnabled
SpareRendererForSitePerProcess PaintHolding DestroyProfileOnBrowserClose GlobalMediaControls
ThirdPartyStoragePartitioning AvoidUnnecessaryBeforeUnloadCheckSync LensOverlay"""
QUIET.append(f"--disable-features={','.join(FEATURES.split())}")
WALKTHROUGH = Path(__file__).parents[2] / "examples" / "walkthrough"
NOISY_DEMO = {"benchmark.noise": 0.4, "benchmark.trusted_fraction": 0.2, "names": "none"}


def launch_chromium(playwright, **options):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    arguments = ["--disable-gpu", "--disable-quic", "--no-first-run", *QUIET]
    return playwright.chromium.launch(executable_path=chromium, args=arguments, **options)


def launch_firefox(playwright, **options):
    """A stock Firefox, over WebDriver BiDi. Its pages are dark, since only a setting can say so."""
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    if firefox is None:
        pytest.skip("needs firefox-esr on PATH")
    if tuple(map(int, version("playwright").split(".")[:2])) > (1, 64):
        pytest.skip("needs Playwright 1.64: later ones send a command that Firefox 153 lacks")
    settings = {"layout.css.prefers-color-scheme.content-override": 0, "network.dns.disabled": True}
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=firefox, firefox_user_prefs=settings, **options
    )


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(launch_chromium, id="chromium"),
        pytest.param(launch_firefox, id="firefox", marks=pytest.mark.slow),
    ],
)
def browser(request, downloads):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield request.param(playwright, downloads_path=downloads)


@pytest.fixture
def one_browser(browser):
    """For a costly test of what the page says, which no browser changes."""
    if browser.browser_type.name == "firefox":
        pytest.skip("Chromium covers it")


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
def save(downloads, tmp_path):
    """Saves the sheet as answers.tsv, and gives its answers by the last parts of their ids.

    A withdrawn one is None.
    """

    def call(page):
        page.click("#save")
        for _ in range(1200):  # Playwright announces no download from Firefox
            files = list(downloads.iterdir())
            whole = len(files) == 1 and files[0].suffix not in (".part", ".crdownload")
            if whole and files[0].stat().st_size:
                break
            page.wait_for_timeout(50)
        [sheet] = files
        sheet.replace(tmp_path / "answers.tsv")
        rows = read_sheets(tmp_path / "answers.tsv").iter_rows()
        return {(u.rpartition("/")[2], v.rpartition("/")[2]): yes for u, v, yes, _ in rows}

    return call
