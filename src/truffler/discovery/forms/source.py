"""The source of URLs behind --deep. It claims the replies to its queries, and looks for forms in other pages."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Protocol

from truffler.discovery.forms.endpoint import ResultPage
from truffler.discovery.forms.endpoint_finder import DESCRIPTION, EndpointFinder
from truffler.discovery.forms.harvester import Harvester
from truffler.discovery.forms.history import FormHistory
from truffler.discovery.forms.markup import FormPage
from truffler.discovery.forms.page_endpoints import FORM, OAI, FormEndpoint, is_same_domain, service_endpoint
from truffler.discovery.forms.results import is_record
from truffler.discovery.forms.submitter import NOFOLLOW_RESULTS, QUERY_VIA, RENEWAL_VIA, Submitter
from truffler.discovery.queue import UrlQueue
from truffler.discovery.source import UrlSource
from truffler.discovery.views import FocusView
from truffler.frontier.url_filter import OUT_OF_SCOPE
from truffler.ingest.parse import ParsedPage
from truffler.ingest.payloads import original_of
from truffler.ingest.visit import Visit
from truffler.store.database import Database
from truffler.store.urls import UrlRecord
from truffler.types.errors import UnreadableError
from truffler.types.job import Job
from truffler.types.outcome import Fetched
from truffler.types.reading import Link, Original
from truffler.web import browser
from truffler.web.identifiers import is_persistent

_OWN = (*QUERY_VIA.values(), RENEWAL_VIA)


class Operations(Protocol):
    """What a crawl for services knows of them. A form must not call one."""

    def is_call(self, url: str) -> bool: ...

    def probe(self, url: str, page: UrlRecord) -> None:
        """Looks for descriptions at the host of `url`."""

    def awaited_hosts(self) -> set[int]:
        """Those whose descriptions are on their way."""


class FormSource(UrlSource):
    """`EndpointFinder` finds the search endpoints, and `Harvester` queries them."""

    def __init__(
        self,
        queue: UrlQueue,
        database: Database,
        focus: FocusView,
        harvester: Callable[[Callable[[str], bool]], Harvester],
        operations: Operations | None,
        *,
        may_render: bool,
        has_scope: bool,
    ) -> None:
        """`harvester` is called, with `Operations.is_call`, once there is an endpoint to query."""
        self._operations = operations
        self._new_harvester = harvester
        self._may_render = may_render
        self._has_scope = has_scope
        self._queue = queue
        self._form_history = FormHistory(database)
        self._finder = EndpointFinder(queue, focus, self._form_history)
        self._has_endpoints = bool(self._form_history.endpoints())
        self._claimed: set[int] = set()

    @cached_property
    def _harvester(self) -> Harvester:
        self._has_endpoints = True
        return self._new_harvester(self._operations.is_call if self._operations else lambda _: False)

    def claim(self, address: UrlRecord, visit: Visit) -> bool:
        if self._has_scope and self._stays_at_resolver(address, visit):
            self._queue.close(address.id, "skipped", OUT_OF_SCOPE, "the identifier does not lead back to the site")
            self._claimed.add(address.id)
            return True
        is_description = address.via.endswith(DESCRIPTION)
        submitters = self._harvester.submitters.values() if self._has_endpoints else ()
        submitter = next((each for each in submitters if each.waiting == address.id), None)
        is_own = submitter is not None or is_description or address.via in _OWN
        is_linked = (
            not is_own and address.via == "link" and self._has_endpoints and self._harvester.is_list(address.url)
        )
        if not (is_own or is_linked) or address.document is not None:
            return False
        assert isinstance(visit.outcome, Fetched)
        assert visit.parsed is not None
        if visit.parsed.reading.redirect or self._needs_browser(address, visit.outcome, visit.parsed):
            return False
        reply = original_of(visit.outcome)
        if submitter and self._took_record(submitter, address, reply, visit.parsed):
            return False
        self._claimed.add(address.id)
        self._queue.close(address.id, "read")
        if is_linked:
            # A list that a page links to, as a record does to its subjects, gives ordinary links.
            self._queue.enqueue_outlinks(address, visit.parsed, is_evidence=False)
        elif is_description:
            self._take_description(address, reply)
        elif submitter and "nofollow" in visit.parsed.reading.robots:
            submitter.fail(address, NOFOLLOW_RESULTS)
        elif submitter:
            submitter.take(address, reply)
        return True

    def visited(self, address: UrlRecord, visit: Visit, is_kept: bool) -> None:
        if self._has_endpoints:
            self._harvester.note_visit()
        now = self._queue.view.addresses.get(address.id)
        if now.state == "redirected" and now.target is not None:
            self._finder.redirected(address.id, now.target)
        elif isinstance(visit.outcome, Fetched) and visit.parsed and address.id not in self._claimed:
            endpoints = self._finder.endpoints(address, visit.outcome, visit.parsed)
            for endpoint in endpoints:
                if self._operations and isinstance(endpoint, FormEndpoint) and endpoint.filler.form.action:
                    self._operations.probe(endpoint.filler.form.action, address)
            self._finder.learn(
                address, has_led=sum(self._harvester.register(endpoint, address) for endpoint in endpoints) > 0
            )
            self._finder.promote_likely_links(address, visit.parsed, is_kept)
        self._claimed.discard(address.id)

    def plan(self, is_idle: bool) -> Iterable[Job]:
        if self._has_endpoints:
            awaited = self._operations.awaited_hosts() if self._operations and not is_idle else set()
            self._harvester.plan(self._finder.awaiting(is_idle) | awaited, is_idle)
        return ()

    def _stays_at_resolver(self, address: UrlRecord, visit: Visit) -> bool:
        """Whether a record's identifier, which was let past the scope to see where it leads, gave a page elsewhere."""
        if address.via != OAI or not is_persistent(address.url) or (visit.parsed and visit.parsed.reading.redirect):
            return False
        path = self._queue.view.addresses.path(address)
        return not any(step.via != OAI and is_same_domain(step.url, address.url) for step in path)

    def _take_description(self, address: UrlRecord, reply: Original) -> None:
        try:
            endpoint = service_endpoint(address.via.removesuffix(DESCRIPTION), reply)
        except UnreadableError as error:
            self._queue.close(address.id, "skipped", error.reason, error.detail or None)
        else:
            self._harvester.register(endpoint, address)

    def _took_record(self, submitter: Submitter, address: UrlRecord, reply: Original, parsed: ParsedPage) -> bool:
        """Many sites answer a query that has one match with a redirect to it, and a wiki one that is a title."""
        was_redirected = address.hops or address.via not in _OWN  # A target that a link had named keeps that path.
        if not (was_redirected and submitter.endpoint and submitter.next_query and submitter.kind != OAI):
            return False
        reading, query = parsed.reading, submitter.next_query.query
        if reading.type == "html":
            is_article = reading.is_wiki and reading.kind == "content"
            if not (is_article or is_record(FormPage.of(reply), query, parsed.word_count)):
                return False
        elif submitter.kind != FORM:
            return False  # A feed of results may be behind a redirect too.
        self._queue.reopen(address.id, submitter.kind)
        address.via = submitter.kind
        submitter.accept(address, ResultPage([Link(address.url, parsed.reading.title)]))
        return True

    def _needs_browser(self, address: UrlRecord, fetched: Fetched, parsed: ParsedPage) -> bool:
        """The crawl will then ask for it again, rendered."""
        if not parsed.reading.needs_browser or fetched.rendered or address.render or address.body is not None:
            return False
        return self._may_render and not browser.unavailable()
