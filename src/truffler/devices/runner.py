"""The runner that has devices fetch. Politeness stays at home: a lease is one request, made when it is due."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from truffler.agent.errors import WireError
from truffler.agent.web.job import NAME, SLOTS
from truffler.agent.wire import Message
from truffler.crawl.backend import RunnerInputs
from truffler.crawl.runner import Runner, TaskLostError, with_reading
from truffler.devices.answers import outcome_of
from truffler.devices.remote_fetcher import RemoteFetcher
from truffler.devices.session import DeviceSession, Handlers
from truffler.ingest.visit import Visit
from truffler.types.errors import UsageError
from truffler.types.outcome import Fetched, Outcome, Skipped
from truffler.types.task import Task
from truffler.web import form_bodies, urls
from truffler.web.guard import AddressRefusedError
from truffler.web.robots import fetch_robots

# Of a page off the topic, this many links come home besides the promising ones: more while the way in is sought.
_LINKS, _LINKS_WHILE_SEEKING, _FINDS_FIRST = 10, 100, 3
_BARRED = Skipped(
    AddressRefusedError.reason,
    "No device's guard allows it. A private address needs --allow-private on the agent.",
    requested=False,
)


class _BarredError(Exception):
    """The device's guard refuses the host, so nothing was sent."""


@dataclass(slots=True)
class _Holding:
    """Who has a host. It changes hands only while no request is under way."""

    remote: RemoteFetcher | None = None
    busy: int = 0


class DeviceRunner:
    def __init__(self, inputs: RunnerInputs, own: Runner, *, only: bool) -> None:
        """`own` takes what no device can, unless the web is left `only` to devices."""
        self._policy, self._frontier = inputs.policy, inputs.frontier
        self._parser, self._pool, self._own, self._only = inputs.parser, inputs.pool, own, only
        settings = inputs.fetcher.settings
        self._logins = settings.credentials
        if only and (self._logins.headers or self._logins.cookies or inputs.policy.render == "always"):
            raise UsageError(
                "Logins and the browser stay at home, so --devices-only goes with neither --header, --cookies nor "
                "--render always. Give --devices instead."
            )
        self._terms = {
            "agent": settings.user_agent[:1000],
            "timeout": int(1000 * min(settings.timeout, 3600)),
            "private": settings.guard.allow_private or bool(settings.guard.networks),
        }
        self._remotes: dict[str, RemoteFetcher] = {}
        self._holdings: defaultdict[str, _Holding] = defaultdict(_Holding)
        self._finds = inputs.budget.finds()

    def sit_at(self, desks: Handlers) -> None:
        desks.handlers |= dict.fromkeys(("clock", "ready", "part", "result"), self._take)
        desks.on_join.append(self._join)
        desks.on_leave.append(self._leave)

    def capacity(self) -> int:
        slots = SLOTS * sum(remote.is_available or remote.busy > 0 for remote in self._remotes.values())
        return min(self._policy.concurrency, slots + (0 if self._only else self._own.capacity()))

    def reserve(self, url: str) -> bool:
        host = urls.host_of(url)
        holding = self._holdings[host]
        present = [remote for remote in self._remotes.values() if remote.is_available]
        able = [] if not present or self._has_login(host) else [each for each in present if host not in each.barred]
        if not holding.busy and holding.remote not in able:
            holding.remote = min(able, key=lambda remote: (remote.busy, remote.hosts_taken), default=None)
            if holding.remote:
                holding.remote.hosts_taken += 1
        if remote := holding.remote:
            if remote not in able or remote.busy >= SLOTS:
                return False
            remote.busy += 1
        # While a device waits for the host, home lets its own requests run out.
        elif able or not (present if self._only else self._own.reserve(url)):
            return False
        holding.busy += 1
        return True

    async def visit(self, task: Task) -> Visit:
        while True:
            holding = self._holdings[urls.host_of(task.url)]
            remote = holding.remote
            try:
                if _needs_home(task) or remote is None:
                    return await self._at_home(task, is_reserved=remote is None)
                visit = await self._fetch(remote, task, self._wishes(task))
                break
            except _BarredError:
                pass
            finally:
                self._release(holding)
            await self._reserve_anew(task.url)
        if isinstance(fetched := visit.outcome, Fetched) and fetched.conversion and not fetched.conversion.is_partial:
            self._finds += 1
        return await with_reading(visit, self._parser, self._pool)

    async def robots(self, task: Task) -> Outcome:
        async def fetch(step: Task) -> Outcome:
            assert holding.remote
            return (await self._fetch(holding.remote, step, {"as": "bytes", "sure": True})).outcome

        while True:
            holding = self._holdings[urls.host_of(task.url)]
            try:
                if holding.remote is None:
                    return _BARRED if self._only else await self._own.robots(task)
                return await fetch_robots(fetch, task)
            except _BarredError:
                assert holding.remote
                holding.remote.barred.add(urls.host_of(task.url))
            except TaskLostError:
                await asyncio.sleep(self._policy.delay)
            finally:
                self._release(holding)
            await self._reserve_anew(task.url)

    async def _at_home(self, task: Task, *, is_reserved: bool) -> Visit:
        if self._only:
            reason = "no browser" if task.render else "needs a login" if task.headers else "multipart form"
            lack = Skipped(reason, "Devices cannot send this request.", requested=False)
            return Visit(lack if _needs_home(task) else _BARRED, 0)
        while not (is_reserved or self._own.reserve(task.url)):
            await asyncio.sleep(0.05)
        began = time.monotonic()
        # It may have waited, or come back from a device.
        visit = await self._own.visit(task)
        return visit if visit.sent_at else Visit(visit.outcome, visit.seconds, visit.parsed, began)

    async def _fetch(self, remote: RemoteFetcher, task: Task, wishes: dict[str, Any]) -> Visit:
        cookie = "; ".join(f"{name}={value}" for name, value in task.cookies if value)
        fields = {"url": task.url, "cookie": cookie, "etag": task.etag, "modified": task.last_modified}
        form = {"form": task.body} if task.method == "POST" else {}
        began = time.monotonic()
        answer = await remote.lease({name: value for name, value in fields.items() if value} | form | wishes)
        error = answer.message.fields.get("error")
        if error == AddressRefusedError.reason:
            remote.barred.add(urls.host_of(task.url))
            raise _BarredError
        if error == "allowance":
            remote.rest("its data allowance is nearly spent")
        if error in ("late", "allowance"):
            raise TaskLostError
        try:
            sent = answer.message.fields.get("is")
            if (sent and wishes.get("sure")) and (sent != "text" or wishes.get("as") == "bytes"):
                raise WireError("it sent less than was asked for")
            outcome = outcome_of(answer, task.url, remote.name)
            took = answer.message.count("took") / 1000 if "took" in answer.message.fields else 0
        except WireError as fault:
            remote.rest(str(fault))
            raise TaskLostError from None
        # Only the answer shows that the request has reached its host, so the delay counts from now.
        return Visit(outcome, min(took, time.monotonic() - began), sent_at=time.monotonic())

    def _wishes(self, task: Task) -> dict[str, Any]:
        """Whether home wants the page whatever the device thinks of it, and whether its text will do."""
        policy, frontier = self._policy, self._frontier
        if policy.deep or policy.services:
            return {"as": "bytes", "sure": True}
        number = int(frontier.find([urls.key(task.url)])[0])
        address = frontier.addresses.get(number) if number >= 0 else None
        wishes: dict[str, Any] = {"as": "bytes"} if policy.select or policy.between else {}
        if address is None or address.visited_at or address.is_settled or not address.depth:
            return wishes | {"sure": True}
        if policy.strategy != "focused":
            return wishes
        return wishes | {"links": _LINKS if self._finds >= _FINDS_FIRST else _LINKS_WHILE_SEEKING}

    def _has_login(self, host: str) -> bool:
        """Such a host stays at home altogether, since the cookies that it sets are as good as the login."""
        logins = self._logins
        has_header = bool(logins.headers) and any(urls.host_of(origin) == host for origin in logins.origins)
        return has_header or any(cookie.is_for_host(host) for cookie in logins.cookies)

    def _release(self, holding: _Holding) -> None:
        holding.busy -= 1
        if holding.remote:
            holding.remote.busy -= 1

    async def _reserve_anew(self, url: str) -> None:
        while not self.reserve(url):
            await asyncio.sleep(0.05)

    def _join(self, session: DeviceSession) -> None:
        if NAME in session.jobs:
            self._remotes.setdefault(session.name, RemoteFetcher(session.name, self._terms)).join(session)

    def _leave(self, session: DeviceSession) -> None:
        if remote := self._remotes.get(session.name):
            remote.leave()

    async def _take(self, session: DeviceSession, message: Message) -> None:
        if remote := self._remotes.get(session.name):
            remote.take(message)


def _needs_home(task: Task) -> bool:
    return bool(task.render or task.headers or task.body.startswith(form_bodies.MULTIPART))
