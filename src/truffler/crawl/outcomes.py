"""Decides whether a reply is the page that was asked for, and records it if not: a failure, redirect or block page."""

import logging
from collections.abc import Sequence
from typing import assert_never

from truffler.crawl.block_pages import REDIRECTS, BlockPageHandler, is_login_address
from truffler.crawl.budget import Budget
from truffler.crawl.commit import PageCommitter
from truffler.crawl.refresh_report import note_failure
from truffler.crawl.response import Response
from truffler.discovery.source import UrlSource
from truffler.frontier.candidates import Candidate
from truffler.frontier.frontier import URGENT, Frontier
from truffler.frontier.url_filter import FEED_FILE, SEED, SITEMAP_FILE
from truffler.ingest.visit import DUPLICATE, Visit
from truffler.plugins.loading import without_message
from truffler.steering.journal import CrawlJournal
from truffler.store.database import Database
from truffler.store.urls import UrlRecord
from truffler.types import clock
from truffler.types.block import BLOCK_REASONS, LOGIN, PLACEHOLDER, blocked
from truffler.types.outcome import Failed, Fetched, Redirected, Skipped, Unchanged
from truffler.types.plugins import PLUGIN_FAILED
from truffler.types.policy import Policy
from truffler.web import urls
from truffler.web.polite import MAX_REDIRECTS

log = logging.getLogger(__name__)

ATTEMPTS = 3
# Where trying again has been seen to work, a page that fails is most likely just unlucky.
ATTEMPTS_ON_FLAKY_HOSTS = 8

# A page that says this much is worth having, even though it sends its reader on.
_ARTICLE_WORDS = 100
_PERMANENT = (301, 308)
GONE = (404, 410)
_NOT_ALLOWED = (401, 403)

log = logging.getLogger(__name__)


def _is_temporary_move(address: UrlRecord, redirect: Redirected, has_new_cookies: bool) -> bool:
    """Whether a stored page redirects temporarily. One that sets a cookie is expected to lead back, the first time."""
    if address.state != "read" or address.document is None or urls.key(redirect.location) == address.key:
        return False
    return redirect.status not in _PERMANENT and (not has_new_cookies or address.reason == REDIRECTS)


def retry_wait(failed: Failed, attempts: int, delay: float, *, is_flaky: bool = False) -> float | None:
    """The seconds until the next try, after `attempts` have failed (exponential backoff). None if there is none."""
    most = ATTEMPTS_ON_FLAKY_HOSTS if is_flaky or failed.retry_after else ATTEMPTS
    return (0.25 + delay) * 2.0 ** min(attempts, 4) if failed.transient and attempts < most else None


class OutcomeRecorder:
    """Closes, retries or redirects the URL of each reply that is not a page, and lets the pages through."""

    def __init__(
        self,
        database: Database,
        policy: Policy,
        budget: Budget,
        frontier: Frontier,
        journal: CrawlJournal,
        url_sources: Sequence[UrlSource],
        blocking: BlockPageHandler,
        committer: PageCommitter,
        can_render: bool,
    ) -> None:
        self._database = database
        self._policy = policy
        self._budget = budget
        self._frontier = frontier
        self._hosts = frontier.hosts
        self._journal = journal
        self._url_sources = url_sources
        self._blocking = blocking
        self._committer = committer
        self._has_plugin_failed = False
        self._renders_shells = can_render and policy.render == "auto"

    def record(self, responses: list[Response], *, final: bool) -> list[Response]:
        """Returns the pages among `responses`, and among the held suspects that are now believed.

        A suspected block page is held until its site's other replies decide. With `final`, all are decided now.
        """
        pages = [response for response in responses if self._record(response)]
        for held, failure in self._blocking.detector.verdicts(final=final):
            response = Response(self._frontier.addresses.get(held.address.id), held.visit, {})
            if response.address.state == held.address.state and self._record_verdict(response, failure):
                pages.append(response)
        return pages

    def _record(self, response: Response) -> bool:
        """Whether the reply is a page to go on with."""
        address, visit, outcome = response.address, response.visit, response.visit.outcome
        self._frontier.addresses.set_visited(address.id, clock.now(), **response.choice)
        if isinstance(outcome, Fetched):
            self._hosts.keep_cookies(self._hosts[address.host], outcome.cookies)
        if failure := self._block_in(address, visit):
            self._blocked(address, visit, failure)
            return False
        if isinstance(outcome, Skipped) and outcome.reason == PLUGIN_FAILED:
            self._plugin_failed(address, visit, outcome)
            return False
        if isinstance(outcome, Failed) and outcome.status in GONE and self._hold(address, visit):
            return False
        return self._record_outcome(address, visit)

    def _record_verdict(self, response: Response, failure: Failed | None) -> bool:
        address, visit = response.address, response.visit
        self._frontier.addresses.set_visited(address.id, clock.now())
        if failure:
            self._blocked(address, visit, failure)
        elif isinstance(visit.outcome, Failed):
            self._record_outcome(address, visit)
        elif isinstance(visit.outcome, Redirected):
            self._redirected(address, visit.outcome, False)
        else:
            self._accept(address, visit, was_held=True)
            return True
        return False

    def _record_outcome(self, address: UrlRecord, visit: Visit) -> bool:
        hosts = self._hosts
        match outcome := visit.outcome:
            case Fetched():
                if self._is_page(address, outcome, visit):
                    if is_believed := not self._hold(address, visit):
                        self._accept(address, visit)
                    return is_believed
            case Redirected():
                has_new_cookies = hosts.keep_cookies(hosts[address.host], outcome.cookies)
                if not (_is_temporary_move(address, outcome, has_new_cookies) and self._doubt_move(address, visit)):
                    self._redirected(address, outcome, has_new_cookies)
            case Unchanged():
                self._unchanged(address)
            case Skipped(reason="no browser") if self._policy.render != "always" and not address.is_settled:
                self._do_without_browser(address, outcome)
            case Skipped(reason="empty") if not address.is_settled:
                self._give_up(address, "failed", outcome.reason, outcome.detail)
                self._blocking.note_refusal(address)
            case Skipped():
                self._give_up(address, "skipped", outcome.reason, outcome.detail)
            case Failed():
                self._failed(address, outcome)
            case _:
                assert_never(outcome)
        for url_source in self._url_sources:
            url_source.visited(address, visit, False)
        return False

    def _block_in(self, address: UrlRecord, visit: Visit) -> Failed | None:
        """The failure, if the reply is known at once to stand in for the page."""
        outcome, parsed = visit.outcome, visit.parsed
        if isinstance(outcome, Failed) and outcome.reason in BLOCK_REASONS:
            return outcome
        if parsed is None:
            return None
        reading = parsed.reading
        if address.via == SITEMAP_FILE and reading.block == LOGIN and not address.is_settled:
            return None  # Many sites answer so for any URL that they lack.
        if reading.block:
            return blocked(reading.block)
        if address.via in (SITEMAP_FILE, FEED_FILE) and address.state == "read" and address.document is None:
            return blocked(PLACEHOLDER) if reading.type == "html" else None
        return self._blocking.detector.known_block(address.url, parsed)

    def _blocked(self, address: UrlRecord, visit: Visit, failure: Failed) -> None:
        parsed = visit.parsed
        if parsed and parsed.reading.block:
            self._committer.withdraw_if_stored(address, parsed)
        if failure.reason == LOGIN and not address.is_settled and address.via != SEED and is_login_address(address.url):
            self._committer.skip_login_form(address)
            self._blocking.fail_sources(address, failure)
        else:
            self._blocking.fail(address, failure)
        for url_source in self._url_sources:
            url_source.visited(address, Visit(failure, visit.seconds), False)

    def _hold(self, address: UrlRecord, visit: Visit) -> bool:
        """Whether the reply is to wait for the site's others. Until then the URL counts as not visited."""
        if suspect := self._blocking.suspect(address, visit):
            self._blocking.detector.hold(Response(address, visit, {}), suspect)
            self._frontier.addresses.set_visited(address.id, address.visited_at)
        return suspect is not None

    def _doubt_move(self, address: UrlRecord, visit: Visit) -> bool:
        """Fails a stored page's temporary redirect to a login, and holds any other. False if it is to be followed."""
        assert isinstance(visit.outcome, Redirected)
        if not is_login_address(visit.outcome.location.partition("?")[0]):
            return self._hold(address, visit)
        self._give_up(address, "failed", LOGIN, f"to {visit.outcome.location}")
        return True

    def _accept(self, address: UrlRecord, visit: Visit, *, was_held: bool = False) -> None:
        fetched, parsed = visit.outcome, visit.parsed
        assert isinstance(fetched, Fetched) and parsed is not None
        if not parsed.reading.is_error_page:
            self._blocking.note_page(address, was_held=was_held)
        etag, last_modified = (fetched.header(name) for name in ("ETag", "Last-Modified"))
        if (etag, last_modified) != (address.etag, address.last_modified):
            sendable = (value if value and value.isascii() else None for value in (etag, last_modified))
            self._frontier.addresses.set_validators(address.id, *sendable)

    def _is_page(self, address: UrlRecord, fetched: Fetched, visit: Visit) -> bool:
        """False if a source of URLs claims the reply, or if it is a meta refresh or a shell to be rendered."""
        parsed = visit.parsed
        assert parsed is not None
        if not self._budget.has_room_for(parsed) or any(s.claim(address, visit) for s in self._url_sources):
            return False
        if (target := parsed.reading.redirect) and urls.key(target) != address.key:
            if parsed.word_count < _ARTICLE_WORDS:
                self._redirected(address, Redirected(target, 301), False)
                return False
            self._frontier.add([Candidate(urls.key(target), target, "", "link")], address, address.depth + 1)
        if parsed.reading.needs_browser and self._renders_shells and not fetched.rendered and not address.render:
            self._frontier.addresses.set_render(address.id, True)
            self._frontier.retry(address.id)
            self._frontier.pin(address.id, URGENT)
            return False
        return True

    def _redirected(self, address: UrlRecord, redirect: Redirected, has_new_cookies: bool) -> None:
        key, is_stored = urls.key(redirect.location), address.state == "read" and address.document is not None
        if address.hops >= MAX_REDIRECTS:
            self._give_up(address, "failed", "too many redirects", f"over {MAX_REDIRECTS} in a row")
        elif key == address.key:
            self._return_to(address, address, redirect, has_new_cookies or redirect.location != address.url)
        else:
            if is_stored and (redirect.status in _PERMANENT or _is_temporary_move(address, redirect, has_new_cookies)):
                # If the same page turns up at the other end, the document lives on there.
                self._committer.mark_gone(address)
            self._follow(
                address, Candidate(key, redirect.location, address.anchor, address.via), redirect, has_new_cookies
            )

    def _follow(self, address: UrlRecord, candidate: Candidate, redirect: Redirected, has_new_cookies: bool) -> None:
        frontier = self._frontier
        if self._budget.is_refresh:
            frontier.undefer(candidate.key)
        ids = frontier.add(
            [candidate], address, address.depth, useless_ancestors=address.useless_ancestors, hops=address.hops + 1
        )
        if address.via == SEED and self._policy.scope != "web":
            frontier.make_seed(frontier.addresses.get(int(ids[0])))
        target = frontier.addresses.get(int(ids[0]))
        is_stale = (target.visited_at or "~") < self._budget.started_at
        if (
            target.target is not None
            and not is_stale
            and address.id in (target.target, frontier.addresses.destination(target).id)
        ):
            self._return_to(target, address, redirect, has_new_cookies)
            return
        self._blocking.note_redirect(address, target)
        is_blocked = target.reason in BLOCK_REASONS and (target.state == "skipped" or not is_stale)
        if is_blocked or (address.state == "read" and target.state == "failed" and target.attempts and not is_stale):
            self._blocking.fail_source(address, Failed(target.reason or PLACEHOLDER, target.detail or ""))
            return
        if target.reason in BLOCK_REASONS and target.state == "failed":
            frontier.reopen(target.id)
            target = frontier.addresses.get(target.id)
        if not target.is_settled:
            # The target may prove a block page, so a stored page's evidence moves only when its document does.
            if not (address.state == "read" and address.document):
                self._journal.redirect(address.id, target.id, target.host)
            frontier.pin(target.id, URGENT)
        elif address.state == "read" and (target.reason == DUPLICATE or (is_stale and target.state == "redirected")):
            frontier.revisit(target.id)
        self._close_redirect(address, target, redirect)

    def _close_redirect(self, address: UrlRecord, target: UrlRecord, redirect: Redirected) -> None:
        if address.state == "read" and address.document:
            # It stays among the pages that a refresh asks for, in case the redirect was a mistake.
            self._frontier.close(address.id, "read", REDIRECTS, f"to {redirect.location}", target=target.id)
        else:
            self._frontier.close(address.id, "redirected", target=target.id, document=None)

    def _return_to(self, first: UrlRecord, address: UrlRecord, redirect: Redirected, may_differ: bool) -> None:
        """A redirect back to where it began is a loop, unless it came to set a cookie or a session."""
        if not may_differ or address.hops >= 3:
            self._give_up(address, "failed", "redirect loop", f"back to {redirect.location}")
            return
        if first.id != address.id:
            self._close_redirect(address, first, redirect)
        state = "read" if first.state == "read" else "queued"
        self._frontier.sessions.forget(first.key)
        url = self._frontier.sessions.hide(first.key, redirect.location, first.body)
        self._frontier.addresses.restart_redirects(first.id, state, url, address.hops + 1)
        self._frontier.retry(first.id)
        self._frontier.pin(first.id, URGENT)

    def _do_without_browser(self, address: UrlRecord, refusal: Skipped) -> None:
        if self._renders_shells:
            log.warning("Pages are stored without running their scripts. %s", refusal.detail)
        self._renders_shells = False
        self._frontier.addresses.set_render(address.id, False)
        self._frontier.retry(address.id)

    def _unchanged(self, address: UrlRecord) -> None:
        if not address.is_settled:
            self._give_up(address, "failed", "HTTP 304", "the server sent no page")
        elif address.state == "read":
            self._blocking.note_page(address)
            self._committer.mark_unchanged(address)

    def _failed(self, address: UrlRecord, failed: Failed) -> None:
        is_flaky = self._hosts[address.host].recoveries >= 2
        attempts = address.attempts + 1
        if wait := retry_wait(failed, attempts, self._policy.delay, is_flaky=is_flaky):
            if self._budget.is_refresh and address.document:
                note_failure(self._database, address.document, failed.reason)
            # The run may end before the retry, and a refresh goes by the time of the last visit.
            self._frontier.addresses.set_visited(address.id, address.visited_at if address.is_settled else None)
            self._frontier.addresses.set_attempts(address.id, attempts)
            self._frontier.retry(address.id, wait)
        elif address.via == SITEMAP_FILE and failed.status in GONE and address.state != "read":
            self._frontier.close_as_no_sitemap(address.id, failed.reason)
        else:
            if failed.status in GONE and address.state == "read":
                self._committer.mark_gone(address)
            # A refusal may be a bot check without marks, or end with a login, so the next run asks again.
            may_pass = failed.transient or (failed.status in _NOT_ALLOWED and address.via != SITEMAP_FILE)
            self._give_up(address, "failed", failed.reason, failed.detail, is_miss=not may_pass or failed.transient)
            self._frontier.addresses.set_attempts(address.id, attempts if may_pass else 0)
            if may_pass and self._budget.is_refresh:
                self._blocking.fail_sources(address, failed)
            elif not may_pass and address.state != "read":
                self._blocking.note_refusal(address)

    def _plugin_failed(self, address: UrlRecord, visit: Visit, outcome: Skipped) -> None:
        """It counts against neither the host nor URLs like it, and the next run asks again."""
        if not self._has_plugin_failed:
            log.warning("%s fails: %s. `truffler status` counts such pages.", address.url, outcome.detail)
        self._has_plugin_failed = True
        state = "read" if address.state == "read" else "failed"
        self._frontier.close(address.id, state, outcome.reason, without_message(outcome.detail), attempts=1)
        for url_source in self._url_sources:
            url_source.visited(address, visit, False)

    def _give_up(self, address: UrlRecord, state: str, reason: str, detail: str, *, is_miss: bool = True) -> None:
        if address.state == "read":
            # What is stored stays, and the next refresh tries again.
            self._frontier.close(address.id, "read", reason, detail)
            return
        self._frontier.close(address.id, state, reason, detail or None, document=None)
        if is_miss and not address.is_settled and address.via not in (SEED, SITEMAP_FILE):
            self._journal.miss(address.id)
