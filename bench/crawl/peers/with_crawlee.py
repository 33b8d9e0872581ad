"""python with_crawlee.py SEED BUDGET OUTPUT

Crawlee's quickest crawler, Parsel over plain HTTP, with its queue in memory and no slow start.
"""

import asyncio
import json
import sys
from pathlib import Path

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient


async def main(seed, budget, output):
    crawler = ParselCrawler(
        max_requests_per_crawl=int(budget),
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(min_concurrency=16, desired_concurrency=16, max_concurrency=32),
        use_session_pool=False,
        configure_logging=False,
    )
    with Path(output).open("w") as file:

        @crawler.router.default_handler
        async def handle(context):
            text = " ".join(context.selector.xpath("//body//text()").getall())
            file.write(json.dumps({"url": context.request.url, "text": text}) + "\n")
            await context.enqueue_links(strategy="same-origin")

        await crawler.run([seed])


asyncio.run(main(*sys.argv[1:]))
