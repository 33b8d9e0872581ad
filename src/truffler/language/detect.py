"""Tells a text's language from its script and its function words.

That takes no model to load and a tenth of a millisecond, and it is reliable from about two sentences up.
"""

import re
import unicodedata
from collections import Counter
from functools import cache

from truffler.language.stopwords import language_code, stop_lists

_SAMPLE = 400
_PUNCTUATION = re.compile(r"[.,;:!?()\"'’«»“”„।،]")

# The languages that use each script, by the first word of its letters' Unicode names.
_SCRIPTS = {
    "CYRILLIC": ("ru", "uk", "bg", "sr", "be", "mk", "kk", "ky", "mn", "tg", "tt"),
    "ARABIC": ("ar", "fa", "ur", "ps", "ku", "ug", "sd"),
    "DEVANAGARI": ("hi", "mr", "ne", "sa"),
    "CJK": ("zh", "ja"),
    "HIRAGANA": ("ja",), "KATAKANA": ("ja",), "HANGUL": ("ko",), "GREEK": ("el",), "HEBREW": ("he", "yi"),
    "THAI": ("th",), "LAO": ("lo",), "KHMER": ("km",), "MYANMAR": ("my",), "BENGALI": ("bn", "as"), "TAMIL": ("ta",),
    "TELUGU": ("te",), "KANNADA": ("kn",), "MALAYALAM": ("ml",), "GUJARATI": ("gu",), "GURMUKHI": ("pa",),
    "SINHALA": ("si",), "GEORGIAN": ("ka",), "ARMENIAN": ("hy",), "ETHIOPIC": ("am", "ti"), "TIBETAN": ("bo", "dz"),
}  # fmt: skip
_NOT_LATIN = {code for codes in _SCRIPTS.values() for code in codes} - {"sr", "ku"}
_OTHER_SCRIPT = re.compile("[\u0370-\u1dff\u3041-\u9fff\uac00-\ud7a3]")
# These languages have no list of their own, and would be taken for their relatives.
_RELATIVES = {
    "af": "nl", "fy": "nl", "lb": "de", "gl": "es pt", "oc": "ca fr es", "ms": "id", "bs": "hr", "sr": "hr",
    "az": "tr", "be": "ru uk", "mk": "bg sr", "ps": "fa ur", "sa": "hi mr ne",
}  # fmt: skip


def detect_language(text: str, declared: str = "") -> str:
    """The ISO 639-1 code of the language of `text`, or "" if it cannot be told.

    `declared` is what the document says of itself. It stands unless the text clearly shows another language, as it
    does where a site's template says "en" on every page.
    """
    declared = language_code(declared)
    sample = _sample(text)
    script = main_script(sample)
    if script in _SCRIPTS:
        users = _SCRIPTS[script]
        declared = declared if declared in users else ""
        found = _by_function_words(sample, declared) if len(users) > 2 else declared
        return found if found in users else users[0]
    if declared in _NOT_LATIN and not sample.isascii() and _OTHER_SCRIPT.search(sample):
        # A page about programming in Japanese can have more Latin letters than Japanese ones.
        return _by_function_words(sample, declared, least=8)
    return _by_function_words(sample, declared)


def _sample(text: str) -> str:
    """Three stretches of a long text, since its start may be a menu or a cookie notice."""
    if len(text) <= 3 * _SAMPLE:
        return text
    return " ".join(text[start : start + _SAMPLE] for start in (0, len(text) // 3, 2 * len(text) // 3))


def main_script(text: str) -> str:
    """The script that most of `text` is written in, as Unicode names it: "LATIN", "CYRILLIC", "CJK"."""
    others = [] if text.isascii() else _OTHER_SCRIPT.findall(text)
    if not others:
        return "LATIN"
    step = len(others) // 60 + 1
    counts = Counter(unicodedata.name(letter, "?").split()[0] for letter in others[::step] if letter.isalpha())
    if not counts:
        return "LATIN"
    script = counts.most_common(1)[0][0]
    if script == "CJK" and counts["HIRAGANA"] + counts["KATAKANA"] > counts["CJK"] / 10:
        script = "HIRAGANA"
    # One character of these scripts says as much as three Latin letters.
    weight = 3 if script in ("CJK", "HIRAGANA", "KATAKANA", "HANGUL") else 1
    latin = sum(map(len, re.findall("[A-Za-z]+", text)))
    return script if len(others) * weight > latin else "LATIN"


def _by_function_words(sample: str, declared: str, least: int = 4) -> str:
    tokens = _PUNCTUATION.sub(" ", sample.lower()).split()
    users = _languages_by_word()
    votes: dict[str, float] = {}
    kinds: dict[str, int] = {}
    for word, count in Counter(filter(users.__contains__, tokens)).items():
        # Repeats count for less, and so do single letters, which also stand for initials and variables.
        weight = count**0.5 * (0.3 if len(word) == 1 else 1)
        for code in users[word]:
            votes[code] = votes.get(code, 0) + weight
            kinds[code] = kinds.get(code, 0) + 1
    if not votes:
        return declared
    best, *rest = sorted(votes, key=lambda code: (-votes[code], code != "en", code))
    lead = votes[best]
    if not declared:
        tied = bool(rest) and votes[rest[0]] == lead and best != "en" and lead < 3
        enough = (
            lead >= max(1, len(tokens) / 40) if best == "en" else kinds[best] >= 2 and lead >= max(1, len(tokens) / 16)
        )
        return best if enough and not tied else ""
    if best in _RELATIVES.get(declared, "").split():
        return declared
    clear = kinds[best] >= least and lead >= len(tokens) / 12 and lead >= 1.6 * votes.get(declared, 0)
    return best if clear else declared


@cache
def _languages_by_word() -> dict[str, list[str]]:
    users: dict[str, list[str]] = {}
    for code, entries in stop_lists().items():
        for word in entries:
            users.setdefault(word, []).append(code)
    return users
