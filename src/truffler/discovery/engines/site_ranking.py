"""Finds the sites that have most on a topic, from a search engine's answers alone."""

import logging
from collections.abc import Iterator, Sequence

from truffler.discovery.api_client import ApiError, body_of
from truffler.discovery.engines.client import EngineClient
from truffler.discovery.engines.engine import EngineQuery, EngineResult
from truffler.discovery.engines.mediawiki import MediaWiki
from truffler.discovery.engines.queries import PageTerms, next_query, opening_queries, spellings
from truffler.discovery.engines.ranking import RankedResult, rank
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.reading.reader import read
from truffler.types.errors import UnreadableError
from truffler.types.progress import Progress
from truffler.types.reading import Original, ReadOptions
from truffler.types.starts import RankedSite, SiteEvidence
from truffler.web import urls
from truffler.web.polite import PoliteFetcher

log = logging.getLogger(__name__)

_PAGES_A_QUERY = 3
_ARTICLES = 8
_DISCOUNT = 0.7


class SiteRanker:
    def __init__(
        self, client: EngineClient, similarity: TopicSimilarity, web: PoliteFetcher, progress: Progress
    ) -> None:
        self._client = client
        self._similarity = similarity
        self._web = web
        self._progress = progress
        self._evidence: dict[int, SiteEvidence] = {}
        self._samples: dict[int, PageTerms] = {}
        self._asked: list[str] = []

    async def sites(self, own_queries: Sequence[str]) -> list[RankedSite]:
        """Best first."""
        # All of a wiki's results lie on one site. The others are in its references.
        is_wiki = isinstance(self._client.engine, MediaWiki)
        try:
            for words in opening_queries(self._similarity.topic, own_queries):
                await self._search(words, 1 if is_wiki else _PAGES_A_QUERY)
            for words in () if is_wiki else self._learned_queries():
                await self._search(words, 1)
        except ApiError as error:
            if not self._evidence:
                raise self._client.failure(error) from None
            log.warning("%s The list holds what it gave before.", self._client.trouble(error))
        articles = sorted(self._evidence.values(), key=lambda page: -page.cosine)[:_ARTICLES] if is_wiki else []
        for done, article in enumerate(articles):
            self._progress("Reading references", done, len(articles))
            self._note(rank(await self._references(article.url), self._similarity), f"cited in {article.title}")
        return self._ranked()

    def _learned_queries(self) -> Iterator[str]:
        while not self._client.api.is_spent and (
            words := next_query(self._similarity, list(self._samples.values()), self._asked)
        ):
            yield words

    async def _search(self, words: str, pages: int) -> None:
        api, query = self._client.api, EngineQuery(words)
        self._asked.append(words)
        while query.page < pages and not api.is_spent:
            self._progress("Searching", api.requests, api.limit)
            answer = await self._client.search(query)
            ranked = rank(answer.results, self._similarity)
            self._note(ranked, f'the query "{words}"')
            cosines = {result.url: cosine for result, cosine in ranked}
            for url, title, description in answer.results:
                relevance = min(1.0, 2 * cosines.get(url, 0))
                self._samples[urls.key(url)] = PageTerms(spellings(f"{title} {description}", "en"), relevance)
            if not answer.has_more or not ranked:
                return
            query = EngineQuery(words, query.page + 1, query.seen + len(answer.results))

    async def _references(self, url: str) -> list[EngineResult]:
        try:
            fetched = await self._web.get(url)
            original = Original(body_of(fetched), fetched.url, content_type=fetched.header("Content-Type") or "")
            reading = read(original, ReadOptions(), careful=False)
        except (UnreadableError, ApiError) as error:
            log.warning("The article %s cannot be read (%s).", url, error)
            return []
        outward = (link for link in reading.links if link.nofollow and urls.site_of(link.url) != urls.site_of(url))
        return [EngineResult(link.url, link.anchor, "") for link in outward if " " in link.anchor]

    def _note(self, ranked: list[RankedResult], found_by: str) -> None:
        for result, cosine in ranked:
            title = result.title if self._client.engine.allows_storing else ""
            self._evidence.setdefault(urls.key(result.url), SiteEvidence(result.url, title, round(cosine, 3), found_by))

    def _ranked(self) -> list[RankedSite]:
        by_site: dict[str, list[SiteEvidence]] = {}
        for page in sorted(self._evidence.values(), key=lambda page: -page.cosine):
            by_site.setdefault(page.url.split("/")[2].removeprefix("www."), []).append(page)
        sites = [RankedSite(f"{urls.origin(pages[0].url)}/", _score(pages), pages) for pages in by_site.values()]
        return sorted(sites, key=lambda site: -site.score)


def _score(pages: list[SiteEvidence]) -> float:
    """Each further page counts for less, so that many poor pages do not outrank a few good ones."""
    return round(sum(page.cosine * _DISCOUNT**place for place, page in enumerate(pages)), 3)
