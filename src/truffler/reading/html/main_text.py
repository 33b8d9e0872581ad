"""Main-text extraction (boilerplate removal): chooses the lines that are a page's own content.

An article (news, a blog post) wraps a little text in much else, so its text is the box with the most prose for the
fewest links, trimmed. Any other page (a manual, a record, a listing) keeps all but the site's boilerplate: there a
short line or a list of links is content.
"""

import re
import unicodedata
from itertools import accumulate, groupby

from truffler.language.words import HAN, HANGUL, HIRAGANA, KATAKANA
from truffler.reading.html.folded import READ_MORE
from truffler.reading.html.genre import Genre
from truffler.reading.html.hints import Hint
from truffler.reading.html.layout import HEADINGS, Box, Layout, Line
from truffler.reading.html.tables import Tables

_SHORT_LINE = 25
"""Characters that a line needs before it counts as prose."""
_LONG_LINE = 80
_LEAST_ARTICLE = 150
_LONGEST_OFFER = 1500
_BOILERPLATE_DISCOUNT = 0.25
"""What is left of a box's score for each box around it that is named as something other than content."""
_STRUCTURED = frozenset({"dd", "dt", "li", "pre", "td", "th"})
_IDEOGRAPHS = re.compile(f"[{HAN}{HIRAGANA}{KATAKANA}{HANGUL}]{{3}}")
_LABEL = re.compile(
    r"\W*(?:advert(?:isement)?s?|ad|anzeige|publicit[éeà]|publicidade?|реклама|sponsored(?: content| links)?|loading"
    r"|(?:story|article) continues.{0,30}|continue reading.{0,20}|scroll (?:down|to continue).{0,20}"
    r"|share(?: this)?(?: \w+)?|related(?: \w+)?|read (?:more|also|next)|see also)\W*$"
    r"|\W*(?:image copyright|(?:image|photo) (?:credit|source)\b|(?:photo|image|credit|foto)s? ?:)",
    re.I,
)
_CALL_TO_ACTION = re.compile(
    r"(?:^|[.?!] )(?:Follow\b.{0,60}(?:Twitter|Facebook|Instagram|@\w)|(?:Subscribe|Sign up) (?:to|for|here|now)\b"
    r"|Click here\b|Copyright\b.{0,5}\d{4}|©)|All rights reserved"
)
_POINTER = re.compile(r"\W*(?:[\w']+ ){0,3}[\w']+ ?[:：|»>]")


def main_lines(layout: Layout, title: str, genre: Genre, tables: Tables) -> list[Line]:
    hinted = [box for box in layout.boxes if box.hint and box.hint > Hint.REFERENCES]
    headline = _headline(layout, title)
    _review_hints(layout, hinted)
    _clear_wrappers(layout, hinted, headline)
    landmark = max((box for box in hinted if box.hint == Hint.MAIN), key=lambda box: box.end - box.start, default=None)
    bodies = [box for box in hinted if box.hint == Hint.BODY and box.end > box.start]
    is_article = genre in (Genre.ARTICLE, Genre.POST) or (genre is Genre.UNKNOWN and 0 < len(bodies) <= 2)
    unwanted = Hint.COMMENTS if genre is Genre.POST else Hint.BOILERPLATE
    if landmark and not is_article:
        _clear_side_notes(layout, hinted)
    in_landmark = _without(unwanted, landmark, layout) if landmark else []
    if in_landmark and not is_article:
        return in_landmark
    root = landmark if landmark and in_landmark else layout.boxes[0]
    best = _best_box(layout, headline, {Hint.OVERLAY, Hint.COMMENTS} if genre is Genre.POST else {Hint.OVERLAY})
    if best.score >= _LEAST_ARTICLE and genre is not Genre.DISCUSSION and not _is_comment(best):
        size = _size(_without(Hint.COMMENTS, root, layout))
        if is_article:
            best = _named_body(best, bodies)
            kept = _trimmed(_without(Hint.ARTICLE_EXTRAS, best, layout), headline, tables)
            # Otherwise it is only the blurb above a listing.
            if _size(kept) > min(size / 6, 600) or (kept and best.hint == Hint.BODY):
                return kept
        elif size < 2 * _size(kept := _without(Hint.BOILERPLATE, _including_headline(best, headline), layout)):
            return _from_headline(kept, headline, layout)
    return _from_headline(_without(unwanted, root, layout), headline, layout)


def _review_hints(layout: Layout, hinted: list[Box]) -> None:
    """Corrects the hints that a box's content belies."""
    for box in hinted:
        if box.hint == Hint.OVERLAY and not _is_overlay(box, layout):
            box.hint = Hint.BOILERPLATE  # it may be a page about cookies, or hold the paid article itself
        elif box.hint == Hint.BOILERPLATE and box.tag != "nav" and _lists_other_pages(box):
            box.hint = Hint.NONE
        elif box.hint == Hint.ARTICLE_EXTRAS and READ_MORE.search(box.node.id or box.node.attrs.sget("class")):
            # The folded rest of an article is prose, where a teaser of the same name is mostly a link.
            lines = layout.lines[box.start : min(box.end, box.start + 50)]
            if _size(lines) > _LEAST_ARTICLE and not any(line.linked > len(line.text) * 0.75 for line in lines[:2]):
                box.hint = Hint.NONE


def _lists_other_pages(box: Box) -> bool:
    """Whether it is the table of contents of a book or a chapter. That of the page itself only repeats its headings."""
    attributes = box.node.attributes
    if "role" in attributes or "toc" not in (attributes.get("class"), attributes.get("id")):
        return False
    hrefs = [link.attrs.sget("href").partition("#") for link in box.node.css("a[href]")]
    return len({page for page, _, _ in hrefs}) > 1 or not all(mark for _, mark, _ in hrefs)


def _is_overlay(box: Box, layout: Layout) -> bool:
    if "paywall" in f"{box.node.id} {box.node.attrs.get('class')}".lower():
        return _size(layout.lines[box.start : box.end]) < _LONGEST_OFFER and box.node.css_first("a, button") is not None
    return box.node.css_first("dialog, [role$=dialog], [aria-modal], button, [role=button]") is not None


def _is_comment(box: Box | None) -> bool:
    """If a page's best text is a comment, the page is a discussion."""
    while box and box.hint != Hint.COMMENTS:
        box = box.parent
    return box is not None


def _from_headline(lines: list[Line], headline: Box | None, layout: Layout) -> list[Line]:
    """Without the links above the headline, which are a menu even if nothing names them so."""
    start = layout.lines[headline.start].start if headline else 0
    return [line for line in lines if line.start >= start or not _is_link(line)]


def _size(lines: list[Line]) -> int:
    return sum([len(line.text) for line in lines])


def _headline(layout: Layout, title: str) -> Box | None:
    """The heading that repeats most of the title."""
    title, best, longest = _letters(title), None, 0
    for box in [box for box in layout.boxes if box.tag in ("h1", "h2") and box.end > box.start][:50]:
        text = _letters(layout.lines[box.start].text)
        length = len(text) + (box.tag == "h1")
        if length > max(longest, len(title) // 4) and (text in title or (title and title in text)):
            best, longest = box, length
    return best


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text[:300]).lower()


def _clear_wrappers(layout: Layout, hinted: list[Box], headline: Box | None) -> None:
    """Takes the hint off a box that holds the content, whatever it is called ("sidebar-layout")."""
    around: set[Box] = set()
    for holder in [headline, *(box for box in hinted if box.hint <= Hint.BODY)]:
        while holder and holder not in around:
            around.add(holder)
            holder = holder.parent
    # Anything that has most of the page's lines is suspect too.
    most = len(layout.lines) * 0.6
    suspects = [box for box in hinted if box.hint > Hint.BODY and (box in around or box.end - box.start > most)]
    if not suspects:
        return
    lengths = [max(len(line.text) - line.linked - _SHORT_LINE, 0) for line in layout.lines]
    for box in hinted:
        if box.hint == Hint.OVERLAY and box not in around:
            lengths[box.start : box.end] = [0] * (box.end - box.start)
    prose = [0, *accumulate(lengths)]
    bodies = [box for box in hinted if box.hint == Hint.BODY and prose[box.end] - prose[box.start] > _LEAST_ARTICLE]
    for box in suspects:
        if box.hint == Hint.HIDDEN and any(body.end <= box.start or body.start >= box.end for body in bodies[:50]):
            continue  # a copy for search engines of the article that is shown
        share = (prose[box.end] - prose[box.start] + 1) / (prose[-1] + 1)
        if (box in around and share > (0.9 if box.hint == Hint.COMMENTS else 0.3)) or (
            share > 0.9 and box.hint in (Hint.ARTICLE_EXTRAS, Hint.BOILERPLATE) and box.tag not in ("nav", "footer")
        ):
            box.hint = Hint.NONE


def _clear_side_notes(layout: Layout, hinted: list[Box]) -> None:
    """In a manual, a box beside the text that has few links is an example or a remark."""
    for box in hinted:
        if box.tag == "aside" and box.hint == Hint.BOILERPLATE and box.end - box.start < 100:
            lines = layout.lines[box.start : box.end]
            if sum(line.linked for line in lines) < _size(lines) / 4:
                box.hint = Hint.NONE


def _best_box(layout: Layout, headline: Box | None, barred: set[Hint]) -> Box:
    """The block element whose lines score highest in sum, as in Readability, outside those with a `barred` hint."""
    for line in layout.lines:
        line.box.score += _line_score(line)
    for box in reversed(layout.boxes):
        if box.parent:
            box.parent.score += box.score if box.hint <= Hint.BODY else -min(abs(box.score) * 0.1, 50)
    # How much prose lies between the headline and each line. An article starts soon after its headline.
    passed = [0.0, *accumulate(_line_score(line) if len(line.text) - line.linked > 100 else 0 for line in layout.lines)]
    discount: dict[Box | None, float] = {None: 1.0}
    best, best_score = layout.boxes[0], 0.0
    for box in layout.boxes:
        discount[box] = discount[box.parent] * (_BOILERPLATE_DISCOUNT if box.hint > Hint.BODY else 1.0)
        if box.hint in barred:
            discount[box] = 0.0
        if not discount[box] or box.score < best_score or (box.tag in _STRUCTURED and box.tag != "td"):
            continue
        score = box.score * discount[box]
        if headline and (box.end <= headline.start or passed[box.start] - passed[headline.start] > 1000):
            score *= 0.5
        if score >= best_score:
            best, best_score = box, score
    return best


def _line_score(line: Line) -> float:
    """Positive for prose, and negative for links, headings and short lines."""
    own, tag = len(line.text) - line.linked, line.box.tag
    if line.linked > own * 2:
        # A linked heading starts a teaser, whose summary reads like prose.
        return -line.linked * 0.7 - (100 if tag in HEADINGS else 10)
    if tag in HEADINGS:
        return -5
    return own * 0.5 if tag in _STRUCTURED else own * _density(line.text) - _SHORT_LINE


def _density(text: str) -> float:
    """How many letters one of the text's characters is worth: more in Chinese, Japanese and Korean."""
    return 2.5 if not text.isascii() and _IDEOGRAPHS.search(text, 0, 30) else 1


def _named_body(best: Box, bodies: list[Box]) -> Box:
    """The box inside `best` that is named as the article's text, unless that text comes in several such boxes."""
    for body in bodies[:50]:
        if best.start <= body.start and body.end <= best.end and body.score > best.score * 0.25:
            rivals = (box for box in bodies if box.score > 0 and (box.end <= body.start or box.start >= body.end))
            inside = [box for box in rivals if best.start <= box.start and box.end <= best.end]
            is_marked = body.node.attrs.get("itemprop") == "articleBody"
            if not any(_same_kind(box, body) for box in inside) and (is_marked or body.score > best.score * 0.45):
                best = body
    return best


def _same_kind(one: Box, other: Box) -> bool:
    return one.node.attrs.sget("class").split()[:1] == other.node.attrs.sget("class").split()[:1]


def _including_headline(box: Box, headline: Box | None) -> Box:
    """The smallest box around `box` that starts no later than the headline."""
    while headline and box.parent and box.start > headline.start:
        box = box.parent
    return box


def _without(least: Hint, root: Box, layout: Layout) -> list[Line]:
    """The lines of `root`, but for those in boxes with the hint `least` or a worse one."""
    for box in layout.boxes:
        box.dropped = box is not root and (box.parent is None or box.parent.dropped or box.hint >= least)
    return [line for line in layout.lines[root.start : root.end] if not line.box.dropped]


def _trimmed(lines: list[Line], headline: Box | None, tables: Tables) -> list[Line]:
    """Without the headline, labels, pointers to other pages, and the scraps before and after the text."""
    lines = [line for line in lines if line.box is not headline and not _is_label(line)]
    runs = [
        (is_link, list(run)) for is_link, run in groupby(lines, lambda line: _is_link(line) and not tables.row_of(line))
    ]
    # Many lone links between paragraphs are the entries of a list.
    is_list = sum(is_link and len(run) == 1 and not _is_read_more(run[0]) for is_link, run in runs) >= 5
    kept = [
        line
        for is_link, run in runs
        for line in run
        if not _is_read_more(line) and (not is_link or (is_list and len(run) <= 2))
    ]
    # Some scripts, such as Thai, end a sentence with no sign. The page's long lines show whether it uses one.
    long = [line for line in kept if len(line.text) > _LONG_LINE and line.box.tag not in _STRUCTURED]
    unpunctuated = set() if any(_ends_sentence(line.text) for line in long) else {line.box.parent for line in long}
    substantial = [
        number
        for number, line in enumerate(kept)
        if _is_substantial(line) or tables.row_of(line) or (line.box.tag == "p" and line.box.parent in unpunctuated)
    ]
    while len(substantial) > 3 and _is_call_to_action(kept[substantial[-1]]):
        substantial.pop()
    if not substantial:
        return kept
    first = substantial[0] - (substantial[0] > 0 and kept[substantial[0] - 1].box.tag in HEADINGS - {"h1"})
    return kept[first : substantial[-1] + 1]


def _is_label(line: Line) -> bool:
    return len(line.text) < 100 and line.box.tag not in _STRUCTURED and bool(_LABEL.match(line.text))


def _is_call_to_action(line: Line) -> bool:
    return len(line.text) < 300 and bool(_CALL_TO_ACTION.search(line.text))


def _is_link(line: Line) -> bool:
    return (
        line.linked > len(line.text) * 0.75
        and line.box.tag not in ("td", "th", "pre")
        and not re.search(r"https?://|www\.|\w@\w", line.text)
    )


def _is_read_more(line: Line) -> bool:
    """Such as "Read more:" and a linked headline."""
    label = _POINTER.match(line.text) if line.linked > 20 and line.box.tag not in _STRUCTURED else None
    return label is not None and line.linked >= len(line.text) - label.end() - 3 and "://" not in line.text


def _is_substantial(line: Line) -> bool:
    tag = line.box.tag
    if tag in HEADINGS:
        return False
    if len(line.text) * _density(line.text) > _LONG_LINE or tag in _STRUCTURED or tag == "blockquote":
        return True
    return _ends_sentence(line.text) or (tag == "p" and line.box.end - line.box.start > 1)


def _ends_sentence(text: str) -> bool:
    """Whether it ends in a punctuation mark of any script, before any closing quotes and brackets."""
    for character in text[:-6:-1]:
        if character in "」』":  # Japanese leaves out the full stop before these
            return True
        category = unicodedata.category(character)
        if category not in ("Pe", "Pf", "Pi", "Zs") and character not in "\"'":
            return category == "Po" and character not in "#%&*,/@\\·•"
    return False
