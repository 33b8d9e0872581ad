"""Asks a search engine for the topic, and then for what the crawl learns."""

import asyncio
import logging
from collections.abc import Iterable
from functools import partial

import numpy as np

from truffler.discovery.api_client import ApiError
from truffler.discovery.engines.client import EngineClient
from truffler.discovery.engines.engine import EngineQuery, EngineReply
from truffler.discovery.engines.query_plan import QueryPlan
from truffler.discovery.engines.ranking import RankedResult, rank
from truffler.discovery.engines.result_priorities import ResultPriorities
from truffler.discovery.queue import UrlQueue
from truffler.discovery.source import NoStartError, UrlSource
from truffler.discovery.views import BudgetView, FocusView
from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.frontier.candidates import Candidate
from truffler.language.encoder import load_encoder
from truffler.store.database import Database
from truffler.store.journal import pack
from truffler.types import clock
from truffler.types.errors import TrufflerError
from truffler.types.job import Commit, Job
from truffler.types.policy import Policy
from truffler.types.reading import Link
from truffler.web import urls
from truffler.web.fetcher import Fetcher

log = logging.getLogger(__name__)

SEARCH, RESULT = "search", "search result"

_FAILURES_IN_A_ROW = 3
# A crawl's end waits for a search under way, so none is begun that must first wait long.
_SHORT_WAIT = 1.0


class EngineSource(UrlSource):
    """Sends one query at a time, as `QueryPlan` chooses, and enqueues the results that are near the topic."""

    def __init__(
        self,
        queue: UrlQueue,
        database: Database,
        policy: Policy,
        fetcher: Fetcher,
        extractor: FeatureExtractor,
        focus: FocusView,
        budget: BudgetView,
    ) -> None:
        self._queue = queue
        self._database = database
        topic = extractor.topic
        self._client = EngineClient(policy, topic.words, fetcher)
        self._similarity = TopicSimilarity(topic, load_encoder(extractor.model))
        self._plan = QueryPlan(database, policy, budget, self._similarity)
        self._priorities = ResultPriorities(queue, database, topic.words, focus, budget)
        self._client.api.requests = self._charged = self._plan.requests
        self._client.api.rest(self._client.api.politeness.delay - self._plan.seconds_since_last)
        self._is_asking = False
        self._failures = 0
        self._error: ApiError | None = None

    def plan(self, is_idle: bool) -> Iterable[Job]:
        self._priorities.update()
        api = self._client.api
        if self._is_asking or (api.wait > _SHORT_WAIT and not is_idle):
            return ()
        may_ask = not api.is_spent and self._failures < _FAILURES_IN_A_ROW
        if query := may_ask and self._plan.next(is_idle, api.requests):
            self._is_asking = True
            return [self._ask(query)]
        if is_idle and self._has_nothing():
            raise NoStartError(str(self._no_start_error()))
        return ()

    async def _ask(self, query: EngineQuery) -> Commit:
        sent = query._replace(words=self._plan.within_scope(query.words, self._client.engine))
        try:
            answer = await self._client.search(sent)
        except ApiError as error:
            return partial(self._failed, query, error)
        ranked = await asyncio.to_thread(rank, answer.results, self._similarity)
        return partial(self._take, query, self._enter_search(sent), answer, ranked)

    def _enter_search(self, sent: EngineQuery) -> Candidate:
        url = self._client.engine.task(sent).url
        # Its key is not that of a page, which a link to the same URL may yet ask for.
        return Candidate(urls.key(url, SEARCH), url, f"{self._client.engine.name}: {sent.words}", SEARCH)

    def _take(self, query: EngineQuery, search: Candidate, answer: EngineReply, ranked: list[RankedResult]) -> None:
        queue, api = self._queue, self._client.api
        (parent,) = queue.enqueue_requests([search], None, 0).tolist()
        queue.close(parent, "read")
        may_store = self._client.engine.allows_storing
        links = [Link(r.url, r.title[:200], r.description) if may_store else Link(r.url) for r, _ in ranked]
        first_new = len(queue.view)
        ids = queue.enqueue(links, RESULT, queue.view.addresses.get(parent), 0, sets_scope=self._plan.sets_scope(query))
        cosines = np.array([one.cosine for one in ranked], "<f4")
        self._priorities.add(ids, cosines)
        promise = float(np.minimum(2 * cosines, 1)[ids >= first_new].sum())
        self._plan.record(
            query,
            seen=query.seen + len(answer.results),
            has_more=answer.has_more,
            promise=promise / max(1, len(answer.results)),
            results=pack(ids),
            cosines=cosines.tobytes(),
            requests=api.requests - self._charged,
            asked_at=clock.now(),
        )
        self._charged, self._failures, self._error, self._is_asking = api.requests, 0, None, False

    def _failed(self, query: EngineQuery, error: ApiError) -> None:
        """A refusal would only be repeated. Other failures may be this query's alone."""
        is_lasting = error.is_offline or error.status in (401, 402, 403, 404, 422, 429) or not self._plan.has_answers
        self._failures = _FAILURES_IN_A_ROW if is_lasting else self._failures + 1
        self._plan.pass_over(query)
        self._error, self._is_asking = error, False
        if self._failures == _FAILURES_IN_A_ROW and not self._has_nothing():
            remedy = self._client.engine.remedy(error)
            log.warning("%s %sThe crawl goes on without it.", self._client.trouble(error), f"{remedy}. " * bool(remedy))

    def _has_nothing(self) -> bool:
        return not self._database.value("select 1 from addresses where via != ? limit 1", SEARCH)

    def _no_start_error(self) -> TrufflerError:
        if self._error:
            return self._client.failure(self._error)
        return TrufflerError(
            f'{self._client.engine.name} found nothing near "{self._similarity.topic.words}". '
            "Try other words or a --query, or give an address to start from with --seed."
        )
