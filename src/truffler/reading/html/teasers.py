"""Tells a listing by its structure, in any language: entries that lead to other pages, and no text of its own.

An entry is a line that is or begins with a link. Entries of one style make a series, and the text that goes with each
of them, such as an excerpt or a date, is a teaser's and not the page's.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low

from truffler.reading.html.head import Head
from truffler.reading.html.hints import Hint
from truffler.reading.html.layout import HEADINGS, Box, Layout, Line
from truffler.reading.html.links import LinkResolver
from truffler.types.keeping import PageKind
from truffler.web.urls import site_of

# Prose is measured in bytes of UTF-8, which count a Chinese sentence about as they do its English translation.
_SENTENCE = 40
"""The unlinked text that makes a line prose."""
_INTRODUCTION = 60
"""With this much prose of its own, a table of contents is a chapter's introduction."""
_BLURB = 400
"""The prose that may stand above teasers with headlines, or on a page that calls itself a listing."""
_EXCERPT = 600
"""More text than this is no teaser, unless it stands under a linked headline."""
_LONG_ENTRY = 80
_LEAST_ENTRIES, _LEAST_TEASERS = 5, 3
_PROFILE = re.compile(r"(?<![a-z])(?:users?|members?|memberlist|profiles?|u)(?:/|\.php|\?)|/[@~][^/]+/?$", re.I)
_NUMBER = re.compile(r"\d+")
_SCHEMA_TYPE = re.compile(r'"@type"\s*:\s*(?:\[\s*(?:"[^"]*"\s*,\s*)*)?"(\w+)"')
_WORK = re.compile(r"(?:Article|Posting|QAPage|Recipe|Product|Book|Dataset|Event|VideoObject|Report|Thesis)$")
_OPEN_GRAPH_WORKS = ("article", "book", "music", "product", "video")


def is_listing(url: str, head: Head, layout: Layout, main: list[Line]) -> bool:
    """`main` is the page's main text."""
    has_headlines = any(line.linked and line.box.tag in HEADINGS for line in layout.lines)
    if not has_headlines and sum(len(line.text) - line.linked > _EXCERPT for line in main) > 1:
        return False
    entries, own = _Entries(url, head, layout, main), 0
    for line in main:
        if line not in entries.teased and (own := own + _prose(line)) >= _BLURB:
            return False
    if (claim := _claim(head)) == "listing":
        return bool(entries.teased)
    # A long run of links in one line, such as a class's inherited members, weighs as one entry.
    listed = sum(len(line.text) - max(line.linked - _LONG_ENTRY, 0) for line in main if line in entries.teased)
    rest = sum(len(line.text) for line in main if line not in entries.teased)
    if claim == "content":
        # A video or a product may have hardly any text, and teasers for others beneath it.
        return not own and entries.count >= 2 * _LEAST_ENTRIES and listed > 10 * rest
    # A book's index has a stray line or two among thousands of entries.
    if own >= max(_INTRODUCTION, listed // 500):
        return len(entries.headlines) >= _LEAST_TEASERS and listed > 5 * rest
    return (bool(entries.headlines) or entries.count >= _LEAST_ENTRIES) and listed > 2 * rest


def _claim(head: Head) -> PageKind | None:
    """What the page says of itself in schema.org or Open Graph terms. Templates often say it of every page."""
    scripts = (script.text() for script in head.scripts if "ld+json" in script.attrs.sget("type"))
    types = {name for script in scripts for name in _SCHEMA_TYPE.findall(script[:100_000])}
    if not types.isdisjoint(("CollectionPage", "SearchResultsPage")):
        return "listing"
    is_work = head.first("og:type").lower().startswith(_OPEN_GRAPH_WORKS) or head.first("citation_title")
    return "content" if is_work or any(map(_WORK.search, types)) else None


def _prose(line: Line) -> int:
    if line.box.tag in HEADINGS or (line.box.tag == "dt" and line.linked):
        return 0
    text = line.text
    size = (len(text) - line.linked) * len(text.encode(errors="replace")) // max(len(text), 1)
    return size if size >= _SENTENCE or line.preformatted else 0


class _Entries:
    """The entries outside the site's menus."""

    def __init__(self, url: str, head: Head, layout: Layout, main: list[Line]) -> None:
        self._lines = layout.lines
        self._permalinks: set[int] = set()
        """The numbers of the lines that link to the page itself, as a post in a thread does."""
        self.headlines: set[int] = set()
        """The numbers of the entries that are the headlines of teasers."""
        targets = dict(self._links(url, head, layout, _menus(layout, main)))
        self.count = len(targets)
        self.teased = {self._lines[number] for number in targets}
        """The lines of entries, and of the text that goes with them."""
        series: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        for number, target in targets.items():
            box = self._lines[number].box
            # A link to a person heads a post in a thread.
            if not _PROFILE.search(target):
                series[box.tag, _style(box), _style(box.parent)].append(number)
                if box.tag in HEADINGS and site_of(target) == site_of(url):
                    self._add_article(number, head.title)
        for (tag, *_), numbers in series.items():
            is_varied = len({targets[number] for number in numbers}) > 0.8 * len(numbers)
            if is_varied and len(numbers) >= _LEAST_TEASERS:
                # Headlines that lead to other sites are those of a review or a round-up.
                is_local = tag in HEADINGS and site_of(targets[numbers[1]]) == site_of(url)
                self._add_series(numbers, are_headlines=is_local)

    def _links(self, url: str, head: Head, layout: Layout, menus: set[Box]) -> Iterator[tuple[int, str]]:
        """The number of each line that is an entry, and where it leads."""
        resolver, own, last, lines = LinkResolver(head.base), (url, head.related("canonical")), -1, self._lines
        for anchor in layout.anchors:
            if anchor.line == last or not anchor.text or anchor.line >= len(lines) or anchor.box in menus:
                continue
            line = lines[anchor.line]
            leads = line.box.tag in ("li", "dt") and len(line.text) < 200 and line.text.startswith(anchor.text[:20])
            if leads or 2 * line.linked > len(line.text):
                href, _, fragment = anchor.href.partition("#")
                if (target := resolver[href] if href else url) in own or (fragment and line.box.tag in HEADINGS):
                    self._permalinks.add(anchor.line)
                elif target:
                    last = anchor.line
                    yield last, target

    def _add_article(self, number: int, title: str) -> None:
        """An article element that opens with a linked headline is another page's, unless it has this page's title."""
        box: Box | None = self._lines[number].box
        while box and box.tag != "article" and number - box.start < 3:
            box = box.parent
        if box and box.tag == "article" and number - box.start < 3:
            headings = (line for line in self._lines[box.start : box.end] if line.box.tag in HEADINGS)
            if not any(line.text in title or (line.box.tag == "h1" and not line.linked) for line in headings):
                self._add_teaser(number, box.start, box.end, is_headline=True)

    def _add_series(self, numbers: list[int], *, are_headlines: bool) -> None:
        gap = median_low(after - before for before, after in pairwise(numbers))
        bounds = [-1, *numbers, len(self._lines)]
        for before, number, after in zip(bounds, numbers, bounds[2:], strict=False):
            box = self._lines[number].box
            while box.parent and before < box.parent.start and box.parent.end <= after:
                box = box.parent
            start, end = (box.start, box.end) if before < box.start and box.end <= after else (number, number + 1)
            if not (is_boxed := end - start > 1):
                # With no box of its own, it takes as many of the next lines as the others do.
                end = min(number + min(gap, 4), after, box.parent.end if box.parent else end)
            size = sum(len(line.text) - line.linked for line in self._lines[start:end])
            if size <= _EXCERPT or (are_headlines and is_boxed):
                self._add_teaser(number, start, end, is_headline=are_headlines)

    def _add_teaser(self, number: int, start: int, end: int, *, is_headline: bool) -> None:
        if self._permalinks.isdisjoint(range(start, end)):
            self.teased.update(self._lines[start:end])
            self.headlines.update([number] if is_headline else [])


def _menus(layout: Layout, main: list[Line]) -> set[Box]:
    """The boxes of menus, comments and the like. One in which the main text begins is none, whatever its name."""
    around, holder = set(), main[0].box if main else None
    while holder:
        around.add(holder)
        holder = holder.parent
    menus: set[Box] = set()
    for box in layout.boxes:
        if box.parent in menus or (box.hint >= Hint.COMMENTS and box not in around):
            menus.add(box)
    return menus


def _style(box: Box | None) -> str:
    """An element's first class name, without the numbers that tell one post from the next."""
    return _NUMBER.sub("", box.node.attrs.sget("class").strip().partition(" ")[0]) if box else ""
