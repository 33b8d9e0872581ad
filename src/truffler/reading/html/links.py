"""A page's links, each address once, with the words that tell most about it."""

from itertools import accumulate

from truffler.model.reading import Link
from truffler.reading.html.layout import Anchor, Layout, Line, tidy
from truffler.reading.html.limits import MAX_LINKS
from truffler.web.urls import resolve

CONTEXT_WORDS = 10
MAX_ANCHOR_CHARACTERS = 300

_SIDE = 100
"""Characters of context on one side, which also bounds it in scripts that have no spaces."""
_ADDRESS_IN = {"a": "href", "area": "href", "embed": "src", "frame": "src", "iframe": "src", "object": "data"}

_Rank = tuple[bool, bool, bool, int]


def find_links(layout: Layout, main: list[Line], base: str) -> dict[str, Link]:
    in_main = _in_main(layout, main)
    resolved: dict[str, str | None] = {}
    best: dict[str, tuple[_Rank, Anchor]] = {}
    followed: set[str] = set()
    for anchor in layout.anchors:
        attributes = anchor.node.attributes
        written = attributes.get(_ADDRESS_IN[anchor.node.tag or "a"]) or attributes.get("data-src") or ""
        address, _, fragment = written.partition("#")
        if address not in resolved:
            resolved[address] = resolve(address, base) if address.strip() and len(best) < MAX_LINKS else None
        if not (url := resolved[address]):
            continue
        if "nofollow" not in (attributes.get("rel") or "").lower():
            followed.add(url)
        # The anchor of a link to a fragment names a part of the page, so it tells less than one to the whole.
        length = len(anchor.text.strip())
        rank = (length > 0, in_main[anchor.line] and not anchor.box.dropped, not fragment, min(length, 60))
        if url not in best or rank > best[url][0]:
            best[url] = (rank, anchor)
    text, offsets = "".join(layout.pieces), [0, *accumulate(map(len, layout.pieces))]
    return {
        url: Link(
            url,
            _label(anchor),
            _context(text, offsets[anchor.start], offsets[anchor.end]),
            "page" if anchor.node.tag in ("a", "area") else "embed",
            in_main=rank[1],
            nofollow=url not in followed,
        )
        for url, (rank, anchor) in best.items()
    }


def _in_main(layout: Layout, main: list[Line]) -> list[bool]:
    """For each line and the place after the last, whether it is within the reach of the main text."""
    if not main:
        return [True] * (len(layout.lines) + 1)
    first, last = main[0].start, main[-1].start
    flags = [first <= line.start <= last for line in layout.lines]
    # A link without text belongs to the line after it, which may be the first past the main text.
    return [*flags, flags[-1]]


def _label(anchor: Anchor) -> str:
    text = tidy(anchor.text[: MAX_ANCHOR_CHARACTERS * 10])
    if not text:
        attributes = anchor.node.attributes
        image = anchor.node.css_first("img[alt]:not([alt='']), img[title]")
        labels = [image.attrs.get("alt"), image.attrs.get("title")] if image else []
        labels += [attributes.get(name) for name in ("alt", "aria-label", "title")]
        text = tidy(next(filter(None, labels), ""))
    return text[:MAX_ANCHOR_CHARACTERS]


def _context(text: str, start: int, end: int) -> str:
    before = " ".join(text[max(start - 2 * _SIDE, 0) : start].rsplit(None, CONTEXT_WORDS)[-CONTEXT_WORDS:])
    after = " ".join(text[end : end + 2 * _SIDE].split(None, CONTEXT_WORDS)[:CONTEXT_WORDS])
    context = f"{before[-_SIDE:]} {after[:_SIDE]}".strip()
    return context if context.isprintable() else tidy(context)
