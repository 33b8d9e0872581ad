"""Bookmarks from RSS and Atom: a tag's feed on Shaarli, Lobsters, Pinboard or Mastodon."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from truffler.discovery.api_client import text, without_markup
from truffler.discovery.bookmarks.entry import BookmarkEntry, distinct, moment, tags_of
from truffler.reading.xml import Element, attribute, local_name, parse_xml, text_of
from truffler.types.errors import UnreadableError
from truffler.web.urls import resolve

_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:#\d+|#x[\da-fA-F]+|amp|lt|gt|quot|apos);)", re.S)
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")


def read_feed(markup: str, url: str = "") -> tuple[list[BookmarkEntry], str | None]:
    """The entries, and the address of the feed's next page."""
    mended = _BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", _DECLARATION.sub("", markup))
    root = parse_xml(mended.encode(errors="replace"), recover=True)
    if local_name(root).lower() not in ("rss", "rdf", "feed"):
        raise UnreadableError("no feed", "it is neither RSS nor Atom")
    outer = [*root, *(child for channel in _named(root, "channel") for child in channel)]
    is_mastodon = any(local_name(e) == "generator" and "mastodon" in text_of(e).lower() for e in outer)
    items = [element for element in outer if local_name(element) in ("item", "entry")]
    following = (attribute(e, "href") for e in outer if local_name(e) == "link" and attribute(e, "rel") == "next")
    found = [entry for item in items for entry in _entries(item, url, is_mastodon)]
    return found, next((resolve(href, url or None) for href in following), None)


def shared_links(post: str) -> list[str]:
    """The links in a Mastodon post, without those to people and tags."""
    anchors = LexborHTMLParser(post).css("a[href]:not(.mention):not(.hashtag)")
    return list(dict.fromkeys(anchor.attributes["href"] or "" for anchor in anchors))


def _entries(item: Element, base: str, is_mastodon: bool) -> Iterator[BookmarkEntry]:
    pages = [link for link in _named(item, "link") if attribute(link, "rel") in ("", "alternate")]
    link = next((attribute(link, "href") or text_of(link) for link in pages), "") or _text(item, "guid", "id")
    content = _text(item, "description", "summary", "content", "encoded")
    tags = [tag for e in _named(item, "category") for tag in tags_of([attribute(e, "term") or text_of(e)])]
    tags += tags_of(_text(item, "subject"), spaced=True)
    # A Mastodon item is a post, whose address names its author.
    person = link.rpartition("/")[0] if is_mastodon else text(_text(item, "creator", "author"))
    for url in shared_links(content) if is_mastodon else [link]:
        yield BookmarkEntry(
            (url and resolve(url, base or None)) or url,
            without_markup(_text(item, "title")),
            without_markup(content),
            distinct(tags),
            saved_at=moment(_text(item, "pubDate", "published", "date", "updated")),
            person=person,
        )


def _named(element: Element, name: str) -> list[Element]:
    return [child for child in element if local_name(child) == name]


def _text(item: Element, *names: str) -> str:
    return next(filter(None, (text_of(child) for name in names for child in _named(item, name))), "")
