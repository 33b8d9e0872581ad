"""python with_scrapy.py SEED BUDGET OUTPUT

Scrapy, set up as its advice on broad crawls says.
"""

import re
import sys
from urllib.parse import urlsplit

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import TextResponse
from scrapy.linkextractors import LinkExtractor

seed, budget, output = sys.argv[1:]


class Spider(scrapy.Spider):
    name = "bench"
    start_urls = (seed,)
    links = LinkExtractor(allow=re.escape(urlsplit(seed).netloc))

    def parse(self, response):
        if not isinstance(response, TextResponse):
            return
        text = " ".join(response.xpath("//body//text()").getall())
        yield {"url": response.url, "text": text}
        for link in self.links.extract_links(response):
            yield scrapy.Request(link.url)


process = CrawlerProcess(
    {
        "CLOSESPIDER_PAGECOUNT": int(budget),
        "CONCURRENT_REQUESTS": 32,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
        "COOKIES_ENABLED": False,
        "DOWNLOAD_DELAY": 0,
        "FEEDS": {output: {"format": "jsonlines"}},
        "LOG_LEVEL": "ERROR",
        "RETRY_ENABLED": False,
        "ROBOTSTXT_OBEY": True,
        "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
        "TELNETCONSOLE_ENABLED": False,
        "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
    }
)
process.crawl(Spider)
process.start()
