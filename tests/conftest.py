import json
import logging
import signal
import sys
from typing import NamedTuple

import pytest
from hypothesis import settings

from tests.fork_server import ForkServer
from tests.sites import Site
from truffler import Collection
from truffler.cli import main
from truffler.language.encoder import load_encoder
from truffler.language.models import DEFAULT_MODEL

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def forked_workers():
    """Imports are three quarters of a small crawl's cost. Commands that run as processes start workers as users do."""
    if sys.platform != "linux":
        yield
        return
    with ForkServer() as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr("truffler.workers.pool._start_process", server.start_process)
        yield


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture(autouse=True)
def no_contact(monkeypatch):
    """Whoever runs the tests may have one."""
    monkeypatch.setenv("TRUFFLER_CONTACT", "")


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


@pytest.fixture
def collection(tmp_path):
    with Collection(tmp_path / "collection") as collection:
        yield collection


@pytest.fixture
def cli(tmp_path, capsys, monkeypatch):
    """Runs the command line in this process, in an empty folder, so on the same collection as `collection`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    for name in ("handlers", "propagate"):
        monkeypatch.setattr(logging.getLogger("truffler"), name, getattr(logging.getLogger("truffler"), name))

    def run(*words, status=0):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["truffler", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            main()
        printed = Printed(*capsys.readouterr())
        assert (ending.value.code or 0) == status, printed.err
        return printed

    return run


class Printed(NamedTuple):
    out: str
    err: str

    @property
    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]
