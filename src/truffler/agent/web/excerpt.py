"""What goes home of a page: all of its text and links if it may be wanted, else its opening and its best links."""

from __future__ import annotations

import heapq
import math
import re
from urllib.parse import unquote
from zlib import crc32

from ..errors import WireError
from ..html import MOST_LINES, MOST_LINKS, HtmlLink, HtmlPage, Line
from ..relevance import Relevance
from .dictionary_coding import CLOSE, OPEN

_OPENING_CHARACTERS = 250
_MOST_PROMISING = 150
_REMEMBERED_LINKS = 50_000
# A page that is mostly links is not kept, whatever it lists.
_LISTING_BIAS = -12.0
_USUAL_CHARACTERS = 8000
_META = re.compile(
    r"lang|canonical|description|robots|truffler|refresh|author|date|tdm-reservation|og:(?:description|site_name)"
    r"|(?:citation_|dc\.|dcterms\.|article:)[\w.]{1,40}"
)
_OPENING_META = ("lang", "robots", "truffler")
_TAGS = {"p": "p", "li": "-", "pre": "|"} | {f"h{n}": str(n) for n in range(1, 7)}
_KINDS = {"page": "p", "embed": "e", "feed": "f", "nofollow": "n"}
_RECORD = "\x1e"
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")


class ExcerptMaker:
    def __init__(self) -> None:
        self._sent: set[int] = set()

    def wants(self, page: HtmlPage, relevance: Relevance) -> bool:
        text = page.text
        anchored = sum(len(link.anchor) for link in page.links if link.line is not None)
        bias = _LISTING_BIAS * min(anchored / (len(text) + 500), 0.5)
        # A long page costs more to send in vain, and home can still ask for one that it misses.
        bias -= math.log(max(len(text) / _USUAL_CHARACTERS, 1))
        # Where a page sends its reader is for home to follow.
        return "refresh" in page.meta or relevance.wants(
            page.title, f"{page.meta.get('description', '')}\n{text}", bias
        )

    def whole(self, page: HtmlPage) -> HtmlPage:
        self._note(page.links)
        return page

    def opening(self, page: HtmlPage, relevance: Relevance, least: int) -> HtmlPage:
        """Besides the promising links it has the `least` best of the others that are new, to keep the crawl going."""
        is_contents = relevance.wants(page.title, page.text)
        links = [link for link in page.links if link.kind != "nofollow"]
        odds = {link: relevance.odds("", f"{link.anchor} {_words_of(link.url)}") for link in links}
        promising = [link for link in links if relevance.is_enough(odds[link]) or is_contents or link.kind != "page"]
        chosen = set(heapq.nlargest(_MOST_PROMISING, promising, key=odds.__getitem__))
        others = [link for link in links if link not in chosen and _key(link) not in self._sent]
        chosen.update(heapq.nlargest(least, others, key=lambda link: (odds[link], -link.url.count("/"))))
        links = [link._replace(line=None if link.line is None else 0) for link in links if link in chosen]
        self._note(links)
        meta = {name: page.meta[name] for name in _OPENING_META if name in page.meta}
        return HtmlPage(page.title[:200], [Line("p", " ".join(page.text[:_OPENING_CHARACTERS].split()))], links, meta)

    def _note(self, links: list[HtmlLink]) -> None:
        if len(self._sent) > _REMEMBERED_LINKS:
            self._sent.clear()
        self._sent.update(map(_key, links))


def to_text(page: HtmlPage) -> str:
    """A record for each part, marked by its first character. A link follows the line in which it stands."""
    links: dict[int | None, list[str]] = {}
    for link in page.links:
        links.setdefault(link.line, []).append(f"{OPEN}{_KINDS[link.kind]}{link.url}\t{link.anchor}{CLOSE}")
    records = [f"M{name} {value}" for name, value in page.meta.items() if value and _META.fullmatch(name)]
    records += [*links.get(None, ()), f"T{page.title}"]
    for number, line in enumerate(page.lines):
        records += [_TAGS[line.tag] + line.text, *links.get(number, ())]
    return _RECORD.join(record.replace(_RECORD, " ") for record in records)


def from_text(text: str) -> HtmlPage:
    page = HtmlPage()
    tags, kinds = ({mark: name for name, mark in marks.items()} for marks in (_TAGS, _KINDS))
    if text.count(_RECORD) > 2 * (MOST_LINES + MOST_LINKS):
        raise WireError("a page has too many parts")
    for record in text.split(_RECORD):
        mark, rest = record[:1], record[1:]
        if mark == OPEN and rest[:1] in kinds:
            url, _, anchor = rest[1:-1].partition("\t")
            page.links.append(HtmlLink(url, anchor, kinds[rest[0]], len(page.lines) - 1 if page.lines else None))
        elif mark in tags:
            page.lines.append(Line(tags[mark], rest))
        elif mark == "T":
            page.title = rest
        elif mark == "M" and _META.fullmatch(name := rest.partition(" ")[0]):
            page.meta[name] = rest[len(name) + 1 :]
        else:
            raise WireError("a page has a part of an unknown kind")
    return page


def _words_of(url: str) -> str:
    return _WORD_BOUNDARY.sub(" ", unquote(url.split("/", 3)[-1][-150:]))


def _key(link: HtmlLink) -> int:
    return crc32(link.url.encode(errors="replace"))
