import pytest

from tests.browser.pages import visit
from tests.browser.servers import chromium, serve


@pytest.fixture(scope="package")
def browser():
    # Playwright keeps an event loop running, which must not outlast the browser tests.
    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def lab_server():
    with serve("lab") as server:
        yield server


@pytest.fixture
def lab(browser, lab_server):
    """An empty notebook with a fresh kernel in JupyterLab. A page error fails the test."""
    with visit(browser, lab_server) as notebook:
        yield notebook
