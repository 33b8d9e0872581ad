"""Digests as an Atom feed (RFC 4287), with an entry for each."""

from collections.abc import Iterator, Sequence
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from lxml import etree, html
from lxml.builder import ElementMaker
from lxml.html.builder import DEL, DIV, H2, INS, LI, UL, A, P

from truffler.export.records import printable
from truffler.types.digest import Digest, News
from truffler.watching.wording import Sender, headline, sections

MEDIA_TYPE = "application/atom+xml"
ENTRIES = 30

_NAMESPACE = "http://www.w3.org/2005/Atom"
_ATOM = ElementMaker(namespace=_NAMESPACE, nsmap={None: _NAMESPACE})
_SHOWN = 100


def feed(sender: Sender, digests: Sequence[Digest]) -> bytes:
    """`digests` come newest first, and are already redacted."""
    root = _ATOM.feed(
        _ATOM.id(uuid5(NAMESPACE_URL, sender.url or f"truffler:{printable(sender.name)}").urn),
        _ATOM.title(printable(f"{sender.name}: what is new")),
        _ATOM.updated(digests[0].ended_at if digests else "1970-01-01T00:00:00Z"),
        _ATOM.author(_ATOM.name("truffler")),
        *_link(sender.url and f"{sender.url}/watch"),
        *(_entry(sender, digest) for digest in digests),
    )
    return bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True))


def _entry(sender: Sender, digest: Digest) -> Any:
    return _ATOM.entry(
        _ATOM.id(f"urn:uuid:{digest.uuid}"),
        _ATOM.title(printable(f"{sender.name}: {headline(digest)}")),
        _ATOM.updated(digest.ended_at),
        *_link(sender.digest_url(digest)),
        _ATOM.content(html.tostring(DIV(*_blocks(sender, digest)), encoding="unicode"), type="html"),
    )


def _link(url: str | None) -> list[Any]:
    return [_ATOM.link(href=url)] if url else []


def _blocks(sender: Sender, digest: Digest) -> Iterator[Any]:
    for heading, found in sections(digest):
        yield H2(printable(heading))
        yield UL(*(_item(sender, news) for news in found[:_SHOWN]))
        if len(found) > _SHOWN:
            yield P(f"And {len(found) - _SHOWN:,} more.")
    if digest.unreadable:
        yield H2("Could not be read")
        yield UL(*(LI(printable(f"{site}: {reason}")) for site, reason in digest.unreadable.items()))


def _item(sender: Sender, news: News) -> Any:
    title, history = printable(news.title or news.url), sender.history_url(news)
    return LI(
        A(title, href=printable(news.url)) if news.url.startswith(("http://", "https://")) else title,
        "" if news.score is None else f" ({news.score:.2f})",
        *([" · ", A("history", href=history)] if history else []),
        *([P(printable(news.sentence))] if news.sentence else []),
        *(P("Added: ", INS(printable(text))) for text in news.added),
        *(P("Removed: ", DEL(printable(text))) for text in news.removed),
    )
