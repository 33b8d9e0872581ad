"""Makes new queries from the words that tell the pages on the topic from the others."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from truffler.language.words import stems, stop_words, words
from truffler.model.topic import Topic

_NEW_WORDS = 2
_TOPIC_WORDS = 4


class Sample(NamedTuple):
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
    """The user's own queries, and the topic."""
    return list(dict.fromkeys(" ".join(query.split()) for query in (*own, topic.words) if query.strip()))


def next_query(topic: Topic, samples: Sequence[Sample], asked: Collection[str]) -> str | None:
    """The topic, narrowed by words that mark the pages on it which earlier queries have covered least."""
    used = set(words(" ".join([*asked, *topic.vetoed, *topic.unwanted, topic.words])))
    spent = {stem for sample in samples for stem, word in sample.spellings.items() if word in used}
    learned = spent - set(spellings(topic.words, "en"))
    wants = [sample.relevance * 0.6 ** (sample.is_known + len(learned & sample.spellings.keys())) for sample in samples]
    holders = defaultdict(list)
    for at, sample in enumerate(samples):
        for stem in sample.spellings.keys() - spent:
            holders[stem].append(at)
    purity = {
        stem: (sum(samples[at].relevance for at in among) / (len(among) + 1.5)) ** 3
        for stem, among in sorted(holders.items())
        if sum(samples[at].relevance >= 0.5 for at in among) >= 2
    }
    chosen: list[str] = []
    while purity and len(chosen) < _NEW_WORDS:
        stem = max(purity, key=lambda stem: purity[stem] * sum(wants[at] for at in holders[stem]) ** 0.5)
        chosen.append(Counter(samples[at].spellings[stem] for at in holders[stem]).most_common(1)[0][0])
        del purity[stem]
        # The words of one query have to go together, or an engine that wants them all would find nothing.
        wants = [want * (stem in sample.spellings) for want, sample in zip(wants, samples, strict=True)]
    return " ".join([*_gist(topic), *chosen]) if chosen else None


def _gist(topic: Topic) -> list[str]:
    every = topic.words.split()
    return (
        every if len(every) <= _TOPIC_WORDS else [w for w in every if w.lower() not in stop_words("en")][:_TOPIC_WORDS]
    )
