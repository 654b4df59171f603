import shutil

import pytest

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        arguments = ["--disable-gpu", "--disable-quic", "--no-first-run", *QUIET]
        yield playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture
def open_report(browser):
    """Opens a report offline, and fails the test on a script error or a request for anything."""
    context, problems = browser.new_context(offline=True), []

    def call(path):
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("request", lambda sent: sent.url == path.as_uri() or problems.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield call
    context.close()
    assert not problems
