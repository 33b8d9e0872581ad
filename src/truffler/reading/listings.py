"""Sitemaps and feeds.

Many are not well-formed XML, and a strict parser would lose every entry for one stray ampersand. So they are scanned
tag by tag, which also means that no entity is ever declared, expanded or fetched.
"""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape

from truffler.types.errors import UnreadableError
from truffler.types.reading import Link, LinkKind, Original, Reading
from truffler.web.charset import decode_markup, decode_text
from truffler.web.urls import resolve

MAX_BYTES = 64_000_000  # the sitemap protocol allows 52,428,800
MAX_ENTRIES = 200_000  # the protocol allows 50,000, which some sites exceed
MAX_SUMMARY_CHARACTERS = 300

_SNIFFED = 16_384
_ENTRIES = {"urlset": "url", "sitemapindex": "sitemap", "rss": "item", "rdf": "item", "feed": "entry"}
_ROOT = re.compile(r"<(?:!--.*?(?:-->|\Z)|(?:[\w.-]++:)?([a-zA-Z][\w.-]*+))", re.S)
# What PHP prints ahead of the document when it has a warning to give.
_STRAY_TAGS = ("b", "br")
_TOKEN = re.compile(
    r"<(?:!\[CDATA\[(.*?)(?:\]\]>|\Z)|!--.*?(?:-->|\Z)|[!?][^<>]*+>?|(/?)([\w:.-]++)([^<>]*+)>?)|(<?[^<]*+)", re.S
)
_ATTRIBUTE = re.compile(r"""(?<![\w:-])([\w:-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
# Only with its semicolon, or the "&copy=1" of an address would turn into a sign.
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|amp|lt|gt|quot|apos);")
_HTML = re.compile(r"<(?:(?:script|style)\b.*?(?:</\w+>|\Z)|/?[a-zA-Z!][^<>]*+>?)", re.S)
_ADDRESS = re.compile(r"https?://\S+", re.I)
_TEXT_FIELDS = frozenset({
    "content", "content:encoded", "dc:description", "dc:title", "description", "guid", "id", "image:title", "link",
    "loc", "media:description", "news:title", "subtitle", "summary", "title", "video:title",
})  # fmt: skip


@dataclass(slots=True)
class _Entry:
    base: str
    fields: dict[str, list[str]] = field(default_factory=dict)
    """The pieces of text of the first element of each name. Under "" is the text outside them."""
    links: list[dict[str, str]] = field(default_factory=list)

    def raw(self, *names: str) -> str:
        return next(filter(None, ("".join(self.fields.get(name, ())).strip() for name in names)), "")

    def plain(self, *names: str) -> str:
        text = re.sub(r"&#\d{8,}", "", _HTML.sub(" ", self.raw(*names)[:20_000]))
        words = ("".join(filter(str.isprintable, word)) for word in unescape(text).split()[:100])
        return " ".join(words)[:MAX_SUMMARY_CHARACTERS]


def read_listing(original: Original) -> Reading | None:
    """The entries of a sitemap or a feed, as links. None if the content is neither."""
    start = decode_text(_unpacked(original.body, _SNIFFED)[:_SNIFFED], original.content_type)
    root = _root(start)
    if root is None or (root == "text" and "csv" in original.content_type + original.name[-4:].lower()):
        return None
    body = _unpacked(original.body, MAX_BYTES + 1)
    if len(body) > MAX_BYTES:
        raise UnreadableError("too large", f"the listing is over {MAX_BYTES // 1_000_000} MB; split it into parts")
    text = decode_markup(body, original.content_type)
    if root == "text":
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        urls = [resolve(line) for line in lines[:MAX_ENTRIES] if _ADDRESS.match(line)]
        if len(urls) < 0.6 * min(len(lines), MAX_ENTRIES):
            return None
        return Reading("sitemap", links=[Link(url) for url in dict.fromkeys(urls) if url])
    return _read_xml(text, root, original.url)


def _unpacked(body: bytes, most: int) -> bytes:
    """The bytes decide, not the name: a sitemap may arrive packed once, twice or not at all."""
    for _ in range(3):
        if not body.startswith(b"\x1f\x8b"):
            break
        try:
            body = zlib.decompressobj(31).decompress(body, most)
        except zlib.error:
            return b""
    return body


def _root(start: str) -> str | None:
    lines = [line for line in map(str.strip, start.splitlines()) if line and not line.startswith("#")][:20]
    if lines and sum(bool(_ADDRESS.fullmatch(line)) for line in lines) >= 0.6 * len(lines) and "<" not in lines[0]:
        return "text"
    names = (found[1].lower() for found in _ROOT.finditer(start) if found[1])
    root = next((name for name in names if name not in _STRAY_TAGS), "")
    # RDF is a feed only in RSS's vocabulary; otherwise it may be an ontology.
    if root == "rdf" and not re.search(r"<(?:\w+:)?channel\b", start):
        return None
    # Prose that quotes a sitemap is not one.
    is_document = re.match(r"\s*(?:<|(?:PHP )?(?:Warning|Notice|Deprecated):)", start)
    return root if root in _ENTRIES and is_document else None


def _read_xml(text: str, root: str, url: str) -> Reading:
    is_feed = root not in ("urlset", "sitemapindex")
    kind: LinkKind = "sitemap" if root == "sitemapindex" else "page"
    whole = _Entry(url)
    links: dict[str, Link] = {}
    for entry in _Scanner(whole, root).entries(text):
        if (address := _address(entry, is_feed)) and address not in links:
            title = entry.plain("title", "dc:title", "news:title", "video:title", "image:title")
            summary = entry.plain("description", "summary", "dc:description", "media:description", "content")
            links[address] = Link(address, title, summary or entry.plain("content:encoded"), kind)
            if len(links) == MAX_ENTRIES:
                break
    for link in whole.links:
        if link.get("rel") == "next" and (address := resolve(link.get("href", ""), whole.base)):
            links.setdefault(address, Link(address, kind="feed"))
    return Reading(
        "feed" if is_feed else "sitemap",
        title=whole.plain("title"),
        description=whole.plain("description", "subtitle"),
        links=list(links.values()),
    )


def _address(entry: _Entry, is_feed: bool) -> str | None:
    if not is_feed:
        written = [entry.raw("loc"), *_ADDRESS.findall(entry.raw(""))[:1]]
    else:
        pages = [link for link in entry.links if link.get("rel", "alternate") == "alternate"]
        pages.sort(key=lambda link: "html" not in link.get("type", "html"))
        written = [entry.raw("link"), *(link.get("href", "") for link in pages)]
        written += [name for name in (entry.raw("guid"), entry.raw("id")) if _ADDRESS.fullmatch(name)]
        written += [link.get("url") or link.get("href", "") for link in entry.links if link.get("rel") == "enclosure"]
    return next(filter(None, (resolve(address, entry.base) for address in written if address)), None)


class _Scanner:
    def __init__(self, whole: _Entry, root: str) -> None:
        self._whole, self._root = whole, root
        self._entry = whole
        self._prefix: str | None = None
        self._field = ""
        self._pieces: list[str] = []

    def entries(self, text: str) -> Iterator[_Entry]:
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
            if self._entry is not self._whole:
                yield self._entry
            self._entry = self._whole if closing else _Entry(_base(attributes, self._whole.base))
            self._leave_field()
        # The last address of a listing that was cut short may be cut too.
        if self._entry is not self._whole and not self._field:
            yield self._entry

    def _tag(self, name: str, closing: bool, attributes: str) -> None:
        if self._field:
            if closing and name == self._field:
                self._leave_field()
            else:
                self._pieces.append(" ")
        elif name == self._root:
            self._whole.base = _base(attributes, self._whole.base)
        elif not closing:
            if name in ("link", "atom:link", "enclosure"):
                link = _attributes(attributes)
                self._entry.links.append(link | {"rel": "enclosure"} if name == "enclosure" else link)
            # A `source` describes the feed that an entry was copied from, with a title and links of its own.
            if (
                (name in _TEXT_FIELDS or name == "source")
                and not attributes.endswith("/")
                and "href=" not in attributes
            ):
                self._field, self._pieces = name, []
                self._entry.fields.setdefault(name, self._pieces)

    def _leave_field(self) -> None:
        self._field, self._pieces = "", self._entry.fields.setdefault("", [])


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: unescape(entity[0]), text) if "&" in text else text


def _attributes(text: str) -> dict[str, str]:
    return {name.lower(): _unescaped(double or single) for name, double, single in _ATTRIBUTE.findall(text)}


def _base(attributes: str, outer: str) -> str:
    stated = _attributes(attributes).get("xml:base") if attributes else None
    return (stated and resolve(stated, outer)) or outer
