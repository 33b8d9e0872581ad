"""Records how a visit ended: stores the page, follows the redirect, or arranges another try."""

import logging
from typing import Any, assert_never

from truffler.crawl.frontier import URGENT
from truffler.crawl.leads import Lead
from truffler.crawl.pages import DUPLICATE, Page, PageKeeper
from truffler.crawl.rules import SEED, SITEMAP_FILE
from truffler.crawl.runner import Visit
from truffler.crawl.scout import Ground, Scout
from truffler.model import clock
from truffler.model.outcome import Failed, Fetched, Redirected, Skipped, Unchanged
from truffler.store.addresses import Address
from truffler.web import urls
from truffler.web.polite import MAX_REDIRECTS

log = logging.getLogger(__name__)

ATTEMPTS = 3
# Where trying again has been seen to work, a page that fails is most likely just unlucky.
ATTEMPTS_ON_FLAKY_HOSTS = 8

# A page that says this much is worth having, even though it sends its reader on.
_ARTICLE_WORDS = 100
_PERMANENT = (301, 308)
_GONE = (404, 410)


class Recorder:
    def __init__(self, ground: Ground, pages: PageKeeper, scouts: list[Scout], *, can_render: bool) -> None:
        self._ground = ground
        self._database = ground.store.database
        self._frontier = ground.frontier
        self._pages = pages
        self._scouts = scouts
        self._waiting: list[tuple[Page, Visit]] = []
        self._renders_shells = can_render and ground.policy.render == "auto"

    def record(self, address: Address, visit: Visit, **columns: Any) -> None:
        """`columns` are stored with the address. A page waits for `conclude`, in the same transaction."""
        hosts = self._ground.hosts
        self._database.update("addresses", address.id, visited_at=clock.now(), **columns)
        match outcome := visit.outcome:
            case Fetched():
                hosts.keep_cookies(hosts[address.host], outcome.cookies)
                if page := self._fetched(address, outcome, visit):
                    self._waiting.append((page, visit))
                    return
            case Redirected():
                self._redirected(address, outcome, hosts.keep_cookies(hosts[address.host], outcome.cookies))
            case Unchanged():
                self._unchanged(address)
            case Skipped(reason="no browser") if self._ground.policy.render != "always" and not address.is_settled:
                self._do_without_browser(address, outcome)
            case Skipped():
                self._give_up(address, "skipped", outcome.reason, outcome.detail)
            case Failed():
                self._failed(address, outcome)
            case _:
                assert_never(outcome)
        for scout in self._scouts:
            scout.visited(address, visit, False)

    def conclude(self) -> int:
        """Takes in the pages that were recorded, and says how many of them are kept."""
        waiting, self._waiting = self._waiting, []
        kept = self._pages.take([page for page, _ in waiting])
        for (address, _), visit in waiting:
            for scout in self._scouts:
                scout.visited(address, visit, address.id in kept)
        self._frontier.intake.bring_links_closer()
        if not self._ground.is_refresh:
            self._frontier.follow_scope()
        return len(kept)

    def _fetched(self, address: Address, fetched: Fetched, visit: Visit) -> Page | None:
        examined = visit.examined
        assert examined is not None
        if not self._ground.budget.has_room_for(examined) or any(s.claim(address, visit) for s in self._scouts):
            return None
        if (target := examined.reading.redirect) and urls.key(target) != address.key:
            if examined.word_count < _ARTICLE_WORDS:
                self._redirected(address, Redirected(target, 301), False)
                return None
            self._frontier.add([Lead(urls.key(target), target, "", "link")], address, address.depth + 1)
        if examined.reading.needs_browser and self._renders_shells and not fetched.rendered and not address.render:
            self._frontier.retry(address.id, render=True)
            self._frontier.pin(address.id, URGENT)
            return None
        etag, last_modified = (fetched.header(name) for name in ("ETag", "Last-Modified"))
        if (etag, last_modified) != (address.etag, address.last_modified):
            validators = {"etag": etag, "last_modified": last_modified}
            sendable = {name: value if value and value.isascii() else None for name, value in validators.items()}
            self._database.update("addresses", address.id, **sendable)
        return Page(address, examined)

    def _redirected(self, address: Address, redirect: Redirected, has_new_cookies: bool) -> None:
        key, is_stored = urls.key(redirect.location), address.state == "read" and address.document is not None
        if address.hops >= MAX_REDIRECTS:
            self._give_up(address, "failed", "too many redirects", f"over {MAX_REDIRECTS} in a row")
        elif key == address.key:
            self._return_to(address, address, redirect, has_new_cookies or redirect.location != address.url)
        elif is_stored and redirect.status not in _PERMANENT and not has_new_cookies:
            self._give_up(address, "failed", "redirects for now", f"to {redirect.location}")
        else:
            if is_stored and redirect.status in _PERMANENT:
                # If the same page turns up at the other end, the document lives on there.
                self._pages.mark_gone(address)
            self._follow(address, Lead(key, redirect.location, address.anchor, address.via), redirect, has_new_cookies)

    def _follow(self, address: Address, lead: Lead, redirect: Redirected, has_new_cookies: bool) -> None:
        frontier = self._frontier
        if self._ground.is_refresh:
            frontier.recall(lead.key)
        ids = frontier.add([lead], address, address.depth, barren=address.barren, hops=address.hops + 1)
        if address.via == SEED and self._ground.policy.scope != "web":
            frontier.make_seed(frontier.addresses.get(int(ids[0])))
        target = frontier.addresses.get(int(ids[0]))
        is_stale = (target.visited_at or "~") < self._ground.budget.started_at
        if (
            target.target is not None
            and not is_stale
            and address.id in (target.target, frontier.addresses.destination(target).id)
        ):
            self._return_to(target, address, redirect, has_new_cookies)
            return
        if not target.is_settled:
            self._ground.learner.redirect(address.id, target.id, target.host)
            frontier.pin(target.id, URGENT)
        elif address.state == "read" and (target.reason == DUPLICATE or (is_stale and target.state == "redirected")):
            frontier.ask_again(target.id)
        self._close_redirect(address, target, redirect)

    def _close_redirect(self, address: Address, target: Address, redirect: Redirected) -> None:
        if address.state == "read" and address.document:
            # It stays among the pages that a refresh asks for, in case the redirect was a mistake.
            self._frontier.close(address.id, "read", "redirects", f"to {redirect.location}", target=target.id)
        else:
            self._frontier.close(address.id, "redirected", target=target.id, document=None)

    def _return_to(self, first: Address, address: Address, redirect: Redirected, may_differ: bool) -> None:
        """A redirect back to where it began is a loop, unless it came to set a cookie or a session."""
        if not may_differ or address.hops >= 3:
            self._give_up(address, "failed", "redirect loop", f"back to {redirect.location}")
            return
        if first.id != address.id:
            self._close_redirect(address, first, redirect)
        state = "read" if first.state == "read" else "queued"
        self._frontier.sessions.forget(first.key)
        url = self._frontier.sessions.hide(first.key, redirect.location, first.body)
        self._frontier.retry(first.id, state=state, target=None, url=url, hops=address.hops + 1)
        self._frontier.pin(first.id, URGENT)

    def _do_without_browser(self, address: Address, refusal: Skipped) -> None:
        if self._renders_shells:
            log.warning("Pages are stored without running their scripts. %s", refusal.detail)
        self._renders_shells = False
        self._frontier.retry(address.id, render=False)

    def _unchanged(self, address: Address) -> None:
        if not address.is_settled:
            self._give_up(address, "failed", "HTTP 304", "the server sent no page")
        elif address.state == "read":
            self._frontier.close(address.id, "read", target=None)
            self._database.execute("update documents set checked_at = ? where id = ?", clock.now(), address.document)

    def _failed(self, address: Address, failed: Failed) -> None:
        is_flaky = self._ground.hosts[address.host].recoveries >= 2
        attempts = address.attempts + 1
        if failed.transient and attempts < (ATTEMPTS_ON_FLAKY_HOSTS if is_flaky or failed.retry_after else ATTEMPTS):
            wait = (0.25 + self._ground.policy.delay) * 2 ** min(attempts, 4)
            # The run may end before the retry, and a refresh goes by the time of the last visit.
            self._frontier.retry(
                address.id, wait, attempts=attempts, visited_at=address.visited_at if address.is_settled else None
            )
        elif address.via == SITEMAP_FILE and failed.status in _GONE:
            self._frontier.close_as_no_sitemap(address.id, failed.reason)
        else:
            if failed.status in _GONE and address.state == "read":
                self._pages.mark_gone(address)
            self._give_up(address, "failed", failed.reason, failed.detail)
            self._database.update("addresses", address.id, attempts=attempts if failed.transient else 0)

    def _give_up(self, address: Address, state: str, reason: str, detail: str) -> None:
        if address.state == "read":
            # What is stored stays, and the next refresh tries again.
            self._frontier.close(address.id, "read", reason, detail)
            return
        self._frontier.close(address.id, state, reason, detail or None, document=None)
        if address.via not in (SEED, SITEMAP_FILE):
            self._ground.learner.miss(address.id)
