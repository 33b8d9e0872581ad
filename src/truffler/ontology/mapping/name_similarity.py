"""How alike two names are, word by word. All that is known about words comes from the two ontologies and the model."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from itertools import product

from truffler.language.encoder import Encoder
from truffler.language.words import split_identifier, stems, stop_words
from truffler.ontology.names import singular
from truffler.types.concept import Concept, Ontology, Property

Name = tuple[str, ...]

_MOST_NAMES = 12
_MOST_WORDS = 16
# The model's cosines for two words that have nothing in common, and for two that are as good as the same.
_UNRELATED, _SYNONYMOUS = 0.4, 0.95
_IMPLIED = 0.3
_STANDS_FOR = 0.85


class NameSimilarity:
    """Aligns the words of two names greedily, each weighted by its rarity in the two ontologies."""

    def __init__(self, source: Ontology, target: Ontology, encoder: Encoder | None) -> None:
        parts: list[list[Concept | Property]] = [[*side, *side.properties] for side in (source, target)]
        written = [{part.iri: _written(part) for part in side} for side in parts]
        self.names = (_spelt_out(written[0], written[1]), _spelt_out(written[1], written[0]))
        """For each ontology and IRI, the words of each name."""
        frequencies = Counter(word for side in self.names for names in side.values() for word in set().union(*names))
        self._stems = dict(zip(frequencies, stems([*map(singular, frequencies)]), strict=True))
        by_stem: Counter[str] = Counter()
        for word, count in frequencies.items():
            by_stem[self._stems[word]] += count
        self._frequencies = by_stem
        total = sum(map(len, self.names))
        self._weights = {word: math.log(1 + total / by_stem[stem]) for word, stem in self._stems.items()}
        self._vectors = dict(zip(frequencies, encoder.encode([*frequencies]), strict=True)) if encoder else {}
        self._known: dict[tuple[str, str], float] = {}
        concepts = [[self.names[n][c.iri][0] for c in side] for n, side in enumerate((source, target))]
        self._substitutes = _substitutes(*concepts)

    def key(self, name: Name) -> str:
        """The same for names that differ only in case, number, word order and function words."""
        return "".join(sorted(map(singular, name)))

    def of_names(self, ours: Sequence[Name], theirs: Sequence[Name], implied: Collection[str] = ()) -> float:
        """From 0 to 1, for the likest pair. A word that its surroundings imply costs little when one name lacks it."""
        hinted = {self._stems[word] for word in implied}
        return max(self._aligned(one, other, hinted) for one, other in product(ours, theirs))

    def narrows(self, one: Name, other: Name) -> bool:
        """Whether one name is the other with a word in front that is found nowhere else, and so must be meant.

        A word that recurs is often just the ontology's subject: in one on hotels, a "hotel guest" is any guest.
        """
        shorter, longer = sorted((one, other), key=len)
        extra = len(longer) - len(shorter)
        rare = any(self._frequencies[self._stems[word]] == 1 for word in longer[:extra])
        return rare and self.key(longer[extra:]) == self.key(shorter)

    def of_words(self, one: str, other: str) -> float:
        if (known := self._known.get((one, other))) is None:
            known = self._known[one, other] = self._compare(one, other)
        return known

    def _aligned(self, one: Name, other: Name, hinted: set[str]) -> float:
        if singular("".join(one)) == singular("".join(other)):
            return 1.0
        pairs = sorted(((self.of_words(a, b), a, b) for a, b in product(one, other)), reverse=True)
        ours, theirs = set(one), set(other)
        shared = total = 0.0
        for similarity, a, b in pairs:
            if a in ours and b in theirs:
                ours.remove(a)
                theirs.remove(b)
                shared += similarity * (weight := self._weights[a] + self._weights[b])
                total += weight
        total += sum(self._weights[word] * (_IMPLIED if self._stems[word] in hinted else 1) for word in ours | theirs)
        return shared / total

    def _compare(self, one: str, other: str) -> float:
        if self._stems[one] == self._stems[other]:
            return 1.0 if singular(one) == singular(other) else 0.9
        if min(len(one), len(other)) < 3 or not (one + other).isalpha():
            return 0.0
        similarity = _STANDS_FOR if (one, other) in self._substitutes else 0.0
        if self._vectors:
            cosine = float(self._vectors[one] @ self._vectors[other])
            similarity = max(similarity, min(0.9, (cosine - _UNRELATED) / (_SYNONYMOUS - _UNRELATED)))
        if one[:2] == other[:2] and min(len(one), len(other)) > 5 and SequenceMatcher(a=one, b=other).ratio() > 0.85:
            return max(similarity, 0.9)
        return similarity


def _written(part: Concept | Property) -> list[Name]:
    names = []
    for label in part.labels[:_MOST_NAMES]:
        found = split_identifier(label.text)[:_MOST_WORDS] or [label.text]
        stop = stop_words(label.language or "en")
        # A last single letter is a name's own, as in "vitamin A".
        telling = [word for n, word in enumerate(found, 1) if word not in stop or len(word) == 1 < n == len(found)]
        names.append(tuple(telling or found))
    return list(dict.fromkeys(names))


def _spelt_out(ours: dict[str, list[Name]], theirs: dict[str, list[Name]]) -> dict[str, list[Name]]:
    """`ours` with a further name wherever a word is the initials of a phrase that the other ontology spells out."""
    their_words = {word for names in theirs.values() for name in names for word in name}
    phrases: dict[tuple[str, frozenset[str]], Name] = {}
    for name in (name for names in theirs.values() for name in names):
        for start, size in product(range(len(name)), (2, 3, 4)):
            if len(phrase := name[start : start + size]) == size:
                phrases["".join(word[0] for word in phrase), frozenset(name[:start] + name[start + size :])] = phrase

    def longer(name: Name) -> list[Name]:
        # Two letters alone are the initials of too many things.
        places = [n for n, word in enumerate(name) if word not in their_words and (name[1:] or word[2:])]
        found = ((n, phrases.get((name[n], frozenset(name[:n] + name[n + 1 :])))) for n in places)
        return [name[:n] + phrase + name[n + 1 :] for n, phrase in found if phrase]

    return {iri: names + [spelt for name in names for spelt in longer(name)] for iri, names in ours.items()}


def _substitutes(ours: list[Name], theirs: list[Name]) -> set[tuple[str, str]]:
    """Words that take each other's place: "rear wheel" and "rear door" against "back wheel" and "back door"."""
    gaps: list[dict[frozenset[str], set[str]]] = [defaultdict(set), defaultdict(set)]
    for side, names in zip(gaps, (ours, theirs), strict=True):
        for name in names:
            for word in name if name[1:] else ():
                side[frozenset(name) - {word}].add(word)
    fillers = ((gaps[0][gap], gaps[1][gap]) for gap in gaps[0].keys() & gaps[1].keys())
    swaps = Counter((*a, *b) for a, b in fillers if len(a) == len(b) == 1 and a != b)
    # Two words that one ontology sets against each other, as it does left and right, are not the same.
    filled = [words for side in gaps for words in side.values() if len(words) > 1]
    return {(a, b) for (a, b), count in swaps.items() if count > 1 and not any({a, b} <= words for words in filled)}
