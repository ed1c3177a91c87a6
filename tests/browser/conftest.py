import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 120_000  # nothing here is a matter of speed
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium")


@pytest.fixture
def open_page(browser, tmp_path, monkeypatch):
    """Opens page.html. The test fails if it logs anything, throws, or asks for anything else."""
    monkeypatch.chdir(tmp_path)
    url = (tmp_path / "page.html").as_uri()
    complaints, opened = [], []

    def open_it(**options):
        page = browser.new_page(**{"viewport": {"width": 1280, "height": 900}, **options})
        opened.append(page)
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("request", lambda request: request.url == url or complaints.append(request.url))
        page.goto(url)
        page.locator("body.drawn, body > p.card").wait_for()
        assert not complaints
        return page

    open_it.complaints = complaints
    yield open_it
    for page in opened:
        page.close()
    assert not complaints
