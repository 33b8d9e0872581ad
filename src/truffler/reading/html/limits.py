"""Keeps a page's source within what the parser handles in linear time.

The standard's tree builder searches the open elements at most tags, compares each attribute with all before it, and
opens every unclosed formatting element again in each paragraph. So 100 KB of hostile markup can cost seconds and
gigabytes, and has to be cut down before it is parsed.
"""

import re
from itertools import islice

from truffler.types.errors import UnreadableError

MAX_BYTES = 32_000_000
MAX_TAGS = 1_000_000
MAX_DEPTH = 512  # Chromium's limit too
MAX_ATTRIBUTES = 200
MAX_OPEN_FORMATTING = 4
MAX_LINKS = 50_000  # as many as a sitemap may hold

_FORMATTING = frozenset(["b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"])
_NEVER_NESTED = frozenset({
    "a", "area", "base", "body", "br", "col", "colgroup", "dd", "dt", "embed", "frame", "head", "hr", "html", "img",
    "input", "li", "link", "meta", "option", "p", "param", "source", "tbody", "td", "tfoot", "th", "thead", "tr",
    "track", "wbr",
})  # fmt: skip
_INLINE = frozenset(["abbr", "cite", "label", "span", "sub", "sup"])
_DISTINCT_FORMATTING = re.compile(rf"<(?![/adlp])(?i:{'|'.join(sorted(_FORMATTING))})[\s/][^<>]*", re.A)
_FEW_ATTRIBUTES = r"""(?: [\w-]{1,40}+="[^"]{0,400}+"){0,4}+"""
# Most of a page is runs of tags that leave nothing open, and each run is one token.
_HARMLESS = (
    rf"(?:<(?:/?(?:a|dd|dt|li|p|td|tr){_FEW_ATTRIBUTES}"
    rf"|span{_FEW_ATTRIBUTES}>[^<]*+</span|code>[^<]*+</code|div{_FEW_ATTRIBUTES}>[^<]*+</div)>[^<]*+)++"
)
_TOKEN = re.compile(
    rf"{_HARMLESS}|<(?:!--.*?(?:-->|\Z)"
    r"|(script|style|textarea|title)[\s>].*?(?:</\1|\Z)"
    r"""|(/?)([a-z][^\s/>]*+)((?:[^>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+)>?)""",
    re.I | re.S | re.A,
)
_ATTRIBUTES = 4  # the last group of a token that is a tag
_ATTRIBUTE = re.compile(r"""[^\s=/]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\S*+))?""")
_LONG_TAG = 2000


def check_size(body: bytes) -> None:
    if len(body) > MAX_BYTES:
        raise UnreadableError("too large", f"the page is over {MAX_BYTES // 1_000_000} MB; split it into parts")


def limit_markup(source: str) -> str:
    """The source without the tags and attributes that pass a limit. No text is lost."""
    tags = source.count("<")
    if tags > MAX_TAGS:
        raise UnreadableError("too large", f"the page has over {MAX_TAGS:,} tags; split it into parts")
    if not _could_be_slow(source, tags):
        return source
    rewrite, parts, end = _Nesting().rewrite, list[str](), 0
    for token in _TOKEN.finditer(source):
        if token.lastindex == _ATTRIBUTES and (new := rewrite(token)) is not None:
            parts += source[end : token.start()], new
            end = token.end()
    return "".join([*parts, source[end:]])


def _could_be_slow(source: str, tags: int) -> bool:
    """Spares small pages the rewriting: at their worst they parse in a fraction of a second."""
    return (
        tags > 20_000
        or len(source) > 500_000
        or (tags > 800 and tags * len(set(_DISTINCT_FORMATTING.findall(source))) > 150_000)
        or any(_is_in_long_tag(source, position) for position in range(10_000, len(source), 10_000))
    )


def _is_in_long_tag(source: str, position: int) -> bool:
    if source.find(">", position - 10_000, position) >= 0:
        return False
    return source.find("<", source.rfind(">", 0, position) + 1, position) >= 0


class _Nesting:
    """Follows the open elements. In doubt it takes an element as still open, so it errs towards flattening."""

    def __init__(self) -> None:
        self._open: list[str] = []
        self._formatting: list[str] = []
        self._dropped: dict[str, int] = {}

    def rewrite(self, token: re.Match[str]) -> str | None:
        """What takes a tag's place, or None if it stays."""
        _, closing, name, attributes = token.groups()
        name = name.lower()
        if name not in _NEVER_NESTED and not (self._close(name) if closing else self._enter(name, attributes)):
            return "" if name in _FORMATTING or name in _INLINE else "<br>"
        if len(attributes) > _LONG_TAG:
            kept = " ".join(found[0] for found in islice(_ATTRIBUTE.finditer(attributes), MAX_ATTRIBUTES))
            return f"<{closing}{name} {kept}{' /' * attributes.endswith('/')}>"
        return None

    def _enter(self, name: str, attributes: str) -> bool:
        stack, limit = (self._formatting, MAX_OPEN_FORMATTING) if name in _FORMATTING else (self._open, MAX_DEPTH)
        if len(stack) >= limit:
            self._dropped[name] = self._dropped.get(name, 0) + 1
            return False
        if not (attributes.endswith("/") and stack and ("svg" in stack or "math" in stack)):
            stack.append(name)
        return True

    def _close(self, name: str) -> bool:
        if self._dropped.get(name):
            self._dropped[name] -= 1
            return False
        stack = self._formatting if name in _FORMATTING else self._open
        if stack and stack[-1] == name:
            stack.pop()
        elif name in stack:
            position = len(stack) - 1 - stack[::-1].index(name)
            if name in _FORMATTING:
                del stack[position]
            elif name == "table" or _closes(name, stack[position + 1 :]):
                del stack[position:]
        return True


def _closes(name: str, inner: list[str]) -> bool:
    """Whether an end tag takes effect although the elements `inner` are still open."""
    if name in {"article", "div", "form", "main", "ol", "section", "ul"}:
        return not {"applet", "caption", "marquee", "object", "select", "table", "template"}.intersection(inner)
    return name in {"math", "svg"} or _INLINE.issuperset(inner)
