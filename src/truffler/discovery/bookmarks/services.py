"""Bookmarks straight from a service. Each reader yields a page of entries at a time, and only ever reads."""

import re
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from urllib.parse import quote, unquote, urlencode

from truffler.discovery.api_client import (
    ApiClient,
    ApiError,
    body_of,
    dig,
    json_of,
    objects,
    secret,
    text,
    without_markup,
)
from truffler.discovery.bookmarks.entry import BookmarkEntry, moment, tags_of
from truffler.discovery.bookmarks.feeds import read_feed, shared_links
from truffler.discovery.bookmarks.records import from_objects
from truffler.types.errors import UnreadableError, UsageError
from truffler.types.task import Task
from truffler.web import urls
from truffler.web.charset import decode_markup

PINBOARD = "https://api.pinboard.in/v1/"
PAUSE, PINBOARD_PAUSE = 1.0, 3.0
TOKENS = {"linkding": "LINKDING_TOKEN", "pinboard": "PINBOARD_TOKEN", "mastodon": "MASTODON_TOKEN"}
SERVICES = (*TOKENS, "feed")

_TIMELINE = re.compile(r"/(?:tags|api/v1/timelines/tag)/([^/?.]+)/?$")
_PINBOARD_ALL_SECONDS = 300
_MOST_POSTS = 400
_MOST_FEED_PAGES = 10

Pages = AsyncIterator[list[BookmarkEntry]]


@dataclass(frozen=True, slots=True)
class BookmarkService:
    kind: str
    url: str
    tag: str = ""
    token: str = ""

    def __repr__(self) -> str:
        return f"{urls.origin(self.url)} ({self.kind})"

    @property
    def account(self) -> str:
        """What makes two imports those of the same people. Mastodon names each of them in full."""
        if self.kind == "mastodon":
            return ""
        return f"{urls.origin(self.url)} {self.token.partition(':')[0] if self.kind == 'pinboard' else ''}"

    def headers(self, scheme: str) -> tuple[tuple[str, str], ...]:
        return (("Authorization", f"{scheme} {self.token}"),) if self.token else ()


def service_at(source: str, kind: str | None, tag: str | None) -> BookmarkService:
    """A token is sent only to a service that the user has named as such, never on a guess from a URL."""
    tag, kind = (tag or "").strip().lstrip("#"), kind and kind.strip().lower()
    if kind and kind not in SERVICES:
        raise UsageError(f"There is no service {kind!r}. Give one of {', '.join(SERVICES)}.")
    if source.lower() == "pinboard" or kind == "pinboard":
        if not (token := secret(TOKENS["pinboard"])):
            raise UsageError("Pinboard needs your API token. Put it in the environment as PINBOARD_TOKEN=user:TOKEN.")
        return BookmarkService("pinboard", PINBOARD, tag, token)
    url = urls.parse_user_url(source)
    token = secret(TOKENS[kind]) if kind in TOKENS else ""
    timeline = _TIMELINE.search(url)
    if kind == "mastodon" or (timeline and not kind):
        if not (tag := tag or (unquote(timeline[1]) if timeline else "")):
            raise UsageError("Name the tag to read from Mastodon with --tag, or give its page: https://HOST/tags/TAG.")
        return BookmarkService("mastodon", urls.origin(url), tag, token)
    if kind == "linkding":
        return BookmarkService(
            kind, re.sub(r"(?:/api)?(?:/bookmarks(?:/\w+)?)?/?(?:\?.*)?$", "", url, count=1), tag, token
        )
    return BookmarkService("feed", url, tag)


def pages(service: BookmarkService, api: ApiClient, memory: dict[str, Any]) -> Pages:
    """`memory` is kept between imports from this service. Raises ApiError."""
    if service.kind == "pinboard":
        return _pinboard(service, api, memory)
    return {"linkding": _linkding, "mastodon": _mastodon, "feed": _feed}[service.kind](service, api)


async def _linkding(service: BookmarkService, api: ApiClient) -> Pages:
    for listing in ("", "archived/") if service.token else ("shared/",):
        offset, has_more = 0, True
        while has_more:
            # Its own link to the next page is often wrong behind a proxy.
            fields = {"limit": 100, "offset": offset} | ({"q": f"#{service.tag}"} if service.tag else {})
            url = f"{service.url}/api/bookmarks/{listing}?{urlencode(fields)}"
            reply = json_of(await api.get(Task(url, headers=service.headers("Token"))))
            if not isinstance(items := dig(reply, "results"), list):
                raise ApiError("it does not answer as linkding does")
            yield from_objects(items)
            offset += len(items)
            has_more = (
                bool(items and reply.get("next")) and isinstance(reply.get("count"), int) and offset < reply["count"]
            )


async def _pinboard(service: BookmarkService, api: ApiClient, memory: dict[str, Any]) -> Pages:
    async def call(method: str, **fields: str) -> Any:
        query = urlencode({**fields, "format": "json", "auth_token": service.token}, safe=":")
        # With a header of its own, the call follows no redirect to another host.
        return json_of(await api.get(Task(f"{service.url}{method}?{query}", headers=(("Accept", "*/*"),))))

    api.politeness.delay = PINBOARD_PAUSE
    state = [text(dig(await call("posts/update"), "update_time")), service.tag]
    if state[0] and memory.get("state") in (state, [state[0], ""]):
        return
    if (wait := memory.get("asked_at", 0) + _PINBOARD_ALL_SECONDS - time.time()) > 0:
        raise ApiError(f"it gives all bookmarks only once in five minutes, so wait {wait:.0f} seconds")
    memory["asked_at"] = time.time()
    posts = await call("posts/all", **({"tag": service.tag} if service.tag else {}))
    if not isinstance(posts, list):
        raise ApiError(text(dig(posts, "result_code")) or "it does not answer as Pinboard does")
    yield from_objects(posts)
    memory["state"] = state


async def _mastodon(service: BookmarkService, api: ApiClient) -> Pages:
    fields = {"limit": "40"}
    for _ in range(_MOST_POSTS // 40):
        url = f"{service.url}/api/v1/timelines/tag/{quote(service.tag, safe='')}?{urlencode(fields)}"
        fetched = await api.get(Task(url, headers=service.headers("Bearer")))
        if not isinstance(reply := json_of(fetched), list):
            raise ApiError("it does not answer as Mastodon does", fetched.status)
        posts = objects(reply)
        yield [entry for post in posts for entry in _shared(post)]
        if not posts or text(posts[-1].get("id")) in ("", fields.get("max_id")):
            return
        fields["max_id"] = posts[-1]["id"]
        if fetched.header("X-RateLimit-Remaining") == "0" and (reset := moment(fetched.header("X-RateLimit-Reset"))):
            api.rest(datetime.fromisoformat(reset).timestamp() - time.time())


def _shared(post: dict[str, Any]) -> list[BookmarkEntry]:
    content = text(post.get("content"), 20_000)
    person = text(dig(post, "account", "url") or dig(post, "account", "acct"))
    entry = BookmarkEntry(
        "", "", without_markup(content), tags_of(post.get("tags")), (), moment(post.get("created_at")), person
    )
    links = shared_links(content)
    # The card shows the first link, under its URL after any redirect.
    return [
        replace(entry, url=url, title="" if at else text(dig(post, "card", "title"))) for at, url in enumerate(links)
    ]


async def _feed(service: BookmarkService, api: ApiClient) -> Pages:
    waiting = [service.url]
    for url in waiting:
        fetched = await api.get(Task(url))
        try:
            markup = decode_markup(body_of(fetched), fetched.header("Content-Type") or "")
            found, following = read_feed(markup, fetched.url)
        except UnreadableError:
            raise ApiError("it is no RSS or Atom feed (for linkding, give --service linkding)") from None
        yield [entry for entry in found if not service.tag or service.tag.casefold() in map(str.casefold, entry.tags)]
        if following and following not in waiting and len(waiting) < _MOST_FEED_PAGES:
            waiting.append(following)
