"""Reads the entries of sitemaps and feeds as links to crawl."""

import re
from html import unescape

from truffler.reading.feed_parser import FEED_ROOTS, FeedEntry, FeedParser, root_name
from truffler.types.errors import UnreadableError
from truffler.types.reading import Link, LinkKind, Original, Reading
from truffler.web.charset import decode_markup
from truffler.web.urls import resolve

MAX_BYTES = 64_000_000  # the sitemap protocol allows 52,428,800
MAX_ENTRIES = 200_000  # the protocol allows 50,000, which some sites exceed
MAX_SUMMARY_CHARACTERS = 300

_SNIFFED = 16_384
_HTML = re.compile(r"<(?:(?:script|style)\b.*?(?:</\w+>|\Z)|/?[a-zA-Z!][^<>]*+>?)", re.S)
_URL = re.compile(r"https?://\S+", re.I)


def read_listing(original: Original) -> Reading | None:
    """The entries of a sitemap or a feed, as links. None if the content is neither."""
    start = decode_markup(original.body[:_SNIFFED], original.content_type)
    root = _root(start)
    if root is None or (root == "text" and "csv" in original.content_type + original.name[-4:].lower()):
        return None
    if len(original.body) > MAX_BYTES:
        raise UnreadableError("too large", f"the listing is over {MAX_BYTES // 1_000_000} MB; split it into parts")
    text = decode_markup(original.body, original.content_type)
    if root == "text":
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        urls = [resolve(line) for line in lines[:MAX_ENTRIES] if _URL.match(line)]
        if len(urls) < 0.6 * min(len(lines), MAX_ENTRIES):
            return None
        return Reading("sitemap", links=[Link(url) for url in dict.fromkeys(urls) if url])
    return _read_xml(text, root, original.url)


def _root(start: str) -> str | None:
    """The root element's name, or "text" for a sitemap with a URL on each line."""
    lines = [line for line in map(str.strip, start.splitlines()) if line and not line.startswith("#")][:20]
    if lines and sum(bool(_URL.fullmatch(line)) for line in lines) >= 0.6 * len(lines) and "<" not in lines[0]:
        return "text"
    return root_name(start)


def _read_xml(text: str, root: str, url: str) -> Reading:
    is_feed = root in FEED_ROOTS
    kind: LinkKind = "sitemap" if root == "sitemapindex" else "page"
    parser = FeedParser(root, url)
    links: dict[str, Link] = {}
    for entry in parser.entries(text):
        stated = entry.stated_urls() if is_feed else [entry.text("loc"), *_URL.findall(entry.text(""))[:1]]
        target = next(filter(None, (resolve(each, entry.base) for each in stated if each)), None)
        if target and target not in links:
            title = _plain(entry, "title", "dc:title", "news:title", "video:title", "image:title")
            summary = _plain(entry, "description", "summary", "dc:description", "media:description", "content")
            links[target] = Link(target, title, summary or _plain(entry, "content:encoded"), kind)
            if len(links) == MAX_ENTRIES:
                break
    for target in parser.next_pages():
        links.setdefault(target, Link(target, kind="feed"))
    return Reading(
        "feed" if is_feed else "sitemap",
        title=_plain(parser.channel, "title"),
        description=_plain(parser.channel, "description", "subtitle"),
        links=list(links.values()),
    )


def _plain(entry: FeedEntry, *names: str) -> str:
    """The start of a field's text, without HTML."""
    text = re.sub(r"&#\d{8,}", "", _HTML.sub(" ", entry.text(*names)[:20_000]))
    words = ("".join(filter(str.isprintable, word)) for word in unescape(text).split()[:100])
    return " ".join(words)[:MAX_SUMMARY_CHARACTERS]
