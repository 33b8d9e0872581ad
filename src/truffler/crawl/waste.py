"""Learns which address patterns waste requests, from how their pages turn out.

Two kinds are closed. Copies: nearly every page of the pattern is a duplicate or an error page, as with `?print=1`.
Mazes: pages that lead only to more of their own kind and say nothing new, as calendars and facets do.
"""

import re
from collections import OrderedDict
from collections.abc import Callable

from truffler.store.addresses import Address, Addresses
from truffler.store.database import Database
from truffler.web import traps, urls

COPIES, MAZE = "pattern gives only copies", "endless pattern"

_REMEMBERED_PATTERNS = 5000
_REMEMBERED_LINES = 1000
_NEW_WORDS = 8
_MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
_FIGURES = re.compile(rf"\d+|\b(?:{_MONTHS})\b")
_GENERATED = re.compile(
    r"\?|/(?:1[89]|2\d)\d\d[/-]\d\d?\b|(?:calendar|year|month|week|day|date)s?[/_=-]\d", re.IGNORECASE
)


class Waste:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._addresses = Addresses(database)
        self._wasteful = {row[0]: [row[1], row[2]] for row in database.execute("select * from patterns")}
        self._useful: OrderedDict[str, int] = OrderedDict()
        self._lines: OrderedDict[str, set[int]] = OrderedDict()

    def refusal(self, address: Address) -> tuple[str, str] | None:
        """The reason not to request `address`, and the pattern."""
        if not self._wasteful:
            return None
        for pattern, least in _copy_patterns(address.url):
            useful, useless = self._wasteful.get(pattern, (0, 0))
            if useless >= least and useless >= 9 * useful:
                return COPIES, pattern
        family = family_of(address.url)
        useful, useless = self._wasteful.get(f"maze {family}", (0, 0))
        # Plain numbered pages are mostly real, however alike, and get more trust than dates and queries.
        if useless >= (4 if _GENERATED.search(address.url) else 30) and useless > useful and self._is_own(address):
            return MAZE, family
        return None

    def note_copy(self, address: Address) -> None:
        self._note(address, is_copy=True, is_news=lambda: False)

    def note_page(self, address: Address, text: str, new_links: list[str]) -> None:
        family = family_of(address.url)

        def is_news() -> bool:
            return self._says_more(family, text) or any(family_of(link) != family for link in new_links)

        self._note(address, is_copy=False, is_news=is_news)

    def _note(self, address: Address, is_copy: bool, is_news: Callable[[], bool]) -> None:
        for pattern, _ in _copy_patterns(address.url):
            self._count(pattern, not is_copy)
        if self._is_own(address):
            self._count(f"maze {family_of(address.url)}", is_news())

    def _is_own(self, address: Address) -> bool:
        """Whether it was reached from a page of its own family."""
        if address.parent is None or address.hops:
            return False
        return family_of(self._addresses.get(address.parent).url) == family_of(address.url)

    def _says_more(self, family: str, text: str) -> bool:
        """Whether `text` has lines that its family has not had, other than by their numbers."""
        seen = self._lines[family] = self._lines.pop(family, set())
        if len(self._lines) > _REMEMBERED_PATTERNS // 10:
            self._lines.popitem(last=False)
        lines = {hash(line): line.count(" ") + 1 for line in _FIGURES.sub("", text[:6000].lower()).split("\n")}
        new = sum(words for line, words in lines.items() if line not in seen)
        if len(seen) < _REMEMBERED_LINES:
            seen.update(lines)
        return new >= max(1, min(_NEW_WORDS, sum(lines.values()) / 2)) and new >= sum(lines.values()) / 3

    def _count(self, pattern: str, is_useful: bool) -> None:
        if is_useful and pattern not in self._wasteful:
            self._useful[pattern] = self._useful.pop(pattern, 0) + 1
            if len(self._useful) > _REMEMBERED_PATTERNS:
                self._useful.popitem(last=False)
            return
        tally = self._wasteful.setdefault(pattern, [self._useful.pop(pattern, 0), 0])
        tally[not is_useful] += 1
        # Old merit fades, or a calendar with a hundred real months would get a hundred empty ones.
        tally[0] = min(tally[0], 10)
        tally[1] = tally[1] - 1 if is_useful and tally[1] else tally[1]
        self._database.execute("insert or replace into patterns values (?, ?, ?)", pattern, *tally)


def family_of(url: str) -> str:
    """The template of an address, whatever its query."""
    return traps.shape(url.partition("?")[0])


def _copy_patterns(url: str) -> list[tuple[str, int]]:
    """The patterns of `url`, each with the number of copies that closes it."""
    path, _, names = traps.shape(url).partition("?")
    return [(f"{urls.origin(url)}/*?{names}", 4)] if names else [(path, 8)] if "#" in path else []
