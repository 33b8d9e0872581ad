"""Spends a deep crawl's requests where they promise most: on a new query, on more results, or on a record."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from truffler.discovery.forms.endpoint import ResultPage, SearchEndpoint
from truffler.discovery.forms.feedback import PageFeedback
from truffler.discovery.forms.history import FormHistory, ListedResult
from truffler.discovery.forms.page_endpoints import FORM, FormEndpoint
from truffler.discovery.forms.queries import SentQuery
from truffler.discovery.forms.query_selector import QuerySelector
from truffler.discovery.forms.result_queue import ResultQueue
from truffler.discovery.forms.submitter import Submitter
from truffler.discovery.queue import UrlQueue
from truffler.discovery.views import BudgetView, FocusView
from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.frontier.session_ids import SessionIds
from truffler.language.encoder import load_encoder
from truffler.store.database import Database
from truffler.store.urls import UrlRecord
from truffler.types.reading import Link
from truffler.web import urls

LEAST_WORTH = 0.02
"""A query that promises less than one find in fifty requests is not made, however much of the budget is left."""

MAX_FORMS_PER_HOST = 5

_WORTH_BEFORE_FORMS = 0.05
_WORTH_OF_ANOTHER_TRY = 0.1
_RECONSIDERED = 3
_SPENT_EVERY = 16


class Harvester:
    """Has a `Submitter` for each endpoint. A query's worth, its finds per request, compares with a link's priority."""

    def __init__(
        self,
        queue: UrlQueue,
        database: Database,
        sessions: SessionIds,
        queries: Sequence[str],
        extractor: FeatureExtractor,
        focus: FocusView,
        budget: BudgetView,
        is_call: Callable[[str], bool],
    ) -> None:
        self._is_call = is_call
        self._queue, self._frontier, self._form_history = queue, queue.view, FormHistory(database)
        self._sessions = sessions
        self._focus = focus
        encoder = load_encoder(extractor.model)
        widened = [*(phrase for phrase, _ in extractor.topic.expansion[:100]), *extractor.words]
        language = database.value(
            "select language from documents where language != '' group by 1 order by count(*) desc limit 1"
        )
        selector = QuerySelector(TopicSimilarity(extractor.topic, encoder), widened, queries, language or "en")
        self._titles, self._chooser = selector.titles, selector.chooser
        self._feedback, self._results = PageFeedback(database, budget, selector), ResultQueue(queue, selector.titles)
        self.submitters: dict[str, Submitter] = {}
        self._endpoints_by_host: Counter[int] = Counter()
        self._changes = 1
        self._turn = 0
        self._load()

    def register(self, endpoint: SearchEndpoint, source: UrlRecord) -> bool:
        """Takes note of an endpoint that the page `source` shows. True if it is new."""
        is_new = endpoint.name not in self.submitters
        if is_new and endpoint.kind == FORM and self._endpoints_by_host[source.host] >= MAX_FORMS_PER_HOST:
            return False
        if is_new:
            self._enter(
                self._form_history.add_endpoint(endpoint.name, endpoint.kind, source.id),
                endpoint.name,
                endpoint.kind,
                source,
            )
        self.submitters[endpoint.name].register(endpoint)
        self._changes += is_new * len(self._titles.ids)
        return is_new

    def is_list(self, url: str) -> bool:
        """Whether an ordinary link leads to what a known form would answer."""
        return "?" in url and any(
            isinstance(c.endpoint, FormEndpoint) and c.endpoint.answers(url) for c in self.submitters.values()
        )

    def note_visit(self) -> None:
        self._changes += 1

    def plan(self, described: set[int], is_idle: bool) -> None:
        """`described` are the hosts whose services are about to be known, so that their forms must wait."""
        self._plan(described, is_idle)
        # A request that the URL filter turns away at once brings no reply, and an idle crawl would end on that.
        while is_idle and self._check():
            self._plan(described, is_idle)

    def _plan(self, described: set[int], is_idle: bool) -> None:
        self._check()
        submitters = [submitter for submitter in self.submitters.values() if submitter.problem is None]
        # A review costs more the more results there are, so it gets rarer.
        if not (is_idle or self._results.has_run_out or self._changes > len(self._titles.ids) // 1000):
            return
        self._changes = 0
        best = self._review()
        self._choose(
            [submitter for submitter in submitters if submitter.waiting is None and not submitter.is_retrying], is_idle
        )
        served = described | {c.source.host for c in submitters if c.kind != FORM and c.worth >= _WORTH_BEFORE_FORMS}
        open_ = [c for c in submitters if c.worth >= LEAST_WORTH and (c.kind != FORM or c.source.host not in served)]
        near = (
            submitter.worth
            for submitter in open_
            if self._frontier.hosts.are_ready_soon(np.array([submitter.source.host]))[0]
        )
        least = 0.0 if is_idle else min(0.4, 0.6 * max([best, *near]))
        self._results.release(least)
        for submitter in open_:
            if submitter.waiting is None and submitter.worth >= least:
                submitter.send(round(submitter.worth, 4), self._is_call)

    def _check(self) -> int:
        """Checks the requests under way, and says how many have ended or been redirected."""
        moved = sum(submitter.check() for submitter in self.submitters.values())
        self._changes += moved
        return moved

    def _review(self) -> float:
        """Scores the waiting results again, and returns the best chance among them."""
        self._feedback.catch_up()
        if not len(self._titles.ids):
            return 0.0
        self._titles.review(self._focus.priorities)
        return self._results.gather()

    def _choose(self, free: list[Submitter], is_idle: bool) -> None:
        """Chooses the next query of each endpoint that has just answered, and reconsiders a few of the others."""
        self._turn += 1
        for place, submitter in enumerate(free):
            every = max(len(free) // _RECONSIDERED, 1 if submitter.worth >= LEAST_WORTH else _SPENT_EVERY)
            is_due = (
                is_idle or (submitter.next_query is None and submitter.worth > 0) or (place + self._turn) % every == 0
            )
            if submitter.endpoint and is_due:
                submitter.next_query = self._chooser.best(submitter.id, submitter.endpoint)
                worth = submitter.next_query.worth if submitter.next_query else 0.0
                submitter.worth = worth if submitter.history.asked or worth == 1 else worth * self._trust(submitter)
                self._form_history.set_worth(submitter.id, submitter.worth, None)

    def _trust(self, submitter: Submitter) -> float:
        """An endpoint on a site that has had no find yet is trusted as far as other endpoints have paid."""
        if submitter.source.host in self._feedback.proven:
            return 1.0
        paid = [
            self._chooser.finds(each.history) >= 1 for each in self.submitters.values() if len(each.history.asked) > 1
        ]
        return (sum(paid) + 1) / (len(paid) + 1)

    def _answered(
        self, submitter: Submitter, address: UrlRecord, asked: SentQuery, results: ResultPage, problem: str | None
    ) -> None:
        listed = self._enqueue(results.links, address, submitter)
        stored = replace(asked, next=asked.next and submitter.storable(asked.next))
        asked.id = self._form_history.add_query(submitter.id, address.id, stored, problem, listed)
        self._take_in(submitter, asked, listed)
        self._changes += 1 + len(self._titles.ids)

    def _enqueue(self, links: Sequence[Link], page: UrlRecord, submitter: Submitter) -> list[ListedResult]:
        def is_new(id: int) -> bool:
            return self._frontier.is_queued(id) and id not in self._titles

        links, first_new = list({urls.key(link.url): link for link in links}.values()), len(self._frontier)
        ids = self._queue.enqueue(links, submitter.kind, page, submitter.source.depth + 2, scored=is_new)
        return [
            ListedResult(id, link, is_new(id))
            for id, link in zip(ids.tolist(), links, strict=True)
            # One that the URL filter keeps out can be neither judged nor found.
            if self._frontier.is_queued(id) or id < first_new
        ]

    def _take_in(self, submitter: Submitter, asked: SentQuery, listed: list[ListedResult]) -> None:
        submitter.history.asked.append(asked)
        if listed:
            ids, links, new = zip(*listed, strict=True)
            self._titles.add(asked.id, ids, links, new, asked.seen if asked.query.words else None)

    def _enter(self, id: int, name: str, kind: str, source: UrlRecord) -> Submitter:
        submitter = self.submitters[name] = Submitter(
            id, name, kind, source, self._queue, self._sessions, self._form_history, self._answered
        )
        self._chooser.histories[id] = submitter.history
        self._endpoints_by_host[source.host] += 1
        return submitter

    def _load(self) -> None:
        by_id, worths = {}, {}
        for row in self._form_history.endpoints():
            source = self._frontier.addresses.get(row["address"])
            if source.reason != "removed":
                by_id[row["id"]] = self._enter(row["id"], row["name"], row["kind"], source)
                worths[row["id"]] = max(row["worth"], _WORTH_OF_ANOTHER_TRY)
        for endpoint, asked, listed in self._form_history.sent_queries():
            if endpoint in by_id:
                self._take_in(by_id[endpoint], asked, listed)
        for id, submitter in by_id.items():
            has_words = not submitter.history.asked or any(asked.query.words for asked in submitter.history.asked)
            submitter.worth = 1.0 if has_words and self._chooser.given(submitter.history) else worths[id]
