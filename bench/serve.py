"""Clients search a real server without pause while it crawls into the same collection. Any error fails the run.

python bench/serve.py [--clients 20] [--seconds 60] [--pages 1000]
"""

import argparse
import asyncio
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("crawl")))

import aiohttp
import generated
import psutil
import rig

UNIVERSE = 6000


def truffler(*words, given=""):
    command = [*rig.TRUFFLER, *map(str, words)]
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout.strip()


def write_site(folder):
    folder.mkdir()
    for number in range(UNIVERSE):
        (folder / f"{number}.html").write_text(generated.page(number, lambda n: f"/{n}.html", UNIVERSE))


async def searching(session, words, seed, end, times, errors):
    chance = random.Random(seed)
    while (began := time.monotonic()) < end:
        asked = {"query": " ".join(chance.sample(words, chance.randint(1, 3))), "facets": "true"}
        try:
            async with session.get("search", params=asked) as reply:
                found = await reply.json()
            if reply.status != 200 or not found["hits"]:
                errors[f"{reply.status} {found.get('error', 'no hits')}"] += 1
        except (aiohttp.ClientError, TimeoutError) as error:
            errors[repr(error)] += 1
        times.append(time.monotonic() - began)


async def watch(session, condition):
    while True:
        async with session.get("crawl", raise_for_status=True) as reply:
            crawl = await reply.json()
        if crawl["phase"] != "running":
            sys.exit(f"The crawl has {crawl['phase']} too soon: {crawl['job']['error'] or crawl['status']['state']}")
        if condition(crawl):
            return crawl["status"]
        await asyncio.sleep(1)


async def measure(server, token, site, options):
    url, process = json.loads(server.stdout.readline())["url"], psutil.Process(server.pid)
    headers, timeout = {"Authorization": f"Bearer {token}"}, aiohttp.ClientTimeout(30)
    async with aiohttp.ClientSession(f"{url}/api/v1/collections/birds/", headers=headers, timeout=timeout) as session:
        await session.post(f"{url}/api/v1/collections", json={"name": "birds"}, raise_for_status=True)
        # Every page is kept, so that the index changes all the time.
        crawl = {"topic": generated.TOPIC, "seeds": [f"{site}0.html"], "threshold": 0, "max_pages": UNIVERSE}
        await session.post("crawl", json=crawl | {"delay": 0.02}, raise_for_status=True)
        before = await watch(session, lambda crawl: crawl["status"]["kept"] >= options.pages)
        titles = (re.search("<title>(.*?)<", generated.page(number, str, 1))[1] for number in range(100))
        words = sorted({word for title in titles for word in title.split()[:3]})
        times, errors, end = [], Counter(), time.monotonic() + options.seconds
        cpu = sum(process.cpu_times()[:2])
        clients = (searching(session, words, seed, end, times, errors) for seed in range(options.clients))
        after, *_ = await asyncio.gather(watch(session, lambda _: time.monotonic() > end), *clients)
    cuts = statistics.quantiles(times, n=100)
    print(f"{options.clients} clients, {options.seconds} s: {len(times):,} searches, {errors.total()} errors")
    print(f"median {cuts[49] * 1000:.0f} ms, 95% within {cuts[94] * 1000:.0f} ms, slowest {max(times) * 1000:.0f} ms")
    print(f"{(sum(process.cpu_times()[:2]) - cpu) / len(times) * 1000:.0f} ms of the server's CPU a search")
    print(f"the crawl meanwhile went from {before['kept']:,} to {after['kept']:,} documents")
    for error, count in errors.most_common():
        print(f"{count:6}  {error}")
    return bool(errors) or after["kept"] == before["kept"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--pages", type=int, default=1000, help="documents to wait for before the first search")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home, pages = Path(scratch, "collections"), Path(scratch, "site")
        write_site(pages)
        truffler("user", "add", "bench", "--role", "admin", "-c", home, given="a password for the bench")
        token = truffler("user", "token", "bench", "-c", home)
        command = [*rig.TRUFFLER, "serve", "--port", "0", "--allow-private", "--json", "-c", home]
        with rig.nginx(pages) as (site, _), subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                return asyncio.run(measure(server, token, site, options))
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(main())
