import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def browser():
    names = ("chromium-headless-shell", "chromium", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, f"none of {names} is installed"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def report(mlrace, browser):
    """Opens the report of some runs, offline. Any error, dialog or request fails the test."""
    contexts, faults = [], []

    def open_report(*runs, **device):
        mlrace("report", *runs)
        address = (mlrace.folder / "report.html").as_uri()
        contexts.append(browser.new_context(offline=True, **device))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.on("request", lambda request: request.url == address or faults.append(request))
        page.goto(address)
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert faults == []
