"""Compares two texts to confirm that they are one page.

Fingerprints and canonical links only propose a copy. On a site that gives all its pages one title and much the same
text, they also match different pages, and a false match loses a page. So a different heading or other wording makes
another page, and a changed date, counter or banner does not.
"""

import re
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from truffler.language.words import words

_BANNER_WORDS = 25
_HEADING_WORDS = 12
_OPENING_LINES = 3
"""A page's own heading is among these. Later ones may hold a counter, as "12 comments" does."""
_DATE_WORDS = 8
"""The longest change around a figure that counts as a date or a counter: "Monday 3 May 2021, 14:05"."""
_MOST_DATE_WORDS = 20
"""More changed figures than a few dates and counters have are the page's own data."""
_EXCERPT_CHARACTERS = 20_000

_MARKDOWN_HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)


class PageText(NamedTuple):
    title: str
    text: str
    markdown: str = ""
    """Its start is enough. Without it, a short first line that is no sentence counts as the heading."""


def is_near_copy(one: PageText, other: PageText) -> bool:
    """Whether the texts differ only in dates, counters, and a banner at either end. It is a word-level diff."""
    if _has_own_heading(one, other) or _has_own_heading(other, one):
        return False
    lines = _below_banner(one), _below_banner(other)
    # A line that both have is one token, which keeps the diff of long pages quick.
    shared = set(lines[0]) & set(lines[1])
    old, new = ([t for line in some for t in ([f"\n{line}"] if line in shared else words(line))] for some in lines)
    date_words = 0
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if change == "equal":
            continue
        changed = old[start:end], new[new_start:new_end]
        size = max(len(words(" ".join(tokens))) for tokens in changed)
        if change != "replace" and (start == 0 or end == len(old)) and size <= _BANNER_WORDS:
            continue
        # A month or a unit changes beside a figure, in any language.
        around = old[max(start - 1, 0) : end + 1], new[max(new_start - 1, 0) : new_end + 1]
        if size > _DATE_WORDS or not all(any(map(_is_figure, tokens)) for tokens in around):
            return False
        date_words += size
    return date_words <= _MOST_DATE_WORDS


def is_version_of(page: PageText, stored: PageText) -> bool:
    """Whether `page` bears out the canonical link that it shares with `stored`, as an excerpt or a print version does.

    One title must hold the other's words, and `page` may have no heading and no paragraph of its own.
    """
    title, stored_title = set(words(page.title)), set(words(stored.title))
    if not (title <= stored_title or stored_title <= title) or _has_own_heading(page, stored):
        return False
    known = set(pairwise(words(stored.text[: 2 * _EXCERPT_CHARACTERS])))
    lines = [set(pairwise(words(line))) for line in page.text[:_EXCERPT_CHARACTERS].split("\n")]
    own, size = [len(line - known) for line in lines], sum(map(len, lines))
    return size > 0 and max(own) <= _DATE_WORDS + 1 and sum(own) <= min(size / 4, _BANNER_WORDS)


def _has_own_heading(page: PageText, other: PageText) -> bool:
    """Whether `page` opens with a heading that `other` lacks. Here figures count: "Lot 17" is not "Lot 18"."""
    opening = _opening(page)
    if page.markdown:
        marked = [set(words(heading)) for heading in _MARKDOWN_HEADING.findall(page.markdown)[:_OPENING_LINES]]
        headings = [line for line in map(words, opening) if any(heading.issuperset(line) for heading in marked)]
    else:
        headings = [
            line for line in map(words, opening[:1]) if len(line) <= _HEADING_WORDS and not opening[0].endswith(".")
        ]
    known = [words(page.title), *map(words, other.text.split("\n", 2 * _OPENING_LINES)[: 2 * _OPENING_LINES])]
    return any(heading and heading not in known for heading in headings)


def _below_banner(page: PageText) -> list[str]:
    """The lines of the text, less the few words that may stand above a heading which repeats the title."""
    lines, title, above = page.text.split("\n"), set(words(page.title)), 0
    for number, line in enumerate(map(words, _opening(page))):
        if line and title.issuperset(line) and above <= _BANNER_WORDS:
            return lines[number:]
        above += len(line)
    return lines


def _is_figure(token: str) -> bool:
    return not token.startswith("\n") and any(character.isnumeric() for character in token)


def _opening(page: PageText) -> list[str]:
    return page.text.split("\n", _OPENING_LINES)[:_OPENING_LINES]
