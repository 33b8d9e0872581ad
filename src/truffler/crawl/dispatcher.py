"""Leases the URLs that the scheduler chooses to the runner, and ends the leases when the replies come back."""

import time
from collections.abc import Awaitable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from truffler.crawl.block_pages import BlockPageHandler
from truffler.crawl.budget import Budget
from truffler.crawl.response import Response
from truffler.crawl.revisits import safe_validators
from truffler.crawl.runner import Runner, TaskLostError
from truffler.frontier.frontier import URGENT, Frontier
from truffler.frontier.hosts import SLOW_SECONDS
from truffler.frontier.kind_patterns import KindPatterns
from truffler.frontier.robots_cache import RobotsCache
from truffler.frontier.scheduler import Scheduler
from truffler.frontier.trap_detector import TrapDetector
from truffler.frontier.url_filter import HOST_LIMIT, SEED, SITEMAP_FILE
from truffler.ingest.visit import Visit
from truffler.steering.journal import CrawlJournal
from truffler.store.database import Database
from truffler.store.urls import Choice, UrlRecord
from truffler.types.job import Commit
from truffler.types.outcome import Failed, Skipped
from truffler.types.policy import Policy
from truffler.types.task import Task
from truffler.web import urls
from truffler.web.politeness import FORBIDDEN, Host

_PASSES = 50


@dataclass(frozen=True, slots=True)
class Lease:
    """The right to request one URL, once. It is charged to the budget and committed before the request leaves.

    A lease lives only in memory and its URL stays queued on disk, so the death of the process returns them all.
    """

    address: UrlRecord
    task: Task
    began: float
    choice: Choice


JobResult = tuple[Lease, Visit] | Commit
"""The reply to a lease, or what another job (robots.txt, a source of URLs) has to write."""


class Dispatcher:
    """Decides how many requests start in a turn, and refuses the URLs that robots.txt, a limit or a trap rules out."""

    def __init__(
        self,
        database: Database,
        policy: Policy,
        budget: Budget,
        frontier: Frontier,
        journal: CrawlJournal,
        traps: TrapDetector,
        kinds: KindPatterns,
        blocking: BlockPageHandler,
        runner: Runner,
    ) -> None:
        self._database = database
        self._policy = policy
        self._budget = budget
        self._frontier = frontier
        self._hosts = frontier.hosts
        self._journal = journal
        self._traps = traps
        self._kinds = kinds
        self._blocking = blocking
        self._runner = runner
        self._robots = RobotsCache(database, frontier.hosts, runner.robots)
        self.scheduler = Scheduler(frontier, frontier.hosts, policy, journal.priorities)
        self._leases: dict[int, Lease] = {}
        self._chosen_by_focus: list[int] = []  # in this turn
        self._seed_hosts: int = database.value("select count(distinct host) from addresses where via = ?", SEED)

    def jobs(self) -> Iterator[Awaitable[JobResult]]:
        """The requests to make now."""
        yield from self._choose()
        self._hosts.save_charges()
        ids, self._chosen_by_focus = self._chosen_by_focus, []
        if ids:
            for id, signals in zip(ids, self._journal.packed_signals(np.array(ids)), strict=True):
                self._leases[id].choice["signals"] = signals

    def receive(self, results: Sequence[JobResult]) -> list[Response]:
        """Commits the other jobs, ends the leases that were answered, and returns their responses."""
        answered = []
        for result in results:
            if not isinstance(result, tuple):
                result()
            elif self._leases.get(result[0].address.id) is result[0]:
                del self._leases[result[0].address.id]
                answered.append(result)
        # A shorter path to a URL may have been found, or a user may have removed it, while it was in flight.
        addresses, responses = self._frontier.addresses.get_all([lease.address.id for lease, _ in answered]), []
        for (lease, visit), address in zip(answered, addresses, strict=True):
            self._hosts.finish(self._hosts[address.host], visit.outcome, visit.seconds, is_retry=address.attempts > 0)
            if isinstance(visit.outcome, Skipped) and not visit.outcome.requested and address.via != SITEMAP_FILE:
                self._budget.requests -= 1
            if address.state == lease.address.state:
                responses.append(Response(address, visit, lease.choice))
        return responses

    def _choose(self) -> Iterator[Awaitable[JobResult]]:
        room = self._room()
        # Refusals may use up the scheduler's best URLs. Passes are bounded, so that replies are committed soon.
        for _ in range(_PASSES if room > 0 else 0):
            has_refused = False
            for id in self.scheduler.best():
                address = self._frontier.addresses.get(id)
                if refusal := self._refusal(address):
                    self._refuse(address, *refusal)
                    has_refused = True
                elif self._blocking.spare(address):
                    has_refused = True
                elif self._runner.reserve(address.url):
                    yield self._job(address)
                    room -= 1
                if room <= 0 or self._budget.exhausted():
                    return
            if not has_refused:
                return

    def _room(self) -> int:
        """How many requests may start. Links chosen together cannot inform each other, so at first few do."""
        budget = self._budget
        # The larger the budget, the less a few poor choices cost it.
        limit = budget.limit or 2000
        width = max(2, self._seed_hosts, budget.request_number // 32, limit // 100, (limit - 700) // 25)
        slow = time.monotonic() - SLOW_SECONDS
        began = [*(lease.began for lease in self._leases.values()), *self._robots.asked_at.values()]
        return min(width - sum(moment > slow for moment in began), self._runner.capacity() - len(began))

    def _job(self, address: UrlRecord) -> Awaitable[JobResult]:
        host, origin = self._hosts[address.host], urls.origin(address.url)
        robots = self._hosts.robots_of(host, origin)
        return self._robots.ask(host, origin) if robots is None else self._visit(self._lease(address, host))

    def _refusal(self, address: UrlRecord) -> tuple[str, str | None] | None:
        host, origin = self._hosts[address.host], urls.origin(address.url)
        if refusal := self._over_limit_or_trap(address, host) or self._robots.refusal(origin):
            return refusal
        robots = self._hosts.robots_of(host, origin)
        return (FORBIDDEN, None) if robots and not robots.allows(address.url) else None

    def _over_limit_or_trap(self, address: UrlRecord, host: Host) -> tuple[str, str | None] | None:
        if address.is_settled or address.via == SITEMAP_FILE:
            return None
        limit = self._policy.max_pages_per_host
        if limit is not None and host.requests >= limit:
            return HOST_LIMIT, None
        if address.pinned is not None:
            return None
        # A wiki's search is among its machinery, so the requests of forms are exempt.
        kind = self._kinds.refusal(address.url) if address.via in ("link", "sitemap", "feed") else None
        return kind or (self._traps.refusal(address) if self._policy.skip_traps else None)

    def _refuse(self, address: UrlRecord, reason: str, detail: str | None) -> None:
        self._frontier.close(address.id, "read" if address.state == "read" else "skipped", reason, detail)

    def _lease(self, address: UrlRecord, host: Host) -> Lease:
        is_revisit = address.is_settled
        self._frontier.hold(address.id)
        self._hosts.start(host)
        if address.via != SITEMAP_FILE:
            self._budget.requests += 1
        choice: Choice = {}
        if address.via != SITEMAP_FILE and not is_revisit:
            self._hosts.charge(host)
            choice = {"request": self._budget.request_number, "signals": None}
            if self._policy.strategy == "focused" and (address.pinned or 0) < URGENT:
                self._chosen_by_focus.append(address.id)
        renders = bool(address.render) or (self._policy.render == "always" and not address.via.endswith(" file"))
        validators = self._validators(address)
        url, body = self._frontier.sessions.request_for(address)
        task = Task(
            url,
            "GET" if address.body is None else "POST",
            body or "",
            tuple(host.cookies.items()),
            etag=validators[0],
            last_modified=validators[1],
            render=renders and address.body is None,
        )
        self._leases[address.id] = Lease(address, task, time.monotonic(), choice)
        return self._leases[address.id]

    def _validators(self, address: UrlRecord) -> tuple[str | None, str | None]:
        if address.state not in ("read", "skipped"):
            return None, None
        if address.document is None:
            return address.etag, address.last_modified if address.state == "read" else None
        # A copy may be a block page that went unnoticed, whose date would vouch for the older real page.
        is_copy = address.state == "skipped"
        return safe_validators(
            self._database, address.document, address.etag, None if is_copy else address.last_modified
        )

    async def _visit(self, lease: Lease) -> JobResult:
        host = self._hosts[lease.address.host]
        self._hosts.sending(host)
        try:
            visit = await self._runner.visit(lease.task)
        except TaskLostError:
            self._hosts.sending(host)
            return partial(self._return_lease, lease)
        if visit.sent_at is not None:
            self._hosts.sending(host, visit.sent_at)
        if isinstance(visit.outcome, Failed):
            visit = replace(visit, outcome=self._hosts.reclassify_unknown_host(host, visit.outcome))
        self._hosts.answered(host, visit.outcome)
        return lease, visit

    def _return_lease(self, lease: Lease) -> None:
        del self._leases[lease.address.id]
        self._hosts.abandon(self._hosts[lease.address.host])
        if self._frontier.addresses.get(lease.address.id).state == lease.address.state:
            self._frontier.release(np.array([lease.address.id]))
