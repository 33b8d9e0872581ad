"""Importing bookmarks, and ranking them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from truffler.discovery.api_client import ApiClient, ApiError
from truffler.discovery.bookmarks import services
from truffler.discovery.bookmarks.entry import BookmarkEntry
from truffler.discovery.bookmarks.files import read_file
from truffler.discovery.bookmarks.relevance import rank_bookmarks
from truffler.discovery.bookmarks.services import BookmarkService
from truffler.ingest.add import is_url
from truffler.ingest.stages import Stage
from truffler.steering.preview import similarity_for
from truffler.store.bookmarks import BookmarkTable, digest
from truffler.store.store import Store
from truffler.types.arguments import StrPath, require_unpacked
from truffler.types.errors import UnreadableError, UsageError
from truffler.types.progress import Progress, silent
from truffler.types.starts import Bookmark, BookmarkImport, RankedBookmark
from truffler.web import urls
from truffler.web.fetcher import Fetcher
from truffler.web.guard import Guard
from truffler.web.settings import FetchSettings
from truffler.workers import event_loop

_NO_SCHEME = re.compile(r"(?:[\w-]+\.)+[a-z]{2,}(?:[/?#]|$)")


class Bookmarks:
    """`collection.bookmarks`"""

    def __init__(self, open_store: Callable[..., Store], stages: Sequence[Stage]) -> None:
        self._open = open_store
        self._stages = stages

    def add(
        self,
        *sources: StrPath,
        service: str | None = None,
        tag: str | None = None,
        progress: Progress = silent,
    ) -> BookmarkImport:
        """Imports files, feeds, a Mastodon tag's page, "pinboard", or the URL of a `service` such as linkding.

        With `tag`, only bookmarks that have it. Nothing that they point to is fetched. Each file counts as one
        person's.
        """
        require_unpacked("add", sources)
        return self._add(sources, service, tag, None, progress)

    def _add(
        self, sources: Sequence[StrPath], service: str | None, tag: str | None, person: str | None, progress: Progress
    ) -> BookmarkImport:
        counts, problems = Counter[str](), list[str]()
        for source in [_source(source, service, tag) for source in sources]:
            if isinstance(source, BookmarkService):
                store = self._open(create=True)
                problems += event_loop.run(_download(store, source, counts, progress), store.database)
                continue
            try:
                entries = read_file(source)
            except UnreadableError as error:
                problems.append(f"Cannot read bookmarks from {source} ({error}). Export them as HTML, JSON or CSV.")
                continue
            wanted = (e for e in entries if not tag or tag.lstrip("#").casefold() in map(str.casefold, e.tags))
            _save(self._open(create=True), person or str(source.resolve()), wanted, counts)
            progress("Importing bookmarks", counts.total(), None)
        if counts.total() and self._open().database.value("select 1 from documents"):
            for stage in self._stages:
                stage(self._open())
        return BookmarkImport(counts["new"], counts["known"], counts["skipped"], problems)

    def __iter__(self) -> Iterator[Bookmark]:
        return iter(BookmarkTable(self._open().database).all())

    def rank(self, topic: str | None = None, *, model: str | None = None) -> list[RankedBookmark]:
        """Those that fit `topic`, by default the collection's, best first."""
        return rank_bookmarks(list(self), similarity_for(self._open(), topic, model))


def _source(source: str | PathLike[str], service: str | None, tag: str | None) -> Path | BookmarkService:
    name = str(source)
    if service or (isinstance(source, str) and (is_url(name) or (name == "pinboard" and not Path(name).exists()))):
        return services.service_at(name, service, tag)
    if name.lower() in services.SERVICES and not Path(name).exists():
        raise UsageError(f"Give the address too, as in: truffler bookmarks import https://HOST --service {name}")
    return Path(name).expanduser()


def _save(store: Store, account: str, entries: Iterable[BookmarkEntry], counts: Counter[str]) -> None:
    table = BookmarkTable(store.database)
    with store.database.transaction():
        for entry in entries:
            if url := urls.resolve(f"https://{entry.url}" if _NO_SCHEME.match(entry.url) else entry.url):
                bookmark = replace(entry, url=url)
                counts["new" if table.save(f"{account} {entry.person}", bookmark) else "known"] += 1
            else:
                counts["skipped"] += 1
        store.database.settings.bookmarks_matched_up_to = [-1, -1]


async def _download(store: Store, service: BookmarkService, counts: Counter[str], progress: Progress) -> list[str]:
    """Each page is stored as it comes, so a failure loses none of those before. Returns what went wrong."""
    policy, account = store.policy, digest(service.account)
    memory = store.database.settings.bookmark_service[account]
    settings = FetchSettings(Guard.for_user_urls([service.url]), policy.contact, policy.timeout)
    try:
        async with Fetcher(settings) as fetcher:
            async for entries in services.pages(service, ApiClient(fetcher, service.url, services.PAUSE), memory):
                _save(store, service.account, entries, counts)
                progress("Importing bookmarks", counts.total(), None)
    except ApiError as error:
        return [f"Cannot read bookmarks from {service!r}: {error}. {_remedy(service, error)}"]
    finally:
        if memory:
            store.database.settings.bookmark_service[account] = memory
    return []


def _remedy(service: BookmarkService, error: ApiError) -> str:
    if error.status in (401, 403, 422) and service.kind in services.TOKENS:
        variable = services.TOKENS[service.kind]
        return f"Check {variable}." if service.token else f"Set {variable}, and give --service {service.kind}."
    if error.status in (200, 404) and service.kind == "mastodon":
        return "Check the tag, or for a feed give --service feed."
    return "Check the address, or try again later."
