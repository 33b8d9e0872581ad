import sys

import pytest

from tests.sites import Reply
from tests.web.fetching import fetch
from truffler.cli.contact import ask_for_contact
from truffler.discovery.engines import mediawiki
from truffler.discovery.engines.client import engine_for
from truffler.types.policy import Policy
from truffler.web import contact


@pytest.fixture
def answers(monkeypatch, tmp_path):
    """A terminal at which the user types the items of this list, with no contact given so far."""
    typed = []
    monkeypatch.delenv(contact.VARIABLE)
    monkeypatch.setattr(contact, "contact_file", lambda: tmp_path / "config" / "contact")
    monkeypatch.setattr("builtins.input", lambda _: typed.pop(0))
    return typed


def in_terminal(monkeypatch):
    for stream in (sys.stdin, sys.stdout):
        monkeypatch.setattr(stream, "isatty", lambda: True)


def test_the_contact_is_asked_for_once_and_then_always_sent(answers, serve, monkeypatch, capsys):
    site = serve({"/": "page"})
    ask_for_contact(["https://en.wikipedia.org/wiki/Bird"])
    in_terminal(monkeypatch)
    ask_for_contact(["https://wikipedia.org.example.org/", "seeds.txt"])
    answers += ["yes", " me@example.org "]
    for _ in range(2):
        ask_for_contact(["de.wikipedia.org/wiki/Vogel"])
    assert engine_for(Policy()).pause == mediawiki.PAUSE_WITH_CONTACT
    fetch(site.url())
    monkeypatch.setenv(contact.VARIABLE, "https://example.org/me")
    fetch(site.url())
    fetch(site.url(), contact="own@example.org")
    sent = [request.headers["User-Agent"].partition(" ")[2] for request in site.log]
    assert sent == ["(me@example.org)", "(https://example.org/me)", "(own@example.org)"]


def test_a_refusal_for_want_of_a_contact_names_the_remedy(serve):
    site = serve({"/wiki": Reply("Please set a user-agent and respect our robot policy", 403), "/": Reply("No", 403)})
    assert contact.VARIABLE in fetch(site.url("/wiki")).detail
    assert contact.VARIABLE not in fetch(site.url("/wiki"), contact="me@example.org").detail + fetch(site.url()).detail
    assert contact.may_want_contact("https://commons.wikimedia.org/wiki/Aves", b"")
