"""Bookmarks from RSS and Atom: a tag's feed on Shaarli, Lobsters, Pinboard or Mastodon."""

import re
from collections.abc import Iterator
from html import unescape

from selectolax.lexbor import LexborHTMLParser

from truffler.discovery.api_client import text, without_markup
from truffler.discovery.bookmarks.entry import BookmarkEntry, distinct, moment, tags_of
from truffler.reading.feed_parser import FEED_ROOTS, FeedEntry, FeedParser, root_name
from truffler.types.errors import UnreadableError
from truffler.web.urls import resolve

_SHAARLI_ITEMS = 50
"""Shaarli's feed ends after so many, with no link to more, unless it is asked for all."""
_SHAARLI_LAST_LINK = re.compile(r'<br>(?:&#8212;|—) <a href="([^"]*)"[^<>]*>[^<>]*</a>\s*$')


def read_feed(markup: str, url: str = "") -> tuple[list[BookmarkEntry], str | None]:
    """The entries, and the URL of the feed's next page."""
    if (root := root_name(markup)) not in FEED_ROOTS:
        raise UnreadableError("no feed", "it is neither RSS nor Atom")
    parser = FeedParser(root, url)
    items = list(parser.entries(markup))
    generator = parser.channel.text("generator").lower()
    if "shaarli" in generator and len(items) >= _SHAARLI_ITEMS and url and not re.search(r"[?&]nb=", url):
        return [], f"{url}{'&' if '?' in url else '?'}nb=all"
    return [entry for item in items for entry in _bookmarks(item, generator)], next(iter(parser.next_pages()), None)


def shared_links(post: str) -> list[str]:
    """The links in a Mastodon post, without those to people and tags."""
    anchors = LexborHTMLParser(post).css("a[href]:not(.mention):not(.hashtag)")
    return list(dict.fromkeys(anchor.attributes["href"] or "" for anchor in anchors))


def _bookmarks(item: FeedEntry, generator: str) -> Iterator[BookmarkEntry]:
    link = next(iter(item.stated_urls()), "")
    content = item.text("description", "summary", "content", "content:encoded")
    is_mastodon = "mastodon" in generator
    if "shaarli" in generator and (last := _SHAARLI_LAST_LINK.search(content)):
        # The feed may be set to link to the bookmark's own page, and then names the bookmarked one here.
        link = unescape(last[1]) if link.rstrip("#") == item.text("id", "guid") else link
        content = content[: last.start()]
    tags = distinct([*tags_of(list(map("".join, item.categories))), *tags_of(item.text("dc:subject"), spaced=True)])
    # A Mastodon item is a post, whose URL names its author.
    person = link.rpartition("/")[0] if is_mastodon else text(item.text("dc:creator", "author"))
    for url in shared_links(content) if is_mastodon else [link]:
        yield BookmarkEntry(
            (url and resolve(url, item.base or None)) or url,
            without_markup(item.text("title")),
            without_markup(content),
            tags,
            saved_at=moment(item.text("pubdate", "published", "dc:date", "updated")),
            person=person,
        )
