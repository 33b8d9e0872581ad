from contextlib import ExitStack

import pytest
from argon2 import PasswordHasher, profiles

from tests.server import thrift
from tests.server.serving import Served
from truffler.server import accounts


@pytest.fixture(scope="module", autouse=True)
def cheaply():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(accounts, "_HASHER", PasswordHasher.from_parameters(profiles.CHEAPEST))
        thrift.economise(patch)
        yield


@pytest.fixture
def start_server(tmp_path):
    """Starts a `Served` that lasts as long as the test. To crawl a local site, pass `allow_private=True`."""
    with ExitStack() as stack:
        yield lambda folder=tmp_path / "collections", **settings: stack.enter_context(Served(folder, **settings))
