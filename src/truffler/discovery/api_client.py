"""Calls to an outside service's API: paced, tried again when that may help, and never carrying a key elsewhere."""

import html
import json
import os
import re
import unicodedata
from dataclasses import replace
from typing import Any

from truffler.reading.documents.builder import one_line
from truffler.types.errors import TrufflerError, UnreadableError, UsageError
from truffler.types.outcome import Failed, Fetched, Redirected, Skipped
from truffler.types.task import Task
from truffler.web import content_encoding, urls
from truffler.web.fetcher import Fetcher
from truffler.web.politeness import Politeness, RobotsUnreachableError

MAX_REPLY_BYTES = 100_000_000
PATIENCE = 90.0
"""The longest wait, in seconds, that a service may ask for before it is given up."""

_ATTEMPTS = 3
_MAX_REDIRECTS = 5
_NO_CONNECTION = ("unknown host", "connection failed", "connection refused", "timeout")
_TAG = re.compile(r"</?(?:(span|b|i|em|strong|mark|a)|[a-z]\w*)\b[^<>]*>", re.IGNORECASE)


class ApiError(TrufflerError):
    """The message is the cause alone. It never quotes a URL, which may hold a token."""

    def __init__(self, cause: str, status: int | None = None, *, is_offline: bool = False) -> None:
        super().__init__(cause.rstrip("."))
        self.status = status
        self.is_offline = is_offline


class ApiClient:
    """Makes one call at a time. `requests` counts all that were sent, and never passes `limit`."""

    def __init__(self, fetcher: Fetcher, url: str, pause: float, limit: int | None = None) -> None:
        self._fetcher = fetcher
        self.politeness = Politeness(pause)
        self.limit = limit
        self.requests = 0
        self._host = self.politeness.host_of(url)

    @property
    def is_spent(self) -> bool:
        return self.limit is not None and self.requests >= self.limit

    @property
    def wait(self) -> float:
        return self.politeness.seconds_until_free(self._host)

    def rest(self, seconds: float) -> None:
        """Pauses the host that was called last."""
        self.politeness.pause(self._host, seconds)

    async def require_allowed(self, url: str) -> None:
        """Raises ApiError unless robots.txt allows `url`."""
        try:
            if not await self.politeness.allows(url, self._fetcher.fetch):
                raise ApiError("its robots.txt does not allow asking it")
        except RobotsUnreachableError:
            raise ApiError("its robots.txt cannot be read") from None

    async def get(self, task: Task, *, heeds_robots: bool = False) -> Fetched:
        """Follows redirects. robots.txt is for crawlers, so a documented API need not heed it. Raises ApiError."""
        failures = 0
        for _ in range(_MAX_REDIRECTS + _ATTEMPTS):
            if self.is_spent:
                raise ApiError("the requests that --max-searches allows are spent")
            if heeds_robots:
                await self.require_allowed(task.url)
            self._host = self.politeness.host_of(task.url)
            if self.wait > PATIENCE:
                raise ApiError(f"it asks to be left alone for {self.wait / 60:,.0f} minutes", 429)
            await self.politeness.wait_for(self._host)
            self.requests += 1
            outcome = await self._fetcher.fetch(task)
            self.politeness.answered(self._host, outcome)
            self.politeness.sending(self._host)
            match outcome:
                case Fetched():
                    return outcome
                case Redirected():
                    task = _redirected(task, outcome.location)
                case Failed(transient=True) if failures < _ATTEMPTS - 1 and self._may_retry(outcome):
                    failures += 1
                    self.rest(outcome.retry_after or max(self.politeness.delay, 0.25) * 2**failures)
                case Failed():
                    raise _error(outcome)
                case _:
                    raise ApiError(outcome.detail if isinstance(outcome, Skipped) else "it sent nothing")
        raise ApiError("it redirects too often")

    def _may_retry(self, failed: Failed) -> bool:
        """A second wait for a machine with no network would only hold up the message."""
        return not self.is_spent and failed.reason not in _NO_CONNECTION


def _error(failed: Failed) -> ApiError:
    if failed.reason in _NO_CONNECTION:
        return ApiError(f"there is no connection to it ({failed.reason})", is_offline=True)
    return ApiError(f"it answers {failed.reason}" if failed.status else failed.detail, failed.status)


def _redirected(task: Task, location: str) -> Task:
    is_downgrade = task.url.startswith("https:") and location.startswith("http:")
    is_same = urls.origin(location).partition(":")[2] == urls.origin(task.url).partition(":")[2] and not is_downgrade
    if task.headers and not is_same:
        raise ApiError(f"it redirects to {urls.origin(location)}, where your key is not sent")
    return replace(task, url=location)


def body_of(fetched: Fetched) -> bytes:
    try:
        return content_encoding.decode(fetched, MAX_REPLY_BYTES)
    except UnreadableError as error:
        raise ApiError(f"its reply cannot be read ({error})", fetched.status) from None


def json_of(fetched: Fetched) -> Any:
    try:
        return json.loads(body_of(fetched))
    except (ValueError, RecursionError):
        raise ApiError("its reply is not JSON", fetched.status) from None


def dig(value: Any, *names: str) -> Any:
    """What lies under `names` in JSON, or None wherever it has another shape."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text(value: Any, most: int = 500) -> str:
    return unicodedata.normalize("NFC", one_line(value[: 20 * most]))[:most] if isinstance(value, str) else ""


def without_markup(value: Any, most: int = 500) -> str:
    """The text of a scrap of HTML."""
    bare = _TAG.sub(lambda tag: "" if tag[1] else " ", text(value, 20 * most))
    return text(html.unescape(re.sub(r"&#\d{8,}", "", bare)), most)


def secret(variable: str) -> str:
    """A key from the environment, or an empty string."""
    value = os.environ.get(variable, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise UsageError(f"{variable} holds characters that no key has. Copy the key again.")
    return value
