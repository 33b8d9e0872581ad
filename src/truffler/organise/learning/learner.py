"""Learns an ontology from a collection, or additions to the one that it has.

The documents are grouped into a tree, and each group that one noun phrase names well becomes a concept. Documents
seldom name their own field, so for English the upper headings are borrowed from the default ontology.
"""

import logging
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from truffler.language.encoder import Encoder
from truffler.language.lsa import Lsa
from truffler.language.stopwords import language_code
from truffler.language.vector_types import TransformerVectors
from truffler.language.words import terms
from truffler.ontology.loading import default_ontology
from truffler.ontology.names import keys, ordered
from truffler.organise.learning.draft import OntologyDraft
from truffler.organise.learning.glossary import Glossary, SourceText
from truffler.organise.learning.headings import HeadingFinder
from truffler.organise.learning.statements import LexicalPatterns
from truffler.organise.learning.themes import ThemeVectors, find_themes
from truffler.store.store import Store
from truffler.types.concept import Concept, Ontology, Wording
from truffler.types.errors import TrufflerError, UsageError
from truffler.types.progress import Progress, silent

MIN_DOCUMENTS = 5
MAX_DOCUMENTS = 3000
MAX_SIZE = 2000

_CHARACTERS = 6000

log = logging.getLogger(__name__)


def learn(store: Store, encoder: Encoder | None, size: int, existing: Ontology | None, progress: Progress) -> Ontology:
    if not 1 <= size <= MAX_SIZE:
        raise UsageError(f"The size must be from 1 to {MAX_SIZE:,} concepts.")
    ids, language = _sample(store)
    texts = [SourceText(document.title, document.text[:_CHARACTERS]) for document in store.documents.load(ids)]
    stored, vectors = store.documents.vectors(ids)
    known = vectors if len(stored) == len(texts) else None
    # The general ontology lends headings such as "Geography", which documents seldom use of themselves.
    frame = existing or (default_ontology() if encoder and language == "en" else None)
    concepts = draft_concepts(texts, language, encoder, frame, size + len(existing or ()), known, progress)
    learned = _additions(concepts, existing, size) if existing else under_headings(concepts, frame, size)
    if not learned and existing:
        raise TrufflerError("The documents suggest nothing that the ontology lacks. Add more of them, and try again.")
    if not learned:
        raise TrufflerError("The documents share too few terms to learn from. Add more on the same subjects.")
    return learned


def draft_concepts(
    texts: Sequence[SourceText],
    language: str,
    encoder: Encoder | None,
    frame: Ontology | None,
    most: int,
    vectors: TransformerVectors | None = None,
    progress: Progress = silent,
) -> list[Concept]:
    """The concepts that the texts suggest, best first. Some are concepts of `frame`, or are under one."""
    glossary = Glossary(texts, language, progress)
    if not glossary.labels:
        return []
    progress("Grouping documents", 0, None)
    bags = [terms(f"{text.title}\n{text.body}", language) for text in texts]
    grouping = Lsa.fit(bags, max(2, min(100, len(texts) // 3))).transform(bags)
    embeddings = None
    if encoder:
        vectors = encoder.encode([f"{text.title}\n{text.body}" for text in texts]) if vectors is None else vectors
        embeddings = ThemeVectors(encoder.encode(glossary.labels, 16), vectors)
        grouping = np.hstack([grouping, vectors])
    headings = HeadingFinder(frame, encoder, embeddings) if frame else None
    draft = OntologyDraft(glossary, LexicalPatterns(glossary, texts), embeddings, headings)
    themes = find_themes(glossary, grouping, embeddings, headings.knows if headings else lambda _: False)
    themes = themes[: min(most, MAX_SIZE)]
    for done, theme in enumerate(themes, 1):
        draft.offer(theme)
        progress("Placing concepts", done, len(themes))
    return draft.concepts()


def under_headings(concepts: list[Concept], frame: Ontology | None, size: int) -> Ontology:
    """The best concepts, with those of `frame` that gather two or more of them."""
    own = {concept.iri: concept for concept in concepts}
    whole = Ontology(
        [*(_with_names(c, own.get(c.iri)) for c in frame or ()), *(c for c in concepts if c.iri not in (frame or ()))]
    )
    kept: set[str] = set()
    for concept in concepts:
        wanted = kept | {concept.iri}
        # Where the ways up from two concepts meet, a heading gathers them.
        wanted |= {meeting for other in kept if (meeting := _meeting(whole, concept.iri, other))}
        if len(wanted) <= size:
            kept = wanted

    def parent(iri: str) -> tuple[str, ...]:
        return tuple(above for above in _way_up(whole, iri)[1:] if above in kept)[:1]

    return _sorted((replace(whole[iri], broader=parent(iri), related=()) for iri in kept), "learned")


def _meeting(ontology: Ontology, one: str, other: str) -> str | None:
    theirs = _way_up(ontology, other)
    return next((iri for iri in _way_up(ontology, one) if iri in theirs), None)


def _way_up(ontology: Ontology, iri: str) -> list[str]:
    way = [iri]
    while ontology[way[-1]].broader:
        way.append(ontology[way[-1]].broader[0])
    return way


def _additions(concepts: list[Concept], existing: Ontology, size: int) -> Ontology:
    """New concepts and new synonyms, with as much of `existing` as shows where they go."""
    changed = [
        _with_names(existing[concept.iri], concept) if concept.iri in existing else concept for concept in concepts
    ]
    changed = [concept for concept in changed if concept.iri not in existing or concept != existing[concept.iri]]
    whole = Ontology([*existing, *changed])
    kept: set[str] = set()
    for concept in changed:
        wanted = kept.union(_way_up(whole, concept.iri))
        if sum(iri not in existing for iri in wanted) <= size:
            kept = wanted
    return _sorted((whole[iri] for iri in kept), "additions")


def _with_names(known: Concept, learned: Concept | None) -> Concept:
    has = [keys(name) for name in known.names]
    new = [
        Wording(text, tag, "alternative")
        for text, tag, _ in (learned.labels if learned else ())
        if keys(text) not in has
    ]
    return replace(known, labels=(*known.labels, *ordered(new)))


def _sorted(concepts: Iterable[Concept], name: str) -> Ontology:
    return Ontology(sorted(concepts, key=lambda concept: (concept.label.casefold(), concept.iri)), name=name)


def _sample(store: Store) -> tuple[list[int], str]:
    """Kept documents in the collection's main language, without duplicates, and that language."""
    query = "select id, language from documents where kept and gone_at is null and duplicate_of is null"
    rows = store.database.execute(query).fetchall()
    counts = Counter(language_code(language) for _, language in rows if language)
    main = counts.most_common(1)[0][0] if counts else "en"
    ids = [id for id, language in rows if language_code(language) in (main, "")]
    if len(ids) < MIN_DOCUMENTS:
        raise TrufflerError(
            f"Learning needs at least {MIN_DOCUMENTS} different documents in one language, and the collection has "
            f"{len(ids)}. Crawl or add more."
        )
    if len(ids) < 0.9 * len(rows):
        log.warning("Learning from the %s documents in the main language (%s).", f"{len(ids):,}", main)
    return sorted(random.Random(0).sample(ids, min(len(ids), MAX_DOCUMENTS))), main
