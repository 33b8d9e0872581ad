"""What a page declares about itself in its title, meta and link elements."""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from truffler.reading.html.layout import normalise_line
from truffler.reading.html.limits import MAX_LINKS
from truffler.reading.html.links import viewed_file
from truffler.types.reading import Link
from truffler.web.urls import resolve

MAX_VALUE_CHARACTERS = 5000
MAX_REDIRECT_DELAY = 10
"""Seconds. A page that waits longer is meant to be read first, so its target is only a link."""

_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")
_REFRESH = re.compile(r"""\s*([\d.]+)\s*[;,\s]\s*+(?:url\s*=\s*)?+(?:"([^"]*)|'([^']*)|(.+))""", re.I)
_NUMBERED = re.compile(r"(?:[?&]\w+=|/node/)\d+$")
_FIRST_SCRIPTS = 5
_DIRECTIVE = re.compile(r"[a-z][a-z_-]*(?:\s*:\s*[^\s,;]+)?")


@dataclass(slots=True)
class Head:
    base: str
    title: str = ""
    language: str = ""
    meta: dict[str, list[str]] = field(default_factory=dict)
    """The values of the meta elements, by lower-case name."""
    relations: list[tuple[list[str], dict[str, str | None]]] = field(default_factory=list)
    """The `rel` words and the attributes of each link element."""
    scripts: list[LexborNode] = field(default_factory=list)

    def first(self, *names: str) -> str:
        return next((self.meta[name][0] for name in names if name in self.meta), "")

    def related(self, relation: str) -> str | None:
        hrefs = (attributes.get("href") for words, attributes in self.relations if relation in words)
        return next((resolve(href, self.base) for href in hrefs if href), None)

    def aliases(self) -> tuple[str, ...]:
        """A shortlink counts only with the page's number in it, since some themes give every page the site's own."""
        short = self.related("shortlink")
        return tuple(filter(None, (short if _NUMBERED.search(short or "") else None, self.related("amphtml"))))

    def is_wiki_redirect(self) -> bool:
        """MediaWiki answers a redirect with the target's page, and has a script correct the address bar."""
        return any('"wgInternalRedirectTargetUrl"' in script.text() for script in self.scripts[:_FIRST_SCRIPTS])

    def links(self) -> list[Link]:
        """Feeds, the next page, translations, and the full text that a repository's record points to."""
        found = []
        for words, attributes in self.relations[:MAX_LINKS]:
            is_feed = "alternate" in words and (attributes.get("type") or "").lower().startswith(_FEED_TYPES)
            is_page = "next" in words or ("alternate" in words and "hreflang" in attributes)
            if (is_feed or is_page) and (url := resolve(attributes.get("href") or "", self.base)):
                found.append(
                    Link(url, normalise_line(attributes.get("title") or ""), "", "feed" if is_feed else "page", False)
                )
        if url := self.full_text():
            found.append(Link(url, self.first("citation_title") or self.title))
        return found

    def full_text(self) -> str | None:
        paper = self.first("citation_pdf_url", "eprints.document_url", "bepress_citation_pdf_url")
        url = resolve(paper, self.base) if paper else None
        return url and (viewed_file(url) or url)

    def is_wiki(self) -> bool:
        return self.first("generator").startswith(("MediaWiki", "DokuWiki"))

    def refresh(self) -> tuple[str | None, bool]:
        """Where a meta refresh leads, and whether it is prompt enough to be a redirect."""
        if found := _REFRESH.match(self.first("refresh")):
            delay, href = found[1].partition(".")[0], found[2] or found[3] or found[4]
            if href:
                return resolve(href, self.base), len(delay) < 9 and int(delay or 0) <= MAX_REDIRECT_DELAY
        return None, False

    def robots(self) -> frozenset[str]:
        stated = ",".join(self.meta.get("robots", []) + self.meta.get("truffler", [])).lower()
        directives = {found.replace(" ", "") for found in _DIRECTIVE.findall(stated)}
        if "none" in directives:
            directives |= {"noindex", "nofollow"}
        if self.first("tdm-reservation") == "1":
            directives.add("tdm-reservation")
        return frozenset(directives - {"all", "follow", "index", "none"})


def read_head(tree: LexborHTMLParser, root: LexborNode, url: str) -> Head:
    """Looks through the whole page, since one stray element in the head moves the rest of it into the body."""
    head, has_base = Head(url), False
    for node in tree.css("meta, link, script, title, base"):
        tag, attributes = node.tag, node.attributes
        if tag == "meta":
            _add_meta(head, node, attributes)
        elif tag == "link":
            head.relations.append(((attributes.get("rel") or "").lower().split(), attributes))
        elif tag == "script":
            head.scripts.append(node)
        elif tag == "title" and not head.title and not _is_inside(node, "svg"):
            head.title = normalise_line(node.text())[:MAX_VALUE_CHARACTERS]
        elif tag == "base" and not has_base and (href := attributes.get("href")):
            head.base, has_base = resolve(href, url) or url, True
    declared = root.attrs.get("lang") or root.attrs.get("xml:lang")
    head.language = declared or head.first("content-language", "dc.language", "og:locale")
    return head


def _add_meta(head: Head, node: LexborNode, attributes: dict[str, str | None]) -> None:
    if not (value := normalise_line(attributes.get("content") or "")[:MAX_VALUE_CHARACTERS]):
        return
    names = ((attributes.get(key) or "").strip().lower() for key in ("name", "property", "http-equiv", "itemprop"))
    for name in dict.fromkeys(filter(None, names)):
        # A refresh in noscript leads to a "please turn on JavaScript" page, away from content that is there.
        if name != "refresh" or ("http-equiv" in attributes and not _is_inside(node, "noscript")):
            head.meta.setdefault(name, []).append(value)


def _is_inside(node: LexborNode, tag: str) -> bool:
    parent = node.parent
    for _ in range(4):
        if parent is None or parent.tag == tag:
            return parent is not None
        parent = parent.parent
    return False
