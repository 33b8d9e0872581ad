"""Learns which of a site's URL patterns lead only to talk or to machinery, so that no more of them are fetched."""

import re
from collections import Counter, defaultdict

from truffler.frontier.frontier import Frontier
from truffler.frontier.trap_detector import PROBES
from truffler.store.database import Database
from truffler.types.keeping import UNFETCHED_KINDS, KeepRules, PageKind
from truffler.web import url_patterns, urls

_LEAST_PAGES = 3
_TITLE = re.compile(r"\?title=([^&:/]+?)(?::|%3A)", re.IGNORECASE)
# MediaWiki's special page that redirects to an article in the reader's language.
_TRANSLATED = re.compile(r"(?::|%3A)MyLanguage(?:/|%2F)", re.IGNORECASE)


class KindPatterns:
    """Counts the kinds of each pattern's pages. The counts start from the stored documents, so it stores nothing."""

    def __init__(self, database: Database, frontier: Frontier, rules: KeepRules) -> None:
        self._frontier = frontier
        self._rules = rules
        self._unfetched: defaultdict[str, Counter[PageKind]] = defaultdict(Counter)
        self._open: set[str] = set()
        """The patterns that have given a page of another kind."""
        self._namespaces: dict[tuple[str, str], str] = {}
        """The patterns of the unfetched wiki namespaces, by origin and name."""
        self._refused: Counter[str] = Counter()
        for url, kind in database.execute("select url, kind from documents where address not null"):
            self._count(url_patterns.section_of(url), kind)

    def refusal(self, url: str) -> tuple[PageKind, str] | None:
        """The kind for which `url` is not to be requested, and its pattern."""
        if not self._unfetched:
            return None
        pattern = url_patterns.section_of(url)
        if title := _TITLE.search(url):  # The long form of a wiki's URLs, which takes further parameters.
            pattern = self._namespaces.get((urls.origin(url), title[1]), pattern)
        if pattern in self._open or pattern not in self._unfetched or _TRANSLATED.search(url):
            return None
        kinds = self._unfetched[pattern]
        # A wiki's namespace holds one kind by design. Any other pattern is a guess, and a few of its URLs test it.
        is_namespace = pattern.endswith(":*")
        if kinds.total() < (1 if is_namespace else _LEAST_PAGES) or not all(self._rules.skips(k, url) for k in kinds):
            return None
        self._refused[pattern] += 1
        return None if self._refused[pattern] in PROBES and not is_namespace else (kinds.most_common(1)[0][0], pattern)

    def note(self, url: str, kind: PageKind) -> None:
        """Counts a fetched page. One that is worth fetching brings back what was skipped of its pattern."""
        pattern = url_patterns.section_of(url)
        if kind not in UNFETCHED_KINDS and pattern not in self._open:
            for skipped in self._unfetched.get(pattern, ()):
                self._frontier.revive(skipped, pattern)
        self._count(pattern, kind)

    def _count(self, pattern: str, kind: PageKind) -> None:
        if kind in UNFETCHED_KINDS:
            self._unfetched[pattern][kind] += 1
            if pattern.endswith(":*"):
                self._namespaces[urls.origin(pattern), re.split("[/=]", pattern[:-2])[-1]] = pattern
        else:
            self._open.add(pattern)
