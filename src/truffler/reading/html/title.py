"""A page's title, without the name of its site."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from truffler.reading.html.head import MAX_VALUE_CHARACTERS, Head
from truffler.reading.html.hints import Hint
from truffler.reading.html.layout import Box, Layout

# Any signs between spaces, and those that part a title without spaces.
_SEPARATOR = re.compile(r"\s++[^\w\s&+=\"'“”‘’(\[.,;!?…]{1,3}\s++|\s*+[|｜]\s*+|[:：]\s++|(?<=[^\x00-\u2e7f])[-_－：]")
_IN_BRACKETS = re.compile(r"(.+) [\[(]([^\[\]()]+)[\])]")
_HOME_LINKS = 'a[href="/"], a[rel~=home]'
_MOST_HEADINGS = 10
_MOST_PARTS = 12


def page_title(head: Head, layout: Layout, url: str) -> str:
    """A part of the title goes only on evidence: the headline is the rest, or the page names its site so elsewhere."""
    if cited := head.first("citation_title"):
        return cited
    title = head.title or head.first("og:title", "dc.title")
    generator = head.first("generator").lower()
    bracketed = _IN_BRACKETS.fullmatch(title[:500])
    if bracketed and generator.startswith("javadoc"):
        return bracketed[1]
    headings = [box for box in layout.boxes if box.tag in ("h1", "h2") and box.end > box.start][:_MOST_HEADINGS]
    texts = {box: layout.lines[box.start].text[:MAX_VALUE_CHARACTERS] for box in headings}
    if not title or generator.startswith("dokuwiki"):  # DokuWiki's title is the page's file name
        sites = _stated_names(head) - {""}
        tops = sorted((box for box in headings if box.tag == "h1" and _key(texts[box]) not in sites), key=_is_banner)
        if tops:
            return texts[tops[0]]
    cuts = [(title[: found.start()], title[found.end() :]) for found in _SEPARATOR.finditer(title[:500])][:_MOST_PARTS]
    if bracketed and _key(bracketed[2]) in _stated_names(head):
        return bracketed[1]
    if not cuts or _key(title) in map(_key, texts.values()):
        return title
    return _own_part(title, cuts, head, layout, texts, url)


def _own_part(
    title: str, cuts: list[tuple[str, str]], head: Head, layout: Layout, texts: dict[Box, str], url: str
) -> str:
    sites = _stated_names(head) - {""}
    cuts = [(before, after) for before, after in cuts if _key(before) and _key(after)]
    own = {_key(text) for box, text in texts.items() if box.tag == "h1" and not _is_banner(box)} - sites
    own = (own or {_key(text) for box, text in texts.items() if not _is_banner(box)}) - sites
    for before, after in cuts[::-1]:
        # What follows a colon is more often a subtitle than a site.
        if _key(before) in own and not title.startswith(":", len(before)):
            return before
        if _key(after) in own and _key(before) not in own and title[len(before) :].lstrip()[0] not in "-–—":
            return after if not title.startswith(":", len(before)) or _key(before) in sites else title
    parts = urlsplit(url)
    sites |= set(_host_names(parts.hostname or ""))
    sites |= {_key(link.text()) for link in layout.boxes[0].node.css(_HOME_LINKS)[:10]}
    sites |= {_key(text) for box, text in texts.items() if box.tag == "h1" and _is_banner(box)}
    is_home = bool(url) and parts.path in ("", "/") and not parts.query
    for before, after in cuts:
        if _key(after) in sites:
            return before
    for before, after in cuts:
        if _key(before) in sites and not is_home:
            return after
    shared = _key(head.first("og:title"))
    return next((before for before, _ in cuts if _key(before) == shared), title)


def _stated_names(head: Head) -> set[str]:
    """The site's name as its meta tags, its search description and its feeds give it."""
    names = [head.first(name) for name in ("og:site_name", "application-name", "apple-mobile-web-app-title")]
    for words, attributes in head.relations[:100]:
        if (name := attributes.get("title")) and "search" in words:
            names += [name, name.rpartition(" (")[0]]
        elif name and "alternate" in words and " » " in name:
            names.append(name.partition(" » ")[0])
    return set(map(_key, names))


def _host_names(host: str) -> Iterator[str]:
    labels = host.removeprefix("www.").split(".")
    for name in ("".join(labels), *labels[:-1]):
        yield from (_key(name), f"the{_key(name)}")


def _is_banner(heading: Box) -> bool:
    """Whether a heading is the site's name at the top of every page: it leads home, or is in the site's own header."""
    if heading.node.css_first(_HOME_LINKS):
        return True
    box: Box | None = heading
    is_outside = False
    while box and box.hint not in (Hint.MAIN, Hint.BODY) and box.tag != "article":
        is_outside = is_outside or box.hint >= Hint.BOILERPLATE or (box.tag == "header" and _has_menu(box))
        box = box.parent
    return is_outside and box is None


def _has_menu(header: Box) -> bool:
    return header.node.css_first("nav") is not None


def _key(text: str) -> str:
    return re.sub(r"[\W_]+", "", text[:500]).casefold()
