"""A webhook that is signed as the Standard Webhooks specification says, so that its libraries can verify it."""

import base64
import hmac
import json
import re
import secrets
import time
from dataclasses import asdict
from typing import Any

from truffler.types.digest import Digest, News
from truffler.types.errors import UsageError
from truffler.types.outcome import Failed, Outcome, Redirected, Skipped
from truffler.types.task import Task
from truffler.watching.delivery import DeliveryError
from truffler.watching.wording import Sender, headline
from truffler.web import urls
from truffler.web.fetcher import Fetcher
from truffler.web.guard import Guard
from truffler.web.settings import FetchSettings
from truffler.workers import event_loop

_SECRET = re.compile(r"whsec_((?:[A-Za-z0-9+/]{4}){8,}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)")
_SECONDS = 20.0
_REPLY_BYTES = 100_000
_LISTED = 200


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(24)).decode()}"


def webhook_url(text: str) -> str:
    if re.match(r"(?:\w+://)?[^/]*@", text.strip()):
        raise UsageError("A webhook's address cannot hold a name and password. Have it verify the signature instead.")
    return urls.parse_user_url(text)


class Webhook:
    name = "webhook"

    def __init__(self, url: str, secret: str | None, guard: Guard) -> None:
        if not (found := _SECRET.fullmatch((secret or "").strip())):
            raise UsageError(
                "A webhook needs a secret to sign with: whsec_ and at least 24 bytes in Base64. Set "
                f"TRUFFLER_WEBHOOK_SECRET, and give the receiver the same. Here is a new one: {new_secret()}"
            )
        self._url = url
        self._key = base64.b64decode(found[1])
        self._settings = FetchSettings(guard, timeout=_SECONDS, max_bytes=_REPLY_BYTES)

    def send(self, sender: Sender, digest: Digest) -> None:
        body, now = json.dumps(_payload(sender, digest)), str(int(time.time()))
        signature = hmac.digest(self._key, f"{digest.uuid}.{now}.{body}".encode(), "sha256")
        headers = {
            "Content-Type": "application/json",
            "Accept": "*/*",
            "webhook-id": digest.uuid,
            "webhook-timestamp": now,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        # Any 2xx reply is a success, whatever the fetcher makes of it as a page.
        match event_loop.run(self._post(Task(self._url, "POST", body, headers=tuple(headers.items())))):
            case Failed(reason, _, status, transient) if not 200 <= (status or 0) < 300:
                raise DeliveryError(reason, is_transient=transient)
            case Skipped(reason, requested=False):
                raise DeliveryError(reason)
            case Redirected(status=status):
                raise DeliveryError(f"HTTP {status}; a redirect is not followed")

    async def _post(self, task: Task) -> Outcome:
        async with Fetcher(self._settings) as fetcher:
            return await fetcher.fetch(task)


def _payload(sender: Sender, digest: Digest) -> dict[str, Any]:
    def listed(found: list[News]) -> list[dict[str, Any]]:
        return [asdict(news) | {"history": sender.history_url(news)} for news in found[:_LISTED]]

    data = {name: getattr(digest, name) for name in ("id", "uuid", "started_at", "ended_at", "requests", "unreadable")}
    data |= {name: listed(getattr(digest, name)) for name in ("new", "changed", "gone", "off_topic")}
    data |= {"matches": {query: listed(found) for query, found in digest.matches.items()}}
    data |= {"collection": sender.name, "headline": headline(digest), "link": sender.digest_url(digest)}
    return {"type": "digest", "timestamp": digest.ended_at, "data": data}
