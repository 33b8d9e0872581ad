"""Finds the stored document of which a parsed page is a copy. Crawls, `add` and devices all ask it."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from truffler.ingest.dedup.comparison import PageText, is_near_copy, is_version_of
from truffler.ingest.dedup.near_index import NearIndex
from truffler.ingest.parse import ParsedPage
from truffler.language.words import words
from truffler.reading.fingerprint import Fingerprint
from truffler.store.database import AMONG, Database
from truffler.web import urls

_MOST_COMPARED = 3
"""Bounds the work for a page on a site whose pages all look alike."""
_LEAST_WORDS_UNDER_ANY_TITLE = 100
"""Beside a shorter text, such as a caption or a notice, the title is much of what a page says."""
_STORED = """
    select id, url, address not null, gone_at not null, exact, near, hash, canonical, type, kind,
        title, text, substr(markdown, 1, 2000)
    from documents join bodies on document = id
"""
_CLAIMED = f"address not null and (identity = ?1 or canonical = ?2) order by identity != ?1 limit {_MOST_COMPARED}"


class StoredPage(NamedTuple):
    """A stored document that a page may be a copy of."""

    id: int
    url: str
    is_crawled: bool
    is_gone: bool
    exact: int
    near: bytes
    hash: str
    canonical: int | None
    """The key of the URL that its canonical link names."""
    type: str
    kind: str
    content: PageText


class Deduplicator:
    """Keeps every document's fingerprint in memory, and confirms each near match against the stored text."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def copy_of(self, parsed: ParsedPage) -> int | None:
        """The id of the document that has the same text, or nearly."""
        original = self._by_content(parsed)
        return original.id if original else None

    def group_of(self, id: int | None) -> int | None:
        """The first of the copies of document `id`, which stands for them all."""
        first: int | None = self._database.value("select coalesce(duplicate_of, id) from documents where id = ?", id)
        return first

    def original_of(self, parsed: ParsedPage, url: str, *, exact_only: bool) -> StoredPage | None:
        """The crawled document that repeats the page which was crawled at `url`."""
        # The catalogue groups a service's copies and versions itself, and two versions may differ in one word.
        if parsed.reading.type == "service":
            return None
        original = self._by_content(parsed)
        if original and original.is_crawled and (not exact_only or original.exact == parsed.fingerprint.exact):
            return original
        if exact_only:
            return None
        # Many sites give every page the same canonical link by mistake, so the text has to bear the claim out.
        canonical, text = parsed.reading.canonical or url, _text_of(parsed)
        claimed = self._stored(_CLAIMED, urls.canonical(canonical), urls.key(canonical))
        if same_file := next((one for one in claimed if one.hash == parsed.hash and parsed.word_count), None):
            return same_file  # Its title may come from its name, and so differ.
        if urls.key(canonical) == urls.key(url):
            # A page never gives way to one that only claims its URL, but it does replace an excerpt of itself.
            return next((one for one in claimed if is_version_of(one.content, text)), None)
        return next((one for one in claimed if is_version_of(text, one.content)), None)

    def may_be_stored(self, pages: Sequence[tuple[str, int, ParsedPage]]) -> list[bool]:
        """For each identity, canonical key and page: False if it is certainly new, as most are. Two queries in all."""
        stored: set[str | int] = set()
        for place, column in enumerate(("identity", "canonical")):
            values = json.dumps([page[place] for page in pages])
            stored.update(self._database.column(f"select {column} from documents where {column} {AMONG}", values))
        return [
            identity in stored
            or canonical in stored
            or (parsed.reading.canonical is not None and urls.canonical(parsed.reading.canonical) != identity)
            or next(self._matches(parsed), None) is not None
            for identity, canonical, parsed in pages
        ]

    def add(self, id: int, fingerprint: Fingerprint) -> None:
        self._index.add(id, fingerprint)

    def discard(self, id: int, fingerprint: Fingerprint) -> None:
        self._index.discard(id, fingerprint)

    def _by_content(self, parsed: ParsedPage) -> StoredPage | None:
        for id in islice(self._matches(parsed), _MOST_COMPARED):
            # Another process may have removed it since.
            for stored in self._stored("id = ?", id):
                if _is_copy(parsed, stored):
                    return stored
        return None

    def _matches(self, parsed: ParsedPage) -> Iterator[int]:
        any_title = parsed.word_count >= _LEAST_WORDS_UNDER_ANY_TITLE and parsed.reading.type != "record"
        return self._index.matches(parsed.fingerprint, any_title=any_title) if parsed.word_count else iter(())

    def _stored(self, condition: str, *values: int | str) -> list[StoredPage]:
        rows = self._database.execute(f"{_STORED} where {condition}", *values)
        return [StoredPage._make((*row[:-3], PageText(*row[-3:]))) for row in rows]

    @cached_property
    def _index(self) -> NearIndex:
        index = NearIndex()
        for id, exact, near in self._database.execute("select id, exact, near from documents where word_count"):
            index.add(id, Fingerprint(exact, near))
        return index


def _is_copy(parsed: ParsedPage, stored: StoredPage) -> bool:
    if stored.near.startswith(parsed.fingerprint.title):
        return stored.exact == parsed.fingerprint.exact or is_near_copy(stored.content, _text_of(parsed))
    # Rows differ by their other columns, and an article must not give way to a print view that is not kept.
    is_alike = stored.type != "record" and stored.kind == parsed.reading.kind
    if not is_alike or parsed.reading.text.split() != stored.content.text.split():
        return False
    # A text that a title does not speak of may be the site's terms, on a page that has only a picture of its own.
    used, titles = set(words(stored.content.text)), map(words, (parsed.reading.title, stored.content.title))
    return all(title and used.issuperset(title) for title in titles)


def _text_of(parsed: ParsedPage) -> PageText:
    return PageText(parsed.reading.title, parsed.reading.text, parsed.reading.markdown[:2000])
