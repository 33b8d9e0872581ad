"""Makes paragraphs of the lines on printed pages."""

import re
from collections import Counter
from collections.abc import Iterator

_EDGE = 2
"""How many lines at the top and the bottom of a page may be a running head or a page number."""
_ITEM = re.compile(r"[•◦▪‣●■\uf0b7]|((\d{1,2}\.)*\d{1,2}[.)]|\[\d+\])\s")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"”’)]?$")
_REST_OF_URL = re.compile(r"[\w~%-]*(/|\.[a-z]{2})")
_SHORTEST_WRAPPED_LINE = 25


def without_running_heads(pages: list[list[str]]) -> list[list[str]]:
    """Drops what recurs at the edges of many pages, but for its first appearance."""

    def pattern(line: str) -> str:
        # Only a number at either end can be the page's.
        return re.sub(r"^\d+\b|\b\d+(?=(?: ?(?:of|/) ?\d+)?\W*$)", "0", line)

    counts = Counter(found for lines in pages for found in set(map(pattern, lines[:_EDGE] + lines[-_EDGE:])))
    running = {found for found, count in counts.items() if count >= max(3, len(pages) // 3)}
    seen = {"0"}
    kept: list[list[str]] = []
    for lines in pages:
        kept.append([])
        for at, line in enumerate(lines):
            found = pattern(line) if at < _EDGE or at >= len(lines) - _EDGE else ""
            if found not in running or found not in seen or len(lines) <= 2 * _EDGE:
                kept[-1].append(line)
            seen.add(found)
    return kept


def paragraphs(lines: list[str]) -> Iterator[str]:
    """A line that is about as long as its neighbours was ended by the margin, not by the writer."""
    paragraph = ""
    for at, line in enumerate(lines):
        following = lines[at + 1] if at + 1 < len(lines) else ""
        lengths = sorted(len(near) for near in lines[max(at - 3, 0) : at + 4])
        paragraph += line
        if following and _runs_on(line, following, lengths[len(lengths) * 3 // 4]):
            unspaced = line[-1] >= "\u2e80" and "\u2e80" <= following[0] < "\uac00"
            paragraph += "" if unspaced or _splits_a_word(line, following) else " "
        else:
            yield paragraph
            paragraph = ""


def _splits_a_word(line: str, following: str) -> bool:
    last, first = line.rpartition(" ")[2], following.partition(" ")[0]
    if "://" in last and "://" not in first and _REST_OF_URL.match(first):
        return True
    return len(last) > 1 and last.endswith("-")


def _runs_on(line: str, following: str, usual_length: int) -> bool:
    if _ITEM.match(following) or len(line) < _SHORTEST_WRAPPED_LINE:
        return False
    if _SENTENCE_END.search(line):
        return len(line) >= 0.92 * usual_length
    return following[0].islower() or len(line) >= 0.8 * usual_length
