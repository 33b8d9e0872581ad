"""The search of Wikipedia, or of any other MediaWiki."""

from urllib.parse import quote, urlencode

from truffler.discovery.api_client import ApiError, dig, json_of, objects, text, without_markup
from truffler.discovery.engines.engine import Engine, EngineQuery, EngineReply, results
from truffler.types.outcome import Fetched
from truffler.types.task import Task
from truffler.web import contact, urls

WIKIPEDIA = "https://{language}.wikipedia.org/w/api.php"
# Wikimedia allows 10 requests a minute to a client that names no operator, and 200 to one that does.
PAUSE, PAUSE_WITH_CONTACT = 6.0, 0.3

_PAGE_SIZE = 50
_MOST_CHARACTERS = 300


class MediaWiki(Engine):
    def __init__(self, url: str, has_contact: bool) -> None:
        """`url` is that of its api.php."""
        self.url = url.partition("?")[0]
        self.name = "Wikipedia" if urls.host_of(url).endswith("wikipedia.org") else "MediaWiki"
        self.pause = PAUSE_WITH_CONTACT if has_contact else PAUSE
        self._has_contact = has_contact

    def task(self, query: EngineQuery) -> Task:
        search = {"srsearch": query.words[:_MOST_CHARACTERS], "srlimit": _PAGE_SIZE, "sroffset": query.seen}
        search["srwhat"] = "text"  # A wiki without a search extension would match titles only.
        # Hits have no URL. The site's description tells how its articles are addressed.
        fields = {"action": "query", "list": "search", **search, "meta": "siteinfo", "format": "json"}
        return Task(f"{self.url}?{urlencode(fields)}")

    def read(self, fetched: Fetched, query: EngineQuery) -> EngineReply:
        reply = json_of(fetched)
        if code := text(dig(reply, "error", "code")):
            cause = f"it reports {code} ({text(dig(reply, 'error', 'info'), 200)})"
            raise ApiError(cause, 429 if code == "ratelimited" else None)
        if not isinstance(dig(reply, "query", "search"), list):
            raise ApiError("its reply holds no results", fetched.status)
        path = text(dig(reply, "query", "general", "articlepath"))
        path = path if "$1" in path else "/wiki/$1" if self.url.endswith("/w/api.php") else "index.php?title=$1"
        found = results(
            (urls.resolve(path.replace("$1", _spelt(title)), self.url), title, without_markup(hit.get("snippet")))
            for hit in objects(reply["query"]["search"])
            if (title := text(hit.get("title")))
        )
        return EngineReply(found, has_more=bool(found) and "continue" in reply)

    def remedy(self, error: ApiError) -> str | None:
        if error.status in (403, 429) and not self._has_contact:
            return contact.REMEDY
        return None


def _spelt(title: str) -> str:
    """As MediaWiki writes a title in its own links."""
    return quote(title.replace(" ", "_"), safe=";@$!*(),/~:")
