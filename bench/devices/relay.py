"""A TCP relay on loopback that behaves like a bad link: it delays, throttles and cuts, and counts bytes both ways."""

import asyncio
import random
import threading
import time
from contextlib import suppress


class Relay:
    """`delay` is in seconds each way, and `rate` in bytes a second each way for each connection.

    A connection is cut after about `cut_every` bytes. What was in the relay is then lost, and counted even so.
    """

    def __init__(self, port, *, delay=0.0, rate=None, cut_every=None, seed=0):
        self.port, self.delay, self.rate, self.cut_every = port, delay, rate, cut_every
        self.up = self.down = self.cuts = self.connections = 0
        self.is_open = True
        self._chance = random.Random(seed)
        self._links = set()
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(asyncio.start_server(self._accept, "127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.is_open = False
        self._loop.call_soon_threadsafe(self._server.close)
        self.cut()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def total(self):
        return self.up + self.down

    def cut(self):
        """Cuts every connection now. New ones are let through while `is_open`."""
        asyncio.run_coroutine_threadsafe(self._cut(), self._loop).result()

    async def _cut(self):
        for link in self._links:
            link.cancel()
        await asyncio.gather(*self._links, return_exceptions=True)

    def _accept(self, reader, writer):
        link = self._loop.create_task(self._link(reader, writer))
        self._links.add(link)
        link.add_done_callback(lambda _: (self._links.discard(link), writer.transport.abort()))

    async def _link(self, device_reader, device_writer):
        with suppress(OSError, ExceptionGroup):
            if not self.is_open:
                return
            home_reader, home_writer = await asyncio.open_connection("127.0.0.1", self.port)
            self.connections += 1
            left = [self.cut_every * self._chance.uniform(0.5, 1.5) if self.cut_every else float("inf")]
            ways = {"up": (device_reader, home_writer), "down": (home_reader, device_writer)}
            try:
                async with asyncio.TaskGroup() as tasks:
                    for way, (reader, writer) in ways.items():
                        under_way = asyncio.Queue()
                        tasks.create_task(self._take(way, reader, under_way, left))
                        tasks.create_task(self._give(under_way, writer))
            finally:
                home_writer.transport.abort()

    async def _take(self, way, reader, under_way, left):
        while data := await reader.read(8192):
            setattr(self, way, getattr(self, way) + len(data))
            left[0] -= len(data)
            if left[0] < 0:
                self.cuts += 1
                raise ConnectionResetError
            if self.rate:
                await asyncio.sleep(len(data) / self.rate)
            under_way.put_nowait((time.monotonic() + self.delay, data))
        under_way.put_nowait((time.monotonic() + self.delay, b""))

    async def _give(self, under_way, writer):
        while True:
            due, data = await under_way.get()
            await asyncio.sleep(due - time.monotonic())
            if not data:
                raise ConnectionResetError
            writer.write(data)
            await writer.drain()
