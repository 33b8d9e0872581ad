"""Keeps tests from reaching a real search engine or service."""

import socket

import pytest

from truffler.web import guard, resolver


@pytest.fixture(autouse=True)
def looked_up(monkeypatch):
    """No name resolves, as on a machine with no network. The value lists the names that were asked for."""
    names = []

    def addresses_of(name):
        names.append(name)
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    for module in (guard, resolver):
        monkeypatch.setattr(module, "addresses_of", addresses_of)
    for variable in ("BRAVE_API_KEY", "LINKDING_TOKEN", "PINBOARD_TOKEN", "MASTODON_TOKEN"):
        monkeypatch.delenv(variable, raising=False)
    return names
