"""The one walk over a page's tree, which lays it out as lines of text in boxes."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from truffler.reading.html import formulas
from truffler.reading.html.folded import Folds, is_question
from truffler.reading.html.hints import TAG_HINTS, Hint, InlineHint, hint_of, hint_when_shown, inline_hint_of
from truffler.reading.html.layout import (
    END_MARK,
    HEADINGS,
    START_MARK,
    Anchor,
    Box,
    Layout,
    Line,
    NoteMark,
    normalise_line,
    tidy_code,
)
from truffler.reading.notation import subscript, superscript

_TEXT, _INLINE, _EMPHASIS, _CODE, _SUBSCRIPT, _ANCHOR, _BOX = range(7)
_SPAN, _SUPERSCRIPT, _BREAK, _SKIPPED, _RESOURCE, _COMMENT, _FORMULA, _BUTTON = range(7, 15)
_KINDS = {
    tag: kind
    for kind, tags in {
        _TEXT: "-text",
        _EMPHASIS: "b em i strong",
        _CODE: "code kbd samp tt",
        _SPAN: "span",
        _SUBSCRIPT: "sub",
        _SUPERSCRIPT: "sup",
        _ANCHOR: "a",
        _BOX: "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset "
        "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup legend li main menu nav noscript ol p pre "
        "section summary table td th tr ul",
        _BREAK: "br hr",
        _SKIPPED: "audio canvas datalist head input noembed noframes rp rt rtc select style svg template textarea "
        "title video",
        _RESOURCE: "area embed frame iframe object",
        _COMMENT: "-comment",
        _FORMULA: "img math script",
        _BUTTON: "button label",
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
_TEXT_ID = next(number for number, (kind, _, _) in _TAGS.items() if kind == _TEXT)
_OTHER_TAG = (_INLINE, "", Hint.NONE)
_NO_HINT = InlineHint.NONE
_TITLES = HEADINGS | {"dt"}
_LINK_SIGNS = "¶#§🔗⚓↩\u200b\ufe0e\ufe0f"
_LONGEST_ASIDE = 400
_MOST_SHIFTED_PIECES = 30
_NOTE_LABEL = re.compile(
    r"([\[(［【〔]?)\s*((?:[^\W\d_]{1,12}\.?\s?)?\d{1,4}[a-z]?|[^\W\d_]|[ivx]+|[*†‡]+)\s*[\])］】〕.]?"
)
_NOTE_NAME = re.compile(r"noteref|biblioref|footnote|endnote|\bfn|\bbibr\b", re.I)
_SQUARE_BRACKETS = frozenset("[［【〔")
_NUMBERS = re.compile(r"\s*+(?:\d++[.:]?\s*+)++")


def lay_out(root: LexborNode, *, styled: bool, chosen: Collection[int] = (), dropped: Collection[int] = ()) -> Layout:
    """`chosen` has the ids of elements that must be boxes whatever their tags, and `dropped` of those to leave out."""
    return _Walk(root, styled, chosen, dropped).run(root)


class _Walk:
    """One depth-first pass over the DOM that fills a `Layout`."""

    def __init__(self, root: LexborNode, styled: bool, chosen: Collection[int], dropped: Collection[int]) -> None:
        self.box = Box("html", None, root, Hint.NONE, 0)
        self.layout = Layout([self.box])
        self.pieces, self.lines, self.marks = self.layout.pieces, self.layout.lines, self.layout.marks
        self.styled, self.chosen, self.dropped = styled, chosen, dropped
        self.folds = Folds(root)
        self.line_start = self.linked = self.open_links = self.open_superscripts = 0
        self.last_superscript = self.last_mark = -1
        self.pre: Box | None = None

    def run(self, root: LexborNode) -> Layout:  # noqa: C901 (the hot loop, where each call shows in a crawl's speed)
        pieces, lines, boxes, styles = self.pieces, self.lines, self.layout.boxes, self.layout.styles
        chosen, dropped, known, hidden = self.chosen, self.dropped, _TAGS.get, Hint.HIDDEN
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
                elif kind == _INLINE:
                    pass
                elif kind == _ANCHOR:
                    self._close_anchor(node, start)
                elif kind > _CODE:
                    self._close_shifted(start, kind)
                elif self.styled and (kind == _CODE or start not in styles):
                    styles[start] = (len(pieces), node)
                node = node.next
                continue
            if (number := node.tag_id) == _TEXT_ID:
                text = node.text_content or ""
                if not text.isspace() or len(pieces) > self.line_start or self.pre:
                    pieces.append(text)
                node = node.next
                continue
            kind, tag, hint = known(number, _OTHER_TAG)
            if dropped and node.mem_id in dropped:
                self._leave_out(node, ends_line=kind == _BOX)
                node = node.next
                continue
            if kind == _BOX or (chosen and node.mem_id in chosen):
                if kind != _BOX:
                    if kind in (_ANCHOR, _RESOURCE):
                        self._add_textless(node, node.text().strip())
                    kind = _BOX
                if len(pieces) > self.line_start:
                    self._end_line()
                if tag == "pre" and _is_gutter(node):
                    node = node.next
                    continue
                if (attributes := node.attributes) and not self.pre:
                    hint = hint_of(tag, attributes)
                    if hint is hidden and self.folds.unfolds(node):
                        hint = hint_when_shown(tag, attributes)
                self.box = box = Box(tag, self.box, node, hint, len(lines))
                boxes.append(box)
                if tag == "pre" and not self.pre:
                    self.pre = box
            elif kind == _ANCHOR:
                self.open_links += 1
            elif kind > _BOX:
                kind = self._enter_span(node) if kind == _SPAN else self._enter(node, tag, kind)
                if kind == _SKIPPED:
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
        if self.last_mark >= self.line_start:
            self._close_gaps()
        start, end, linked = self.line_start, len(pieces), self.linked
        text = pieces[start] if end == start + 1 else "".join(pieces[start:])
        if text := tidy_code(text) if pre else normalise_line(text):
            if self.open_links or (linked and linked > len(text)):
                linked = len(text)
            self.lines.append(Line(text, self.box, linked, start, end, pre is not None))
        pieces.append("\n")
        self.line_start, self.linked = end + 1, 0

    def _close_anchor(self, node: LexborNode, start: int) -> None:
        self.open_links -= 1
        end = len(self.pieces)
        text = (self.pieces[start] if end == start + 1 else "".join(self.pieces[start : min(end, start + 100)])).strip()
        attributes = node.attributes
        href, relation, classes = (
            attributes.get("href") or "",
            attributes.get("rel") or "",
            attributes.get("class") or "",
        )
        anchor = Anchor(node, href, relation, classes, text, start, end, len(self.lines), self.box)
        self.layout.anchors.append(anchor)
        if start >= self.line_start:
            may_go = text and (text[0] == "[" or "#" in href)
            if may_go and not self.pre and self._takes_out(anchor, attributes):
                return
            self.linked += len(text)
        if self.styled:
            self.layout.styles[start] = (end, node)

    def _takes_out(self, anchor: Anchor, attributes: dict[str, str | None]) -> bool:
        """Takes a link's text out of its line if it is a note mark, a permalink or the like, and says whether it is."""
        text, start, href = anchor.text, anchor.start, anchor.href
        # Such as [edit] and [source].
        is_furniture = text[0] == "[" and text[-1] == "]" and self.box.tag in _TITLES and start > self.line_start
        if "#" in href:
            is_furniture = (
                (is_furniture and not _NOTE_LABEL.fullmatch(text))
                or (not text.strip(_LINK_SIGNS) and (href[0] == "#" or text not in "#§" or self.box.tag in _TITLES))
                # Sphinx makes the whole of a heading a link back to the table of contents.
                or (attributes.get("role") == "doc-backlink" and self.box.tag not in HEADINGS)
                or ("class" in attributes and self._is_furniture_link(anchor, inline_hint_of(attributes)))
            )
            if not is_furniture and len(text) < 20 and (label := self._note_label(anchor, attributes)):
                self._add_mark(start, label, href)
                return True
        if is_furniture:
            self._replace(start, "")
        return is_furniture

    def _is_furniture_link(self, anchor: Anchor, hint: InlineHint) -> bool:
        if hint is InlineHint.FURNITURE:
            # Some manuals make a heading's whole text its permalink.
            return self.box.tag not in _TITLES or anchor.start > self.line_start or len(anchor.text) == 1
        return hint is InlineHint.HIDDEN

    def _note_label(self, anchor: Anchor, attributes: dict[str, str | None]) -> str:
        """The number or sign of a link to a note, which is raised, in square brackets or named as one."""
        is_raised = self.open_superscripts or self.last_superscript >= anchor.start
        is_named = _names_note(attributes.get("role"), attributes.get("class"))
        if not (is_raised or is_named or anchor.text[0] in _SQUARE_BRACKETS):
            return ""
        found = _NOTE_LABEL.fullmatch(unicodedata.normalize("NFKC", anchor.text))
        # On the line, a key such as [Knuth84] is a word of its sentence.
        return found[2] if found and (is_raised or not (found[2][0].isalpha() and found[2][-1].isdigit())) else ""

    def _add_mark(self, start: int, label: str, href: str) -> None:
        self._replace(start, "")
        self.last_mark = len(self.pieces)
        self.marks.append(NoteMark(self.last_mark, len(self.lines), label, href))
        self.pieces.append("")

    def _close_gaps(self) -> None:
        """Removes the space that a note mark leaves before punctuation."""
        pieces, following, after_mark = self.pieces, "", False
        marks = {mark.piece for mark in self.marks[self.line_start - len(pieces) :]}
        for position in range(len(pieces) - 1, self.line_start - 1, -1):
            if position in marks:
                after_mark = True
            elif pieces[position]:
                if after_mark and following and unicodedata.category(following) in ("Po", "Pe"):
                    pieces[position] = pieces[position].rstrip()
                if pieces[position]:
                    following, after_mark = pieces[position][0], False

    def _close_shifted(self, start: int, kind: int) -> None:
        """Writes a superscript or subscript so that it cannot run into the text before it."""
        if kind == _SUPERSCRIPT:
            self.open_superscripts -= 1
            self.last_superscript = start
        if start < self.line_start or not 0 < len(self.pieces) - start <= _MOST_SHIFTED_PIECES:
            return
        text = "".join(self.pieces[start:])
        core = text.strip()
        if self.last_mark >= start:
            self._replace(start, "" if len(core) < 20 else text)  # the commas and brackets between marks
        elif kind == _SUBSCRIPT:
            self._replace(start, subscript(text))
        elif core[:1] not in _SQUARE_BRACKETS and not (self.open_links and _NOTE_LABEL.fullmatch(core)):
            self._replace(start, superscript(text))
        elif self.open_links:
            self._replace(start, superscript(text) if core.isalnum() else text)
        elif found := _NOTE_LABEL.fullmatch(core):
            self._add_mark(start, found[2], "")
        elif len(core) < 50:
            self._replace(start, "")  # an editor's remark, such as [citation needed]

    def _replace(self, start: int, text: str) -> None:
        """Replaces the text since `start`. The pieces keep their numbers, since links refer to them."""
        self.pieces[start:] = [text, *[""] * (len(self.pieces) - start - 1)]
        styles = self.layout.styles
        for position in range(start, len(self.pieces)):
            self.layout.formulas.pop(position, None)
            if position in styles and styles[position][1].tag != "a":
                del styles[position]

    def _enter(self, node: LexborNode, tag: str, kind: int) -> int:
        """Deals with one of the rarer elements, and returns the kind to enter it as, or `_SKIPPED`."""
        if kind == _SUPERSCRIPT:
            if "noprint" not in node.attrs.sget("class"):
                self.open_superscripts += 1
                return kind
            self._leave_out(node)
        elif kind == _BREAK:
            if self.pre:
                self.pieces.append("\n")
            elif len(self.pieces) > self.line_start:
                self._end_line()
        elif kind == _RESOURCE:
            self._add_textless(node)
            return _INLINE if tag == "object" else _SKIPPED
        elif kind == _FORMULA:
            self._add_formula(formulas.read_formula(node, tag))
        elif kind == _COMMENT and (mark := node.comment_content) in (START_MARK, END_MARK):
            self.pieces.append(mark)
        elif kind == _BUTTON:
            # A label names a tab or a choice, unless it says that it is a button.
            is_label = tag == "label" and node.attrs.get("role") != "button"
            return _INLINE if is_label or self.box.tag in _TITLES or is_question(node) else _SKIPPED
        return _SKIPPED

    def _enter_span(self, span: LexborNode) -> int:
        """The kind to enter a span as, or `_SKIPPED`."""
        pieces = self.pieces
        if self.pre:
            starts_line = len(pieces) == self.line_start or pieces[-1].endswith("\n")
            is_number = starts_line and inline_hint_of(span.attributes) is InlineHint.LINE_NUMBER
            return _SKIPPED if is_number and _NUMBERS.fullmatch(span.text()) else _INLINE
        if (self.open_links and self.box.tag not in HEADINGS) or (hint := inline_hint_of(span.attributes)) is _NO_HINT:
            return _INLINE
        if hint is InlineHint.SUPERSCRIPT:
            return self._enter(span, "sup", _SUPERSCRIPT)
        if hint is InlineHint.SUBSCRIPT:
            return _SUBSCRIPT
        if hint is InlineHint.DENOMINATOR and not "".join(pieces[-3:]).rstrip().endswith(("/", "⁄")):
            pieces.append("/")
        elif hint is InlineHint.TEX and self._add_formula(formulas.read_formula(span, "span")):
            return _SKIPPED
        elif self._is_aside(span, hint):
            self._leave_out(span)
            return _SKIPPED
        return _INLINE

    def _is_aside(self, span: LexborNode, hint: InlineHint) -> bool:
        """Whether it is furniture, a hidden label, or a photo credit that begins a line."""
        if hint is InlineHint.FURNITURE:
            return not (self.chosen and any(node.mem_id in self.chosen for node in span.traverse()))
        if self.chosen or not (
            hint is InlineHint.HIDDEN or (hint is InlineHint.CAPTION and len(self.pieces) == self.line_start)
        ):
            return False
        text = span.text()
        if hint is InlineHint.HIDDEN and (text in ("/", "⁄", "+", " ", "\xa0") or self.folds.unfolds(span)):
            return False  # the signs are those of a fraction that a style sheet draws
        return len(text) <= _LONGEST_ASIDE and not span.css_first("math")

    def _add_formula(self, formula: formulas.Formula | None) -> bool:
        if formula:
            self.layout.formulas[len(self.pieces) + 1] = formula.tex
            self.pieces += ["", formula.text]  # emphasis or a link may start at the first
        return formula is not None

    def _leave_out(self, node: LexborNode, *, ends_line: bool = False) -> None:
        """Leaves out an element's text. Its links stay, as links outside the main text."""
        if ends_line and len(self.pieces) > self.line_start:
            self._end_line()
        box = Box("span", self.box, node, Hint.BOILERPLATE, len(self.lines), dropped=True)
        for link in node.css("a[href]"):
            self._add_textless(link, link.text().strip(), box)

    def _add_textless(self, node: LexborNode, text: str = "", box: Box | None = None) -> None:
        at = len(self.pieces)
        href, relation, classes = map(node.attrs.sget, ("href", "rel", "class"))
        self.layout.anchors.append(
            Anchor(node, href, relation, classes, text, at, at, len(self.lines), box or self.box)
        )


@lru_cache(maxsize=1024)
def _names_note(role: str | None, classes: str | None) -> bool:
    return bool(_NOTE_NAME.search(f"{role} {classes}"))


def _is_gutter(pre: LexborNode) -> bool:
    """Whether it holds nothing but the line numbers of the code in the next cell."""
    cell = pre.parent
    if cell and cell.tag == "div":
        cell = cell.parent
    if not cell or cell.tag != "td" or not _NUMBERS.fullmatch(text := pre.text(separator=" ")):
        return False
    numbers = [int(number[:9]) for number in re.findall(r"\d+", text)]
    beside = cell.next
    while beside and not beside.is_element_node:
        beside = beside.next
    return bool(beside and beside.css_first("pre")) and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
