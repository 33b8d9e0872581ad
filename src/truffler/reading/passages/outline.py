"""A document's sections: the stretches between its headings, its defined terms and the starts of its pages."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from truffler.language.sentences import sentence_ends
from truffler.reading.passages.alignment import Alignment, line_in_markdown
from truffler.reading.passages.blocks import Block, heading_blocks, markdown_blocks, plain, text_blocks
from truffler.types.document import Document

_PAGE = re.compile(r"page=(\d+)")
_LONGEST_SENTENCE = 600


@dataclass(slots=True)
class Section:
    headings: tuple[str, ...] = ()
    anchor: str = ""
    """The URL fragment that leads to it, or else to the nearest section around it that has one."""
    page: int | None = None
    blocks: list[Block] = field(default_factory=list)

    def link(self, url: str) -> str:
        # In a file's public URL, which is a plain path, a # is part of the name.
        page = url.partition("#")[0] if "://" in url else url
        return f"{page}#{quote(self.anchor, safe='!$&*+,/:;=?@')}" if self.anchor else url


class Outline:
    def __init__(self, document: Document) -> None:
        self.is_markdown = bool(document.markdown)
        self.source = document.markdown or document.text
        """What the blocks point into."""
        blocks = list((markdown_blocks if self.is_markdown else text_blocks)(self.source))
        lines = [line for block in blocks for line in block.lines]
        self._alignment = Alignment(self.source, lines, document.text) if self.is_markdown else None
        anchors = document.metadata.get("anchors", []) if self.is_markdown else []
        self.sections = [section for section in _sections(self.source, blocks, anchors) if section.blocks]

    def in_text(self, offset: int) -> int:
        """Where the document's plain text has what follows this offset in `source`."""
        return self._alignment.in_text(offset) if self._alignment else offset

    def number_at(self, offset: int) -> int:
        """Which of the sections holds this offset in the plain text."""
        return bisect_right(self.sections, offset, 1, key=lambda section: self.in_text(section.blocks[0].start)) - 1


def footnotes(document: Document) -> list[str]:
    """A page's notes and references: the paragraphs of its Markdown that its text leaves out."""
    if not document.metadata.get("has_notes"):
        return []
    outline = Outline(document)
    blocks = (block for section in outline.sections for block in section.blocks if block.kind != "heading")
    apart = (b for b in blocks if not document.text[outline.in_text(b.start) : outline.in_text(b.end)].strip())
    return [note for block in apart if any(map(str.isalnum, note := outline.source[block.start : block.end].strip()))]


def section_at(document: Document, offset: int) -> Section:
    """The headings and the anchor for an offset in the plain text, ten times as fast as from an `Outline`."""
    markdown = document.markdown
    if not markdown:
        return Section()
    place, end = line_in_markdown(markdown, document.text, offset)
    headings = list(heading_blocks(markdown, end))
    starts = {heading.start for heading in headings}
    anchors = [anchor for anchor in document.metadata.get("anchors", []) if anchor[0] <= place]
    # Of the terms, only one under the last heading can matter. Pages go on under headings.
    since = headings[-1].start if headings else 0
    latest = [anchor for anchor in anchors[-1:] if anchor[0] > since or _PAGE.fullmatch(anchor[1])]
    *_, section = _sections(markdown, headings, [anchor for anchor in anchors if anchor[0] in starts])
    for _, anchor in latest:
        section.anchor = anchor
    return section


def _sections(source: str, blocks: list[Block], anchors: list[tuple[int, str]]) -> Iterator[Section]:
    section = Section()
    path: list[tuple[int, str, str]] = []
    is_only_terms = False
    for block, anchor in _anchored(source, blocks, anchors):
        paged = _PAGE.fullmatch(anchor)
        if block.kind == "heading":
            path = [outer for outer in path if outer[0] < block.level]
            words = " ".join(plain(source[block.start : block.end].partition("# ")[2]).split())
            anchor = anchor or (section.anchor if section.page else path[-1][2] if path else "")
            path.append((block.level, words, anchor))
        is_term = bool(anchor) and not paged and block.kind != "heading"
        # Several terms in a row share one definition.
        if block.kind == "heading" or paged or (is_term and not is_only_terms):
            yield section
            headings = tuple(words for _, words, _ in path if words)
            section = Section(headings, anchor, int(paged[1]) if paged else section.page)
        section.blocks.append(block)
        is_only_terms = is_term
    yield section


def _anchored(source: str, blocks: list[Block], anchors: list[tuple[int, str]]) -> Iterator[tuple[Block, str]]:
    """Each block with the anchor that leads to it, if any. A paragraph is parted where a page starts in it."""
    waiting, carried = sorted(anchors, key=lambda anchor: anchor[0])[::-1], ""
    for block in blocks:
        own, carried = carried, ""
        while waiting and waiting[-1][0] < block.end:
            offset, anchor = waiting.pop()
            if offset <= block.start or block.kind != "prose":
                own = anchor
            elif (turn := _sentence_from(source, offset, block)) < block.end:
                yield block._replace(end=turn, lines=[(block.start, turn)]), own
                block, own = block._replace(start=turn, lines=[(turn, block.end)]), anchor
            else:
                carried = anchor
        yield block, own


def _sentence_from(source: str, offset: int, block: Block) -> int:
    """A sentence belongs to the page on which it starts."""
    ends = sentence_ends(source, max(block.start, offset - 10), block.end)
    turn = next((end for end in ends if end >= offset), block.end)
    return turn if turn - offset <= _LONGEST_SENTENCE else offset
