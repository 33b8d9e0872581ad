"""Reads a typed topic by rules of grammar: what it asks for, of what kind, and what it excludes.

A wrong exclusion loses the very pages that were wanted, so a negation that may be part of the subject is left in it.
"""

import re
import unicodedata
from dataclasses import replace
from functools import lru_cache

from truffler.focus.topic.grammar import Grammar, grammars_for, kind_patterns
from truffler.language.words import stop_words
from truffler.types.topic import Topic, TopicReading

# While the topic is read, each quotation is replaced by one private-use character, from this one on.
_FIRST_MASK = 0xF0000
_QUOTED = re.compile(r'"[^"]+"|[“„][^“”]+[”“]|«[^»]+»|「[^」]+」|《[^》]+》|`[^`]+`|[\U000f0000-\U000fffff]')
_BRACKETED = re.compile(r" ?[(（\[]([^()（）\[\]]+)[)）\]]")
_MINUS = re.compile(
    r"(\S+) -([^\W\d_][\w-]{2,}|[\U000f0000-\U000fffff])(?=[ ,.;]|$)(?! (?:option|flag|command|suffix))"
)
_FLAGS = re.compile("[b-df-hj-np-tv-xz]+|[a-z]+[A-Z]+")
_ABBREVIATIONS = ("Dr", "St", "Mr", "Mrs", "vs", "No", r"e\.g", r"i\.e", r"z\.B", "z", r"z\. B", "bzw")
_SENTENCE_END = re.compile(
    "((?:" + "".join(rf"(?<!\b{short})" for short in _ABBREVIATIONS) + r"\.|[!?;]) |[。！？；] ?| (?:--?|–) | ?— ?)"
)
_COMMA = re.compile("[,:，、：]")
_EDGES = " ,;:.!?¿¡，、：；。！？"


def reading_of(topic: Topic) -> TopicReading:
    """How the topic's words are understood, given the user's corrections."""
    if topic.literal:
        return TopicReading(topic.words, topic.words)
    reading = read_topic(topic.words)
    return replace(reading, excluded=tuple(p for p in reading.excluded if p.casefold() not in topic.allowed))


@lru_cache(maxsize=64)
def read_topic(words: str) -> TopicReading:
    quotations: dict[int, str] = {}

    def mask(match: re.Match[str]) -> str:
        quotations[code := _FIRST_MASK + len(quotations)] = match[0]
        return chr(code)

    text = _QUOTED.sub(mask, " ".join(unicodedata.normalize("NFC", words).split()))
    for grammar in grammars_for(text):
        reader = _Reader(grammar)
        wanted = reader.read(text).translate(quotations)
        if reader.has_cut and any(map(str.isalnum, wanted)):
            excluded = (phrase.translate(quotations).strip('"“”„«»「」《》` ') for phrase in reader.excluded)
            kind, theme = ("instructions", wanted) if reader.asks_how else _kind_and_theme(wanted)
            return TopicReading(wanted, theme, kind, tuple(dict.fromkeys(filter(None, excluded))))
    kind, theme = _kind_and_theme(words)
    return TopicReading(words, theme, kind)


def _kind_and_theme(wanted: str) -> tuple[str, str]:
    for kind, pattern in kind_patterns().items():
        if (match := pattern.match(wanted)) and any(map(str.isalnum, theme := wanted[match.end() :])):
            return kind, theme
    return "", wanted


class _Reader:
    """One pass over one topic in one language. It cuts out lead-ins and exclusions, and keeps the latter."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self.excluded: list[str] = []
        self.asks_how = False
        self.has_cut = False

    def read(self, text: str) -> str:
        """What is left of `text`: the words that say what is wanted."""
        pieces = _SENTENCE_END.split(self._without_minus_terms(_BRACKETED.sub(self._bracket, text)))
        wanted = ""
        for separator, sentence in zip(["", *pieces[1::2]], pieces[::2], strict=True):
            if rest := self._sentence(sentence, is_first=not wanted):
                wanted += separator + rest if wanted else rest
        return wanted

    def _bracket(self, match: re.Match[str]) -> str:
        before = len(self.excluded)
        rest = self._sentence(match[1].replace(";", ","), is_first=False)
        if len(self.excluded) == before:
            return match[0]
        return f" ({rest})" if rest else ""

    def _without_minus_terms(self, text: str) -> str:
        """Cuts out "-word", unless it is an ending ("in -ing"), half a compound ("und -haltung") or flags ("-xzf")."""
        start, stop = 0, stop_words(self._grammar.language)
        while match := _MINUS.search(text, start):
            if match[1].lower() in stop or _FLAGS.fullmatch(match[2]):
                start = match.end(1)
            else:
                self._exclude(match[2])
                text, start = text[: match.end(1)] + text[match.end() :], match.start()
        return text

    def _sentence(self, text: str, *, is_first: bool) -> str:
        grammar, wanted = self._grammar, list[str]()
        text = self._before_trailing_refusal(text.strip(_EDGES), is_first=is_first)
        while text := self._without_lead_in(text):
            marker = self._marker(text, is_first=is_first and not wanted)
            if marker is None:
                wanted.append(text)
                break
            wanted += filter(None, [text[: marker.start()].strip(_EDGES)])
            text = text[marker.end() :]
            resumption = grammar.resumption.search(text, 1)
            self._exclude(text[: resumption.start()] if resumption else text)
            if resumption is None:
                break
            text = text[resumption.end() :].strip(_EDGES)
        parts = list(filter(None, map(self._without_closing, wanted)))
        self.has_cut |= parts != wanted and not grammar.is_spaced
        return (", " if grammar.is_spaced else "、").join(parts)

    def _without_lead_in(self, text: str) -> str:
        while (match := self._grammar.lead_in.match(text)) and not _is_title(match[0]):
            if self._grammar.marker.match(text):
                break
            self.has_cut = True
            self.asks_how |= bool(match["how"])
            verb = match.groupdict().get("verb")
            text = (f"{verb} " if verb else "") + text[match.end() :].strip(_EDGES)
        return text

    def _without_closing(self, text: str) -> str:
        """Cuts off "please" and the like. In what is wanted, a comma must set it off: "the sea itself" stays."""
        while match := self._grammar.closing.search(text):
            rest = text[: match.start()]
            if self._grammar.is_spaced and rest and not rest.endswith(", "):
                break
            text = rest.strip(_EDGES)
        return text

    def _before_trailing_refusal(self, text: str, *, is_first: bool) -> str:
        """Cuts out an exclusion that is marked at its end, as in "Hotels are not relevant"."""
        match = self._grammar.afterwards.search(text)
        if not match or not (before := text[: match.start()].strip(_EDGES)):
            return text
        after = text[match.end() :].strip(_EDGES)
        if after and match[0].startswith("不"):
            return text
        cut = self._grammar.but.search(before) or (_COMMA.search(before) if is_first else None)
        if is_first and not cut and not after and self._grammar.is_spaced:
            return text
        self._exclude(before[cut.end() if cut else 0 :])
        return "、".join(filter(None, [before[: cut.start() if cut else 0].strip(_EDGES), after]))

    def _marker(self, text: str, *, is_first: bool) -> re.Match[str] | None:
        """The first words in a sentence that open an exclusion."""
        start = 0
        while match := self._grammar.marker.search(text, start):
            if self._excludes(match, text[: match.start()].rstrip(), text[match.end() :], is_first=is_first):
                return match
            start = match.start() + 1
        return None

    def _excludes(self, marker: re.Match[str], before: str, after: str, *, is_first: bool) -> bool:
        grammar, word = self._grammar, marker["refusal"] or marker["exception"] or marker["word"]
        following, clause = after.split()[0], _COMMA.split(before)[-1]
        if before.count("(") > before.count(")"):
            return False
        if word.lower() == "without" and following.endswith("ing") and following != "anything":
            return False
        if not before:
            # A topic that opens with a negation is a name or a term, unless it goes on to say what it does want.
            return not is_first or bool(grammar.resumption.search(after) or (marker["refusal"] and " " in word))
        if word.istitle() and following.istitle() and (clause or not before.istitle()):
            return False  # "Food Not Bombs"
        if marker["exception"] or not clause:
            return True
        if marker["refusal"]:
            return bool(marker["but"]) or (not grammar.is_spaced and marker.string[marker.start() - 1] == " ")
        if grammar.clause.search(clause) and not word.isupper():
            return False
        if marker["but"]:
            return not (grammar.predicate.fullmatch(after) and not after.endswith("ing"))
        if not grammar.contrast.fullmatch(word) or _kind_and_theme(clause)[0] == "instructions" or self.asks_how:
            return False
        if word.isupper():
            return not following.isupper()  # "jaguar NOT car" excludes, and "NOT NULL" does not.
        is_pair = following.lower()[:5] == clause.split()[-1].lower()[:5]  # "verbale et non verbale"
        is_bare = bool(grammar.negation.fullmatch(word)) and " " not in word
        return not (is_pair or (is_bare and grammar.predicate.match(after)))

    def _exclude(self, listed: str) -> None:
        grammar = self._grammar
        for item in grammar.join.split(self._bare(listed).replace("(", ",").replace(")", ",")):
            if phrase := self._bare(item):
                self.excluded.append(phrase)
                self.has_cut = True

    def _bare(self, phrase: str) -> str:
        """An excluded phrase without the articles and fillers around it."""
        phrase = self._grammar.filler.sub("", phrase.strip(_EDGES))
        while match := self._grammar.closing.search(phrase):
            phrase = phrase[: match.start()].strip(_EDGES)
        return phrase


def _is_title(words: str) -> bool:
    """Whether several words are all capitalised, as those of "All About Eve" are."""
    return words.istitle() and len(words.split()) > 1
