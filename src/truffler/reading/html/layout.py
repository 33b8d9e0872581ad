"""Lays a page out as lines of text in nested boxes, in the one walk over its tree that all else builds on."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from truffler.reading.html.hints import TAG_HINTS, Hint, hint_of

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
# Noncharacters, which Unicode sets aside for a program's own use. A comment that holds one becomes that text.
START_MARK, END_MARK = "\ufdd0", "\ufdd1"

_TEXT, _INLINE, _STYLED, _SPAN, _ANCHOR, _BOX, _BREAK, _SKIPPED, _RESOURCE, _COMMENT, _FORMULA = range(11)
_KINDS = {
    tag: kind
    for kind, tags in {
        _TEXT: "-text",
        _STYLED: "b code em i kbd samp strong tt",
        _SPAN: "span",
        _ANCHOR: "a",
        _BOX: "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset "
        "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup legend li main menu nav noscript ol p pre "
        "section summary table td th tr ul",
        _BREAK: "br hr",
        _SKIPPED: "audio button canvas datalist head input noembed noframes rp rt script select style svg template "
        "textarea title video",
        _RESOURCE: "area embed frame iframe object",
        _COMMENT: "-comment",
        _FORMULA: "math",
    }.items()
    for tag in tags.split()
}


def _by_tag_id() -> dict[int, tuple[int, str, Hint]]:
    """Asking a node for its tag's name makes a new string each time; its number costs far less."""
    tree = LexborHTMLParser("<p>text<!--comment-->")
    nodes = [tree.create_node(tag) for tag in _KINDS if tag[0] != "-"] + list(tree.tags("p")[0].iter(include_text=True))
    tags = {node.tag_id: node.tag or "" for node in nodes}
    return {number: (_KINDS[tag], tag, TAG_HINTS.get(tag, Hint.NONE)) for number, tag in tags.items()}


_TAGS = _by_tag_id()
_OTHER_TAG = (_INLINE, "", Hint.NONE)
_SELF_LINKS = frozenset("¶#§\u200b")
_LONGEST_ASIDE = 400
_CONTROLS = dict.fromkeys([*range(9), *range(14, 28), *range(127, 160), 0xAD, 0x200B, 0xFEFF])
_CODE_BREAK = re.compile("\r\n?|[\v\f\x1c-\x1f]")


@dataclass(slots=True, eq=False)
class Box:
    """A block element. It holds the lines from `start` up to `end`."""

    tag: str
    parent: "Box | None"
    node: LexborNode
    hint: Hint
    start: int
    end: int = 0
    score: float = 0.0
    dropped: bool = False


@dataclass(slots=True, eq=False)
class Line:
    text: str
    box: Box
    linked: int
    """How many of its characters are in links."""
    start: int
    end: int
    """The range of its pieces; empty if the text no longer matches them."""
    preformatted: bool = False


@dataclass(slots=True)
class Anchor:
    node: LexborNode
    text: str
    start: int
    end: int
    line: int
    box: Box


@dataclass(slots=True)
class Layout:
    boxes: list[Box]
    """Each before those inside it. The first holds the whole page."""
    lines: list[Line] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    """The text nodes as they are, with a newline after each line."""
    anchors: list[Anchor] = field(default_factory=list)
    """Links, frames and embedded objects."""
    styles: dict[int, tuple[int, LexborNode]] = field(default_factory=dict)
    """For a piece at which code, emphasis or a link starts: the piece before which it ends, and its element."""


def lay_out(root: LexborNode, *, styled: bool, chosen: Collection[int] = ()) -> Layout:
    """`chosen` has the ids of elements that must be boxes, whatever their tags."""
    return _Walk(root, styled, chosen).run(root)


def normalise_line(text: str) -> str:
    """One line, without invisible and control characters."""
    if text.isprintable() and "  " not in text:
        return text.strip()
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(text.translate(_CONTROLS).split())


def visible(text: str) -> str:
    """Without the characters that `normalise_line` drops, and with its white space as it is."""
    return text if text.isprintable() else text.replace("\x85", " ").translate(_CONTROLS)


def _tidy_code(text: str) -> str:
    """Without blank lines at either end, but with the first line's indentation."""
    text = _CODE_BREAK.sub("\n", text).translate(_CONTROLS).replace("\xa0", " ").rstrip()
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]


class _Walk:
    """One depth-first pass over the DOM that fills a `Layout`."""

    def __init__(self, root: LexborNode, styled: bool, chosen: Collection[int]) -> None:
        self.box = Box("html", None, root, Hint.NONE, 0)
        self.layout = Layout([self.box])
        self.pieces, self.lines = self.layout.pieces, self.layout.lines
        self.styled, self.chosen = styled, chosen
        self.line_start = self.linked = self.open_links = 0
        self.pre: Box | None = None

    def run(self, root: LexborNode) -> Layout:  # noqa: C901 (the hot loop, where each call shows in a crawl's speed)
        pieces, lines, boxes, chosen, known = self.pieces, self.lines, self.layout.boxes, self.chosen, _TAGS.get
        stack: list[tuple[LexborNode, int, int]] = []
        node = root.first_child
        while True:
            if node is None:
                if not stack:
                    break
                node, kind, start = stack.pop()
                if kind == _BOX:
                    box = self.box
                    if len(pieces) > self.line_start:
                        self._end_line(box)
                    if box is self.pre:
                        self.pre = None
                    box.end = len(lines)
                    self.box = box.parent or box
                elif kind == _ANCHOR:
                    self._close_anchor(node, start)
                elif kind == _STYLED and self.styled:
                    self.layout.styles[start] = (len(pieces), node)
                node = node.next
                continue
            kind, tag, hint = known(node.tag_id, _OTHER_TAG)
            if kind == _TEXT:
                text = node.text_content or ""
                if len(pieces) > self.line_start or not text.isspace() or self.pre:
                    pieces.append(text)
                node = node.next
                continue
            if kind == _BOX or (chosen and node.mem_id in chosen):
                if kind != _BOX and kind in (_ANCHOR, _RESOURCE):
                    self._add_textless(node, node.text().strip())
                kind = _BOX
                if len(pieces) > self.line_start:
                    self._end_line()
                if (attributes := node.attributes) and not self.pre:
                    hint = hint_of(tag, attributes)
                self.box = box = Box(tag, self.box, node, hint, len(lines))
                boxes.append(box)
                if tag == "pre" and not self.pre:
                    self.pre = box
            elif kind == _ANCHOR:
                self.open_links += 1
            elif kind > _STYLED and not self._enters(node, tag, kind):
                node = node.next
                continue
            stack.append((node, kind, len(pieces)))
            node = node.first_child
        self._end_line()
        self.box.end = len(lines)
        return self.layout

    def _end_line(self, closing: Box | None = None) -> None:
        pieces, pre = self.pieces, self.pre
        if pre and closing is not pre:
            if not pieces[-1].endswith("\n"):
                pieces.append("\n")
            return
        text = "".join(pieces[self.line_start :])
        text = _tidy_code(text) if pre else normalise_line(text)
        if text:
            linked = len(text) if self.open_links or self.linked > len(text) else self.linked
            self.lines.append(Line(text, self.box, linked, self.line_start, len(pieces), pre is not None))
        pieces.append("\n")
        self.line_start, self.linked = len(pieces), 0

    def _close_anchor(self, node: LexborNode, start: int) -> None:
        self.open_links -= 1
        end = len(self.pieces)
        text = (self.pieces[start] if end == start + 1 else "".join(self.pieces[start : min(end, start + 100)])).strip()
        if text in _SELF_LINKS and start >= self.line_start and node.attrs.sget("href").startswith("#"):
            del self.pieces[start:]  # a heading's link to itself
            return
        if start >= self.line_start:
            self.linked += len(text)
        self.layout.anchors.append(Anchor(node, text, start, end, len(self.lines), self.box))
        if self.styled:
            self.layout.styles[start] = (end, node)

    def _enters(self, node: LexborNode, tag: str, kind: int) -> bool:
        """Deals with one of the rarer elements, and says whether what is inside it is text."""
        if kind == _SPAN:
            return not self._skip_aside(node)
        if kind == _BREAK:
            if self.pre:
                self.pieces.append("\n")
            elif len(self.pieces) > self.line_start:
                self._end_line()
        elif kind == _RESOURCE:
            self._add_textless(node)
            return tag == "object"
        elif kind == _FORMULA:
            self.pieces.append(node.attrs.get("alttext") or _formula(node))
        elif kind == _COMMENT and (mark := node.comment_content) in (START_MARK, END_MARK):
            self.pieces.append(mark)
        elif tag == "button" and self.box.tag in HEADINGS:
            return True  # the question of a folding answer
        return False

    def _skip_aside(self, span: LexborNode) -> bool:
        """Leaves out a hidden label or a photo credit, though not the links in it."""
        if self.pre or self.open_links or self.chosen:
            return False
        attributes = span.attributes
        hint = hint_of("span", attributes)
        if hint < Hint.ARTICLE_EXTRAS:
            return False
        if hint != Hint.HIDDEN:
            # A date or a name is text; only a caption or credit that begins a line is known to stand apart.
            name = (attributes.get("class") or "").lower()
            if len(self.pieces) > self.line_start or not ("caption" in name or "credit" in name):
                return False
        if len(span.text()) > _LONGEST_ASIDE or span.css_first("math"):
            return False
        for link in span.css("a[href]"):
            self._add_textless(link, link.text().strip())
        return True

    def _add_textless(self, node: LexborNode, text: str = "") -> None:
        position = len(self.pieces)
        self.layout.anchors.append(Anchor(node, text, position, position, len(self.lines), self.box))


def _formula(math: LexborNode) -> str:
    source = math.css_first("annotation")
    return source.text() if source else math.text(separator=" ")
