"""What English text says outright about its terms: that one is a kind of another, or goes by another name."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from truffler.language.phrases import noun_phrases
from truffler.organise.learning.glossary import Glossary, SourceText

# After Hearst, "Automatic acquisition of hyponyms from large text corpora" (1992).
_EXAMPLES = re.compile(r",? (?:such as|especially) ([^.;:()\n]{3,120})")
_AND_OTHER = re.compile(r",? (?:and|or) other ([^.,;:()\n]{3,60})")
_ALIAS = re.compile(r"(?:, | \(| (?:is|are) )also (?:known as|called) (?:an? |the )?([^\W\d][\w -]{1,40})(?=[,).])")
_INITIALS = re.compile(r" \(([A-Z]{2,6})s?\)")
_ITEMS = re.compile(r",? (?:and|or) |, ")
_DEFINITION = re.compile(
    r"(?m)(?:^|(?<=\. ))(?:An? |The )?([\w -]{2,50}?)(?: \([^()\n]*\))? (?:is|are) ([^.\n]{20,220})\.(?=\s|$)"
)
_REACH = 60


class LexicalPatterns:
    """Hyponyms, aliases and definitions, found by lexical patterns."""

    def __init__(self, glossary: Glossary, texts: Sequence[SourceText]) -> None:
        self._glossary = glossary
        self.kinds: dict[int, Counter[int]] = defaultdict(Counter)
        """For each term, how often it is given as a kind of each other term."""
        self.aliases: dict[int, Counter[str]] = defaultdict(Counter)
        self.definitions: dict[int, str] = {}
        for text in texts if glossary.language == "en" else ():
            self._read_kinds(text.body)
            self._read_aliases(text.body, glossary.exactly(text.title))
            self._read_definition(text)

    def _read_kinds(self, body: str) -> None:
        find = self._glossary.find
        for found in _EXAMPLES.finditer(body):
            if (general := find(_phrase_before(body, found.start()))) is not None:
                for item in _ITEMS.split(found[1]):
                    self._note(self._glossary.exactly("".join(noun_phrases(item, "en")[:1])), general)
                    if noun_phrases(item, "en") != [item.removeprefix("the ")]:
                        break  # The list has ended and the sentence goes on.
        for found in _AND_OTHER.finditer(body):
            for phrase in noun_phrases(found[1], "en")[:1]:
                self._note(self._glossary.exactly(_phrase_before(body, found.start())), find(phrase))

    def _read_aliases(self, body: str, subject: int | None) -> None:
        for found in _ALIAS.finditer(body):
            term = self._glossary.exactly(_phrase_before(body, found.start()))
            # A lone word before "also called" is often the tail of something longer.
            is_whole = term is not None and (term == subject or " " in self._glossary.keys[term])
            if term is not None and is_whole and noun_phrases(found[1], "en") == [found[1]]:
                self.aliases[term][found[1]] += 1
        for found in _INITIALS.finditer(body):
            words = body[max(0, found.start() - _REACH) : found.start()].replace("-", " ").split()[-len(found[1]) :]
            term = self._glossary.exactly(" ".join(words))
            if term is not None and "".join(word[0] for word in words).upper() == found[1]:
                self.aliases[term][found[1]] += 1

    def _read_definition(self, text: SourceText) -> None:
        """Only a document that has the term for its title is trusted to define it."""
        if (term := self._glossary.exactly(text.title)) is None:
            return
        for found in _DEFINITION.finditer(text.body[:1500]):
            if self._glossary.exactly(found[1]) == term:
                self.definitions.setdefault(term, found[2])
                return

    def _note(self, specific: int | None, general: int | None) -> None:
        if specific is not None and general is not None and specific != general:
            self.kinds[specific][general] += 1


def _phrase_before(body: str, end: int) -> str:
    """The noun phrase that ends here, unless it only follows "of" in a longer one."""
    before = body[max(0, end - _REACH) : end]
    last = "".join(noun_phrases(before, "en")[-1:])
    return last if before.endswith(last) and not before.endswith(f" of {last}") else ""
