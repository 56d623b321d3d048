from contextlib import ExitStack

import pytest
from support.browser import DRIVER, PROGRAM, Browser, serving
from support.reviewing import PAGE, Believer

from threadrec.app.server import create_app
from threadrec.sources.inputs import find_sources


@pytest.fixture(scope="session")
def browser():
    if not (PROGRAM and DRIVER):
        pytest.skip("Chromium and chromedriver are not installed")
    with Browser() as browser:
        yield browser


@pytest.fixture
def serve():
    """Starts an app with these options, and returns its address."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(serving(create_app(**{"scorer": Believer()} | options)))


@pytest.fixture
def show(browser, serve, tmp_path):
    """Opens a text in the app, as a file named on its command line. Returns the file."""

    def show(text=PAGE, scorer=None, name="Talk.wiki", query="", **window):
        path = tmp_path / name
        path.write_bytes(text.encode())
        url = serve(files=find_sources([str(path)]), scorer=scorer or Believer())
        browser.show(f"{url}?file={path}{query}", **window)
        return path

    return show
