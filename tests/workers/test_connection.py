import asyncio
import socket
import sys

import pytest

from truffler import TrufflerError, UsageError
from truffler.workers.dask import connection


def reach(address):
    asyncio.run(connection.connect(address))


@pytest.mark.parametrize("address", ["", "scheduler", "http://127.0.0.1:8786", "127.0.0.1:0", "127.0.0.1:99999"])
def test_what_is_no_address_is_refused(address):
    with pytest.raises(UsageError, match="tcp://HOST:PORT"):
        reach(address)


def test_an_address_where_nothing_listens_is_named(monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(TrufflerError, match=f"scheduler at {address} cannot be reached .* is running"):
            reach(address)


@pytest.mark.parametrize(("scheme", "is_required"), [("tcp", True), ("tls", False)])
def test_settings_for_tls_that_do_not_fit_leave_no_client_to_hang_at_exit(monkeypatch, scheme, is_required):
    dask, distributed, started = pytest.importorskip("dask"), pytest.importorskip("distributed"), []
    start = distributed.Client.start
    monkeypatch.setattr(distributed.Client, "start", lambda self, **given: started.append(self) or start(self, **given))
    with socket.socket() as unused, dask.config.set({"distributed.comm.require-encryption": is_required}):
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(TrufflerError, match="cannot be reached"):
            reach(f"{scheme}://127.0.0.1:{unused.getsockname()[1]}")
    assert [client.status for client in started] == ["closed"]


def test_without_dask_the_install_command_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(TrufflerError, match=r'pip install .*"distributed>='):
        reach("127.0.0.1:8786")
