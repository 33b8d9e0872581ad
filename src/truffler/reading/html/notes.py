"""Sets a page's notes and references apart from its text. They stay in the Markdown, as footnotes."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from truffler.reading.html.hints import Hint
from truffler.reading.html.layout import HEADINGS, Box, Layout, Line, NoteMark

_MOST_LINES_IN_NOTE = 30
_LEAST_TEXT = 100
"""Characters. A page with less than this beside its references is a bibliography, and they are its text."""


@dataclass(frozen=True, slots=True)
class Footnote:
    name: str
    """What stands for it in the Markdown: the page's own label, where that is unique."""
    label: str


@dataclass(slots=True)
class Content:
    text: list[Line]
    """The lines that are judged and mined for keyphrases."""
    markdown: list[Line]
    """Those, with the notes and references."""
    footnote_of_line: dict[Line, Footnote] = field(default_factory=dict)
    footnote_of_mark: dict[NoteMark, Footnote] = field(default_factory=dict)


def separate_notes(lines: list[Line], layout: Layout, *, is_chosen: bool) -> Content:
    """`lines` are the main text. If the user chose them, no note is brought in from elsewhere on the page."""
    content = Content(lines, lines)
    lists = [] if is_chosen else [box for box in layout.boxes if box.hint and box.hint is Hint.REFERENCES]
    if layout.marks:
        _link_marks(content, layout, is_chosen)
    if not lists and not content.footnote_of_line:
        return content
    apart = set(content.footnote_of_line)
    content.markdown = sorted(apart.union(lines), key=lambda line: line.start)
    listed, end = set[Line](), 0
    for box in lists:
        listed.update(layout.lines[max(box.start, end) : box.end])
        end = max(end, box.end)
    if sum(len(line.text) for line in lines if line not in listed and line.box.tag not in HEADINGS) >= _LEAST_TEXT:
        apart |= listed
    before_lists = {layout.lines[box.start - 1] for box in lists if box.start and box.start == box.end}
    content.text = _without(apart, content.markdown, before_lists)
    return content


def _without(apart: set[Line], lines: list[Line], before_empty_lists: set[Line]) -> list[Line]:
    """Without the lines `apart`, and without a heading such as "References" that has nothing else under it."""
    kept: list[Line] = []
    heads_notes = False
    for line in reversed(lines):
        tag, following = line.box.tag, kept[-1].box.tag if kept else "h1"
        if heads_notes and tag == "p" and line.box.node.attrs.get("class") == "rubric":
            tag = "h6"  # Sphinx's heading for footnotes
        is_bare = tag in HEADINGS and tag != "h1" and following in HEADINGS and following <= tag
        heads_notes = line in apart or (is_bare and (heads_notes or line in before_empty_lists))
        if not heads_notes:
            kept.append(line)
    return kept[::-1]


def _link_marks(content: Content, layout: Layout, is_chosen: bool) -> None:
    """Finds the note of each mark in the text, and of each mark in those notes."""
    boxes = _note_boxes(layout)
    shown, footnotes, names = set(content.text), dict[Box, Footnote](), set[str]()
    for mark in layout.marks:
        box = boxes.get(mark.href)
        # A mark that points upward is a note's link back to the text.
        if not box or box.start <= mark.line or layout.lines[mark.line] not in shown:
            continue
        if box not in footnotes:
            lines = layout.lines[box.start : box.end]
            if (is_chosen and not shown.issuperset(lines)) or any(line in content.footnote_of_line for line in lines):
                continue
            name = "-".join(re.findall(r"[^\W_]+", mark.label)).lower()
            name = name if name and name not in names else f"{name or 'note'}_{len(names) + 1}"
            names.add(name)
            footnotes[box] = Footnote(name, mark.label)
            content.footnote_of_line |= dict.fromkeys(lines, footnotes[box])
            shown.update(lines)
        content.footnote_of_mark[mark] = footnotes[box]


def _note_boxes(layout: Layout) -> dict[str, Box]:
    """For the address of each mark, the small box that its target is or begins."""
    wanted = {unquote(mark.href.partition("#")[2]): mark.href for mark in layout.marks if mark.href}
    boxes = {box.node.mem_id: box for box in layout.boxes}
    definitions = {box.start: box for box in layout.boxes if box.tag == "dd"}
    found: dict[str, Box] = {}
    for target in layout.boxes[0].node.css("[id], a[name]"):
        name = target.id if target.id in wanted else target.attrs.sget("name")
        if name in wanted and (box := _box_begun_by(target, boxes)):
            box = definitions.get(box.end, box) if box.tag == "dt" else box
            if 0 < box.end - box.start <= _MOST_LINES_IN_NOTE and not any(
                line.box.tag in HEADINGS for line in layout.lines[box.start : box.end]
            ):
                found.setdefault(name or "", box)
    names = {mark.href: unquote(mark.href.partition("#")[2]) for mark in layout.marks}
    return {href: found[name] for href, name in names.items() if name in found}


def _box_begun_by(target: LexborNode, boxes: dict[int, Box]) -> Box | None:
    node: LexborNode | None = target
    while node and node.mem_id not in boxes:
        before = node.prev
        for _ in range(3):
            if before is None or (before.text() or "").strip("[( \t\r\n"):
                break
            before = before.prev
        if before:
            return None
        node = node.parent
    return boxes[node.mem_id] if node else None
