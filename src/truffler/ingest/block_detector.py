"""Recognises block pages that show no mark of their own, by comparing the replies of one site.

A reply is suspect if a stored page is missing, redirects temporarily or has lost most of its text, or if a new URL
gives a few words that do not fit it. Suspects wait, unrecorded, for the site's other replies. So the first page to
meet a block page is judged on the same evidence as the last.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Generic, Literal, TypeVar
from urllib.parse import parse_qsl, unquote, urlsplit

from xxhash import xxh3_64_digest

from truffler.ingest.parse import ParsedPage
from truffler.language.words import words
from truffler.store.database import Database
from truffler.types import clock
from truffler.types.block import PLACEHOLDER, SITE_MISSING, blocked
from truffler.types.outcome import Failed, Fetched
from truffler.web import urls

T = TypeVar("T")
Sign = Literal["missing", "redirected", "replaced", "shrunk", "short"]

SHORT_WORDS = 50
_HINTED_WORDS = 200
_LONGEST_WORDS = 1000
_LEAST_CUT_WORDS = 100
# How many addresses must give one text. Two new ones are often a page and its alias.
_STORED_ALIKE, _NEW_ALIKE = 2, 3
# A suspect waits for this many later replies of its site at most, and only so many wait in all.
_WAIT_REPLIES, _MOST_WAITING = 20, 500
_DAY = 86400
_SHARED_SECONDS = 7 * _DAY
"""What a site has served for this long is how the site now is."""

# Addresses, times with their dates, IP addresses, and request ids.
_VOLATILE = re.compile(
    r"\S*(?:/\w|%2f)\S*|(?<!\S)/(?!\w)|(?:\d{4}-\d\d-\d\d[t ])?\d\d?:\d\d:\d\d\S*|\b\d{1,3}(?:\.\d{1,3}){3}\b"
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?=[a-z]*\d)[0-9a-z]{8,}\b|\b[0-9a-f]{12,}\b"
)
_WITH_DIGIT = re.compile(r"\S*\d\S*")
_SENTENCE_END = re.compile(r"[\n.!?…。！？]+")


@dataclass(slots=True)
class Suspect:
    """A reply that may be a block page, with the hashes by which it is grouped with the site's other suspects."""

    url: str
    sign: Sign
    text: int = 0
    """A hash of its text without any figures, which is alike for one block page at every address."""
    page: int = 0
    """For a new address, a hash of its title, its text with the figures that are no ids or times, and its links."""
    stored: int | None = None
    """The fingerprint of the stored page. Pages that were copies of each other count as one."""
    quorum: int = _STORED_ALIKE
    """How many stored pages must give this reply for it to be a block page."""
    title: str = ""
    sources: set[str] = field(default_factory=set)
    """The URLs that redirect to it."""


def missing(url: str, stored: int) -> Suspect:
    """A stored page that is said not to exist."""
    return Suspect(url, "missing", stored=stored)


def redirected(url: str, location: str, stored: int) -> Suspect:
    """A stored page that redirects temporarily. It is grouped with those that redirect to the same place."""
    if has_return_url(location) or urls.origin(location) != urls.origin(url):
        location = location.partition("?")[0]
    return Suspect(url, "redirected", _hash(location), stored=stored, quorum=_NEW_ALIKE)


def has_return_url(url: str) -> bool:
    """Whether a parameter holds a URL or a path, as those of logins and waiting rooms do."""
    return any(value.startswith(("/", "http:", "https:")) for _, value in parse_qsl(urlsplit(url).query))


def replaced(database: Database, document: int, url: str, parsed: ParsedPage, *, is_copy: bool) -> Suspect | None:
    """The reply for a stored page, if it has little in common with what is stored, or only a small part of it."""
    query = "select exact, word_count, title from documents where id = ?"
    exact, word_count, title = database.execute(query, document).fetchone()
    if exact == parsed.fingerprint.exact or parsed.word_count > _LONGEST_WORDS:
        return None
    reading = parsed.reading
    if reading.is_error_page:
        return missing(url, exact)
    old_text = database.value("select substr(text, 1, 50000) from bodies where document = ?", document)
    old, new = (set(pairwise(words(_without_figures(text)))) for text in (old_text, reading.text))
    is_alike = len(old & new) > max(len(new) / 2, len(old) / 10)
    if old == new or (is_alike and parsed.word_count > word_count / 2):
        return None
    has_shrunk = not is_alike and parsed.word_count <= min(SHORT_WORDS, word_count / 3) and reading.title != title
    # A paywall leaves each page its own opening, so pages are grouped by the sentences that were not there before.
    sentences = _sentences(parsed)
    added = [each for each in sentences if 2 * len(old.intersection(pairwise(each))) < len(each)]
    only_cut = bool(sentences) and not added
    if only_cut and word_count - parsed.word_count < _LEAST_CUT_WORDS:
        return None
    text = _text_hash(parsed) if added == sentences else _hash("added", *added)
    quorum = _NEW_ALIKE if is_copy or only_cut else _STORED_ALIKE
    return Suspect(url, "shrunk" if has_shrunk else "replaced", text, stored=exact, quorum=quorum, title=reading.title)


def unfitting(url: str, anchor: str, fetched: Fetched, parsed: ParsedPage) -> Suspect | None:
    """The reply for a new address, if it is short and repeats neither the end of `url` nor the link's `anchor`."""
    reading = parsed.reading
    if parsed.word_count > _HINTED_WORDS or reading.type not in ("html", "text") or reading.needs_browser:
        return None
    links = parsed.links.columns()[1]
    if parsed.word_count > SHORT_WORDS and any(_is_other_page(link, fetched.url) for link in links):
        return None
    whole = f"{reading.title}\n{reading.text}".lower()
    steady = _VOLATILE.sub("", whole)
    is_unstorable = "noindex" in reading.robots or "no-store" in (fetched.header("Cache-Control") or "")
    if parsed.word_count > SHORT_WORDS and not (is_unstorable or steady != whole):
        return None
    said = set(words(steady))
    last_segment = unquote(urlsplit(url).path).rstrip("/").rpartition("/")[2].partition(".")[0]
    if any(name and name <= said for name in (set(words(anchor)), set(words(last_segment)))):
        return None
    if reading.canonical and urls.key(reading.canonical) == urls.key(url) and last_segment:
        return None
    own_links = sorted(link.partition("?")[0] for link in links if _is_other_page(link, fetched.url))
    return Suspect(url, "short", _text_hash(parsed), _hash(*steady.split(), *own_links), title=reading.title)


@dataclass(slots=True)
class _Site(Generic[T]):
    """One origin's suspects, and what its other replies in this run have shown."""

    waiting: list[tuple[T, Suspect, int]] = field(default_factory=list)
    """Each with the number of its reply."""
    replies: int = 0
    last_page: int = 0
    """The number of the latest reply that was a real page."""
    blocks: dict[int, Failed] = field(default_factory=dict)
    """By `Suspect.text` or `Suspect.page`, the block pages of this run."""


class BlockDetector(Generic[T]):
    """Holds each suspect with an item of the caller's, and hands the item back with a verdict."""

    def __init__(self, database: Database, started_at: str) -> None:
        self._database = database
        self._started_at = started_at
        self._sites: defaultdict[str, _Site[T]] = defaultdict(_Site)
        self._unsettled: dict[str, _Site[T]] = {}
        self._active: dict[str, _Site[T]] = {}

    def note_page(self, url: str) -> None:
        """The site has answered with a real page, or confirmed one."""
        site = self._count(url)
        site.last_page = site.replies

    def hold(self, item: T, suspect: Suspect) -> None:
        site = self._unsettled[urls.origin(suspect.url)] = self._count(suspect.url)
        self._active[urls.origin(suspect.url)] = site
        site.waiting.append((item, suspect, site.replies))

    def known_block(self, url: str, parsed: ParsedPage) -> Failed | None:
        """The failure, if the reply is a block page that its site has already served in this run."""
        site = self._sites.get(urls.origin(url))
        if site and site.blocks and parsed.word_count <= _LONGEST_WORDS:
            return site.blocks.get(_text_hash(parsed))
        return None

    def held(self) -> list[T]:
        return [item for site in self._unsettled.values() for item, _, _ in site.waiting]

    def note_redirect(self, source: str, url: str) -> None:
        """`source` redirects to the suspect at `url`, if there is one."""
        if site := self._unsettled.get(origin := urls.origin(url)):
            self._active[origin] = site
            for _, suspect, _ in site.waiting:
                if suspect.url == url:
                    suspect.sources.add(source)

    def in_doubt(self) -> list[T]:
        """An item of each site for which one more request, for a stored page, would tell whether it is well."""
        doubtful = []
        for site in self._unsettled.values():
            late = [
                (item, suspect.sign)
                for item, suspect, number in site.waiting
                if suspect.stored is not None and number > site.last_page
            ]
            if late and (not site.last_page or sum(sign == "missing" for _, sign in late) >= _NEW_ALIKE):
                doubtful.append(late[0][0])
        return doubtful

    def verdicts(self, *, final: bool) -> list[tuple[T, Failed | None]]:
        """The items that need wait no longer, each with its failure, or None if the reply is to be believed."""
        final = final or sum(len(site.waiting) for site in self._unsettled.values()) > _MOST_WAITING
        sites, self._active = dict(self._unsettled) if final else self._active, {}
        verdicts = []
        for origin, site in sites.items():
            decided = dict(self._judge_texts(origin, site, final))
            decided |= self._judge_missing(origin, site, final)
            verdicts += [(item, decided[number]) for item, _, number in site.waiting if number in decided]
            site.waiting = [entry for entry in site.waiting if entry[2] not in decided]
            if not site.waiting:
                del self._unsettled[origin]
        return verdicts

    def _count(self, url: str) -> _Site[T]:
        origin = urls.origin(url)
        site = self._sites[origin]
        site.replies += 1
        if site.waiting:
            self._active[origin] = site
        return site

    def _judge_texts(self, origin: str, site: _Site[T], final: bool) -> Iterator[tuple[int, Failed | None]]:
        """Groups suspects by their text. A group that enough URLs share is a block page; the rest are judged alone."""
        groups: defaultdict[int, dict[int, Suspect]] = defaultdict(dict)
        # New pages may rightly differ in their figures alone, unless their text has also replaced a stored page.
        replacing = {suspect.text for _, suspect, _ in site.waiting if suspect.stored is not None}
        for _, suspect, number in site.waiting:
            if suspect.sign != "missing":
                groups[suspect.text if suspect.text in replacing else suspect.page][number] = suspect
        has_content = any(suspect.sign in ("replaced", "short") for _, suspect, _ in site.waiting)
        is_well = site.last_page > 0 or (len(groups) > 1 and has_content)
        for text, group in groups.items():
            key, first = _hash(origin, text), next(iter(group.values()))
            is_due = final or site.replies - max(group) >= _WAIT_REPLIES
            if text in site.blocks or _is_shared(list(group.values())) or (is_due and self._first_seen(key)):
                title = f' "{first.title[:80]}"' if first.title else ""
                failure = blocked(PLACEHOLDER, f"The site serves one page{title} at many addresses. Try again later.")
                is_block = self._age(key) < _SHARED_SECONDS
                site.blocks |= {text: failure} if is_block else {}
                yield from ((number, failure if is_block else None) for number in group)
            elif is_due:
                for number, suspect in group.items():
                    alone = self._judge_alone(suspect, is_well)
                    if not alone and is_well and suspect.sign in ("replaced", "shrunk"):
                        site.last_page = max(site.last_page, number)
                    yield number, alone

    def _judge_alone(self, suspect: Suspect, is_site_well: bool) -> Failed | None:
        """A page that has shrunk to other words is believed when a later run finds it so."""
        if suspect.sign != "shrunk":
            return None
        key = _hash(suspect.url, suspect.text)
        was_seen = (self._first_seen(key) or "~") < self._started_at
        if self._age(key) >= _DAY or (was_seen and is_site_well):
            return None
        detail = f'A few words, "{suspect.title[:80]}", stand in place of the page. They are stored if they stay.'
        return blocked(PLACEHOLDER, detail)

    def _judge_missing(self, origin: str, site: _Site[T], final: bool) -> dict[int, Failed | None]:
        """A page is gone if its site is there. The site is not, if several pages are missing and none comes after."""
        absent = {number: suspect for _, suspect, number in site.waiting if suspect.sign == "missing"}
        late = {number: suspect for number, suspect in absent.items() if number > site.last_page}
        verdicts: dict[int, Failed | None] = dict.fromkeys(absent.keys() - late.keys())
        if final and late:
            has_front = any(urlsplit(suspect.url).path == "/" for suspect in late.values())
            is_site_wide = len(late) >= _NEW_ALIKE if site.last_page else has_front or len(late) >= _STORED_ALIKE
            is_block = is_site_wide and self._age(_hash(origin, SITE_MISSING)) < _SHARED_SECONDS
            verdicts |= dict.fromkeys(late, blocked(SITE_MISSING) if is_block else None)
        return verdicts

    def _first_seen(self, key: int) -> str | None:
        first: str | None = self._database.value("select first_seen from block_pages where key = ?", key)
        return first

    def _age(self, key: int) -> float:
        """Records that the reply was seen now, and returns the seconds since it first was."""
        now = clock.now()
        query = "insert into block_pages values (?1, ?2, ?2) on conflict (key) do update set last_seen = ?2"
        self._database.execute(query, key, now)
        return clock.seconds_between(self._first_seen(key) or now, now)


def forget_blocks(database: Database, unseen_since: str) -> None:
    """Call it after a whole refresh. A block page that it did not meet starts afresh if it returns."""
    database.execute("delete from block_pages where last_seen < ?", unseen_since)


def _is_shared(group: list[Suspect]) -> bool:
    """Whether too many different addresses have given this text for it to be the page of each."""
    stored = {suspect.stored for suspect in group if suspect.stored is not None}
    if len(stored) >= max(suspect.quorum for suspect in group):
        return True
    requested: defaultdict[int, set[tuple[str, str]]] = defaultdict(set)
    for suspect in group:
        if suspect.stored is None:
            for parts in map(urlsplit, suspect.sources or [suspect.url]):
                # A page's variants differ in case, by a slash or an index file, or in a query that redirects pass on.
                path = re.sub(r"/(?:index\.\w+)?$", "", parts.path.lower())
                requested[suspect.page].add((path, "" if parts.query == urlsplit(suspect.url).query else parts.query))
    return any(len(alike) + len(stored) >= _NEW_ALIKE for alike in requested.values())


def _is_other_page(link: str, url: str) -> bool:
    return urls.origin(link) == urls.origin(url) and link.partition("?")[0] != url.partition("?")[0]


def _without_figures(text: str) -> str:
    return _WITH_DIGIT.sub("", _VOLATILE.sub("", text.lower()))


def _body(parsed: ParsedPage) -> str:
    """The text without the heading, which may be the page's own above a notice that is the same everywhere."""
    return parsed.reading.text.removeprefix(parsed.reading.title)


def _sentences(parsed: ParsedPage) -> list[list[str]]:
    """The words of each sentence that has at least two."""
    sentences = (list(words(each)) for each in _SENTENCE_END.split(_without_figures(_body(parsed))))
    return [each for each in sentences if len(each) > 1]


def _text_hash(parsed: ParsedPage) -> int:
    return _hash(*(_without_figures(_body(parsed)).split() or parsed.reading.text.split()))


def _hash(*parts: object) -> int:
    return int.from_bytes(xxh3_64_digest(" ".join(map(str, parts)).encode(errors="replace")), signed=True)
