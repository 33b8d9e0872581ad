import pytest
from hypothesis import settings

from tests.sites import Site
from truffler.language.encoder import load_encoder
from truffler.language.models import DEFAULT_MODEL

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def serve():
    """Starts a `Site` that lasts as long as the test."""
    sites = []

    def start(routes, host="127.0.0.1"):
        sites.append(Site(routes, host))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture(scope="session")
def encoder():
    return load_encoder(DEFAULT_MODEL)
