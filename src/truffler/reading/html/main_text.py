"""Chooses the lines that are a page's own content.

A page made for sharing (news, a blog post, a product) wraps a little text in much else, so its text is the box with
the most prose for the fewest links, trimmed. Any other page (a manual, a record, a listing) keeps all but the site's
own furniture: there a short line or a list of links is content.
"""

import re
from itertools import accumulate

from truffler.reading.html.hints import Hint
from truffler.reading.html.layout import HEADINGS, Box, Layout, Line

_SHORT_LINE = 25
"""Characters that a line needs before it counts as prose."""
_LEAST_ARTICLE = 200
_DOUBT = 0.25
"""What is left of the score of a box for each box around it that is named as something other than content."""
_STRUCTURED = frozenset({"dd", "dt", "li", "pre", "td", "th"})
_SENTENCE_END = re.compile(r"""[.!?…。！？؟।]["'”’»)\]]*$""")


def main_lines(layout: Layout, title: str, *, is_article: bool) -> list[Line]:
    lines = layout.lines
    prose = [0, *accumulate(max(len(line.text) - line.linked - _SHORT_LINE, 0) for line in lines)]
    headline = _headline(layout, title)
    _clear_wrappers(layout, prose, headline)
    landmark = _landmark(layout)
    if landmark and not is_article and (kept := _without(Hint.CHROME, landmark, layout)):
        return kept
    best = _best_box(layout)
    whole = _without(Hint.CHROME, landmark or layout.boxes[0], layout)
    if best.score >= _LEAST_ARTICLE:
        if is_article:
            return _trimmed(_without(Hint.TRIMMING, best, layout), headline) or whole
        kept = _without(Hint.CHROME, _reaching(best, headline), layout)
        if _size(kept) > _size(whole) / 2:
            return kept
    return whole or (_without(Hint.CHROME, best, layout) if best.score >= _LEAST_ARTICLE else [])


def _size(lines: list[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _headline(layout: Layout, title: str) -> Box | None:
    """The heading that repeats most of the title."""
    title, best, longest = title.lower(), None, len(title) // 4
    for box in layout.boxes:
        if box.tag in ("h1", "h2") and box.end > box.start:
            text = layout.lines[box.start].text.lower()
            if len(text) + (box.tag == "h1") > longest and (text in title or (title and title in text)):
                best, longest = box, len(text) + (box.tag == "h1")
    return best


def _clear_wrappers(layout: Layout, prose: list[int], headline: Box | None) -> None:
    """Takes the hint off a box that holds the content, whatever it is called ("sidebar-layout")."""
    holders = [box for box in layout.boxes if box.hint in (Hint.MAIN, Hint.BODY)]
    if headline:
        holders.append(headline)
    seen: set[Box] = set()
    for holder in holders:
        box: Box | None = holder
        while box and box not in seen:
            seen.add(box)
            if box.hint > Hint.BODY and box.hint != Hint.COMMENTS and prose[box.end] - prose[box.start] > prose[-1] / 3:
                box.hint = Hint.NONE
            box = box.parent


def _landmark(layout: Layout) -> Box | None:
    found = [box for box in layout.boxes if box.hint == Hint.MAIN and box.end > box.start]
    return max(found, key=lambda box: box.end - box.start, default=None)


def _best_box(layout: Layout) -> Box:
    for line in layout.lines:
        line.box.score += _worth(line)
    for box in reversed(layout.boxes):
        if box.parent:
            box.parent.score += box.score if box.hint <= Hint.BODY else -min(abs(box.score) * 0.1, 50)
    trust: dict[Box | None, float] = {None: 1.0}
    best, best_score = layout.boxes[0], 0.0
    for box in layout.boxes:
        trust[box] = trust[box.parent] * (_DOUBT if box.hint > Hint.BODY else 1.0)
        score = box.score * trust[box] * (1.3 if box.hint == Hint.BODY else 1.0)
        if score >= best_score and box.tag not in _STRUCTURED - {"td"}:
            best, best_score = box, score
    return best


def _worth(line: Line) -> float:
    own = len(line.text) - line.linked
    if line.linked > own * 2:
        return -line.linked * 0.7 - 10
    if line.box.tag in HEADINGS:
        return -5
    if line.box.tag in _STRUCTURED:
        return own * 0.5
    return own - _SHORT_LINE


def _reaching(box: Box, headline: Box | None) -> Box:
    """The smallest box around `box` that starts no later than the headline."""
    while headline and box.parent and box.start > headline.start:
        box = box.parent
    return box


def _without(least: Hint, root: Box, layout: Layout) -> list[Line]:
    """The lines of `root`, but for those in boxes with the hint `least` or a worse one."""
    for box in layout.boxes:
        box.dropped = box is not root and (box.parent is None or box.parent.dropped or box.hint >= least)
    return [line for line in layout.lines[root.start : root.end] if not line.box.dropped]


def _trimmed(lines: list[Line], headline: Box | None) -> list[Line]:
    """Without the headline, teasers for other pages, and the labels before and after the text."""
    kept = [line for line in lines if line.box is not headline and not _is_teaser(line)]
    solid = [number for number, line in enumerate(kept) if _is_solid(line)]
    return kept[solid[0] : solid[-1] + 1] if solid else kept


def _is_teaser(line: Line) -> bool:
    return line.linked > len(line.text) * 0.7 and line.box.tag not in ("td", "th", "pre")


def _is_solid(line: Line) -> bool:
    tag = line.box.tag
    if tag in HEADINGS:
        return False
    return len(line.text) > 80 or tag in _STRUCTURED or bool(_SENTENCE_END.search(line.text))
