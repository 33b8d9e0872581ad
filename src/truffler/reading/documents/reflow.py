"""Makes paragraphs and headings of the lines on printed pages."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise
from statistics import median_low

from truffler.reading.documents.page_furniture import without_furniture
from truffler.reading.documents.reading_order import Fragment, lines_in_order

_ITEM = re.compile(r"[•◦▪‣●■\uf0b7]|((\d{1,2}\.)*\d{1,2}[.)]|\[\d+\])\s|[¹²³⁴-⁹]")
_SENTENCE_END = re.compile(r"[.!?:。！？؟।۔։።][\"”’)]?[⁰¹²³⁴-⁹,]*$")
_REST_OF_URL = re.compile(r"[\w~%-]*(/|\.[a-z]{2})")
_WORD = re.compile(r"\w+(?:-\w+)*")
_NARROWEST_WRAPPED_LINE = 7
"""In ems."""
_LONGEST_INTERRUPTION = 40
"""In blocks: the footnotes, captions and rows of tables that may stand in the middle of a sentence."""
_LONGEST_HEADING = 150


@dataclass(slots=True)
class Paragraph:
    text: str
    pages: list[tuple[int, int]]
    """Where in the text each of its pages begins, and that page's number from 1."""
    level: int = 0
    """That of a heading."""


@dataclass(slots=True)
class _Block:
    """Lines that follow each other down one column."""

    page: int
    lines: list[Fragment] = field(default_factory=list)
    is_open: bool = False
    """Its last line is full, and ends no sentence."""


def paragraphs(pages: list[list[Fragment]], stamps: list[list[str]]) -> Iterator[Paragraph]:
    """`stamps` are each page's texts that lie across its lines or beside them. Each is given once."""
    sizes: Counter[float] = Counter()
    for fragment in chain(*pages):
        sizes[fragment.size] += len(fragment.text)
    body_size = max(sizes, key=sizes.__getitem__, default=1)
    blocks: deque[_Block] = deque()
    stamped: set[str] = set()
    for number, (fragments, heads) in enumerate(without_furniture(pages, body_size), 1):
        new = [text for text in stamps[number - 1] if text not in stamped]
        stamped.update(new)
        blocks += chain(_asides(heads, number), _blocks(lines_in_order(fragments), number), _asides(new, number))
    vocabulary = Counter(word for fragment in chain(*pages) for word in _WORD.findall(fragment.text.lower()))
    headings = sorted({round(block.lines[0].size) for block in blocks if _is_heading(block, body_size)}, reverse=True)
    while blocks:
        parts = [blocks.popleft()]
        if _is_heading(parts[0], body_size):
            yield _joined(parts, vocabulary, 1 + min(headings.index(round(parts[0].lines[0].size)), 3))
            continue
        while parts[-1].is_open and (at := _continuation(parts[-1], blocks)) is not None:
            parts.append(blocks[at])
            del blocks[at]
        yield _joined(parts, vocabulary)


def _asides(texts: Iterable[str], page: int) -> list[_Block]:
    """They have no size, so no paragraph runs on into them."""
    return [_Block(page, [Fragment(text, 0, 0, 0, 0, 0)]) for text in texts]


def _is_heading(block: _Block, body_size: float) -> bool:
    text = " ".join(line.text for line in block.lines)
    is_large = block.lines[0].size > 1.15 * body_size and block.lines[0].cells < 3
    return is_large and len(text) < _LONGEST_HEADING and sum(map(str.isalpha, text)) > 1 and ". . ." not in text


def _are_alike(one: Fragment, other: Fragment) -> bool:
    return abs(one.size - other.size) < 0.07 * one.size


def _blocks(lines: list[Fragment], page: int) -> Iterator[_Block]:
    """A line that is about as wide as its neighbours was ended by the margin, not by the writer."""
    steps = [(one.baseline - other.baseline) / one.size for one, other in pairwise(lines)]
    leading = median_low([step for step in steps if 0.8 < step < 3] or [1.2])
    block = _Block(page)
    for at, line in enumerate(lines):
        block.lines.append(line)
        beside = [one for one in lines[max(at - 3, 0) : at + 4] if one.left < line.right and one.right > line.left]
        margins = sorted(one.right for one in beside if _are_alike(line, one)) or [line.right]
        width = line.right - line.left
        fill = width / max(margins[len(margins) * 3 // 4] - line.left, 1)
        wraps = (width > _NARROWEST_WRAPPED_LINE * line.size and line.cells < 3) or line.text.endswith("-")
        is_open = wraps and fill > 0.75 and not _SENTENCE_END.search(line.text)
        is_cut = is_open and at < len(steps) and lines[at + 1].text[0].islower()
        usual = steps[at - 1] if len(block.lines) > 1 else leading
        is_next = at < len(steps) and 0 < steps[at] < max(1.25 * usual, 2.6 if is_cut else 1.5)
        if not (wraps and is_next and _runs_on(line, lines[at + 1], fill)):
            block.is_open = is_open and not (is_next and _are_alike(line, lines[at + 1]))
            yield block
            block = _Block(page)


def _runs_on(line: Fragment, following: Fragment, fill: float) -> bool:
    # A line that opens with a heading or holds code may have another size than the rest of its paragraph.
    leeway = 0.2 if following.text[0].islower() else 0.09
    if _ITEM.match(following.text) or abs(line.size - following.size) > leeway * line.size or following.cells > 2:
        return False
    if _SENTENCE_END.search(line.text):
        is_indented = 0.7 < (following.left - line.left) / line.size < 5
        return fill >= 0.9 and line.right - line.left > 12 * line.size and not is_indented
    return fill >= (0.5 if following.text[0].islower() else 0.8)


def _continuation(block: _Block, later: deque[_Block]) -> int | None:
    """Which of the later blocks goes on with the sentence, in the next column or past a footnote or a figure."""
    last = block.lines[-1]
    alike = [
        (at, other)
        for at, other in enumerate(islice(later, _LONGEST_INTERRUPTION))
        if other.page <= block.page + 1 and _are_alike(last, other.lines[0]) and other.lines[0].cells < 3
    ]
    for at, other in alike:
        first = other.lines[0]
        is_elsewhere = other.page > block.page or first.baseline > last.baseline
        if not is_elsewhere and not (at and len(block.lines) > 1):
            # What follows in the same column after a gap is a new paragraph, unless it is a foot that the page ends in.
            if at + 1 < len(later) and later[at + 1].page == block.page and len(block.lines) == 1:
                return None
            continue
        is_wide = first.right - first.left > 0.7 * (last.right - last.left)
        if first.text[0].islower() and (is_wide or _SENTENCE_END.search(other.lines[-1].text)):
            return at
        if is_elsewhere and len(other.lines) > 1 and is_wide and not _ITEM.match(first.text):
            heads_it = any(one.lines[0].size > 1.1 * last.size for one in islice(later, at))
            return at if other is alike[0][1] and not heads_it else None
        if len(other.lines) > 2:
            return None
    return None


def _joined(parts: list[_Block], vocabulary: Counter[str], level: int = 0) -> Paragraph:
    pieces: list[str] = []
    pages: list[tuple[int, int]] = []
    for part in parts:
        for line in part.lines:
            if pieces:
                pieces[-1] = _before(pieces[-1], line.text, vocabulary)
            if not pages or pages[-1][1] != part.page:
                pages.append((sum(map(len, pieces)), part.page))
            pieces.append(line.text)
    return Paragraph("".join(pieces), pages, level)


def _before(line: str, following: str, vocabulary: Counter[str]) -> str:
    """`line` as it stands before the next: with a space, or without the hyphen that divides a word."""
    last, first = line.rpartition(" ")[2], following.partition(" ")[0]
    if "://" in last and "://" not in first and (_REST_OF_URL.match(first) or last.endswith("-")):
        return line
    if len(last) > 1 and last.endswith("-"):
        start, end = "".join(_WORD.findall(last.lower())[-1:]), "".join(_WORD.findall(first.lower())[:1])
        # The rest of the document tells how the word is spelled, or else whether its halves are words themselves.
        has_parts = "-" in start + end or all(len(half) > 3 and vocabulary[half] > 1 for half in (start, end))
        is_compound = vocabulary[f"{start}-{end}"] + has_parts / 2 > vocabulary[start + end]
        is_divided = last[-2].isalpha() and (first[0].islower() or start + end in vocabulary)
        return line[:-1] if is_divided and not is_compound else line
    is_unspaced = line[-1] >= "\u2e80" and "\u2e80" <= following[0] < "\uac00"
    return line if is_unspaced else line + " "
