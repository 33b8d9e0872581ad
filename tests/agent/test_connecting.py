import asyncio
import socket
from contextlib import closing

import pytest

from truffler.agent import connecting
from truffler.agent.errors import OfflineError
from truffler.agent.pairing import PairingCode
from truffler.agent.quotas import DataMeter
from truffler.agent.state import State


def test_a_home_that_stays_silent_is_said_to_time_out(tmp_path, monkeypatch):
    monkeypatch.setattr(connecting, "_CONNECT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent, closing(State(tmp_path)) as state:
        home = f"127.0.0.1:{silent.getsockname()[1]}"
        connector = connecting.Connector(state, DataMeter(state, None), "phone", PairingCode.parse("0" * 28), home)
        with pytest.raises(OfflineError) as caught:
            asyncio.run(connector.connect([]))
    assert str(caught.value) == f"{home} does not answer (timed out)"
