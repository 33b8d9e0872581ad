"""Turns a printed line with Hebrew or Arabic in it from the order in which it is seen to that in which it is read."""

import re
import unicodedata

RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"

_KINDS = {"L": "L", "R": "R", "AL": "R", "EN": "9", "AN": "9", "ET": "%", "CS": ".", "ES": "."}
_NUMBER = "%?9+(?:\\.9+)*%?"
_LEFT_TO_RIGHT_STRETCH = re.compile(f"L(?:[^R]*[L9])?|{_NUMBER}")
_RIGHT_TO_LEFT_STRETCH = re.compile("R(?:[^L]*R)?")
_TURNED_OPENER = re.compile(rf"(?<!\S)[)\]](?=[{RIGHT_TO_LEFT}\w])")
_TURNED_CLOSER = re.compile(r"(?<=\w)[(\[](?!\w)")
_MIRRORED = str.maketrans("()[]", ")(][")


def is_right_to_left(text: str) -> bool:
    return not text.isascii() and 2 * len(re.findall(f"[{RIGHT_TO_LEFT}]", text)) > sum(map(str.isalpha, text))


def logical_order(glyphs: list[str]) -> str:
    """Undoes Unicode's bidirectional algorithm for glyphs given from left to right, as far as two levels of it."""
    if is_right_to_left("".join(glyphs)):
        return _from_the_right(glyphs)
    ordered = list(glyphs)
    for found in reversed(list(_RIGHT_TO_LEFT_STRETCH.finditer(_kinds(glyphs)))):
        ordered[found.start() : found.end()] = [_from_the_right(glyphs[found.start() : found.end()])]
    return "".join(ordered)


def _from_the_right(glyphs: list[str]) -> str:
    ordered = list(glyphs)
    for found in _LEFT_TO_RIGHT_STRETCH.finditer(_kinds(glyphs)):
        ordered[found.start() : found.end()] = glyphs[found.start() : found.end()][::-1]
    text = "".join(reversed(ordered))
    # Some programs name a mirrored bracket by its shape and some by its meaning. The spaces around it tell which it is.
    for turned in (_TURNED_OPENER, _TURNED_CLOSER):
        text = turned.sub(lambda found: found[0].translate(_MIRRORED), text)
    return text


def _kinds(glyphs: list[str]) -> str:
    return "".join(_KINDS.get(unicodedata.bidirectional(glyph[0]), " ") for glyph in glyphs)
