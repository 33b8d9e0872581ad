"""Has the rest of a kept work fetched soon: an article's next page, and the full text behind a paper's abstract.

Neither link says anything about the topic ("Next", "2"), so the focus alone would leave them waiting.
"""

import re
from collections.abc import Iterator

import numpy as np

from truffler.discovery.queue import UrlQueue
from truffler.discovery.source import UrlSource
from truffler.ingest.visit import Visit
from truffler.store.urls import UrlRecord
from truffler.web import urls

_PRIORITY = 0.9
_MOST_PARTS = 20
"""A priority that is set spares a URL the checks for traps, so later pages compete as ordinary links."""
_NUMBERED = re.compile(r"(?:(?<=[?&]page=)|(?<=[?&]pg=)|(?<=/page/))\d{1,2}(?=/?$|&)")
_LAST_NUMBER = re.compile(r"(?<=[/_-])\d{1,2}(?=/?$|\.html?$)")


class Continuations(UrlSource):
    def __init__(self, queue: UrlQueue) -> None:
        self._queue = queue

    def visited(self, address: UrlRecord, visit: Visit, is_kept: bool) -> None:
        if not is_kept or visit.parsed is None or visit.parsed.reading.type != "html":
            return
        wanted = [*_next_parts(address), *filter(None, [visit.parsed.reading.full_text])]
        ids = self._queue.view.find([urls.key(url) for url in wanted])
        ids = self._queue.view.queued(ids[ids >= 0])
        for id in ids[np.isnan(self._queue.view.pins_of(ids))].tolist():
            self._queue.pin(id, _PRIORITY)


def _next_parts(address: UrlRecord) -> Iterator[str]:
    """Where site software puts the page after this one. Only a URL that a link has named is ever requested."""
    url = address.url
    # A bare number is a page's only if the first page led here: /owls/ to /owls/2/, but not /item/2 to /item/3.
    if number := _NUMBERED.search(url) or (_LAST_NUMBER.search(url) if address.pinned == _PRIORITY else None):
        if int(number[0]) < _MOST_PARTS:
            yield f"{url[: number.start()]}{int(number[0]) + 1}{url[number.end() :]}"
    elif "?" in url:
        yield from (f"{url}&{name}=2" for name in ("page", "pg"))
    else:
        yield from (f"{url}?{name}=2" for name in ("page", "pg"))
        if page := re.search(r"\.html?$", url):
            yield from (f"{url[: page.start()]}{mark}2{page[0]}" for mark in "-_")
        elif len(stem := url.rstrip("/")) > len(urls.origin(url)):
            yield from (f"{stem}{part}{url[len(stem) :]}" for part in ("/2", "/page/2"))
