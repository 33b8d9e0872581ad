"""A client for OpenAI-compatible chat completions, which holds replies to a schema and never fails a run."""

import asyncio
import json
import logging
import re
from collections.abc import Callable
from typing import Any, Self

import httpx2

from truffler.plugins.endpoint import KEY_VARIABLE, Endpoint, key
from truffler.types.errors import TrufflerError

log = logging.getLogger(__name__)

Schema = dict[str, Any]

_FAILURES_IN_A_ROW = 3
_LONGEST_WAIT = 30.0
_REPLY_BYTES = 1_000_000
# A reasoning model spends most of these before it answers.
_REPLY_TOKENS = 1500
_LOOPBACK = re.compile(r"https?://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$")


class _CallError(Exception):
    def __init__(self, cause: str, wait: float | None) -> None:
        """`wait` is the seconds before another call is worth making, or None if none is."""
        super().__init__(cause)
        self.wait = wait


def object_of(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


class ChatClient:
    """Makes one call at a time, up to the endpoint's number. Use it with `async with`. All failures give one notice."""

    def __init__(self, endpoint: Endpoint, timeout: float, on_call: Callable[[], None] = lambda: None) -> None:
        self.endpoint = endpoint
        self._on_call = on_call
        self.calls = 0
        self._timeout = timeout
        self._http = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {key()}"} if key() else {},
            timeout=None,
            trust_env=not _LOOPBACK.match(endpoint.origin),
        )
        self._takes_options = True
        self._has_answered = self._is_given_up = False
        self._failures: list[str] = []
        self._in_a_row = 0
        self._wait = 0.0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._http.aclose()
        if self._failures and not self._is_given_up:
            self._warn(f"gave no answer to {len(self._failures):,} of its calls: {self._failures[-1]}.")

    @property
    def calls_left(self) -> int:
        return 0 if self._is_given_up else max(self.endpoint.calls - self.calls, 0)

    def require_an_answer(self, consequence: str) -> None:
        """For a command that exists to ask: it fails if calls were made and none was answered."""
        if self.calls and not self._has_answered:
            raise TrufflerError(
                f"The model {self.endpoint.model} answered none of its calls, so {consequence}. "
                "Mend the cause that the notice names, and try again."
            )

    async def ask(self, instructions: str, page: dict[str, str], schema: Schema) -> dict[str, Any] | None:
        """The reply, or None. The page travels as JSON in a message of its own, and no call sees a second page."""
        if not self.calls:
            self._warn(f"is sent the address, title and opening text of up to {self.calls_left:,} pages.")
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": json.dumps(page, ensure_ascii=False)},
        ]
        await asyncio.sleep(self._wait)
        try:
            reply = self._answer_in(await self._complete(messages, schema), schema)
        except _CallError as error:
            self._note(error)
            return None
        self._has_answered, self._in_a_row, self._wait = True, 0, 0.0
        return reply

    async def _complete(self, messages: list[dict[str, str]], schema: Schema) -> bytes:
        format = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
        options = {"temperature": 0, "max_tokens": _REPLY_TOKENS, "response_format": format}
        request = {"model": self.endpoint.model, "messages": messages}
        response, body = await self._post(request | options if self._takes_options else request)
        if response.status_code in (400, 422) and self._takes_options and self.calls_left and not self._has_answered:
            # Each of the options is refused by some service. The reply is checked against the schema either way.
            self._takes_options = False
            response, body = await self._post(request)
        if response.is_success:
            return body
        status, said = response.status_code, " ".join(body[:2000].decode(errors="replace").split())
        if status in (401, 403):
            raise _CallError(f"it answers HTTP {status}; check {KEY_VARIABLE}", None)
        cause = f"it answers HTTP {status} {(said.replace(key(), '…') if key() else said)[:200]}".strip()
        if status == 429 or status >= 500:
            after = response.headers.get("Retry-After", "")
            wait = float(after) if after.isdecimal() else 2.0**self._in_a_row
            raise _CallError(cause, wait if wait <= _LONGEST_WAIT else None)
        raise _CallError(cause, 0 if status in (400, 413, 422) else None)

    async def _post(self, request: dict[str, Any]) -> tuple[httpx2.Response, bytes]:
        self.calls += 1
        self._on_call()
        body, headers = b"", {"Content-Type": "application/json"}
        try:
            async with (
                asyncio.timeout(self._timeout),
                self._http.stream("POST", self.endpoint.url, content=json.dumps(request), headers=headers) as response,
            ):
                async for chunk in response.aiter_bytes():
                    if len(body := body + chunk) > _REPLY_BYTES:
                        raise _CallError("its reply has no end", 0)
        except TimeoutError:
            raise _CallError(f"it takes over {self._timeout:g} seconds, which is the crawl's --timeout", None) from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise _CallError(f"the connection fails ({type(error).__name__})", 1) from None
        return response, body

    @staticmethod
    def _answer_in(body: bytes, schema: Schema) -> dict[str, Any]:
        """A model that the server does not hold to the schema may think aloud first, or fence its JSON."""
        try:
            content = json.loads(body)["choices"][0]["message"]["content"].rpartition("</think>")[2]
            answer: dict[str, Any] = json.loads(content[content.index("{") : content.rindex("}") + 1], strict=False)
            if _fits(answer, schema):
                return answer
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        raise _CallError("its reply is not the JSON that was asked for", 0)

    def _note(self, error: _CallError) -> None:
        self._failures.append(str(error))
        # Once the model has answered, a failure that may be the page's doing must not silence it for other pages.
        self._in_a_row += error.wait != 0 or not self._has_answered
        self._wait = error.wait or 0.0
        if error.wait is None or self._in_a_row >= _FAILURES_IN_A_ROW:
            self._is_given_up = True
            self._warn(f"is asked no more in this run: {error}. The work goes on without it.")

    def _warn(self, what: str) -> None:
        log.warning("The model %s at %s %s", self.endpoint.model, self.endpoint.origin, what)


def _fits(value: Any, schema: Schema) -> bool:
    if schema["type"] == "object":
        parts = schema["properties"].items()
        return isinstance(value, dict) and all(name in value and _fits(value[name], part) for name, part in parts)
    return isinstance(value, bool if schema["type"] == "boolean" else str)
