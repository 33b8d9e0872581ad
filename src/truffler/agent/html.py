"""A page's title, main text and links, read in one pass without a tree. It is rougher than the reading at home."""

from __future__ import annotations

import codecs
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import urljoin

MOST_BYTES, MOST_CHARACTERS, MOST_LINES, MOST_LINKS = 4_000_000, 500_000, 15_000, 6000
"""What lies past these is not read."""

_DEEPEST, _LONGEST_VALUE, _CHUNK = 400, 2000, 16_384
_VOID = {"area", "base", "br", "col", "embed", "frame", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_INVISIBLE = {"script", "style", "template", "svg", "select", "textarea", "button", "iframe", "title"}
_KEPT_BLOCKS = {"h1", "h2", "h3", "h4", "h5", "h6", "li", "pre"}
_BLOCKS = _KEPT_BLOCKS | set(
    """address article aside blockquote body br caption center dd details div dl dt fieldset figcaption figure footer
    form header hr main nav ol p section summary table tr ul""".split()  # noqa: SIM905
)
_IMPLICITLY_CLOSED = {"a", "p", "li", "dd", "dt", "td", "th", "tr", "option"}
_MENU_TAGS = {"aside", "dialog", "footer", "menu", "nav", "noscript"}
_MENU_ROLES = {"banner", "complementary", "contentinfo", "dialog", "menu", "menubar", "navigation", "search", "tablist"}
_MENU_NAMES = re.compile(
    r"(?<![a-z])(?:ads?|banner|breadcrumbs?|comments|cookies?|footer|masthead|menu|modal|nav(?:bar|box|igation|header"
    r"|footer)?|newsletter|pagination|share|sidebar|skip|social|toolbar)(?![a-z])"
)
_LINK_ATTRIBUTES = {"a": "href", "area": "href", "iframe": "src", "frame": "src", "embed": "src", "object": "data"}
_VALUE = re.compile(r"""=+\s*(?:"[^"]*"?|'[^']*'?|[^\s>]*)""")
_DECLARED_WITHIN = 16_384
_CHARSET = re.compile(rb"""charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_META = re.compile(rb"<meta\s[^<>]{0,500}", re.IGNORECASE)
_BROWSER_CODECS = {"iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932", "utf-8": "utf-8-sig"}
_CONTROLS = re.compile("[\0-\x08\x0b\x0e-\x1f]")


class Line(NamedTuple):
    tag: str
    """h1 to h6, li, pre, or p for any other."""
    text: str


class HtmlLink(NamedTuple):
    url: str
    anchor: str
    kind: str
    """page, embed, feed or nofollow."""
    line: int | None
    """Where in the main text it stands. None for a link in a menu."""


@dataclass
class HtmlPage:
    title: str = ""
    lines: list[Line] = field(default_factory=list)
    links: list[HtmlLink] = field(default_factory=list)
    """Each address once. Relative addresses are left out if the page's own is not known."""
    meta: dict[str, str] = field(default_factory=dict)
    """The meta elements by lower-case name, and also "lang" and "canonical"."""
    is_cut: bool = False
    """It was not read to its end."""

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


def read_html(body: bytes, url: str = "", content_type: str = "") -> HtmlPage:
    parser = _Parser()
    decoder = codecs.getincrementaldecoder(_declared_codec(body, content_type))("replace")
    # The standard parser gives up on some malformed declarations. What came before is still the page.
    is_cut = True
    with suppress(AssertionError, ValueError):
        for start in range(0, min(len(body), MOST_BYTES), _CHUNK):
            parser.feed(_CONTROLS.sub("", decoder.decode(body[start : start + _CHUNK])))
            if parser.is_full or (not parser.cdata_elem and _is_endless(parser.rawdata)):
                break
        else:
            is_cut = len(body) > MOST_BYTES
        # Newer parsers put off what follows a long tag until as much again has come.
        parser.feed(" " * len(parser.rawdata) * (not is_cut))
        if not parser.rawdata.startswith("<"):
            parser.close()
    return replace(parser.page(url), is_cut=is_cut or parser.is_full)


def _declared_codec(body: bytes, content_type: str) -> str:
    """The codec for the charset that the header or a meta element declares, or else UTF-8."""
    for declaration in (content_type.encode(errors="replace"), *_META.findall(body[:_DECLARED_WITHIN])):
        if found := _CHARSET.search(declaration):
            with suppress(LookupError, ValueError):
                name = codecs.lookup(found[1].decode()).name
                # Python also has codecs that are no charsets, such as rot13.
                if b"<a>".decode(name, "replace") == "<a>":
                    return _BROWSER_CODECS.get(name, name)
    return "utf-8-sig"


def _is_endless(pending: str) -> bool:
    """An unfinished tag is searched again with each chunk, and each of its attributes costs the parser a kilobyte."""
    return len(pending) > 64 * _CHUNK or (pending[1:2].isalpha() and len(_VALUE.sub("=", pending)) > _CHUNK // 4)


def resolve(address: str, base: str) -> str | None:
    try:
        url = urljoin(base, address.strip().replace("\n", "").replace("\t", "").replace("\r", "")).partition("#")[0]
    except ValueError:
        return None
    return url if len(url) <= _LONGEST_VALUE and url.lower().startswith(("http://", "https://")) else None


class _Context(NamedTuple):
    """An open element, and what it and those around it say of their text."""

    tag: str = ""
    block: str = "p"
    in_main: bool = False
    in_menu: bool = False
    named_menu: bool = False
    invisible: bool = False


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._open = [_Context()]
        self._counts: Counter[str] = Counter()
        self._pieces: list[str] = []
        self._context = _Context()
        self._lines: list[tuple[str, _Context]] = []
        self._links: list[tuple[str, list[str], str, int, _Context]] = []
        self._anchor: list[str] | None = None
        self._title, self._base, self._size = "", "", 0
        self._meta: dict[str, str] = {}

    @property
    def is_full(self) -> bool:
        return self._size > MOST_CHARACTERS or len(self._lines) > MOST_LINES or len(self._links) >= MOST_LINKS

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: (value or "")[: _LONGEST_VALUE + 1] for name, value in reversed(attrs)}
        if tag in _IMPLICITLY_CLOSED and self._open[-1].tag == tag:
            self.handle_endtag(tag)
        self._break_line(tag)
        self._note_links_and_meta(tag, values)
        if tag not in _VOID and len(self._open) < _DEEPEST:
            self._open.append(_within(self._open[-1], tag, values))
            self._counts[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        if tag == "a":
            self._anchor = None
        self._break_line(tag)
        while self._counts[tag] and tag not in ("body", "html"):
            self._counts[(closed := self._open.pop().tag)] -= 1
            if closed == tag:
                break

    def handle_data(self, data: str) -> None:
        context = self._open[-1]
        if context.tag == "title" and not self._counts["svg"]:
            self._title = (self._title + data)[:_LONGEST_VALUE]
        elif not context.invisible and (self._pieces or not data.isspace()):
            self._context = self._context if self._pieces else context
            self._pieces.append(data)
            self._size += len(data)
            if self._anchor is not None and len(self._anchor) < 20:
                self._anchor.append(data)

    def page(self, url: str) -> HtmlPage:
        self._break_line("p")
        base = resolve(self._base, url) or url
        has_main = any(context.in_main and not context.in_menu for _, context in self._lines)

        def size(trusts_names: bool) -> int:
            return sum(len(text) for text, context in self._lines if _is_content(context, has_main, trusts_names))

        # A box with most of the text holds the content, whatever it is called ("with-sidebar").
        trusts_names = size(True) >= 0.3 * size(False)
        chosen = [n for n, (_, context) in enumerate(self._lines) if _is_content(context, has_main, trusts_names)]
        numbers = {old: new for new, old in enumerate(chosen)}
        targets = {address: resolve(address, base) for address in {link[0] for link in self._links}}
        links: dict[str, HtmlLink] = {}
        for address, pieces, kind, line, context in self._links:
            if target := targets[address]:
                number = numbers.get(line) if kind != "feed" and _is_content(context, has_main, trusts_names) else None
                link = HtmlLink(target, " ".join("".join(pieces).split())[:200], kind, number)
                links[target] = max(links.get(target, link), link, key=_link_quality)
        lines = [Line(self._lines[n][1].block, self._lines[n][0]) for n in chosen]
        if canonical := self._meta.get("canonical"):
            self._meta["canonical"] = resolve(canonical, base) or ""
        title = " ".join(self._title.split()) or next((line.text[:300] for line in lines if line.tag == "h1"), "")
        return HtmlPage(title, lines, list(links.values()), self._meta)

    def _break_line(self, tag: str) -> None:
        """Keeps apart what stands on either side of `tag`."""
        if self._pieces and tag in ("td", "th"):
            self._pieces.append(" ")
        elif self._pieces and tag in _BLOCKS:
            text = "".join(self._pieces)
            self._lines.append(
                (text.rstrip() if self._context.block == "pre" else " ".join(text.split()), self._context)
            )
            self._pieces.clear()

    def _note_links_and_meta(self, tag: str, values: dict[str, str]) -> None:
        relations = values.get("rel", "").lower().split()
        if tag in _LINK_ATTRIBUTES and (address := values.get(_LINK_ATTRIBUTES[tag], "").partition("#")[0]):
            kind = "nofollow" if "nofollow" in relations else "page" if tag in ("a", "area") else "embed"
            pieces = self._link(address, kind, values.get("alt", ""))
            self._anchor = pieces if tag == "a" else self._anchor
        elif tag == "img" and self._anchor == []:
            self._anchor.append(values.get("alt", "") + " ")
        elif tag == "link" and "canonical" in relations:
            self._meta.setdefault("canonical", values.get("href", ""))
        elif tag == "link" and "alternate" in relations and re.search("rss|atom", values.get("type", "")):
            self._link(values.get("href", ""), "feed", values.get("title", ""))
        elif tag == "link" and "next" in relations:
            self._link(values.get("href", ""), "page", values.get("title", ""))
        elif tag == "meta" and len(self._meta) < 100 and not self._counts["noscript"]:
            name = (values.get("name") or values.get("property") or values.get("http-equiv", "")).strip().lower()
            before = f"{self._meta[name]}," if name in ("robots", "truffler") and name in self._meta else ""
            self._meta[name] = (before + " ".join(values.get("content", "").split()))[:_LONGEST_VALUE]
            if name == "citation_pdf_url":
                self._link(self._meta[name], "embed", self._title)
        elif tag == "base":
            self._base = self._base or values.get("href", "")
        elif tag == "html" and "lang" in values:
            self._meta["lang"] = values["lang"]

    def _link(self, address: str, kind: str, label: str) -> list[str]:
        pieces = [label] if label else []
        if len(self._links) < MOST_LINKS:
            self._links.append((address, pieces, kind, len(self._lines), self._open[-1]))
            self._size += len(address) // 4
        return pieces


def _within(outer: _Context, tag: str, values: dict[str, str]) -> _Context:
    role = values.get("role", "")
    if tag == "main" or role == "main":
        return _Context(tag, "p", True, invisible=outer.invisible)
    is_menu = tag in _MENU_TAGS or role in _MENU_ROLES or (tag == "header" and not outer.in_main)
    names = f"{values.get('class', '')} {values.get('id', '') if tag in ('div', 'ul', 'table') else ''}"
    is_named = len(names) > 2 and tag not in ("html", "body") and bool(_MENU_NAMES.search(names.lower()))
    is_hidden = "hidden" in values or "display:none" in values.get("style", "").replace(" ", "")
    return _Context(
        tag,
        tag if tag in _KEPT_BLOCKS else outer.block,
        outer.in_main,
        outer.in_menu or is_menu,
        outer.named_menu or is_named or is_hidden,
        outer.invisible or tag in _INVISIBLE,
    )


def _is_content(context: _Context, has_main: bool, trusts_names: bool) -> bool:
    return (context.in_main or not has_main) and not context.in_menu and not (trusts_names and context.named_menu)


def _link_quality(link: HtmlLink) -> tuple[bool, bool, bool]:
    return link.kind != "nofollow", bool(link.anchor), link.line is not None
