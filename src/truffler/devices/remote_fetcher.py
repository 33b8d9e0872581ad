"""One device that fetches for home, and the leases that it holds. It outlasts the device's connections."""

import asyncio
import itertools
import logging
import secrets
import time
from dataclasses import dataclass, field
from typing import Any

from truffler.agent.errors import WireError
from truffler.agent.web import dictionary_coding
from truffler.agent.web.fetching import MOST_BYTES
from truffler.agent.web.job import PART_BYTES
from truffler.agent.wire import Message
from truffler.crawl.runner import TaskLostError
from truffler.devices.session import DeviceSession

log = logging.getLogger(__name__)

START_SECONDS = 30.0
"""A request must leave within this time of its lease, so after that the host is safely another's."""
_SILENCE_SECONDS = 120.0
_SUSPEND_SECONDS = 300.0


@dataclass(frozen=True, slots=True)
class LeaseReply:
    message: Message
    content: bytes | str
    """The reply's bytes, or the text of an excerpt."""


@dataclass(slots=True)
class _Lease:
    answer: asyncio.Future[LeaseReply | None]
    given_at: float
    parts: bytearray = field(default_factory=bytearray)


class RemoteFetcher:
    def __init__(self, name: str, terms: dict[str, Any]) -> None:
        self.name = name
        self.busy = 0
        """Requests that are reserved for it, or under way."""
        self.hosts_taken = 0
        self.refused_hosts: set[str] = set()
        """The hosts that its guard refuses."""
        self._terms = terms
        """The settings that hold for every lease: the user agent, the timeout and whether private IPs are allowed."""
        self._session: DeviceSession | None = None
        self._leases: dict[int, _Lease] = {}
        self._numbers = itertools.count(1)
        self._turn = 0
        self._is_ready = False
        self._clock_ahead: float | None = None
        self._heard_at = self._suspended_until = 0.0
        self._begin_epoch()

    @property
    def is_available(self) -> bool:
        return self._is_ready and self._clock_ahead is not None and time.monotonic() >= self._suspended_until

    def join(self, session: DeviceSession) -> None:
        self._session, self._clock_ahead, self._heard_at = session, None, time.monotonic()
        self.refused_hosts.clear()
        self._offer_terms()

    def leave(self) -> None:
        self._session, self._is_ready, self._heard_at = None, False, time.monotonic()

    def suspend(self, cause: str) -> None:
        """Lets its hosts pass to others for a while."""
        if time.monotonic() >= self._suspended_until:
            log.warning("%s gets no pages to fetch for %.0f minutes: %s.", self.name, _SUSPEND_SECONDS / 60, cause)
        self._suspended_until = time.monotonic() + _SUSPEND_SECONDS

    async def lease(self, fields: dict[str, Any]) -> LeaseReply:
        """Raises `TaskLostError` only once the device can no longer make the request."""
        if not self._is_ready or self._session is None or self._clock_ahead is None:
            raise TaskLostError
        number = next(self._numbers)
        lease = self._leases[number] = _Lease(asyncio.get_running_loop().create_future(), time.monotonic())
        # The device's clock is at least this far on, so the lease ends there no later than it does here.
        start_by = int(lease.given_at + self._clock_ahead + START_SECONDS)
        self._session.send("lease", lease=number, by=start_by, **fields)
        try:
            while not (await asyncio.wait([lease.answer], timeout=0.25))[0]:
                patience = _SILENCE_SECONDS + self._terms["timeout"] / 1000 if self._session else START_SECONDS
                if time.monotonic() > max(lease.given_at, self._heard_at) + patience:
                    if self._session:
                        self.suspend("it does not answer")
                    raise TaskLostError
        finally:
            self._leases.pop(number, None)
        if answer := lease.answer.result():
            return answer
        raise TaskLostError

    def take(self, message: Message) -> None:
        """Whatever belongs to another epoch, or to no lease that is still open, changes nothing."""
        try:
            if message.kind == "clock":
                ahead = message.count("now") - time.monotonic()
                self._clock_ahead = ahead if self._clock_ahead is None else max(ahead, self._clock_ahead)
            elif message.count("epoch") == self._epoch:
                {"ready": self._ready, "part": self._part, "result": self._result}[message.kind](message)
        except WireError as error:
            self.suspend(str(error))
            # The two ends may no longer agree on what has been sent before.
            self._begin_epoch()
            self._offer_terms()
            raise

    def _begin_epoch(self) -> None:
        """An epoch is the life of one compression dictionary, which both ends build from the texts sent."""
        self._epoch = 1 + secrets.randbelow(10**9)
        self._reader = dictionary_coding.Reader()

    def _offer_terms(self) -> None:
        self._turn, self._is_ready = self._turn + 1, False
        if self._session:
            self._session.send("terms", epoch=self._epoch, turn=self._turn, **self._terms)

    def _ready(self, message: Message) -> None:
        if not isinstance(holding := message.fields.get("holding"), list):
            raise WireError("'holding' must be a list")
        if message.count("turn") == self._turn:
            self._is_ready = True
            for number in [number for number in self._leases if number not in holding]:
                self._leases.pop(number).answer.set_result(None)

    def _part(self, message: Message) -> None:
        if lease := self._leases.get(message.count("lease")):
            if len(lease.parts) + len(message.body) > MOST_BYTES:
                raise WireError("a reply is too large")
            lease.parts += message.body
            if len(message.body) >= PART_BYTES:
                self._heard_at = time.monotonic()

    def _result(self, message: Message) -> None:
        text = None
        if "is" in message.fields:
            # A late text is read too, since later ones may point into it.
            self._reader = dictionary_coding.Reader() if message.fields.get("fresh") else self._reader
            text = self._reader.read(message.body)
        else:
            self._part(message)
        if lease := self._leases.pop(message.count("lease"), None):
            lease.answer.set_result(LeaseReply(message, bytes(lease.parts) if text is None else text))
