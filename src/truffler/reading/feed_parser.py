"""The parser for RSS, Atom, RDF feeds and XML sitemaps.

Many are not well-formed XML, and a strict parser would lose every entry for one stray ampersand. So they are scanned
tag by tag, which also means that no entity is ever declared, expanded or fetched.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape

from truffler.web.urls import resolve

FEED_ROOTS = ("rss", "rdf", "feed")

_ENTRIES = {"urlset": "url", "sitemapindex": "sitemap", "rss": "item", "rdf": "item", "feed": "entry"}
_ROOT = re.compile(r"<(?:!--.*?(?:-->|\Z)|(?:[\w.-]++:)?([a-zA-Z][\w.-]*+))", re.S)
# What PHP prints ahead of the document when it has a warning to give.
_STRAY_TAGS = ("b", "br")
_TOKEN = re.compile(
    r"<(?:!\[CDATA\[(.*?)(?:\]\]>|\Z)|!--.*?(?:-->|\Z)|[!?][^<>]*+>?|(/?)([\w:.-]++)([^<>]*+)>?)|(<?[^<]*+)", re.S
)
_ATTRIBUTE = re.compile(r"""(?<![\w:-])([\w:-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
# Only with its semicolon, or the "&copy=1" of a URL would turn into a sign.
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|amp|lt|gt|quot|apos);")
_URL = re.compile(r"https?://\S+", re.I)
_TEXT_FIELDS = frozenset({
    "author", "category", "content", "content:encoded", "dc:creator", "dc:date", "dc:description", "dc:subject",
    "dc:title", "description", "generator", "guid", "id", "image:title", "link", "loc", "media:description",
    "news:title", "pubdate", "published", "subtitle", "summary", "title", "updated", "video:title",
    # It describes the feed that an entry was copied from. As a field, its title and links are not the entry's.
    "source",
})  # fmt: skip


@dataclass(slots=True)
class FeedEntry:
    """An item of a feed or a sitemap, or what the file says outside its items."""

    base: str
    fields: dict[str, list[str]] = field(default_factory=dict)
    """The pieces of text of the first element of each lower-case name. Under "" is the text outside them."""
    links: list[dict[str, str]] = field(default_factory=list)
    """The attributes of each link and enclosure."""
    categories: list[list[str]] = field(default_factory=list)
    """The pieces of text of each category."""

    def text(self, *names: str) -> str:
        """The text of the first of these fields that has any. It may hold HTML."""
        return next(filter(None, ("".join(self.fields.get(name, ())).strip() for name in names)), "")

    def stated_urls(self) -> list[str]:
        """The URLs that a feed's item may be about, as written, the likeliest first."""
        pages = [link for link in self.links if link.get("rel", "alternate") == "alternate"]
        pages.sort(key=lambda link: "html" not in link.get("type", "html"))
        stated = [self.text("link"), *(link.get("href", "") for link in pages)]
        stated += filter(_URL.fullmatch, (self.text("guid"), self.text("id")))
        stated += [link.get("url") or link.get("href", "") for link in self.links if link.get("rel") == "enclosure"]
        return list(filter(None, stated))


def root_name(start: str) -> str | None:
    """The root element's name, if `start` is the start of a feed or an XML sitemap."""
    names = (found[1].lower() for found in _ROOT.finditer(start) if found[1])
    root = next((name for name in names if name not in _STRAY_TAGS), "")
    # RDF is a feed only in RSS's vocabulary; otherwise it may be an ontology.
    if root == "rdf" and not re.search(r"<(?:\w+:)?channel\b", start):
        return None
    # Prose that quotes a sitemap is not one.
    is_document = re.match(r"\s*(?:<|(?:PHP )?(?:Warning|Notice|Deprecated):)", start)
    return root if root in _ENTRIES and is_document else None


class FeedParser:
    """Parses one file. `channel` is complete only once `entries` is exhausted."""

    def __init__(self, root: str, url: str) -> None:
        self.channel = self._entry = FeedEntry(url)
        self._root = root
        self._prefix: str | None = None
        self._field = ""
        self._pieces: list[str] = []

    def entries(self, text: str) -> Iterator[FeedEntry]:
        for token in _TOKEN.finditer(text):
            data, closing, name, attributes, plain = token.groups()
            if name is None:
                self._pieces.append(data or _unescaped(plain or ""))
                continue
            name = name.lower()
            if self._prefix is None and name.rpartition(":")[2] == self._root:
                self._prefix = name.removesuffix(self._root) if self._root != "rdf" else "rss:"
            name = name.removeprefix(self._prefix or "")
            if name != _ENTRIES[self._root]:
                self._tag(name, bool(closing), attributes)
                continue
            if self._entry is not self.channel:
                yield self._entry
            self._entry = self.channel if closing else FeedEntry(_base(attributes, self.channel.base))
            self._leave_field()
        # The last URL of a file that was cut short may be cut too.
        if self._entry is not self.channel and not self._field:
            yield self._entry

    def next_pages(self) -> list[str]:
        """Where a paged feed (RFC 5005) continues."""
        stated = (link.get("href", "") for link in self.channel.links if link.get("rel") == "next")
        return [url for href in stated if (url := resolve(href, self.channel.base))]

    def _tag(self, name: str, closing: bool, attributes: str) -> None:
        if self._field:
            if closing and name == self._field:
                self._leave_field()
            else:
                self._pieces.append(" ")
        elif name == self._root:
            self.channel.base = _base(attributes, self.channel.base)
        elif not closing:
            if name in ("link", "atom:link", "enclosure"):
                link = _attributes(attributes)
                self._entry.links.append(link | {"rel": "enclosure"} if name == "enclosure" else link)
            if name == "category" and (term := _attributes(attributes).get("term")):
                self._entry.categories.append([term])
            elif name in _TEXT_FIELDS and not attributes.endswith("/") and "href=" not in attributes:
                self._field, self._pieces = name, []
                self._entry.fields.setdefault(name, self._pieces)
                if name == "category":
                    self._entry.categories.append(self._pieces)

    def _leave_field(self) -> None:
        self._field, self._pieces = "", self._entry.fields.setdefault("", [])


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: unescape(entity[0]), text) if "&" in text else text


def _attributes(text: str) -> dict[str, str]:
    return {name.lower(): _unescaped(double or single) for name, double, single in _ATTRIBUTE.findall(text)}


def _base(attributes: str, outer: str) -> str:
    stated = _attributes(attributes).get("xml:base") if attributes else None
    return (stated and resolve(stated, outer)) or outer
