"""The share of the rate that politeness allows, with 200 hosts that each take 200 ms to answer.

python bench/crawl/politeness.py [SECONDS [HOSTS]]

The hosts are addresses on loopback. The rate is the servers' count, from their first request to their last. Each
host's first request is left out, since it waits for no other.
"""

import asyncio
import itertools
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import generated
from aiohttp import web
from rig import TRUFFLER, free_port, measure

HOSTS = [f"127.0.4.{n}" for n in range(1, 1 + (int(sys.argv[2]) if sys.argv[2:] else 200))]
LATENCY = 0.2
PORT = free_port()
arrivals = defaultdict(list)


def address(number):
    return f"http://{HOSTS[number // 5 % len(HOSTS)]}:{PORT}/{number}"


async def answer(request):
    arrivals[request.host].append(time.monotonic())
    await asyncio.sleep(LATENCY)
    if not request.path[1:].isdigit():
        return web.Response(status=404)
    return web.Response(text=generated.page(int(request.path[1:]), address, 1_000_000), content_type="text/html")


async def main(seconds):
    runner = web.ServerRunner(web.Server(answer, access_log=None))
    await runner.setup()
    for host in HOSTS:
        await web.TCPSite(runner, host, PORT).start()
    with tempfile.TemporaryDirectory() as scratch:
        (seeds := Path(scratch, "seeds.txt")).write_text("\n".join(address(5 * n) for n in range(len(HOSTS))))
        options = ("--seed", seeds, "--max-time", seconds, "--max-pages", 1_000_000, "-c", Path(scratch, "collection"))
        await asyncio.to_thread(measure, *TRUFFLER, "crawl", generated.TOPIC, *options)
    await runner.cleanup()
    moments = sorted(itertools.chain(*arrivals.values()))
    rate = (len(moments) - len(arrivals)) / (moments[-1] - moments[0])
    gaps = sorted(later - earlier for times in arrivals.values() for earlier, later in itertools.pairwise(times))
    print(f"{len(moments):,} requests at {rate:.0f} a second: {rate / len(HOSTS):.0%} of what politeness allows")
    print(f"gaps between requests to one host: least {gaps[0]:.3f} s, median {gaps[len(gaps) // 2]:.3f} s")


asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 60))
