"""The Netscape bookmark file that browsers and most services export, and Pocket's HTML.

Its elements are never closed and its addresses not always escaped, so it is scanned tag by tag.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from html import unescape

from truffler.discovery.api_client import text, without_markup
from truffler.discovery.bookmarks.entry import BookmarkEntry, moment, tags_of

_TOKEN = re.compile(r"""<!--.*?(?:-->|\Z)|<(/?)(a|d[ldt]|h3)\b((?:"[^"\n]*+"|'[^'<>\n]*+'|[^<>])*+)>""", re.S | re.I)
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s"']++))""")
# Only with its semicolon, or the "&copy=1" of an address would turn into a sign.
ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|amp|lt|gt|quot|apos);")
# The browser names these folders, so they say nothing of what is in them.
_OWN_FOLDERS = ("personal_toolbar_folder", "unfiled_bookmarks_folder")
_DEEPEST = 20


def entries(markup: str) -> list[BookmarkEntry]:
    found: list[BookmarkEntry] = []
    folders: list[str] = []
    heading, last, in_note = "", None, False
    for name, attributes, content in _events(markup):
        if name == "dl":
            folders.append(heading)
            heading = ""
        elif name == "/dl":
            del folders[-1:]
        elif name == "h3":
            heading = "" if any(own in attributes for own in _OWN_FOLDERS) else without_markup(content, 200)
            last = None
        elif name == "a" and "href" in attributes and not in_note:
            last = _entry(attributes, content, tuple(filter(None, folders[:_DEEPEST])))
            found.append(last)
        in_note = name == "dd" or (in_note and name in ("a", "/a"))
        if in_note and last:
            last = found[-1] = replace(last, note=text(f"{last.note} {without_markup(content)}"))
    return found


def _events(markup: str) -> Iterator[tuple[str, dict[str, str], str]]:
    """Each tag that matters, with the markup up to the next."""
    previous = None
    for token in [*_TOKEN.finditer(markup), None]:
        if previous and previous[2]:
            pairs = _ATTRIBUTE.findall(previous[3])
            attributes = {name.lower(): "".join(values) for name, *values in pairs}
            yield previous[1] + previous[2].lower(), attributes, markup[previous.end() : token and token.start()]
        previous = token


def _entry(attributes: dict[str, str], title: str, folders: tuple[str, ...]) -> BookmarkEntry:
    return BookmarkEntry(
        ENTITY.sub(lambda entity: unescape(entity[0]), attributes["href"]).strip(),
        without_markup(title),
        without_markup(attributes.get("description")),
        tags_of(without_markup(attributes.get("tags"), 5000)),
        folders,
        moment(attributes.get("add_date") or attributes.get("time_added")),
    )
