"""Clusters the documents hierarchically (Ward's method). A theme is a cluster with a term that names it well."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import ward

from truffler.language.encoder import Vectors, unit
from truffler.language.vector_types import TransformerVectors
from truffler.organise.learning.glossary import Glossary

_LEAST_SCORE = 0.2
# Cosines between a term and the mean of some documents: for it to name their group, and to be a subject by itself.
_NAMES, _TELLING = 0.33, 0.5

Documents = NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class ThemeVectors:
    """The model's vectors."""

    terms: TransformerVectors
    documents: TransformerVectors

    def centre(self, documents: Documents) -> TransformerVectors:
        return unit(self.documents[documents].sum(axis=0))


@dataclass(frozen=True, slots=True)
class Theme:
    term: int
    score: float
    documents: Documents


def find_themes(
    glossary: Glossary, grouping: Vectors, embeddings: ThemeVectors | None, is_subject: Callable[[str], bool]
) -> list[Theme]:
    """The best first. `grouping` has the vectors by which the documents are grouped.

    A term that `is_subject` in some ontology needs less evidence.
    """
    themes = {theme.term: theme for theme in _telling_terms(glossary, embeddings, is_subject)} if embeddings else {}
    if groups := _groups(grouping):
        scores = _naming_scores(glossary, groups, embeddings)
        best, best_for_group = scores.max(axis=1), scores.max(axis=0)
        taken = set()
        # A term may name only the group that it fits best, or "birds" would go to any group that is mostly birds.
        for term in map(int, np.argsort(-best, kind="stable")):
            group = int(scores[term].argmax())
            if group not in taken and best[term] >= max(_LEAST_SCORE, 0.8 * best_for_group[group]):
                taken.add(group)
                themes[term] = Theme(term, float(best[term]), groups[group])
    return sorted(themes.values(), key=lambda theme: -theme.score)


def _groups(vectors: Vectors) -> list[Documents]:
    members = [np.array([document]) for document in range(len(vectors))]
    for left, right, *_ in ward(vectors).astype(int):
        members.append(np.concatenate([members[left], members[right]]))
    return [group for group in members if len(group) >= max(2, min(len(vectors) // 20, 4))]


def _naming_scores(glossary: Glossary, groups: list[Documents], embeddings: ThemeVectors | None) -> Vectors:
    """For each term and group: how well the term's documents coincide with the group, and how near it is in meaning."""
    belongs = np.zeros((glossary.presence.shape[1], len(groups)), np.float32)
    for column, documents in enumerate(groups):
        belongs[documents, column] = 1
    shared = glossary.presence @ belongs
    scores = 2 * shared / (glossary.presence.sum(axis=1)[:, None] + belongs.sum(axis=0)) * shared / (shared + 2)
    if embeddings:
        fits = embeddings.terms @ unit(belongs.T @ embeddings.documents).T
        scores *= np.where(fits >= _NAMES, 2 * fits, 0)
    kinds = np.array([_as_heading(glossary, term) for term in range(len(scores))], np.float32)
    return np.asarray(scores * kinds[:, None])


def _as_heading(glossary: Glossary, term: int) -> float:
    """A kind of thing makes a better heading than one person or place."""
    if not glossary.is_proper(term):
        return 1.0
    return 0.6 if " " in glossary.labels[term] else 0.35


def _telling_terms(glossary: Glossary, embeddings: ThemeVectors, is_subject: Callable[[str], bool]) -> list[Theme]:
    """Terms that say what their documents are about, though these form no group of their own."""
    fits = (embeddings.terms * unit(glossary.presence @ embeddings.documents)).sum(axis=1)
    themes = []
    for term in map(int, np.flatnonzero(fits >= _NAMES)):
        documents = glossary.documents(term)
        if is_subject(glossary.labels[term]) or (fits[term] >= _TELLING and not glossary.is_proper(term)):
            themes.append(Theme(term, float(0.7 * fits[term] * len(documents) / (len(documents) + 3)), documents))
    return themes
