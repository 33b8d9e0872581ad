"""Suggests the collection's own spelling for a word that it lacks."""

import string
from collections.abc import Iterable

from truffler.language.words import spans
from truffler.search import syntax
from truffler.search.index_reader import IndexView
from truffler.search.query_plan import ResolvedQuery

_MOST_CORRECTED = 4
_SHORTEST, _LONGEST = 4, 30
# In a shorter word, two changes make another word.
_SHORTEST_FOR_TWO_EDITS = 7


def suggest(view: IndexView, resolved: ResolvedQuery, query: str) -> str | None:
    unknown = [word for word in dict.fromkeys(resolved.words) if _is_unknown(view, resolved, word)]
    corrections = {word: better for word in unknown[:_MOST_CORRECTED] if (better := _correction(view, word))}
    suggestion = query = syntax.tidy(query)
    filters = syntax.filter_spans(query)
    for word, start, end in reversed(spans(query)):
        if word in corrections and not any(first <= start < last for first, last in filters):
            suggestion = suggestion[:start] + corrections[word] + suggestion[end:]
    return None if suggestion == query else suggestion


def _is_unknown(view: IndexView, resolved: ResolvedQuery, word: str) -> bool:
    if not word.isalpha() or not _SHORTEST <= len(word) <= _LONGEST or not resolved.forms[word]:
        return False
    return not any(view.text.doc_freq("terms", stem) for stem in resolved.forms[word])


def _correction(view: IndexView, word: str) -> str | None:
    letters = {*word, *string.ascii_lowercase, *"äöüßéèêàáíóúñçåø"}
    near = _edits(word, letters)
    doc_freq = {edit: count for edit in near if (count := view.text.doc_freq("words", edit))}
    if not doc_freq and (len(word) >= _SHORTEST_FOR_TWO_EDITS or not word.isascii()):
        # Few people get the first letters wrong, and they keep the list short.
        reach = near if len(word) >= _SHORTEST_FOR_TWO_EDITS else {word}
        doc_freq = {
            known: count
            for known, count in view.text.starting_with(word[:2], 3000)
            if abs(len(known) - len(word)) <= 2
            and len(set(known) ^ set(word)) <= 4
            and not reach.isdisjoint(_edits(known, word))
        }
    return max(sorted(doc_freq), key=doc_freq.__getitem__, default=None)


def _edits(word: str, letters: Iterable[str]) -> set[str]:
    """The spellings that one slip makes of `word`: a letter left out, added, replaced or swapped with the next."""
    found = set()
    for at in range(len(word) + 1):
        left, right = word[:at], word[at:]
        found |= {left + right[1:], left + right[1:2] + right[:1] + right[2:]}
        found.update(left + letter + rest for letter in letters for rest in (right, right[1:]))
    return found - {word}
