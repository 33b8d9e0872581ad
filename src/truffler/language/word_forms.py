"""Finds the inflected forms of a word in raw text by a regular expression, which is faster than stemming the text."""

import re

from truffler.language.words import UNSPACED, stems

_UNSPACED = re.compile(f"[{UNSPACED}]")


def root_of(word: str, language: str) -> str:
    """The prefix that the forms of `word` share: its stem, cut to where the two agree."""
    root = stems([word], language)[0]
    while not word.startswith(root):
        root = root[:-1]
    return root if len(root) >= 3 else word


def forms_pattern(word: str, language: str) -> str:
    """Matches the forms of `word`. A long root counts inside a compound too; a short one would be there by chance."""
    root = root_of(word, language)
    literal = re.escape(root)
    if _UNSPACED.match(root):
        return literal
    if len(root) >= 5:
        return rf"{literal}\w*"
    # The look behind comes second so that the search can skip ahead to the literal.
    ending = r"\w{0,3}" if len(root) >= 3 else ""
    return rf"{literal}(?<![^\W_]{literal}){ending}(?![^\W_])"
