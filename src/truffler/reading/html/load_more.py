"""Finds the addresses that "load more" buttons name in their attributes, for a script to fetch.

Buttons that delete, vote or buy name addresses in the same way, so one counts only if it shows that it pages.
"""

import re

from selectolax.lexbor import LexborHTMLParser

from truffler.reading.html.layout import normalise_line
from truffler.types.reading import Link
from truffler.web.urls import origin, resolve

_MOST_ELEMENTS = 500
_MOST_NAMES = 20
_DATA_ATTRIBUTE = re.compile(rb"data-[a-z-]{3,30}(?==)")
_HOLDS_URL = re.compile(r"url|href|link|next|more|endpoint")
_IN_SCRIPT = re.compile(r"""(?:location(?:\.href)?\s*=|\b(?:fetch|load\w*|get|assign)\s*\()\s*["']([^"'\s]+)["']""")
_IS_URL = re.compile(r"(?:https?://|\.{0,2}/|\?|[\w.-]+[/?])[^\s{}<>]*")
_PAGING_URL = re.compile(
    r"[?&](?:[\w-]*page[d_-]?(?:no|num\w*|token)?|pg|offset|start|skip|cursor|after|before)=[^&]|/page/\d", re.I
)
_PAGING_NAME = re.compile(r"(?:load|show|view|see)[-_ ]?more|more[-_]|next|older|infinite|paginat", re.I)
_CHANGES = re.compile(r"delete|remove|vote|like|cart|basket|subscribe|follow|share|log-?(?:in|out)", re.I)


def load_more_links(tree: LexborHTMLParser, source: bytes, base: str) -> list[Link]:
    """`source` is the page's bytes, which tell at little cost which attributes are worth looking for."""
    names = sorted(name for name in map(bytes.decode, set(_DATA_ATTRIBUTE.findall(source))) if _HOLDS_URL.search(name))
    names = names[:_MOST_NAMES] + [name for name in ("hx-get", "data-hx-get", "onclick") if name.encode() in source]
    links = []
    for node in tree.css(", ".join(f"[{name}]" for name in names))[:_MOST_ELEMENTS] if names else ():
        attributes = node.attributes
        if (attributes.get("data-method") or "get").lower() != "get":
            continue
        for name in names:
            value = (attributes.get(name) or "").strip()
            if name == "onclick":
                value = found[1] if (found := _IN_SCRIPT.search(value)) else ""
            if not _IS_URL.fullmatch(value):
                continue
            label = normalise_line(node.text())[:200] if node.tag in ("a", "button") else ""
            naming = f"{name} {attributes.get('class')} {attributes.get('id')} {label}"
            pages = _PAGING_URL.search(value) or _PAGING_NAME.search(naming)
            url = resolve(value, base) if pages and not _CHANGES.search(f"{value} {attributes.get('class')}") else None
            if url and origin(url) == origin(base):
                links.append(Link(url, label, nofollow="nofollow" in (attributes.get("rel") or "")))
    return links
