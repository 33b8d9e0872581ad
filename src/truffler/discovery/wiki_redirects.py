"""Spares the requests for a wiki's redirects that only respell the title of an article which has been read.

MediaWiki marks a link to a redirect, and does not name its target. Most are a plural or another case of the target's
title. Any other costs its request, and is then stored under the target's URL (`crawl/canonical.py`).
"""

import re
from collections import defaultdict
from urllib.parse import unquote

from truffler.discovery.queue import UrlQueue
from truffler.discovery.source import UrlSource
from truffler.ingest.visit import Visit
from truffler.store.database import Database
from truffler.store.urls import ALIAS, UrlRecord
from truffler.web import urls

_PLURAL = re.compile(r"(?<=\w{3})(?:ies|es|[sye])$")


class WikiRedirects(UrlSource):
    def __init__(self, queue: UrlQueue, database: Database) -> None:
        self._queue = queue
        self._database = database
        self._articles: dict[int, dict[str, str]] = {}
        """By the id of each host that has shown such a link, the URLs of its documents by their `_loose` form."""
        self._waiting: defaultdict[str, set[int]] = defaultdict(set)

    def visited(self, address: UrlRecord, visit: Visit, is_kept: bool) -> None:
        links = visit.parsed.links.wiki_redirects if visit.parsed else ()
        if not (links or address.host in self._articles):
            return
        if address.host not in self._articles:
            query = "select d.url from documents d join addresses a on a.id = d.address where host = ?"
            self._articles[address.host] = {_loose(url): url for url in self._database.column(query, address.host)}
        articles, view = self._articles[address.host], self._queue.view
        names = list(map(_loose, links))
        for name, id in zip(names, view.find(list(map(urls.key, links))).tolist(), strict=True):
            if id >= 0 and view.is_queued(id):
                self._waiting[name].add(id)
        if view.addresses.get(address.id).state == "read":
            names.append(_loose(address.url))
            articles[names[-1]] = address.url
        for name in filter(articles.__contains__, names):
            for id in self._waiting.pop(name, ()):
                if view.is_queued(id) and not (alias := view.addresses.get(id)).is_settled and alias.pinned is None:
                    self._queue.close(id, "skipped", ALIAS, f"the wiki's redirect, by its name, to {articles[name]}")


def _loose(url: str) -> str:
    """The same for `Mute_Swans` and `Mute_swan`. A title in capitals is an abbreviation, and stays as it is."""
    folder, _, title = unquote(url).rpartition("/")
    return url if title.isupper() else f"{folder}/{_PLURAL.sub('', title.casefold().replace('-', '_'))}"
