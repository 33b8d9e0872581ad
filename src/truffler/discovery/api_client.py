"""Calls to an outside service's API: paced, tried again when that may help, and never carrying a key elsewhere."""

import asyncio
import html
import json
import os
import re
import time
import unicodedata
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from truffler.reading.documents.builder import one_line
from truffler.types.errors import TrufflerError, UnreadableError, UsageError
from truffler.types.outcome import Failed, Fetched, Redirected, Skipped
from truffler.types.task import Task
from truffler.web import content_encoding, urls
from truffler.web.fetcher import Fetcher

MAX_REPLY_BYTES = 100_000_000
PATIENCE = 90.0
"""The longest wait, in seconds, that a service may ask for before it is given up."""

_ATTEMPTS = 3
_MAX_REDIRECTS = 5
_NO_CONNECTION = ("unknown host", "connection failed", "connection refused", "timeout")
_TAG = re.compile(r"</?(?:(span|b|i|em|strong|mark|a)|[a-z]\w*)\b[^<>]*>", re.IGNORECASE)


class ApiError(TrufflerError):
    """The message is the cause alone. It never quotes an address, which may hold a token."""

    def __init__(self, cause: str, status: int | None = None, *, is_offline: bool = False) -> None:
        super().__init__(cause.rstrip("."))
        self.status = status
        self.is_offline = is_offline


class ApiClient:
    """Makes one call at a time. `requests` counts all that were sent, and never passes `limit`."""

    def __init__(self, fetcher: Fetcher, pause: float, limit: int | None = None) -> None:
        self.fetcher = fetcher
        self.pause = pause
        self.limit = limit
        self.requests = 0
        self._free_at = 0.0

    @property
    def is_spent(self) -> bool:
        return self.limit is not None and self.requests >= self.limit

    @property
    def wait(self) -> float:
        return max(0.0, self._free_at - time.monotonic())

    def rest(self, seconds: float) -> None:
        self._free_at = max(self._free_at, time.monotonic() + seconds)

    async def get(self, task: Task, vet: Callable[[str], Awaitable[None]] | None = None) -> Fetched:
        """`vet` sees each address first, those of redirects too, and raises ServiceError to refuse it."""
        failures = 0
        for _ in range(_MAX_REDIRECTS + _ATTEMPTS):
            if self.is_spent:
                raise ApiError("the requests that --max-searches allows are spent")
            if vet:
                await vet(task.url)
            if self.wait > PATIENCE:
                raise ApiError(f"it asks to be left alone for {self.wait / 60:,.0f} minutes", 429)
            await asyncio.sleep(self.wait)
            self.requests += 1
            outcome = await self.fetcher.fetch(task)
            self.rest(self.pause)
            match outcome:
                case Fetched():
                    return outcome
                case Redirected():
                    task = _redirected(task, outcome.location)
                case Failed(transient=True) if failures < _ATTEMPTS - 1 and self._may_retry(outcome):
                    failures += 1
                    self.rest(outcome.retry_after or max(self.pause, 0.25) * 2**failures)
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
