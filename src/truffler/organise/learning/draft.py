"""Turns themes into concepts: joins synonyms, and gives each concept the broader one with the best evidence."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from truffler.language.words import terms
from truffler.ontology.names import iri_from_path, ordered
from truffler.organise.learning.glossary import Glossary
from truffler.organise.learning.headings import HeadingFinder
from truffler.organise.learning.statements import LexicalPatterns
from truffler.organise.learning.themes import Theme, ThemeVectors
from truffler.types.concept import Concept, Wording

# Cosines between two terms.
_SYNONYMS, _KINDRED = 0.82, 0.6
_INSIDE = 0.7
_MOST = 0.85


@dataclass(eq=False)
class _Entry:
    theme: Theme
    label: str
    documents: frozenset[int]
    known_as: str | None
    """The existing concept that it is."""
    heading: str | None
    """The existing concept that it is, or else the one that it falls under."""
    synonyms: list[str] = field(default_factory=list)
    parent: "_Entry | None" = None

    @property
    def iri(self) -> str:
        return self.known_as or iri_from_path(["learned", self.label])

    def line(self) -> Iterator["_Entry"]:
        """Itself and all above it."""
        entry: _Entry | None = self
        while entry:
            yield entry
            entry = entry.parent


class OntologyDraft:
    def __init__(
        self,
        glossary: Glossary,
        patterns: LexicalPatterns,
        embeddings: ThemeVectors | None,
        headings: HeadingFinder | None,
    ) -> None:
        self._glossary = glossary
        self._patterns = patterns
        self._embeddings = embeddings
        self._headings = headings
        self._entries: list[_Entry] = []

    def offer(self, theme: Theme) -> None:
        """Takes a theme in, as a concept or as a synonym of an earlier one."""
        label, headings = self._glossary.labels[theme.term], self._headings
        known_as = headings.named(label, theme) if headings else None
        heading = known_as or (headings.over(label, theme) if headings else None)
        entry = _Entry(theme, label, frozenset(theme.documents.tolist()), known_as, heading)
        if twin := next((other for other in self._entries if self._are_synonyms(entry, other)), None):
            twin.synonyms.append(label)
            if known_as and not twin.known_as:
                twin.known_as = twin.heading = known_as
                twin.label, twin.synonyms[-1] = label, twin.label
        else:
            entry.synonyms += self._patterns.aliases.get(theme.term, ())
            self._entries.append(entry)

    def concepts(self) -> list[Concept]:
        """Best first. Those that exist already have their own IRI and no broader concept."""
        for entry in self._entries:
            entry.parent = None if entry.known_as else self._parent(entry)
        parents = {entry.parent for entry in self._entries}
        placed = [entry for entry in self._entries if entry.heading or entry.parent or entry in parents]
        # Where nearly all terms find a place, one that finds none is most often no subject at all.
        choosy = len(placed) >= _MOST * len(self._entries)
        return [self._concept(entry) for entry in (placed if choosy else self._entries)]

    def _are_synonyms(self, one: _Entry, other: _Entry) -> bool:
        if one.known_as and other.known_as:
            return one.known_as == other.known_as
        key = self._glossary.key
        if key(one.label).replace(" ", "") in (key(name).replace(" ", "") for name in (other.label, *other.synonyms)):
            return True
        if key(other.label) in map(key, self._patterns.aliases.get(one.theme.term, ())):
            return True
        # The model also puts together terms that share a word, as do "board games" and "card games".
        ours, theirs = (set(key(entry.label).split()) for entry in (one, other))
        return not ours & theirs and bool(one.documents & other.documents) and self._cosine(one, other) >= _SYNONYMS

    def _parent(self, entry: _Entry) -> _Entry | None:
        weighed = ((self._evidence(entry, other), other) for other in self._entries if self._may_hold(other, entry))
        evidence, parent = max(weighed, key=lambda pair: pair[0], default=(0, None))
        return parent if evidence else None

    def _may_hold(self, parent: _Entry, entry: _Entry) -> bool:
        if entry in parent.line() or not entry.documents & parent.documents:
            return False
        if not (self._headings and entry.heading):
            return True
        # A parent that stands higher than the entry's own heading would lose what the ontology knows.
        above = self._headings.ontology.ancestors(parent.heading) if parent.heading else {}
        return entry.heading == parent.heading or entry.heading in above

    def _evidence(self, entry: _Entry, parent: _Entry) -> float:
        """Zero for none. A shared head noun counts most, then a Hearst pattern, then subsumption of documents."""
        ours, theirs = (terms(one.label, self._glossary.language) for one in (entry, parent))
        inside = len(entry.documents & parent.documents) / len(entry.documents)
        if self._glossary.has_head(entry.label, parent.label):
            return 3 + len(theirs) + inside
        patterns = self._patterns.kinds
        if (
            patterns[entry.theme.term][parent.theme.term] > patterns[parent.theme.term][entry.theme.term]
            and inside >= 0.3
        ):
            return 2 + inside
        nested = (
            inside >= _INSIDE and len(parent.documents) >= 1.5 * len(entry.documents) and not set(ours) <= set(theirs)
        )
        if not nested or (self._embeddings and self._cosine(entry, parent) < _KINDRED):
            return 0
        return 1 + 1 / len(parent.documents)

    def _cosine(self, one: _Entry, other: _Entry) -> float:
        if self._embeddings is None:
            return 0
        return float(self._embeddings.terms[one.theme.term] @ self._embeddings.terms[other.theme.term])

    def _concept(self, entry: _Entry) -> Concept:
        language = self._glossary.language
        synonyms = (Wording(name, language, "alternative") for name in entry.synonyms)
        parent = entry.parent.iri if entry.parent else None if entry.known_as else entry.heading
        return Concept(
            entry.iri,
            ordered([Wording(entry.label, language), *synonyms]),
            ordered([Wording(self._patterns.definitions.get(entry.theme.term, ""), language)]),
            broader=(parent,) if parent else (),
        )
