"""The HTTP header `Link` (RFC 8288), by which a PDF or another file names its canonical URL."""

import re

from truffler.types.outcome import Fetched
from truffler.web.urls import resolve

_CANONICAL = re.compile(r"""<([^<>]*)>[^<]*?;\s*rel\s*=\s*["']?canonical\b""", re.IGNORECASE)


def canonical(reply: Fetched) -> str | None:
    found = _CANONICAL.search(",".join(reply.all_headers("Link")))
    return resolve(found[1], reply.url) if found else None
