"""python with_crawl4ai.py SEED BUDGET OUTPUT [TOPIC]

Crawl4AI without its browser, and with its lxml scraper. Breadth-first, or with a topic best-first by keywords.
"""

import asyncio
import json
import os
import re
import sys
from pathlib import Path

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # or importing it asks the network for a price list

from crawl4ai import AsyncWebCrawler, BrowserConfig, CacheMode, CrawlerRunConfig, LXMLWebScrapingStrategy
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
from crawl4ai.deep_crawling import BestFirstCrawlingStrategy, BFSDeepCrawlStrategy
from crawl4ai.deep_crawling.filters import FilterChain, URLFilter
from crawl4ai.deep_crawling.scorers import KeywordRelevanceScorer


class OnLoopback(URLFilter):
    def apply(self, url):
        return url.startswith("http://127.")


async def main(seed, budget, output, topic=""):
    limits = {"max_depth": 50, "max_pages": int(budget), "filter_chain": FilterChain([OnLoopback()])}
    if topic:
        scorer = KeywordRelevanceScorer([word.removesuffix("s") for word in re.findall(r"\w{4,}", topic)])
        strategy = BestFirstCrawlingStrategy(include_external=True, url_scorer=scorer, **limits)
    else:
        strategy = BFSDeepCrawlStrategy(**limits)
    config = CrawlerRunConfig(
        deep_crawl_strategy=strategy,
        scraping_strategy=LXMLWebScrapingStrategy(),
        cache_mode=CacheMode.BYPASS,
        stream=True,
        verbose=False,
        mean_delay=0,
        max_range=0,
    )
    async with AsyncWebCrawler(AsyncHTTPCrawlerStrategy(), BrowserConfig(verbose=False)) as crawler:
        with Path(output).open("w") as file:
            async for result in await crawler.arun(seed, config=config):
                file.write(json.dumps({"url": result.url, "text": str(result.markdown)}) + "\n")


asyncio.run(main(*sys.argv[1:]))
