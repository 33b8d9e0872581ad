"""Distils the focus into a word table and a linear model, small enough for devices to score files with."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from truffler.agent.relevance import SHORTEST_PIECE, Relevance, plain
from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.topic.keywords import KeywordMatcher
from truffler.focus.weights import chance
from truffler.ingest.scoring import extractor_of
from truffler.language.stopwords import stop_lists, stop_words
from truffler.store.store import Store

# Fitted to home's verdicts on added files for the tuning topics, by `bench/devices/relevance.py fit`.
_WEIGHTS = {"base": -8.54, "pull": 2.67, "leaning": 1.56, "words": 1.45, "lead words": 0.18}
_CUT, _CUT_OF_WORDS = 0.01, 0.16
_TABLE_WORDS = 1500
_COMMON_WORDS = 150
_MOST_PHRASES = 200
_VERDICTS_OF_A_KIND, _LEARNED_WORDS, _LEAST_WORDS = 150, 400, 30
_VARIANCE, _STEPS = 8.0, 200


class ScoredText(NamedTuple):
    title: str
    text: str
    kept: bool


def model_of(store: Store, extractor: FeatureExtractor | None = None) -> bytes:
    """The model for a collection as it stands. Without a topic, it wants everything."""
    if extractor is None and (topic := store.topic):
        extractor = extractor_of(store, topic)
    if extractor is None:
        return Relevance({}, 0.0).to_bytes()
    return distil(extractor, store.database.settings.threshold, _training_texts(store)).to_bytes()


def distil(extractor: FeatureExtractor, threshold: float | None = None, scorer: Sequence[ScoredText] = ()) -> Relevance:
    keywords, text = extractor.keywords, extractor.weights.text.weights
    model = Relevance(
        {name: text[name] for name in ("base", "words", "lead words", "phrases", "ruled out")},
        _CUT_OF_WORDS,
        common=frozenset(map(plain, stop_words(keywords.language))),
        roots=_roots(keywords),
        phrases=tuple(
            (plain(phrase), round(weight, 2)) for phrase, weight in keywords.stemmed_phrases()[:_MOST_PHRASES]
        ),
    )
    if extractor.embedding:
        model = _with_table(replace(model, weights=model.weights | _WEIGHTS, cut=_CUT), extractor)
    if any(verdict.kept for verdict in scorer):
        model = _with_learned_words(model, scorer)
    if threshold is not None:
        # The cut keeps its distance, in log odds, below the user's threshold.
        model = replace(model, cut=model.cut * threshold / (model.cut * threshold + (1 - model.cut) * (1 - threshold)))
    return Relevance.from_bytes(model.to_bytes())


def _roots(keywords: KeywordMatcher) -> tuple[str, ...]:
    """A short topic hides its language, and a device detects none. So what joins its words is left out in any."""
    joints = {word for word in keywords.words[1:-1] if len(word) < 4 and any(word in s for s in stop_lists().values())}
    return tuple(plain(root) for word, root in zip(keywords.words, keywords.roots(), strict=True) if word not in joints)


def _with_table(model: Relevance, extractor: FeatureExtractor) -> Relevance:
    """Adds the tokens nearest to the topic, from the encoder's vocabulary."""
    embedding, space = extractor.embedding, extractor.space
    assert embedding
    encoder = embedding.encoder
    is_word = np.zeros(len(space.weights), bool)
    is_word[encoder.whole_words] = True
    logits, shares = embedding.token_logits() * space.weights, embedding.posteriors * space.weights

    def spelt(token: int) -> str:
        word = plain(encoder.spelling(token))
        return word if is_word[token] or (not word.isascii() and len(word) < SHORTEST_PIECE) else f"-{word}"

    order = np.argsort(-logits)
    # A vocabulary of many languages has each meaning many times over.
    size = _TABLE_WORDS * (4 if embedding.is_multilingual else 1)
    floor = logits[order[size]]
    table: dict[str, tuple[float, float]] = {}
    for token in order[:size].tolist():
        word = spelt(token)
        if (word[0] != "-" or len(word) > SHORTEST_PIECE) and extractor.query.allowed(word) == word:
            table.setdefault(word, (float(logits[token] - floor), float(shares[token])))
    guesser = replace(model, table=dict(table))
    # A word that the encoder knows whole must not pass for a form of another: "planet" for one of "plane".
    for token in encoder.whole_words[:40_000].tolist():
        if (word := spelt(token)) not in table and (guess := guesser.entry(word)) and guess[0] > 1:
            table[word] = (0.0, 0.0)
    common = {spelt(token) for token in encoder.whole_words[:_COMMON_WORDS].tolist()}
    return replace(model, table=table, common=frozenset(common - table.keys()))


def _with_learned_words(model: Relevance, scorer: Sequence[ScoredText]) -> Relevance:
    """Adds weights for the words of documents that the table misjudges: a logistic regression on top of it."""
    from scipy.sparse import csr_array

    uses = [model.use(verdict.title, verdict.text) for verdict in scorer]
    counts = Counter(word for use in uses for word in use)
    # A word of a single document teaches nothing, and would tell devices what that document says.
    words = sorted(word for word, count in counts.items() if count > 1)
    columns = {word: n for n, word in enumerate(words)}
    lengths = [math.hypot(1, *use.values()) for use in uses]
    cells = [(use[w] / lengths[n], n, columns[w]) for n, use in enumerate(uses) for w in use if w in columns]
    if not cells:
        return model
    values, *places = zip(*cells, strict=True)
    features = csr_array((values, tuple(places)), (len(uses), len(words)))
    prior = np.array([model.odds(verdict.title, verdict.text) for verdict in scorer])
    kept = np.array([verdict.kept for verdict in scorer], float)
    weights = np.zeros(len(words))
    # Lists of links on the topic are not kept, which must not count against the topic's words.
    least = np.array([0.0 if model.entry(word) or word.startswith(model.roots) else -np.inf for word in words])
    for _ in range(_STEPS):
        slope = features.T @ (kept - chance(prior + features @ weights)) - weights / _VARIANCE
        weights += slope / (features.T @ features.sum(axis=1) / 4 + 1 / _VARIANCE)
        np.maximum(weights, least, out=weights)
    best = np.argsort(-np.abs(weights))[:_LEARNED_WORDS]
    learned = {words[n]: float(weights[n]) for n in best if abs(weights[n]) >= 0.1}
    return replace(model, weights=model.weights | {"learned": 1.0}, learned=learned)


def _training_texts(store: Store) -> list[ScoredText]:
    """The user's marks, then the latest of the focus's verdicts."""
    query = """
        select title, substr(text, 1, 8000) from documents join bodies on document = id where id in (
            select id from documents where coalesce(mark, passes) = ? and (score not null or mark not null)
            and word_count >= ? order by mark is null, id desc limit ?
        )
    """
    return [
        ScoredText(title, text, kept)
        for kept in (True, False)
        for title, text in store.database.execute(query, kept, _LEAST_WORDS, _VERDICTS_OF_A_KIND)
    ]
