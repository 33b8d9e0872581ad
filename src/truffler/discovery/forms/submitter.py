"""Queries one search endpoint: a request at a time, renewing an ended session, and giving up after failures."""

import logging
import re
from collections.abc import Callable
from dataclasses import replace

from truffler.discovery.forms.endpoint import FormRequest, ResultPage, SearchEndpoint
from truffler.discovery.forms.history import FormHistory
from truffler.discovery.forms.markup import FormPage
from truffler.discovery.forms.page_endpoints import (
    FORM,
    OAI,
    OPENSEARCH,
    FormEndpoint,
    form_endpoints,
    service_endpoint,
)
from truffler.discovery.forms.queries import NextQuery, QueryHistory, SentQuery
from truffler.discovery.forms.results import says_session_ended
from truffler.discovery.queue import UrlQueue
from truffler.frontier.candidates import Candidate
from truffler.frontier.session_ids import SessionIds
from truffler.store.urls import UrlRecord
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original
from truffler.web import urls

# A `via` that ends in "file" is never opened in a browser.
QUERY_VIA = {FORM: "form query", OPENSEARCH: "opensearch query file", OAI: "oai-pmh query file"}
RENEWAL_VIA = "form page again"
UNSENT = "query not sent"

FIRST_AT_SEED = 1.5
"""The priority of a seed's first query: above any link's, or a site rich in good links would never be searched."""
NOFOLLOW_RESULTS = "its pages of results ask that their links not be followed"

_MEDIAWIKI = re.compile(r"Special(?::|%3A)Search|/index\.php \(search\)")
_FAILURES_IN_A_ROW = 3
_NOTHING_THERE = ("HTTP 404", "HTTP 410", "empty")
_SESSION_ENDED = "session ended"

Answered = Callable[["Submitter", UrlRecord, SentQuery, ResultPage, str | None], None]


class Submitter:
    """The state of one endpoint in a crawl. Its requests go through the frontier like any other."""

    def __init__(
        self,
        id: int,
        name: str,
        kind: str,
        source: UrlRecord,
        queue: UrlQueue,
        sessions: SessionIds,
        form_history: FormHistory,
        answered: Answered,
    ) -> None:
        """`source` shows or describes the endpoint. `answered` is told of each page of results, or of its failure."""
        self.id, self.name, self.kind, self.source = id, name, kind, source
        self.history = QueryHistory(source.host)
        self.endpoint: SearchEndpoint | None = None
        """None while its page has to be fetched again."""
        self.next_query: NextQuery | None = None
        self.worth = 1.0
        self.waiting: int | None = None
        """The URL whose reply is awaited."""
        self.problem: str | None = None
        self._queue, self._frontier = queue, queue.view
        self._sessions = sessions
        self._form_history = form_history
        self._answered = answered
        self._failures = 0
        self._uses = 0
        self.is_retrying = False
        self._is_for_one_use = False
        self._form: FormEndpoint | None = None
        """The endpoint as it was last met, if it is a form. It tells which fields are tokens."""

    def send(self, priority: float, is_call: Callable[[str], bool]) -> None:
        """Queues its next query, or the request for its page. `is_call` knows the operations of services."""
        if self.source.depth == 0 and not self.history.asked:
            priority = FIRST_AT_SEED
        if self.endpoint is None:
            via = RENEWAL_VIA if self.kind == FORM else QUERY_VIA[self.kind]
            self._enqueue(FormRequest(self.source.url), "", via, self.source.depth, priority)
        elif self.next_query:
            query, last = self.next_query.query, self.next_query.after
            request = last.next if last else self.endpoint.request(query)
            if request and isinstance(self.endpoint, FormEndpoint):
                request = self.endpoint.with_tokens(request)
                self._note_secrets(self.endpoint)
            anchor = f"{query}, page {last.pages + 2}" if last else str(query)
            if request and self.kind == FORM and is_call(request.url):
                self._give_up("its form would call an operation of a service")
            elif request:
                self._enqueue(request, anchor, QUERY_VIA[self.kind], self.source.depth + 1, priority)
            else:
                self._report(self.source, ResultPage(), "query too long")

    def take(self, address: UrlRecord, reply: Original) -> None:
        """Takes the awaited reply."""
        try:
            if self.endpoint is None:
                self._reload_endpoint(reply)
                return
            assert self.next_query is not None
            asked = self._asked(self.next_query)
            results = self.endpoint.read(reply, asked.query, asked.pages, asked.seen)
            renewed = (
                self._renewed(self.endpoint, reply, results)
                if isinstance(self.endpoint, FormEndpoint)
                else self.endpoint
            )
        except UnreadableError as error:
            self.fail(address, str(error))
            return
        self.endpoint = renewed
        self._note_secrets(renewed)
        self.accept(address, results)

    def accept(self, address: UrlRecord, results: ResultPage) -> None:
        self._failures, self._uses = 0, self._uses + 1
        self._report(address, results, None)

    def check(self) -> bool:
        """Follows the awaited request through redirects, and notices if it has ended without a page. True if so."""
        if self.waiting is None:
            return False
        address = self._frontier.addresses.get(self.waiting)
        if address.state == "redirected" and address.target is not None:
            self._follow(address, self._frontier.addresses.get(address.target))
        elif address.state != "queued" and address.reason != UNSENT:
            self.fail(address, address.reason or "no list of results")
        return self.waiting != address.id

    def fail(self, address: UrlRecord, reason: str) -> None:
        self.waiting = None
        if self.endpoint is None or self.next_query is None:
            self._give_up(f"its page cannot be read again: {reason}")
            return
        if reason in _NOTHING_THERE and any(asked.results for asked in self.history.asked):
            self._report(address, ResultPage(), None)
            return
        was_refused = reason == _SESSION_ENDED or reason.startswith("HTTP 4")
        if was_refused and self.kind == FORM and not self.is_retrying:
            self._is_for_one_use = self._is_for_one_use or (self._uses == 1 and len(self.history.asked) > 1)
            self.is_retrying, self.endpoint = True, None
            return
        is_first_page = self.next_query.after is None
        self._failures += is_first_page
        self._report(address, ResultPage(), reason)
        was_not_sent = is_first_page and not address.visited_at and not address.hops
        if self._failures >= _FAILURES_IN_A_ROW or was_not_sent or (is_first_page and reason == NOFOLLOW_RESULTS):
            self._give_up(reason)

    def register(self, endpoint: SearchEndpoint) -> None:
        """Takes the endpoint as a page has just shown it."""
        if self.endpoint is None and self.waiting is None:
            self.endpoint, self._uses = endpoint, 0
            self._form = endpoint if isinstance(endpoint, FormEndpoint) else None
        elif isinstance(self.endpoint, FormEndpoint) and isinstance(endpoint, FormEndpoint) and endpoint.has_tokens:
            self.endpoint = replace(endpoint, site_links=self.endpoint.site_links)

    def storable(self, request: FormRequest) -> FormRequest:
        url, body = self._form.without_tokens(request) if self._form else request
        return FormRequest(self._sessions.bare(url), body)

    def _note_secrets(self, endpoint: SearchEndpoint | None) -> None:
        if isinstance(endpoint, FormEndpoint) and (secrets := endpoint.secrets):
            for url in (self.source.url, endpoint.filler.form.action or self.source.url):
                self._sessions.known.setdefault(urls.origin(url), set()).update(secrets)

    def _enqueue(self, request: FormRequest, anchor: str, via: str, depth: int, priority: float, hops: int = 0) -> None:
        frontier, (url, body) = self._frontier, request
        key = urls.key(url, "GET" if body is None else "POST", body or "")
        if frontier.find([key])[0] >= 0:
            # The same request again, with another session.
            key = urls.key(url, f"again {len(frontier)}", body or "")
        stored = self.storable(request)
        ids = self._queue.enqueue_requests(
            [Candidate(key, stored.url, anchor, via, stored.body, priority)], self.source, depth, hops=hops
        )
        if stored != request:
            self._sessions.remember(key, url, body)
        self.waiting = int(ids[0])
        if frontier.is_queued(self.waiting):
            # Queued in memory alone, so that no later run sends it with a session that has died with this one.
            self._queue.close(self.waiting, "skipped", UNSENT)
            self._queue.release(ids)

    def _follow(self, address: UrlRecord, target: UrlRecord) -> None:
        if target.state == "queued" and target.visited_at is None:
            self.waiting = target.id
        elif self.endpoint and target.document is not None and (target.id != self.source.id or address.body is None):
            # Sent back to the form or the front page, or on to the one match, which was read before.
            if target.depth <= self.source.depth:
                self.fail(address, _SESSION_ENDED)
            else:
                self.accept(address, ResultPage())
        else:
            # Some sites keep the results in the session, and show them all at one URL.
            url, _ = self._sessions.request_for(target)
            self._enqueue(FormRequest(url), address.anchor, address.via, address.depth, 1.0, address.hops + 1)

    def _reload_endpoint(self, reply: Original) -> None:
        endpoints = form_endpoints(FormPage.of(reply)) if self.kind == FORM else [service_endpoint(self.kind, reply)]
        self.waiting = None
        if endpoint := next((endpoint for endpoint in endpoints if endpoint.name == self.name), None):
            self.register(endpoint)
        else:
            self._give_up("its page no longer shows it")

    def _renewed(self, endpoint: FormEndpoint, reply: Original, results: ResultPage) -> FormEndpoint | None:
        if results.links and not endpoint.has_tokens:
            return endpoint
        page = FormPage.of(reply)
        if not results.links and says_session_ended(page):
            raise UnreadableError(_SESSION_ENDED)
        return endpoint.renewed(page) or (None if self._is_for_one_use else endpoint)

    def _report(self, address: UrlRecord, results: ResultPage, problem: str | None) -> None:
        assert self.next_query is not None
        asked = replace(self._asked(self.next_query), results=len(results.links), next=results.next)
        if last := self.next_query.after:
            last.next = None
            self._form_history.note_followed(last.id)
        self.waiting, self.next_query, self.is_retrying = None, None, False
        self._answered(self, address, asked, results, problem)

    def _give_up(self, problem: str) -> None:
        self.problem, self.worth = problem, 0.0
        self._form_history.set_worth(self.id, 0.0, problem)
        remedy = " To search a MediaWiki, give its api.php as --search-engine." if _MEDIAWIKI.search(self.name) else ""
        logging.getLogger(__name__).warning("Gave up the search at %s: %s.%s", self.source.url, problem, remedy)

    @staticmethod
    def _asked(next_query: NextQuery) -> SentQuery:
        last = next_query.after
        return SentQuery(
            0,
            next_query.query,
            next_query.expected,
            last.pages + 1 if last else 0,
            last.seen + last.results if last else 0,
        )
