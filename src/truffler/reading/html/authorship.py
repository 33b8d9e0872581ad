"""The author and the date of the work that a page shows, as against those of its teasers, comments and web record."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from truffler.reading.dates import iso_date
from truffler.reading.html.head import Head
from truffler.reading.html.json_ld import Thing, authors, stated
from truffler.reading.html.layout import Line, normalise_line

_AUTHOR = ["citation_author", "bepress_citation_author", "dc.creator", "dcterms.creator"]
_LOOSE_AUTHOR = ["author", "article:author", "parsely-author", "sailthru.author", "byl"]
_ISSUED = [
    "citation_publication_date", "citation_date", "bepress_citation_date", "dc.date.issued", "dcterms.issued",
    "prism.publicationdate", "citation_cover_date", "prism.coverdate", "citation_year", "eprints.date",
]  # fmt: skip
_CATALOGUED = ["dc.date", "dcterms.date", "dcterms.created", "dc.date.created"]
_POSTED = [
    "og:published_time", "date", "pubdate", "publishdate", "publish-date", "publish_date", "parsely-pub-date",
    "sailthru.date",
]  # fmt: skip
_PUT_ONLINE = [
    "citation_online_date", "bepress_citation_online_date", "dc.date.accessioned", "dc.date.available",
    "dcterms.available", "dcterms.dateaccepted",
]  # fmt: skip
_OLDER_THAN_ITS_PAGE = re.compile("Book|Thesis|ScholarlyArticle|Dataset|Manuscript")

_BYLINES = [
    "a[rel~=author], [itemprop~=author] [itemprop=name], meta[itemprop~=author], .author .fn, .p-author, "
    ".wp-block-post-author__name, .wp-block-post-author-name",
    "[itemprop~=author]:not([itemscope]), .byline .author",
]
_DATELINES = [
    "[itemprop~=datePublished], time[pubdate], time.published, abbr.published, .dt-published, .wp-block-post-date time",
    "time.entry-date, article header time, .byline time, .post-meta time, .entry-meta time, time.post-date",
]
_DATELINE_SIGNS = (b"<time", b"published")
_LAST_EDIT = "#footer-info-lastmod, #lastmod, #f-lastmod, .docInfo, #pageinfo"
_DATE_IN_FIGURES = re.compile(r"\d{4}[-/年]\d\d?[-/月]\d\d?")
_OTHER_WORKS = re.compile(
    r"related|teaser|recommend|popular|trending|latest|recent|sidebar|read-?(next|more)|(?<![a-z])comments?(?![a-z])"
    r"|(?<!\S)(hentry|h-entry|card)(?!\S)|schema.org/\w*(Article|Posting|Comment|Review|Object)",
    re.IGNORECASE,
)
_MOST_NODES = 60


def distinct(texts: Iterable[str]) -> list[str]:
    found: dict[str, str] = {}
    for text in filter(None, map(normalise_line, texts)):
        found.setdefault(text.casefold(), text)
    return list(found.values())


class Authorship:
    """Reads the author and the date of one page, whose main text is `lines`. What is not stated is left empty."""

    def __init__(self, tree: LexborHTMLParser, markup: bytes, head: Head, lines: list[Line]) -> None:
        """`markup` is the page's source in lower case."""
        self._tree = tree
        self._markup = markup
        self._head = head
        self._lines = lines

    def author(self, works: list[Thing], json_ld: list[Any]) -> str:
        for source in self._authors(authors(works, json_ld)):
            names = [re.sub(r"(?i)^by:? ", "", name) for name in source if len(name) <= 300 and "://" not in name]
            if names := distinct(names):
                return "; ".join(names)
        return ""

    def date(self, works: list[Thing]) -> str:
        is_wiki = "wiki" in " ".join(self._head.meta.get("generator", ())).lower()
        written = filter(None, self._revised(works) if is_wiki else self._published(works))
        return next(filter(None, map(iso_date, written)), "")

    def _authors(self, in_json_ld: list[str]) -> Iterator[list[str]]:
        meta = self._head.meta
        yield from (meta.get(name, []) for name in _AUTHOR)
        yield in_json_ld
        # Microdata in the body is among the meta elements too, and may be a teaser's.
        microdata = self._tree.css("body meta[itemprop=author]:not([name])") if "author" in meta else []
        in_body = set(map(_value, microdata))
        yield from ([value for value in meta.get(name, []) if value not in in_body] for name in _LOOSE_AUTHOR)
        for selector in _BYLINES if b"author" in self._markup else ():
            nodes = [node for node in self._own(selector) if _value(node) and not iso_date(_value(node))]
            names = distinct(map(_value, nodes))
            # Names that do not stand side by side are as likely those of the people in a discussion.
            yield names if len(names) == 1 or len({node.parent.mem_id for node in nodes if node.parent}) == 1 else []

    def _revised(self, works: list[Thing]) -> Iterator[str]:
        """A wiki says that a page was published on the day when it was begun. Its text is that of its last edit."""
        yield from stated(works, "dateModified")
        yield self._head.first("article:modified_time", "dc.modified")
        for node in self._tree.css(_LAST_EDIT):
            yield next(iter(_DATE_IN_FIGURES.findall(node.text())), node.text())

    def _published(self, works: list[Thing]) -> Iterator[str]:
        head = self._head
        yield from map(head.first, _ISSUED)
        # A repository gives the day of deposit under the same name as the work's date, which is the earlier.
        online = {iso_date(value) for name in _PUT_ONLINE for value in head.meta.get(name, [])}
        catalogued = {iso_date(value) for name in _CATALOGUED for value in head.meta.get(name, [])} - online
        earliest = min(filter(None, catalogued), default="")
        records = [work for work in works if _OLDER_THAN_ITS_PAGE.search(str(work["@type"]))]
        if records or head.first("citation_title", "bepress_citation_title", *_PUT_ONLINE):
            yield from (*stated(records, "datePublished"), earliest, *stated(records, "dateCreated"))
        posted = [head.first("article:published_time"), *stated(works, "datePublished"), earliest]
        yield from (date for date in (*posted, *map(head.first, _POSTED)) if date and iso_date(date) not in online)
        for selector in _DATELINES if any(sign in self._markup for sign in _DATELINE_SIGNS) else ():
            # Several dates are those of a list of articles.
            if len(dates := {iso_date(_value(node)) for node in self._own(selector)} - online - {""}) == 1:
                yield dates.pop()

    def _own(self, selector: str) -> list[LexborNode]:
        return [node for node in self._tree.css(selector)[:_MOST_NODES] if self._is_own(node)]

    def _is_own(self, node: LexborNode) -> bool:
        """Whether no other work's box lies between `node` and the element that holds both it and this work."""
        is_aside = False
        for outer in _ancestors(node):
            if outer.mem_id in self._around_work:
                return not is_aside or outer.tag == "article"
            attributes = outer.attributes
            names = " ".join(attributes.get(name) or "" for name in ("class", "id", "itemtype"))
            if outer.tag in ("article", "nav") or _OTHER_WORKS.search(names):
                # Some pages describe themselves in an item of microdata that holds none of their text.
                headline = outer.css_first("meta[itemprop=headline]") if "itemscope" in attributes else None
                return headline is not None and self._is_title(headline)
            is_aside |= outer.tag == "aside"
        return True

    @cached_property
    def _around_work(self) -> set[int]:
        """The elements that hold the page's heading, or the middle half of its main text."""
        around = {outer.mem_id for heading in self._headings() for outer in _ancestors(heading)}
        if ends := list(accumulate(len(line.text) for line in self._lines)):
            first, last = (self._lines[bisect_left(ends, ends[-1] * share)].box.node for share in (0.25, 0.75))
            around |= set.intersection(*({outer.mem_id for outer in _ancestors(node)} for node in (first, last)))
        return around

    def _headings(self) -> list[LexborNode]:
        headings = self._tree.css("h1")[:_MOST_NODES]
        return headings if len(headings) == 1 else list(filter(self._is_title, headings))

    def _is_title(self, node: LexborNode) -> bool:
        text = _value(node).casefold()
        return bool(text) and text in f"{self._head.title} {self._head.first('og:title')}".casefold()


def _ancestors(node: LexborNode | None) -> Iterator[LexborNode]:
    """From `node` itself outward."""
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


def _value(node: LexborNode) -> str:
    attributes = node.attributes
    written = (
        attributes.get("datetime") or attributes.get("content") or (node.tag == "abbr" and attributes.get("title"))
    )
    return normalise_line(written or node.text())
