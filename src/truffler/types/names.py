"""Checking the names that users give, in any script."""

import unicodedata

_JOINERS = "\u200c\u200d"


def without_marks(name: str) -> str:
    """`name` without the vowel signs and joiners that spell words in scripts such as Hindi, Thai and Persian.

    Regular expressions take those for no part of a word, so a name is matched against its pattern in this form.
    """
    return "".join(
        character
        for before, character in zip(f" {name}", name, strict=False)
        if before.isascii() or not (character in _JOINERS or unicodedata.category(character).startswith("M"))
    )
