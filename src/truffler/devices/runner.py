"""The runner that has devices fetch. The coordinator keeps politeness: a lease is one request, made when it is due."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from truffler.agent.errors import WireError
from truffler.agent.web.job import NAME, SLOTS
from truffler.agent.wire import Message
from truffler.crawl.backend import RunnerInputs
from truffler.crawl.batch_reader import BatchReader
from truffler.crawl.runner import Runner, TaskLostError, with_reading
from truffler.devices.answers import outcome_of
from truffler.devices.remote_fetcher import RemoteFetcher
from truffler.devices.session import DeviceSession, Routes
from truffler.ingest.visit import Visit
from truffler.types.errors import UsageError
from truffler.types.outcome import Fetched, Outcome, Skipped
from truffler.types.task import Task
from truffler.web import form_bodies, urls
from truffler.web.guard import AddressRefusedError
from truffler.web.robots import fetch_robots

# Of a page off the topic, this many links come home besides the promising ones: more while the way in is sought.
_LINKS, _LINKS_WHILE_SEEKING, _FINDS_FIRST = 10, 100, 3
_GUARD_REFUSED = Skipped(
    AddressRefusedError.reason,
    "No device's guard allows it. A private address needs --allow-private on the agent.",
    requested=False,
)


class _GuardRefusedError(Exception):
    """The device's guard refuses the host, so nothing was sent."""


@dataclass(slots=True)
class _HostOwner:
    """The device that fetches from a host, or None for the fallback. It changes only while no request is under way."""

    remote: RemoteFetcher | None = None
    busy: int = 0


class DeviceRunner:
    """Gives each host to one device at a time, and parses what comes back in the coordinator's pool."""

    def __init__(self, inputs: RunnerInputs, fallback: Runner, *, only: bool) -> None:
        """`fallback` takes what no device can, unless the web is left `only` to devices."""
        self._policy, self._frontier = inputs.policy, inputs.frontier
        self._reader, self._fallback, self._only = BatchReader(inputs.parser, inputs.pool), fallback, only
        settings = inputs.fetcher.settings
        self._credentials = settings.credentials
        if only and (self._credentials.headers or self._credentials.cookies or inputs.policy.render == "always"):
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
        self._owners: defaultdict[str, _HostOwner] = defaultdict(_HostOwner)
        self._finds = inputs.budget.finds()

    def register(self, routes: Routes) -> None:
        routes.handlers |= dict.fromkeys(("clock", "ready", "part", "result"), self._take)
        routes.on_join.append(self._join)
        routes.on_leave.append(self._leave)

    def capacity(self) -> int:
        slots = SLOTS * sum(remote.is_available or remote.busy > 0 for remote in self._remotes.values())
        return min(self._policy.concurrency, slots + (0 if self._only else self._fallback.capacity()))

    def reserve(self, url: str) -> bool:
        host = urls.host_of(url)
        owner = self._owners[host]
        present = [remote for remote in self._remotes.values() if remote.is_available]
        able = (
            [] if not present or self._has_login(host) else [each for each in present if host not in each.refused_hosts]
        )
        if not owner.busy and owner.remote not in able:
            owner.remote = min(able, key=lambda remote: (remote.busy, remote.hosts_taken), default=None)
            if owner.remote:
                owner.remote.hosts_taken += 1
        if remote := owner.remote:
            if remote not in able or remote.busy >= SLOTS:
                return False
            remote.busy += 1
        # While a device waits for the host, home lets its own requests run out.
        elif able or not (present if self._only else self._fallback.reserve(url)):
            return False
        owner.busy += 1
        return True

    async def visit(self, task: Task) -> Visit:
        while True:
            owner = self._owners[urls.host_of(task.url)]
            remote = owner.remote
            try:
                if _needs_coordinator(task) or remote is None:
                    return await self._visit_locally(task, is_reserved=remote is None)
                visit = await self._fetch(remote, task, self._lease_options(task))
                break
            except _GuardRefusedError:
                pass
            finally:
                self._release(owner)
            await self._reserve_anew(task.url)
        if isinstance(fetched := visit.outcome, Fetched) and fetched.conversion and not fetched.conversion.is_partial:
            self._finds += 1
        return await with_reading(visit, self._reader)

    async def robots(self, task: Task) -> Outcome:
        async def fetch(step: Task) -> Outcome:
            assert owner.remote
            return (await self._fetch(owner.remote, step, {"as": "bytes", "sure": True})).outcome

        while True:
            owner = self._owners[urls.host_of(task.url)]
            try:
                if owner.remote is None:
                    return _GUARD_REFUSED if self._only else await self._fallback.robots(task)
                return await fetch_robots(fetch, task)
            except _GuardRefusedError:
                assert owner.remote
                owner.remote.refused_hosts.add(urls.host_of(task.url))
            except TaskLostError:
                await asyncio.sleep(self._policy.delay)
            finally:
                self._release(owner)
            await self._reserve_anew(task.url)

    async def _visit_locally(self, task: Task, *, is_reserved: bool) -> Visit:
        if self._only:
            reason = "no browser" if task.render else "needs a login" if task.headers else "multipart form"
            lack = Skipped(reason, "Devices cannot send this request.", requested=False)
            return Visit(lack if _needs_coordinator(task) else _GUARD_REFUSED, 0)
        while not (is_reserved or self._fallback.reserve(task.url)):
            await asyncio.sleep(0.05)
        began = time.monotonic()
        # It may have waited, or come back from a device.
        visit = await self._fallback.visit(task)
        return visit if visit.sent_at else Visit(visit.outcome, visit.seconds, visit.parsed, began)

    async def _fetch(self, remote: RemoteFetcher, task: Task, options: dict[str, Any]) -> Visit:
        cookie = "; ".join(f"{name}={value}" for name, value in task.cookies if value)
        fields = {"url": task.url, "cookie": cookie, "etag": task.etag, "modified": task.last_modified}
        form = {"form": task.body} if task.method == "POST" else {}
        began = time.monotonic()
        answer = await remote.lease({name: value for name, value in fields.items() if value} | form | options)
        error = answer.message.fields.get("error")
        if error == AddressRefusedError.reason:
            remote.refused_hosts.add(urls.host_of(task.url))
            raise _GuardRefusedError
        if error == "allowance":
            remote.suspend("its data allowance is nearly spent")
        if error in ("late", "allowance"):
            raise TaskLostError
        try:
            sent = answer.message.fields.get("is")
            if (sent and options.get("sure")) and (sent != "text" or options.get("as") == "bytes"):
                raise WireError("it sent less than was asked for")
            outcome = outcome_of(answer, task.url, remote.name)
            took = answer.message.count("took") / 1000 if "took" in answer.message.fields else 0
        except WireError as fault:
            remote.suspend(str(fault))
            raise TaskLostError from None
        # Only the answer shows that the request has reached its host, so the delay counts from now.
        return Visit(outcome, min(took, time.monotonic() - began), sent_at=time.monotonic())

    def _lease_options(self, task: Task) -> dict[str, Any]:
        """How to answer: "sure" skips the device's relevance test, "as" asks for bytes, and "links" caps the links."""
        policy, frontier = self._policy, self._frontier
        if policy.deep or policy.services:
            return {"as": "bytes", "sure": True}
        number = int(frontier.find([urls.key(task.url)])[0])
        address = frontier.addresses.get(number) if number >= 0 else None
        options: dict[str, Any] = {"as": "bytes"} if policy.select or policy.between or policy.drop else {}
        if address is None or address.visited_at or address.is_settled or not address.depth:
            return options | {"sure": True}
        if policy.strategy != "focused":
            return options
        return options | {"links": _LINKS if self._finds >= _FINDS_FIRST else _LINKS_WHILE_SEEKING}

    def _has_login(self, host: str) -> bool:
        """No device fetches from such a host, since the cookies that it sets are as good as the login."""
        credentials = self._credentials
        has_header = bool(credentials.headers) and any(urls.host_of(origin) == host for origin in credentials.origins)
        return has_header or any(cookie.is_for_host(host) for cookie in credentials.cookies)

    def _release(self, owner: _HostOwner) -> None:
        owner.busy -= 1
        if owner.remote:
            owner.remote.busy -= 1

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


def _needs_coordinator(task: Task) -> bool:
    return bool(task.render or task.headers or task.body.startswith(form_bodies.MULTIPART))
