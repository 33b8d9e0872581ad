"""Tells which changes to a text are news. Date stamps, counters and comments are not."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta

from truffler.language.sentences import sentences
from truffler.language.words import stop_words, words
from truffler.reading.dates import MONTHS, iso_date

# A longer sentence is prose, in which a date or a figure is a statement.
_LABEL_WORDS = 8

_MONTH = rf"(?:{'|'.join(MONTHS)})\b\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.)?"
_DATE = re.compile(
    rf"""\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?,?\ )?
    (?: \d{{4}}[-/.]\d\d?[-/.]\d\d?(?!\d)T? | \d{{4}}年\d\d?月\d\d?日 | \d\d?([-/.])\d\d?\1(?:\d{{4}}|\d\d)(?![\d.]\d)
      | (?:{_DAY}\ (?:de\ |of\ )?)?{_MONTH},?\ (?:de\ )?\d{{4}} | {_MONTH}\ {_DAY}\b(?:,?\ \d{{4}})? | {_DAY}\ {_MONTH})
    | (?<![\d:])\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\ ?[ap]\.?m\b\.?)?(?:Z|[+-]\d\d:?\d\d)?
    | \b(?:\d+|an?|one)\ (?:sec|second|min|minute|hour|day|week|month|year)s?\ ago\b
    | \b(?:vor|il\ y\ a|hace|há)\ \d+\ \w+ | \b(?:today|yesterday|just\ now)\b
    | (?:©|\bcopyright)[ ©]*\d{{4}}(?:\ ?[-–]\ ?\d{{4}})?""",
    re.IGNORECASE | re.VERBOSE,
)
_STAMP_WORD = re.compile(
    r"\b(?:last|updated?|modified|edited|revised|reviewed|generated|built|retrieved|accessed|posted|published"
    r"|aktualisiert|geändert|bearbeitet|zuletzt|mise? à jour|modifiée?|actualizad[oa]|aggiornat[oa]|atualizad[oa]"
    r"|bijgewerkt)\b|更新",
    re.IGNORECASE,
)
_FIGURE = r"\d+(?:[,. ]\d+)*[km]?\+?"
_COUNTED = (
    r"(?:(?:page ?)?views?|viewed|hits?|visits?|visitors?|reads?|comments?|repl(?:y|ies)|responses?|likes?|shares?"
    r"|votes?|downloads?|followers?|subscribers?|(?:users? |guests? )?online|aufrufe|besucher|kommentare?|vues"
    r"|commentaires?|visitas|comentarios?|visualizzazioni|commenti)"
)
_COUNTER = re.compile(
    rf"\b(?:{_FIGURE}|no|one) {_COUNTED}\b|\b{_COUNTED}(?: number| no\.| count)?[ :#(]+{_FIGURE}(?: times?)?"
    rf"|\b(?:accessed|downloaded|visited|shared) {_FIGURE} times?|\b(?:generated|rendered|loaded) in {_FIGURE}"
    rf"|^\W*{_FIGURE}\W*$",
    re.IGNORECASE,
)
_COMMENTS_HEADING = (
    r"(?:(?:\d+|no|one) (?:comments?|responses?|repl(?:y|ies)|thoughts?)(?: (?:on|to|so far)\b.*)?"
    r"|comments ?[(:] ?\d+\)?|leave a (?:comment|reply))"
)
_MASK = "\0"


def has_comments(markdown: str) -> bool:
    """Whether readers' comments are part of the text, as they stay on a page that was not recognised as a post."""
    return bool(re.search(rf"^#{{2,}} {_COMMENTS_HEADING}$", markdown, re.IGNORECASE | re.MULTILINE))


def without_comments(text: str) -> str:
    headings = list(re.finditer(rf"^{_COMMENTS_HEADING}$", text, re.IGNORECASE | re.MULTILINE))
    # A byline may count the comments too, and the form for a new one stands after them.
    starts = [found.start() for found in headings if not found[0].lower().startswith("leave")]
    return text[: max(starts or [found.start() for found in headings] or [len(text)])]


def changed_sentences(old: str, new: str) -> tuple[list[str], list[str]]:
    """The sentences that `new` has gained and those that it has lost. One that has only moved is neither."""
    before, after = _sentences(old), _sentences(new)
    came, went = list(_keyed(Counter(after) - Counter(before))), list(_keyed(Counter(before) - Counter(after)))
    return _without(came, went), _without(went, came)


def _sentences(text: str) -> list[str]:
    """No sentence ends within a date such as 3. März or Jan. 5."""
    joined = _DATE.sub(lambda found: found[0].replace(". ", f".{_MASK}"), text)
    return [" ".join(sentence.replace(_MASK, " ").split()) for sentence in sentences(joined)]


def _keyed(counts: Counter[str]) -> Iterator[tuple[str, str]]:
    """Each sentence that is more than a stamp or a counter, after its text without those."""
    for sentence in counts.elements():
        key = _masked(sentence)
        others = [word for word in words(_STAMP_WORD.sub("", key)) if word not in stop_words("en")]
        # A stamp may say "this page" or "by Ada".
        if len(others) > (2 if _MASK in key and _STAMP_WORD.search(key) else 0):
            yield key, sentence


def _masked(sentence: str) -> str:
    undated = _DATE.sub(lambda found: found[0] if _is_to_come(found[0]) else _MASK, sentence)
    masked = _COUNTER.sub(_MASK, undated)
    most = 2 * _LABEL_WORDS if _STAMP_WORD.search(sentence) else _LABEL_WORDS
    return masked if len(words(masked)) <= most else sentence


def _is_to_come(text: str) -> bool:
    """A stamp is never in the future, as a deadline or an event is. A day is allowed for time zones."""
    return iso_date(text) > (date.today() + timedelta(days=1)).isoformat()


def _without(keyed: list[tuple[str, str]], others: list[tuple[str, str]]) -> list[str]:
    spare, left = Counter(key for key, _ in others), []
    for key, sentence in keyed:
        spare[key] -= 1
        if spare[key] < 0:
            left.append(sentence)
    return left
