"""Query expansion by pseudo-relevance feedback: adds the words that tell relevant pages from the others."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truffler.focus.topic.reading import reading_of
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.language.words import stems, stop_words, words
from truffler.types.topic import Topic

_NEW_WORDS = 4
_TOPIC_WORDS = 4
_CANDIDATES = 2000
# How much it counts that a word is near the topic in meaning. Without that, words like "enlarge" mark a site's pages.
_MEANING = 5
# What is left of a page's worth each time that a query covers it.
_FADING = 0.6


class PageTerms(NamedTuple):
    """A page, as far as queries go."""

    spellings: dict[str, str]
    """Its words by their stems."""
    relevance: float
    """From 0 to 1."""
    is_known: bool = False
    """The engine has already given it."""


def spellings(text: str, language: str) -> dict[str, str]:
    stop = stop_words(language or "en") | stop_words("en")
    tokens = [word for word in words(text) if word not in stop and word.isalpha() and (word[2:] or not word.isascii())]
    return dict(zip(stems(tokens[::-1], language or "en"), tokens[::-1], strict=True))


def opening_queries(topic: Topic, own: Iterable[str]) -> list[str]:
    """The user's own queries, and what the topic asks for."""
    return list(dict.fromkeys(" ".join(query.split()) for query in (*own, reading_of(topic).wanted) if query.strip()))


def next_query(similarity: TopicSimilarity, samples: Sequence[PageTerms], asked: Collection[str]) -> str | None:
    """The topic, narrowed by words that mark the pages on it which earlier queries have covered least."""
    topic, subject = similarity.topic, similarity.query.text
    learned = _stems_used(" ".join(asked), samples) - (own := _stems_used(subject, samples))
    barred = learned | own | _stems_used(" ".join([*topic.vetoed, *similarity.query.unwanted]), samples)
    uses = Counter(stem for sample in samples if sample.relevance >= 0.5 for stem in sample.spellings)
    candidates = sorted([stem for stem, count in uses.most_common() if count > 1 and stem not in barred][:_CANDIDATES])
    if not candidates:
        return None
    holds, written = _table(candidates, samples)
    relevance = np.array([sample.relevance for sample in samples], np.float32)
    purity = holds @ relevance / (holds.sum(axis=1) + 1.5)
    merit = purity**3 * np.exp(_MEANING * similarity.rough_cosines(written))
    covered = np.array([sample.is_known + len(learned & sample.spellings.keys()) for sample in samples])
    wants, chosen = relevance * _FADING**covered, list[str]()
    while len(chosen) < _NEW_WORDS and (values := merit * np.sqrt(holds @ wants)).any():
        best = int(values.argmax())
        chosen.append(written[best])
        # The words of one query have to go together, or an engine that wants them all would find nothing.
        merit[best], wants = 0, wants * holds[best] * (relevance >= 0.5)
    return " ".join([*_gist(subject), *chosen]) if chosen else None


def _stems_used(text: str, samples: Sequence[PageTerms]) -> set[str]:
    """Pages in other languages are stemmed by other rules, so their spellings are compared too."""
    used = set(words(text))
    spelt = (stem for sample in samples for stem, word in sample.spellings.items() if word in used) if used else ()
    return {*stems(list(used)), *spelt}


def _table(candidates: list[str], samples: Sequence[PageTerms]) -> tuple[NDArray[np.float32], list[str]]:
    """Which samples hold which stems, and a spelling of each."""
    rows, written = {stem: row for row, stem in enumerate(candidates)}, list(candidates)
    holds = np.zeros((len(candidates), len(samples)), np.float32)
    for column, sample in enumerate(samples):
        for stem in sample.spellings.keys() & rows.keys():
            holds[rows[stem], column], written[rows[stem]] = 1, sample.spellings[stem]
    return holds, written


def _gist(subject: str) -> list[str]:
    every = subject.split()
    return (
        every if len(every) <= _TOPIC_WORDS else [w for w in every if w.lower() not in stop_words("en")][:_TOPIC_WORDS]
    )
