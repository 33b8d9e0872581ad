"""Leases addresses to the runner, within the budget and with good manners."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from truffler.crawl.ground import Ground
from truffler.crawl.outcomes import OutcomeRecorder
from truffler.crawl.runner import Runner, TaskLostError
from truffler.frontier.frontier import URGENT
from truffler.frontier.hosts import SLOW_SECONDS
from truffler.frontier.robots_cache import RobotsCache
from truffler.frontier.scheduler import Scheduler
from truffler.frontier.trap_detector import TrapDetector
from truffler.frontier.url_filter import HOST_LIMIT, SEED, SITEMAP_FILE
from truffler.ingest.block_detector import SHORT_WORDS
from truffler.ingest.visit import Visit
from truffler.store.archive import ORIGINAL_IS_LOST
from truffler.store.urls import Choice, UrlRecord
from truffler.types.job import Commit, Job
from truffler.types.outcome import Failed, Skipped
from truffler.types.task import Task
from truffler.web import urls
from truffler.web.politeness import FORBIDDEN, Host

_PASSES = 50


@dataclass(frozen=True, slots=True)
class Lease:
    """The right to request one address, once. It is charged and committed before the request leaves.

    A lease lives only in memory and its address stays queued on disk, so the death of the process returns them all.
    """

    address: UrlRecord
    task: Task
    began: float
    notes: Choice
    """When and why it was chosen, as columns of the address. They are written with the outcome."""


class Dispatcher:
    def __init__(self, ground: Ground, runner: Runner, recorder: OutcomeRecorder, trap_detector: TrapDetector) -> None:
        self._ground = ground
        self._frontier = ground.frontier
        self._hosts = ground.hosts
        self._runner = runner
        self._recorder = recorder
        self._trap_detector = trap_detector
        self._robots = RobotsCache(ground.store.database, ground.hosts, runner.robots)
        self.scheduler = Scheduler(ground.frontier, ground.hosts, ground.policy, ground.journal.focus.priorities)
        self._leases: dict[int, Lease] = {}
        self._arrived: list[tuple[Lease, Visit]] = []
        self._learned: list[int] = []  # leased in this turn on the focus's word
        database = ground.store.database
        self._seed_hosts: int = database.value("select count(distinct host) from addresses where via = ?", SEED)
        self.kept = 0

    def jobs(self) -> Iterator[Job]:
        """The requests to make now."""
        yield from self._choose()
        self._hosts.save_charges()
        learned, self._learned = self._learned, []
        if learned:
            signals = self._ground.journal.focus.packed_signals(np.array(learned))
            for id, packed in zip(learned, signals, strict=True):
                self._leases[id].notes["signals"] = packed

    def conclude(self) -> None:
        """Records the visits that have arrived. Call it after the commits of a turn's jobs."""
        arrived, self._arrived = self._arrived, []
        # A shorter way to one may have been found, or a user may have removed it, while it was under way.
        addresses = self._frontier.addresses.get_all([lease.address.id for lease, _ in arrived])
        for (lease, visit), address in zip(arrived, addresses, strict=True):
            self._settle(lease, address, visit)
        self.kept += self._recorder.conclude()

    def decide_suspects(self, *, may_ask: bool) -> bool:
        """Ends the wait of replies that may be block pages. True if that may have left something to request."""
        if may_ask and self._recorder.blocking.ask_controls():
            return True
        has_suspects = bool(self._recorder.blocking.detector.held())
        self.kept += self._recorder.conclude(final=True)
        return has_suspects

    def end(self) -> None:
        self.decide_suspects(may_ask=False)
        self._recorder.blocking.keep_refused_for_next_run()

    def _choose(self) -> Iterator[Job]:
        room = self._room()
        # Refusals may use up the shortlist. They are bounded, so that replies do not wait long for their commit.
        for _ in range(_PASSES if room > 0 else 0):
            has_refused = False
            for id in self.scheduler.best():
                address = self._frontier.addresses.get(id)
                if refusal := self._refusal(address):
                    self._refuse(address, *refusal)
                    has_refused = True
                elif self._recorder.blocking.spare(address):
                    has_refused = True
                elif self._runner.reserve(address.url):
                    yield self._job(address)
                    room -= 1
                if room <= 0 or self._ground.budget.exhausted():
                    return
            if not has_refused:
                return

    def _room(self) -> int:
        """Choosing many links at once means choosing them blind, so a crawl starts narrow and widens as it learns."""
        budget = self._ground.budget
        # The larger the budget, the less a few blind choices cost it.
        limit = budget.limit or 2000
        width = max(2, self._seed_hosts, budget.request_number // 32, limit // 100, (limit - 700) // 25)
        slow = time.monotonic() - SLOW_SECONDS
        began = [*(lease.began for lease in self._leases.values()), *self._robots.asked_at.values()]
        return min(width - sum(moment > slow for moment in began), self._runner.capacity() - len(began))

    def _job(self, address: UrlRecord) -> Job:
        host, origin = self._hosts[address.host], urls.origin(address.url)
        robots = self._hosts.robots_of(host, origin)
        return self._robots.ask(host, origin) if robots is None else self._visit(self._lease(address, host))

    def _refusal(self, address: UrlRecord) -> tuple[str, str | None] | None:
        host, origin = self._hosts[address.host], urls.origin(address.url)
        if refusal := self._not_worthwhile(address, host) or self._robots.refusal(origin):
            return refusal
        robots = self._hosts.robots_of(host, origin)
        return (FORBIDDEN, None) if robots and not robots.allows(address.url) else None

    def _not_worthwhile(self, address: UrlRecord, host: Host) -> tuple[str, str | None] | None:
        if address.is_settled or address.via == SITEMAP_FILE:
            return None
        limit = self._ground.policy.max_pages_per_host
        if limit is not None and host.requests >= limit:
            return HOST_LIMIT, None
        return (
            self._trap_detector.refusal(address) if address.pinned is None and self._ground.policy.skip_traps else None
        )

    def _refuse(self, address: UrlRecord, reason: str, detail: str | None) -> None:
        self._frontier.close(address.id, "read" if address.state == "read" else "skipped", reason, detail)

    def _lease(self, address: UrlRecord, host: Host) -> Lease:
        ground, is_revisit = self._ground, address.is_settled
        self._frontier.hold(address.id)
        self._hosts.start(host)
        if address.via != SITEMAP_FILE:
            ground.budget.requests += 1
        notes: Choice = {}
        if address.via != SITEMAP_FILE and not is_revisit:
            self._hosts.charge(host)
            notes = {"request": ground.budget.request_number, "signals": None}
            if ground.policy.strategy == "focused" and (address.pinned or 0) < URGENT:
                self._learned.append(address.id)
        renders = bool(address.render) or (ground.policy.render == "always" and not address.via.endswith(" file"))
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
        self._leases[address.id] = Lease(address, task, time.monotonic(), notes)
        return self._leases[address.id]

    def _validators(self, address: UrlRecord) -> tuple[str | None, str | None]:
        if address.state not in ("read", "skipped"):
            return None, None
        if address.document is None:
            return address.etag, address.last_modified if address.state == "read" else None
        query = f"select gone_at not null or {ORIGINAL_IS_LOST}, word_count from documents where id = ?"
        is_gone, word_count = self._ground.store.database.execute(query, address.document).fetchone() or (True, 0)
        # A page that was gone, or whose original is lost, must be seen again, whatever its validators say.
        if is_gone:
            return None, None
        # A copy or a few words may be a block page that went unnoticed, whose date would vouch for the older real page.
        is_doubtful = address.state == "skipped" or word_count <= SHORT_WORDS
        return address.etag, None if is_doubtful else address.last_modified

    async def _visit(self, lease: Lease) -> Commit:
        host = self._hosts[lease.address.host]
        self._hosts.sending(host)
        try:
            visit = await self._runner.visit(lease.task)
        except TaskLostError:
            self._hosts.sending(host)
            return partial(self._take_back, lease)
        if visit.sent_at is not None:
            self._hosts.sending(host, visit.sent_at)
        if isinstance(visit.outcome, Failed):
            visit = replace(visit, outcome=self._hosts.in_view_of_past(host, visit.outcome))
        self._hosts.answered(host, visit.outcome)
        return partial(self._arrive, lease, visit)

    def _take_back(self, lease: Lease) -> None:
        del self._leases[lease.address.id]
        self._hosts.abandon(self._hosts[lease.address.host])
        if self._frontier.addresses.get(lease.address.id).state == lease.address.state:
            self._frontier.release(np.array([lease.address.id]))

    def _settle(self, lease: Lease, address: UrlRecord, visit: Visit) -> None:
        self._hosts.finish(self._hosts[address.host], visit.outcome, visit.seconds, is_retry=address.attempts > 0)
        if isinstance(visit.outcome, Skipped) and not visit.outcome.requested and address.via != SITEMAP_FILE:
            self._ground.budget.requests -= 1
        if address.state == lease.address.state:
            self._recorder.record(address, visit, **lease.notes)

    def _arrive(self, lease: Lease, visit: Visit) -> None:
        if self._leases.get(lease.address.id) is lease:
            self._arrived.append((self._leases.pop(lease.address.id), visit))
