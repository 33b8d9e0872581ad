"""python with_scrapy.py SEED BUDGET OUTPUT [TOPIC]

Scrapy, set up as its advice on broad crawls says. With a topic, links that hold its words go first.
"""

import re
import sys
from urllib.parse import urlsplit

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import TextResponse
from scrapy.linkextractors import LinkExtractor

seed, budget, output, *topic = sys.argv[1:]
keywords = [word.removesuffix("s") for word in re.findall(r"\w{4,}", " ".join(topic).lower())]


class Spider(scrapy.Spider):
    name = "bench"
    start_urls = (seed,)
    links = LinkExtractor(allow=() if topic else re.escape(urlsplit(seed).netloc))

    def parse(self, response):
        if not isinstance(response, TextResponse):
            return
        text = " ".join(response.xpath("//body//text()").getall())
        yield {"url": response.url, "text": text}
        on_page = min(10, sum(text.lower().count(word) for word in keywords)) if keywords else 0
        for link in self.links.extract_links(response):
            in_link = sum(word in f"{link.text} {link.url}".lower() for word in keywords)
            yield scrapy.Request(link.url, priority=20 * in_link + on_page)


process = CrawlerProcess(
    {
        "CLOSESPIDER_PAGECOUNT": int(budget),
        "CONCURRENT_REQUESTS": 4 if topic else 32,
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
