"""SearXNG's JSON API."""

import re
from urllib.parse import urlencode

from truffler.discovery.api_client import ApiError, dig, json_of, objects, text
from truffler.discovery.engines.engine import Engine, EngineQuery, EngineReply, results
from truffler.types.outcome import Fetched
from truffler.types.task import Task

# Such a word would choose an engine, a language or a timeout, and "!!" redirects to another site.
_COMMAND = re.compile(r"(?<!\S)[!:<]+")


class SearXNG(Engine):
    name = "SearXNG"
    takes_site = True

    def __init__(self, url: str) -> None:
        """`url` is the instance's, with any settings to pass on, such as ?language=de."""
        base, _, settings = url.partition("?")
        self.url = base.rstrip("/").removesuffix("/search") + "/search"
        own = ("", "q", "format", "pageno")
        self._settings = [field for field in settings.split("&") if field.partition("=")[0] not in own]

    def task(self, query: EngineQuery) -> Task:
        fields = urlencode({"q": _COMMAND.sub("", query.words), "format": "json", "pageno": query.page + 1})
        return Task(f"{self.url}?{'&'.join([fields, *self._settings])}")

    def read(self, fetched: Fetched, query: EngineQuery) -> EngineReply:
        reply = json_of(fetched)
        if not isinstance(dig(reply, "results"), list):
            raise ApiError(text(dig(reply, "error")) or "its reply holds no results", fetched.status)
        found = results((r.get("url"), text(r.get("title")), text(r.get("content"))) for r in objects(reply["results"]))
        failed = reply.get("unresponsive_engines")
        if not found and not query.page and failed and isinstance(failed, list):
            causes = [": ".join(map(text, pair)) if isinstance(pair, list) else text(pair) for pair in failed[:5]]
            raise ApiError(f"it found nothing, and engines behind it failed ({'; '.join(causes)})")
        return EngineReply(found, has_more=bool(found))

    def remedy(self, error: ApiError) -> str | None:
        return {
            403: "List json under search.formats in its settings.yml; most public instances do not",
            429: "Its limiter allows few API calls, so use an instance of your own with the limiter off",
        }.get(error.status or 0)
