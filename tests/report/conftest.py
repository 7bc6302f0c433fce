import shutil
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from playwright.sync_api import sync_playwright

from lostconv_assets.home import Home
from tests.support import nights


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """Fails the test if a page logs anything, throws, opens a dialog or asks for what is not on disk."""
    page = browser.new_page(viewport={"width": 1280, "height": 800}, offline=True)
    seen = SimpleNamespace(faults=[], requests=[])
    for event in ("console", "pageerror", "dialog", "requestfailed"):
        page.on(event, lambda fault: seen.faults.append(fault))
    page.on("request", lambda request: seen.requests.append(request.url))
    yield page
    page.close()
    assert seen.faults == []
    assert seen.requests
    assert [url for url in seen.requests if not url.startswith("file://")] == []


@pytest.fixture(scope="module")
def own_home(tmp_path_factory):
    """Gives a context in which a module makes its shared results: a working folder with a home."""
    folder = tmp_path_factory.mktemp("shared")

    @contextmanager
    def inside():
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            patch.setenv("LOSTCONV_HOME", str(folder / "home"))
            patch.delenv("LOSTCONV_CONFIG", raising=False)
            patch.setattr(nights, "publish", Mock())  # the next command that reads results publishes them
            yield Home.from_environment()

    return inside
