"""Sitemaps and feeds."""

import html
import re

from truffler.model.reading import Link, Original, Reading
from truffler.reading.encoding import decode_text


def read_listing(original: Original) -> Reading | None:
    root = re.search(rb"<(urlset|sitemapindex)\b", original.body[:1024])
    if not root:
        return None
    found = re.findall(r"<loc>\s*(http[^<\s]+)", decode_text(original.body, markup=True))
    links = [Link(html.unescape(url), kind="page" if root[1] == b"urlset" else "sitemap") for url in found]
    return Reading("sitemap", links=links)
