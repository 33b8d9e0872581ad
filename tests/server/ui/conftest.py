import pytest

from tests.server.serving import Served
from tests.server.ui.browsing import Tab, launched
from truffler.web import chromium


# Not for the session: Playwright keeps an event loop running, which other tests would trip over.
@pytest.fixture(scope="module")
def browser():
    if reason := chromium.unavailable():
        pytest.skip(reason)
    with launched() as browser:
        yield browser


@pytest.fixture(scope="module")
def server(tmp_path_factory, browser):
    with Served(tmp_path_factory.mktemp("collections"), allow_private=True) as server:
        yield server


@pytest.fixture
def open_tab(browser, server):
    """Opens a `Tab`, logged in with a role or not at all. The test fails if the tab has noted a fault."""
    tabs = []

    def open(role=None, on=server, **options):
        tabs.append(Tab(browser, on.url, **options))
        if role:
            tabs[-1].log_in(on.user(role).name)
        return tabs[-1]

    yield open
    for tab in tabs:
        tab.context.close()
    assert [fault for tab in tabs for fault in tab.faults] == []
