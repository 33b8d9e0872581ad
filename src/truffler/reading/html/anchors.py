"""Finds the fragment that a link to a heading needs. It is always an id or a name that the page has."""

from itertools import islice

from selectolax.lexbor import LexborNode

from truffler.reading.html.layout import Box

_MOST_WRAPPERS = 6
_MOST_INNER = 20


def anchor_of(heading: Box) -> str:
    """The heading's id, one inside it, that of the section that it opens, or that of an empty element just before."""
    if own := heading.node.id:
        return own
    # DocBook numbers its index entries anew in each edition, while a section's id lasts.
    for inner in islice(heading.node.traverse(), 1, _MOST_INNER):
        if inner.tag in ("a", "span") and (name := _name(inner)) and inner.attrs.get("class") != "indexterm":
            return name
    opened = [heading]
    while (outer := opened[-1].parent) and outer.start == heading.start and len(opened) < _MOST_WRAPPERS:
        if outer.node.id:
            return outer.node.id
        opened.append(outer)
    return next(filter(None, (_marker_before(box.node) for box in opened)), "")


def _marker_before(node: LexborNode) -> str:
    before = node.prev
    for _ in range(4):
        if before is None or (before.text() or "").strip():
            break
        if before.tag in ("a", "span", "p", "div") and (marker := before.css_first("[id], a[name]")):
            return _name(marker)
        before = before.prev
    return ""


def _name(node: LexborNode) -> str:
    return node.id or node.attrs.sget("name")
