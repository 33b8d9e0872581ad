import asyncio
import pickle
import shutil
from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from truffler import TrufflerError
from truffler.ingest.parse import PageParser
from truffler.language.files import locate
from truffler.types.policy import Policy
from truffler.web.credentials import Credentials
from truffler.web.settings import FetchSettings
from truffler.workers.dask import rpc_server
from truffler.workers.dask.host_assignment import HostAssignment
from truffler.workers.dask.pool import DaskPool, ParsingService
from truffler.workers.dask.runner import FetchingService

HOSTS = [f"host{n}" for n in range(120)]


@given(st.lists(st.sets(st.sampled_from("abcde")), max_size=6))
def test_hosts_are_shared_evenly_and_move_only_from_a_lost_worker_or_to_a_new_one(rolls):
    homes, before, earlier = HostAssignment(), {}, set()
    for workers in rolls:
        homes.share_among(dict.fromkeys(sorted(workers), 1))
        now = {host: homes.of(host) for host in HOSTS}
        assert set(now.values()) == (workers or {None})
        assert all(now[host] in (home, *(workers - earlier)) for host, home in before.items() if home in workers)
        counts = Counter(now.values()).values()
        assert max(counts) - min(counts) <= 4
        before, earlier = now, workers


def test_a_worker_with_more_readers_gets_more_hosts():
    homes = HostAssignment()
    homes.share_among({"small": 1, "large": 3})
    assert Counter(map(homes.of, HOSTS)) == {"small": 30, "large": 90}


def test_a_worker_that_thaws_after_its_lease_carries_out_nothing(monkeypatch):
    clock, worker = SimpleNamespace(monotonic=lambda: 0), SimpleNamespace(handlers={})
    monkeypatch.setattr(rpc_server, "time", clock)
    rpc_server.install(worker)
    say, call = worker.handlers[rpc_server.HANDLER], pickle.dumps(("get", ()))

    async def main():
        queue = asyncio.Queue()
        queue.put_nowait("done")
        await say("job", "begin", pickle.dumps(queue))
        await say("job", "submit", [(0, call)])
        assert await say("job", "collect") == [(0, pickle.dumps("done"))]
        clock.monotonic = lambda: rpc_server.LEASE_SECONDS + 1
        assert [await say("job", "renew"), await say("job", "submit", [(1, call)])] == [None, None]

    asyncio.run(main())


def test_a_model_folder_must_be_there_and_the_same(tmp_path, encoder):
    (folder := tmp_path / "model").mkdir()
    files = locate(encoder.name)
    shutil.copy(files.tokenizer, folder / "tokenizer.json")
    shutil.copy(files.graph, folder / "model.onnx")
    service = ParsingService(PageParser(str(folder)), 1)
    (folder / "model.onnx").write_bytes(b"other weights")
    with pytest.raises(TrufflerError, match=r"differ from those here. Copy it to the same path"):
        service.check()
    shutil.rmtree(folder)
    with pytest.raises(TrufflerError, match=r"lacks the model .* no such folder"):
        service.check()


def test_logins_are_not_sent_to_a_cluster_without_tls():
    """A pool connects only when it is entered, so none of these addresses is asked."""
    credentials = Credentials(headers=(("Authorization", "secret"),))
    service = FetchingService(PageParser("none"), 1, FetchSettings(credentials=credentials), Policy())
    for address in ("tls://head:8786", "tcp://127.0.0.1:8786"):
        assert DaskPool(address, service).service is service
    for address in ("tcp://head:8786", "head:8786", "127.0.0.1.example:8786"):
        with pytest.raises(TrufflerError, match="unencrypted"):
            DaskPool(address, service)
