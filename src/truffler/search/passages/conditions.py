"""Whether one passage meets a query's phrases and operators. Filters and exclusions apply to whole documents."""

from functools import cached_property

from truffler.language.words import stems, words
from truffler.search.accents import folded
from truffler.search.analysis import SYLLABLE, stemming_language
from truffler.search.query_plan import ResolvedQuery
from truffler.search.syntax import And, Group, Node, Or, Phrase, Word


class Conditions:
    def __init__(self, resolved: ResolvedQuery, text: str, language: str) -> None:
        self._resolved, self._text, self._language = resolved, text, stemming_language(language)
        self._words = words(text)
        self._in_order = folded(f" {' '.join(self._words)} ")

    def meet(self, node: Node) -> bool:
        match node:
            case Word(typed) if typed.endswith("*") and words(typed):
                return folded(f" {' '.join(words(typed))}") in self._in_order
            case Word(typed) | Phrase(typed) if not words(typed) or SYLLABLE.fullmatch(typed):
                return typed in self._text
            case Word(typed) if len(words(typed)) == 1:
                spellings = self._resolved.spellings(words(typed)[0])
                return not self._stems.isdisjoint(stems(spellings, self._language))
            case Word(typed) | Phrase(typed):
                return folded(f" {' '.join(words(typed))} ") in self._in_order
            case And(parts):
                return all(map(self.meet, parts))
            case Or(parts):
                return any(map(self.meet, parts))
            case Group(parts):
                bare = [part for part in parts if isinstance(part, Word)]
                others = (part for part in parts if not isinstance(part, Word))
                return all(map(self.meet, others)) and (not bare or any(map(self.meet, bare)))
        return True

    @cached_property
    def _stems(self) -> set[str]:
        return set(stems(self._words, self._language))
