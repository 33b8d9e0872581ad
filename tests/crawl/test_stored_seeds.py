"""Only a name that the user gives opens a private network, and only as it resolves then."""

from ipaddress import ip_address

import pytest

from tests.crawling import PLAIN, star
from truffler import TrufflerError
from truffler.web import guard, resolver


@pytest.fixture
def seed_and_site(serve, monkeypatch):
    for module in (guard, resolver):
        monkeypatch.setattr(module, "addresses_of", lambda _: [ip_address("127.0.0.1")])
    site = serve(star(2))
    return site.url().replace("127.0.0.1", "birds.test"), site


def test_a_seed_that_a_server_stored_opens_nothing_from_a_terminal(collection, seed_and_site, monkeypatch):
    seed, site = seed_and_site
    with monkeypatch.context() as server, pytest.raises(TrufflerError, match="private address"):
        server.setenv(guard.PUBLIC_ONLY, "1")
        collection.crawl("birds", seeds=[seed], **PLAIN)
    with pytest.raises(TrufflerError, match="private address"):
        collection.crawl(workers=1)
    assert site.paths == []


def test_the_network_of_a_seed_that_the_user_gave_stays_open(collection, seed_and_site):
    collection.crawl("birds", seeds=[seed_and_site[0]], **PLAIN, max_pages=1)
    assert collection.crawl(max_pages=9, workers=1).status.documents == 3
    assert collection.refresh(workers=1).unchanged == 3
