"""Any engine that has an OpenSearch description."""

from selectolax.lexbor import LexborHTMLParser

from truffler.discovery import opensearch
from truffler.discovery.api_client import ApiClient, ApiError, body_of, text
from truffler.discovery.engines.engine import Engine, EngineQuery, EngineReply, results
from truffler.reading.reader import read
from truffler.types.errors import UnreadableError
from truffler.types.outcome import Fetched
from truffler.types.reading import Original, ReadOptions
from truffler.types.task import Task
from truffler.web import urls
from truffler.web.charset import decode_markup


class OpenSearchEngine(Engine):
    def __init__(self, name: str, template: opensearch.Template) -> None:
        self.name = text(name, 40) or "OpenSearch"
        self.url = template.fill("") or template.base
        self.is_api = template.type not in opensearch.PAGES
        self._template = template

    def task(self, query: EngineQuery) -> Task:
        url = self._template.fill(query.words, page=query.page, seen=query.seen)
        if url is None:
            raise ApiError("its template gives no address for this query")
        return Task(url)

    def read(self, fetched: Fetched, query: EngineQuery) -> EngineReply:
        body = body_of(fetched)
        try:
            original = Original(body, fetched.url, content_type=fetched.header("Content-Type") or "")
            reading = read(original, ReadOptions(), careful=False)
        except UnreadableError as error:
            raise ApiError(f"its reply cannot be read ({error})") from None
        if self.is_api and reading.type != "feed":
            raise ApiError("its reply is neither RSS nor Atom")
        # On a page, the other links to the search itself only turn or reorder the results.
        search = fetched.url.partition("?")[0] if reading.type != "feed" else None
        found = results(
            (link.url, link.anchor, link.context)
            for link in reading.links
            if link.kind == "page" and link.in_main and link.url.partition("?")[0] != search
        )
        is_last = reading.type == "feed" and (opensearch.total_results(body) or 0) <= query.seen + len(found)
        return EngineReply(found, has_more=bool(found) and self._template.is_paged and not is_last)


async def discover(url: str, api: ApiClient) -> OpenSearchEngine:
    """The engine that `url` describes, or whose description it links to."""
    fetched = await api.get(Task(url))
    if link := _description_link(fetched):
        fetched = await api.get(Task(link))
    try:
        description = opensearch.read_description(body_of(fetched), fetched.url)
    except UnreadableError:
        raise ApiError("it is no SearXNG, and has no OpenSearch description") from None
    if (template := description.template()) is None:
        raise ApiError("its OpenSearch description offers no search by GET that gives RSS, Atom or HTML")
    return OpenSearchEngine(description.name, template)


def _description_link(fetched: Fetched) -> str | None:
    page = LexborHTMLParser(decode_markup(body_of(fetched)[:1_000_000]))
    link = page.css_first(f'link[rel~="search" i][type="{opensearch.DESCRIPTION_TYPE}" i][href]')
    return urls.resolve(link.attributes["href"] or "", fetched.url) if link else None
