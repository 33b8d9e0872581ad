"""Crawler trap detection: learns which URL patterns waste requests, from how their pages turn out.

Two kinds are closed. Copies: nearly every page of the pattern is a duplicate or an error page, as with `?print=1`.
Mazes: pages that lead only to more of their own kind and say nothing new, as calendars and facets do.
"""

import re
from collections import Counter, OrderedDict
from collections.abc import Iterable

from truffler.frontier.frontier import Frontier
from truffler.frontier.url_filter import COPIES, MAZE
from truffler.store.database import Database
from truffler.store.urls import UrlRecord
from truffler.web import url_patterns, urls

_REMEMBERED_PATTERNS = 5000
_REMEMBERED_LINES = 1000
_NEW_WORDS = 8
# A closed pattern may have been unlucky, as a catalogue whose first records are withdrawn. These of its URLs are
# let through, and one real page opens it again.
PROBES = frozenset(3**power for power in range(1, 20))
_FACETS_IN_PATH = re.compile(r"/[^/]*(?:[+=|]|,(?!_)|%2B|%2C|%7C).*")
_GENERATED = re.compile(
    r"\?(?!\w*(?:id|no|nr|number)=\d+$)|/(?:1[89]|2\d)\d\d[/-]\d\d?\b|(?:calendar|year|month|week|day|date)s?[/_=-]\d",
    re.IGNORECASE,
)


class TrapDetector:
    """Counts the useful and the useless pages of each URL pattern, and owns the table `patterns`."""

    def __init__(self, database: Database, frontier: Frontier) -> None:
        self._database = database
        self._frontier = frontier
        self._tallies = {row[0]: [row[1], row[2]] for row in database.execute("select * from patterns")}
        self._useful: OrderedDict[str, int] = OrderedDict()
        self._lines: OrderedDict[str, set[int]] = OrderedDict()
        refused = database.execute("select detail, count(*) from addresses where reason = ? group by 1", COPIES)
        self._refused = Counter[str](dict(map(tuple, refused)))

    def refusal(self, address: UrlRecord) -> tuple[str, str] | None:
        """The reason not to request `address`, and the pattern."""
        if not self._tallies:
            return None
        for pattern, least in ((_parameters(address.url), 4), (template_of(address.url), 8)):
            useful, useless = self._tallies.get(pattern, (0, 0))
            if useless >= least and useless >= 9 * useful:
                self._refused[pattern] += 1
                return None if self._refused[pattern] in PROBES else (COPIES, pattern)
        family = family_of(address.url)
        useful, useless = self._tallies.get(f"maze {family}", (0, 0))
        # Plain numbered pages are mostly real, however alike, and get more trust than dates and facets.
        least = 4 if family.endswith("/*") or _GENERATED.search(address.url) else 30
        return (MAZE, family) if useless >= least and useless > useful and self._is_from_own_family(address) else None

    def leads_somewhere(self, address: UrlRecord) -> bool:
        """Whether copies like this one have led to real pages, as the pages of a gallery with one caption do."""
        return f"leads {url_patterns.shape(address.url)}" in self._useful

    def note_copy(self, address: UrlRecord, original: str | None) -> None:
        """`original` is the URL of the page that it repeats; None for an error page."""
        self._count(template_of(address.url), is_useful=False)
        if original and urls.canonical(original).partition("?")[0] == urls.canonical(address.url).partition("?")[0]:
            is_variant = _parameters(original) != _parameters(address.url)
            self._count(_parameters(address.url) if is_variant else "", is_useful=False)
        if self._is_from_own_family(address):
            self._count(f"maze {family_of(address.url)}", is_useful=False)

    def note_page(self, address: UrlRecord, lines: dict[int, int], new_links: Iterable[str]) -> None:
        """Counts a page that was no copy. `lines` gives the number of words of each line, by its hash."""
        for pattern in (_parameters(address.url), template_of(address.url)):
            self._count(pattern, is_useful=True)
            if self._refused.pop(pattern, 0):
                self._tallies[pattern] = [1, 0]
                self._count(pattern, is_useful=True)
                self._frontier.revive(COPIES, pattern)
        if address.useless_ancestors and address.parent is not None:
            self._count(f"leads {url_patterns.shape(self._frontier.addresses.url_of(address.parent))}", is_useful=True)
        if self._is_from_own_family(address):
            family = family_of(address.url)
            is_news = self._has_new_text(family, lines) or any(family_of(link) != family for link in new_links)
            self._count(f"maze {family}", is_useful=is_news)
            if is_news and address.is_settled and self._tallies.get(f"maze {family}", (0, 0))[1]:
                # It was counted as a copy and is a page after all, so the family gets a new trial.
                self._tallies[f"maze {family}"] = [1, 0]
                self._count(f"maze {family}", is_useful=True)
                self._frontier.revive(MAZE, family)

    def _is_from_own_family(self, address: UrlRecord) -> bool:
        """Whether it was reached from a page of its own family."""
        if address.parent is None or address.hops or self._frontier.host_of(address.parent) != address.host:
            return False
        return family_of(self._frontier.addresses.url_of(address.parent)) == family_of(address.url)

    def _has_new_text(self, family: str, lines: dict[int, int]) -> bool:
        """Whether a page has lines that its family has not had, other than by their numbers."""
        seen = self._lines[family] = self._lines.pop(family, set())
        if len(self._lines) > _REMEMBERED_PATTERNS // 10:
            self._lines.popitem(last=False)
        new = sum(words for line, words in lines.items() if line not in seen)
        if len(seen) < _REMEMBERED_LINES:
            seen.update(lines)
        return new >= max(1, min(_NEW_WORDS, sum(lines.values()) / 2)) and new >= sum(lines.values()) / 3

    def _count(self, pattern: str, *, is_useful: bool) -> None:
        if not pattern:
            return
        if is_useful and pattern not in self._tallies:
            self._useful[pattern] = self._useful.pop(pattern, 0) + 1
            if len(self._useful) > _REMEMBERED_PATTERNS:
                self._useful.popitem(last=False)
            return
        useful, useless = before = self._tallies.get(pattern) or [self._useful.pop(pattern, 0), 0]
        # Old merit fades, or a calendar with a hundred real months would get a hundred empty ones.
        tally = [min(useful + is_useful, 10), max(0, useless - 1) if is_useful else useless + 1]
        if tally != before:
            self._tallies[pattern] = tally
            self._database.execute("insert or replace into patterns values (?, ?, ?)", pattern, *tally)


def family_of(url: str) -> str:
    """The template of a URL, whatever its query and whatever facets its path piles up (/tag/owl+nest)."""
    origin = urls.origin(url)
    return origin + _FACETS_IN_PATH.sub("/*", url_patterns.shape(url.partition("?")[0])[len(origin) :])


def template_of(url: str) -> str:
    """Empty for a URL that is the only one of its kind."""
    shape = url_patterns.shape(url)
    return shape if "#" in shape or "?" in shape else ""


def _parameters(url: str) -> str:
    """A parameter that changes nothing on some of a site's pages, such as `print`, does so on all."""
    names = url_patterns.shape(url).partition("?")[2] if "?" in url else ""
    return names and f"{urls.origin(url)}/*?{names}"
