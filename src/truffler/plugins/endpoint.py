"""The OpenAI-compatible endpoint that a user names for one run. No collection stores its URL or its key."""

import json
import os
from dataclasses import astuple, dataclass
from typing import Self
from urllib.parse import urlsplit

from truffler.types.arguments import require_at_least
from truffler.types.errors import UsageError

CALLS = 30
KEY_VARIABLE = "TRUFFLER_JUDGE_KEY"
_OPERATOR_VARIABLE = "TRUFFLER_SERVER_JUDGE"


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: str
    """That of its chat completions."""
    model: str
    calls: int = CALLS
    """The most requests that the run may send."""

    @classmethod
    def named(cls, url: str | None, model: str | None, calls: int | None) -> Self | None:
        """From the three options. `url` may be the server's own, the API's base, or that of chat completions."""
        if url is None and model is None and calls is None:
            return None
        if not (url and model and model.strip()):
            raise UsageError(
                "A language model needs both --judge-url and --judge-model, as in: "
                "--judge-url http://localhost:11434/v1 --judge-model llama3.2"
            )
        require_at_least(0, judge_calls=calls)
        try:
            parts = urlsplit(url.strip())
            is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_sound = False
        if not is_sound:
            raise UsageError("--judge-url is not a web address. Give one such as http://localhost:11434/v1")
        key()
        base = parts.path.rstrip("/").removesuffix("/chat/completions") if parts.path.strip("/") else "/v1"
        completions = parts._replace(path=f"{base}/chat/completions").geturl()
        return cls(completions, model.strip(), CALLS if calls is None else calls)

    @property
    def origin(self) -> str:
        """What may be shown of the URL, whose other parts may hold a secret."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def key() -> str:
    """A variable of truffler's own, so that one service's key is never sent to another unasked."""
    value = os.environ.get(KEY_VARIABLE, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise UsageError(f"{KEY_VARIABLE} holds characters that no key has. Copy the key again.")
    return value


def offer_to_jobs(endpoint: Endpoint | None) -> None:
    """Makes it the endpoint of this server process, and of the jobs that it starts."""
    os.environ[_OPERATOR_VARIABLE] = json.dumps(endpoint and astuple(endpoint))


def operator_endpoint(calls: int | None = None) -> Endpoint | None:
    """The one that `offer_to_jobs` was given. A client may lower its `calls`, but not raise them."""
    if not (offered := json.loads(os.environ.get(_OPERATOR_VARIABLE, "null"))):
        return None
    url, model, most = offered
    return Endpoint(url, model, most if calls is None else min(calls, most))
