"""An ontology and its parts, whatever format it came in."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

Relation = Literal["broader", "on", "narrower", "related"]


class Wording(NamedTuple):
    """A label or a definition."""

    text: str
    language: str = ""
    kind: Literal["preferred", "alternative", "hidden"] = "preferred"


@dataclass(frozen=True, slots=True)
class Concept:
    iri: str
    labels: tuple[Wording, ...]
    """In every language. The first is the one shown."""
    definitions: tuple[Wording, ...] = ()
    broader: tuple[str, ...] = ()
    related: tuple[str, ...] = ()
    matches: tuple[str, ...] = ()
    """Its IRIs in other ontologies."""

    @property
    def label(self) -> str:
        return self.labels[0].text

    @property
    def names(self) -> tuple[str, ...]:
        """All that it is called, in every language, the label first."""
        return tuple(dict.fromkeys(label.text for label in self.labels))

    @property
    def synonyms(self) -> tuple[str, ...]:
        """Its other names in the language of its label."""
        return self.names_in(self.labels[0].language)[1:]

    @property
    def definition(self) -> str:
        return self.definitions[0].text if self.definitions else ""

    def names_in(self, language: str) -> tuple[str, ...]:
        """Its names in one language, with those that state none; failing these, its label."""
        names = dict.fromkeys(label.text for label in self.labels if is_in(label, language))
        return tuple(names) or (self.label,)


def is_in(label: Wording, language: str) -> bool:
    """Whatever the region. A label that states no language is in every one."""
    return label.language.partition("-")[0] in ("", language.partition("-")[0] or "en")


@dataclass(frozen=True, slots=True)
class Property:
    """A link or an attribute that an OWL or RDFS ontology defines. Documents are never filed under one."""

    iri: str
    labels: tuple[Wording, ...]
    definitions: tuple[Wording, ...] = ()
    kind: Literal["object", "data", "any"] = "any"
    domain: tuple[str, ...] = ()
    range: tuple[str, ...] = ()
    broader: tuple[str, ...] = ()
    inverse: tuple[str, ...] = ()
    matches: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return self.labels[0].text


class Ontology:
    """Concepts in a hierarchy with no cycle. Iterating gives the concepts, and `ontology[iri]` gives one.

    Links to unknown concepts are dropped, `related` is made mutual, and a broader link that would close a cycle
    becomes a related one and is listed in `cut`.
    """

    name: str
    properties: tuple[Property, ...]
    roots: tuple[str, ...]
    cut: list[tuple[str, str]]

    def __init__(self, concepts: Iterable[Concept], properties: Iterable[Property] = (), name: str = "") -> None:
        self.name = name
        self.properties = tuple(properties)
        given = {concept.iri: concept for concept in concepts}
        broader = {iri: _known(concept.broader, iri, given) for iri, concept in given.items()}
        self._depths, self.cut = _cut_cycles(broader)
        related: dict[str, dict[str, None]] = {iri: {} for iri in given}
        stated = [(iri, other) for iri, concept in given.items() for other in _known(concept.related, iri, given)]
        for one, other in [*stated, *self.cut]:
            if one not in broader[other] and other not in broader[one]:
                related[one][other] = related[other][one] = None
        self._concepts = {
            iri: replace(concept, broader=tuple(broader[iri]), related=tuple(sorted(related[iri])))
            for iri, concept in given.items()
        }
        self._narrower: dict[str, list[str]] = {iri: [] for iri in given}
        for iri, parents in broader.items():
            for parent in parents:
                self._narrower[parent].append(iri)
        self.roots = tuple(iri for iri, parents in broader.items() if not parents)

    def __repr__(self) -> str:
        return f"<Ontology {self.name!r} of {len(self)} concepts>"

    def __len__(self) -> int:
        return len(self._concepts)

    def __iter__(self) -> Iterator[Concept]:
        return iter(self._concepts.values())

    def __contains__(self, iri: object) -> bool:
        return iri in self._concepts

    def __getitem__(self, iri: str) -> Concept:
        return self._concepts[iri]

    def narrower(self, iri: str) -> tuple[str, ...]:
        return tuple(self._narrower[iri])

    def siblings(self, iri: str) -> tuple[str, ...]:
        """The other concepts under its parents; for a top concept, the other top concepts."""
        beside = [child for parent in self[iri].broader for child in self._narrower[parent]] or self.roots
        return tuple(other for other in dict.fromkeys(beside) if other != iri)

    def ancestors(self, iri: str) -> dict[str, int]:
        """Every concept above it, nearest first, with the steps to each."""
        return self._reach(iri, upward=True)

    def descendants(self, iri: str) -> dict[str, int]:
        """Every concept below it, nearest first, with the steps to each."""
        return self._reach(iri, upward=False)

    def depth(self, iri: str) -> int:
        """The steps on the longest way up to a top concept."""
        return self._depths[iri]

    def path(self, iri: str) -> tuple[str, ...]:
        """The labels from the top down to the concept, by first parents."""
        line = [self[iri]]
        while line[-1].broader:
            line.append(self[line[-1].broader[0]])
        return tuple(concept.label for concept in reversed(line))

    def find(self, name: str) -> list[Concept]:
        """The concept with this IRI, or else those with this label, or else those with this synonym, in any case."""
        if name in self:
            return [self[name]]
        wanted = " ".join(name.casefold().split())
        named = [concept for concept in self if name in concept.matches or wanted in map(str.casefold, concept.names)]
        return [concept for concept in named if concept.label.casefold() == wanted] or named

    def _reach(self, start: str, upward: bool) -> dict[str, int]:
        steps, queue = {start: 0}, [start]
        for iri in queue:
            for other in self[iri].broader if upward else self._narrower[iri]:
                if other not in steps:
                    steps[other] = steps[iri] + 1
                    queue.append(other)
        del steps[start]
        return steps


@dataclass(frozen=True, slots=True)
class Branch:
    """One line of an ontology's tree."""

    concept: str
    label: str
    depth: int
    documents: int
    """The kept documents filed under it or under a narrower concept, each counted once."""
    synonyms: tuple[str, ...]
    definition: str
    broader: tuple[str, ...]
    repeated: bool
    """It has already appeared under another parent, and its narrower concepts are listed there."""


@dataclass(frozen=True, slots=True)
class Sense:
    """One thing that an ambiguous topic may mean. As text it is a line for the user to choose from."""

    number: int
    concept: str
    label: str
    path: tuple[str, ...]
    """The labels from the top of the tree down to it."""
    definition: str
    chosen: bool
    """The user picked it, or the topic's other words did."""

    def __str__(self) -> str:
        return f"{self.number}. {' > '.join(self.path)}"


@dataclass(frozen=True, slots=True)
class TopicExpansion:
    """What an ontology makes of a topic. `expansion` and `contrast` are those of `Topic`."""

    concepts: tuple[str, ...] = ()
    """The IRIs that the topic means, or lies within. While no sense is chosen, those of all its senses."""
    expansion: tuple[tuple[str, float], ...] = ()
    contrast: tuple[str, ...] = ()
    senses: tuple[Sense, ...] = ()
    """Empty unless the topic is ambiguous."""


@dataclass(frozen=True, slots=True)
class Correspondence:
    """What a concept or property of one ontology is to one of another."""

    source: str
    target: str
    relation: Literal["=", "<", ">"]
    """`<` says that the source is narrower than the target, and `>` that it is broader."""
    confidence: float
    source_label: str
    target_label: str
    kind: Literal["concept", "property"]
    reason: str


def _known(links: Iterable[str], own: str, concepts: Mapping[str, Concept]) -> list[str]:
    return [iri for iri in dict.fromkeys(links) if iri in concepts and iri != own]


def _cut_cycles(broader: dict[str, list[str]]) -> tuple[dict[str, int], list[tuple[str, str]]]:
    """Removes from `broader` the links that close cycles. Returns each concept's depth, and the links removed."""
    children: dict[str, list[str]] = {iri: [] for iri in broader}
    for iri, parents in broader.items():
        for parent in parents:
            children[parent].append(iri)
    # Walking down from the top cuts the link that points back up, so that a cycle stays attached where it was.
    on_path: dict[str, bool] = {}
    finished, cut = [], []
    for start in sorted(broader, key=lambda iri: (bool(broader[iri]), -len(children[iri]))):
        stack = [] if start in on_path else [(start, iter(children[start]))]
        while stack:
            iri, remaining = stack[-1]
            on_path[iri] = True
            if (child := next(remaining, None)) is None:
                on_path[iri] = False
                finished.append(stack.pop()[0])
            elif child not in on_path:
                stack.append((child, iter(children[child])))
            elif on_path[child]:
                broader[child].remove(iri)
                cut.append((child, iri))
    depths: dict[str, int] = {}
    for iri in reversed(finished):
        depths[iri] = max((depths[parent] + 1 for parent in broader[iri]), default=0)
    return depths, cut
