"""A page's links, each URL once, with the words that tell most about it."""

import re
from array import array
from functools import lru_cache
from itertools import accumulate
from urllib.parse import unquote

from truffler.reading.html.layout import Anchor, Layout, Line, normalise_line
from truffler.reading.html.limits import MAX_LINKS
from truffler.types.reading import Link
from truffler.web.urls import MAX_URL_LENGTH, resolve

CONTEXT_WORDS = 10
MAX_ANCHOR_CHARACTERS = 300

_SIDE = 110
"""Characters of context on one side, which also bounds it in scripts that have no spaces."""
_PATH = re.compile(r"[\w./][^:]*$|https?://")
# A way up or to the root, and then a path in which a URL parser would change nothing.
_PLAIN_PATH = re.compile(r"(/|(?:\.\./){0,20})((?:[\w-][\w.-]*+/)*+(?:[\w-][\w.-]*+|(?<=\w/)))", re.ASCII)
_VIEWER = re.compile(r"(?:/viewer\.(?:html|php)|//docs\.google\.com/viewer)\?(?:[^#]*?&)?(?:file|url)=([^&]+)")

_Rank = tuple[bool, bool, bool, int]


class LinkResolver(dict[str, str | None]):
    """The absolute form of each URL on one page, worked out when first asked for."""

    def __init__(self, base: str) -> None:
        self._base = base
        path = base.partition("?")[0]
        self._folder = path[: path.rfind("/") + 1] if path.count("/") > 2 else base

    def __missing__(self, href: str) -> str | None:
        if plain := _PLAIN_PATH.fullmatch(href):
            folder = _resolve_in_folder(plain[1] or "./", self._folder)
            url = folder + plain[2] if folder and len(folder) + len(plain[2]) <= MAX_URL_LENGTH else None
        elif len(href) < 200 and _PATH.match(href):
            url = _resolve_in_folder(href, self._folder)
        else:
            url = resolve(href, self._base) if href.strip() else None
        self[href] = url
        return url


# The pages of one folder share most of their links, and the page's own name plays no part in resolving a path.
_resolve_in_folder = lru_cache(maxsize=4096)(resolve)


def find_links(layout: Layout, main: list[Line], base: str) -> dict[str, Link]:
    in_main = _in_main(layout, main)
    resolver = LinkResolver(base)
    best: dict[str, tuple[_Rank, Anchor]] = {}
    followed: set[str] = set()
    redirects: set[str] = set()
    for anchor in layout.anchors:
        href, _, fragment = (anchor.href or _embedded(anchor)).partition("#")
        if not (url := resolver[href]):
            continue
        url = ("viewer" in url and viewed_file(url)) or url
        if not anchor.relation or "nofollow" not in anchor.relation.lower():
            followed.add(url)
        if "mw-redirect" in anchor.classes:
            redirects.add(url)
        # The anchor of a link to a fragment names a part of the page, so it tells less than one to the whole.
        length = len(anchor.text)
        rank = (length > 0, in_main[anchor.line] and not anchor.box.dropped, not fragment, length)
        if url not in best or rank > best[url][0]:
            best[url] = (rank, anchor)
            if len(best) == MAX_LINKS:
                break
    text, offsets = "".join(layout.pieces), array("L", accumulate(map(len, layout.pieces), initial=0))
    return {
        url: Link(
            url,
            _label(anchor),
            _context(text, offsets[anchor.start], offsets[anchor.end]),
            "page" if anchor.node.tag in ("a", "area") else "embed",
            rank[1],
            url not in followed,
            url in redirects,
        )
        for url, (rank, anchor) in best.items()
    }


def viewed_file(url: str) -> str | None:
    """The file that a viewer such as PDF.js shows, if `url` is a viewer's. Without scripts the viewer is empty."""
    found = _VIEWER.search(url)
    return resolve(file, url) if found and re.search(r"[/.]", file := unquote(found[1])) else None


def _embedded(anchor: Anchor) -> str:
    if anchor.node.tag == "a":
        return ""
    attributes = anchor.node.attributes
    return attributes.get("data-src") or attributes.get("src") or attributes.get("data") or ""


def _in_main(layout: Layout, main: list[Line]) -> list[bool]:
    """For each line and the place after the last, whether it is within the reach of the main text."""
    if not main:
        return [True] * (len(layout.lines) + 1)
    first, last = main[0].start, main[-1].start
    flags = [first <= line.start <= last for line in layout.lines]
    # A link without text belongs to the line after it, which may be the first past the main text.
    return [*flags, flags[-1]]


def _label(anchor: Anchor) -> str:
    text = normalise_line(anchor.text[: MAX_ANCHOR_CHARACTERS * 10])
    if not text:
        attributes = anchor.node.attributes
        image = anchor.node.css_first("img[alt]:not([alt='']), img[title]")
        labels = [image.attrs.get("alt"), image.attrs.get("title")] if image else []
        labels += [attributes.get(name) for name in ("alt", "aria-label", "title")]
        text = normalise_line(next(filter(None, labels), ""))
    return text[:MAX_ANCHOR_CHARACTERS]


def _context(text: str, start: int, end: int) -> str:
    before = " ".join(text[start - _SIDE if start > _SIDE else 0 : start].split()[-CONTEXT_WORDS:])
    after = " ".join(text[end : end + _SIDE].split()[:CONTEXT_WORDS])
    context = f"{before} {after}".strip()
    return context if context.isprintable() else normalise_line(context)
