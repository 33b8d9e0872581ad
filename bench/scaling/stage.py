"""What the scaling benchmarks share: a Dask cluster on loopback, and a made-up web of slow sites."""

import asyncio
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT), str(ROOT / "bench/crawl")]

import generated
import rig
from aiohttp import web

from tests.dask_cluster import DaskCluster


@contextmanager
def cluster(workers):
    with tempfile.TemporaryDirectory() as scratch, DaskCluster(scratch, workers) as started:
        yield started


class Sites:
    """Use it with `with`. `log` holds the host, the client's port, and the times of arrival and reply of each page."""

    def __init__(self, hosts, latency=0.0, links=25):
        self.log = []
        self._hosts = [f"127.0.5.{n}" for n in range(1, hosts + 1)]
        self._latency = latency
        self._links = links
        self._port = rig.free_port()
        self._loop = asyncio.new_event_loop()
        self.seeds = [self._address(5 * n) for n in range(hosts)]

    def __enter__(self):
        self._loop.run_until_complete(self._listen())
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _address(self, number):
        return f"http://{self._hosts[number // 5 % len(self._hosts)]}:{self._port}/{number}"

    async def _listen(self):
        self._runner = web.ServerRunner(web.Server(self._answer, access_log=None))
        await self._runner.setup()
        for host in self._hosts:
            await web.TCPSite(self._runner, host, self._port).start()

    async def _answer(self, request):
        if not request.path[1:].isdigit():
            return web.Response(status=404)
        arrived, port = time.monotonic(), request.transport.get_extra_info("peername")[1]
        await asyncio.sleep(self._latency)
        self.log.append((request.host, port, arrived, time.monotonic()))
        text = generated.page(int(request.path[1:]), self._address, 100_000_000, self._links)
        return web.Response(text=text, content_type="text/html")
