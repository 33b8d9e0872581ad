"""Extracts the features of links from their anchors, their URLs and the words around them."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from truffler.focus.features import urls
from truffler.focus.features.page import (
    CLOSENESS,
    CONTEXT,
    FOLDER,
    KIN,
    LABEL_TOKENS,
    LINK,
    MARGIN,
    TYPE,
    WORDS,
    mask_of,
)
from truffler.focus.token_vectors import NO_TOKEN, TokenSpace
from truffler.focus.topic.embedding import TopicEmbedding, leaning
from truffler.focus.topic.entity_type import EntityTypeMatcher
from truffler.focus.topic.keywords import KeywordMatcher, share_of
from truffler.focus.topic.query import TopicQuery
from truffler.focus.topic.translations import TranslationMatcher
from truffler.focus.weights import Floats
from truffler.language.vector_types import TableVectors
from truffler.types.reading import Link

NAME_CHARACTERS = 120
_CONTEXT_TOKENS = 32
_CACHE_SIZE = 30_000
_AT_ONCE = 1024
# The transformer knows names that the token table does not ("Blade Runner"), at a hundred times the cost. Which anchors
# it reads depends on their page alone, so that every worker gives a page the same features.
_MOST_A_PAGE = 40
_LEAST_PROMISE = 0.5
# Where the transformer and the table disagree, going a little past the transformer finds more on the tuning topics.
_CORRECTION = 0.4
_OF_MEANING = [MARGIN, CLOSENESS, TYPE]


class LinkFeatureExtractor:
    def __init__(
        self,
        query: TopicQuery,
        keywords: KeywordMatcher,
        space: TokenSpace,
        embedding: TopicEmbedding | None,
        types: EntityTypeMatcher | None,
        translations: TranslationMatcher | None,
        *,
        careful: bool,
    ) -> None:
        self._query, self._keywords, self._space, self._embedding = query, keywords, space, embedding
        self._known: dict[int, bytes] = {}  # by hash, which takes a third of the memory
        self._read: dict[str, Floats] = {}
        self._types, self._translations, self._careful = types, translations, careful

    def describe(
        self, links: Sequence[Link], language: str = "", own: float = 0.5, page: TableVectors | None = None
    ) -> NDArray[np.void]:
        """A LINK for each link. `own` is the chance that their page is on the topic, and `page` is its vector."""
        records = self._cached_anchor_features(links, language)
        records["in_main"] = [link.in_main for link in links]
        scalars, main = records["scalars"], np.flatnonzero(records["in_main"])
        for start in range(0, len(main), _AT_ONCE):
            some = main[start : start + _AT_ONCE]
            scalars[some, CONTEXT] = self._leanings([links[n].context for n in some.tolist()], language)
            if page is not None:
                scalars[some, KIN] = own * (self._space.vectors(records["label"][some]) @ page)
        if self._embedding and self._careful:
            self._rescore_by_transformer(self._embedding, links, records, own)
        return records

    def _cached_anchor_features(self, links: Sequence[Link], language: str) -> NDArray[np.void]:
        """The features that depend on anchor and URL alone. The pages of a site repeat most of each other's links."""
        if len(self._known) > _CACHE_SIZE:
            self._known.clear()
        keys = [(link.url, link.anchor[:NAME_CHARACTERS], language) for link in links]
        hashes = list(map(hash, keys))
        fresh = [key for key, hashed in zip(keys, hashes, strict=True) if hashed not in self._known]
        for start in range(0, len(fresh), _AT_ONCE):
            batch = fresh[start : start + _AT_ONCE]
            records = self._anchor_features(batch, language).view(f"V{LINK.itemsize}").tolist()
            self._known.update(zip(map(hash, batch), records, strict=True))
        return np.frombuffer(bytearray().join(map(self._known.__getitem__, hashes)), LINK)

    def _anchor_features(self, keys: Sequence[tuple[str, str, str]], language: str) -> NDArray[np.void]:
        parts = [urls.split(url) for url, _, _ in keys]
        names = [self._plain(f"{key[1]} {part[2][:NAME_CHARACTERS]}") for key, part in zip(keys, parts, strict=True)]
        records = np.zeros(len(keys), LINK)
        records["label"] = self._space.labels(names, LABEL_TOKENS, language)
        records["patterns"] = [[urls.slot(pattern) for pattern in urls.patterns(*part)] for part in parts]
        scalars = records["scalars"]
        if self._embedding:
            scalars[:, _OF_MEANING] = self._meaning(self._space.vectors(records["label"]))
        uses = [self._keywords.uses(name, language) for name in names]
        if self._translations:
            uses = np.maximum(uses, self._translations.matches(records["label"]).max(axis=1)).tolist()
        records["mask"] = list(map(mask_of, uses))
        scalars[:, WORDS] = [self._keyword_score(name, used, language) for name, used in zip(names, uses, strict=True)]
        folders = {folder: n for n, folder in enumerate(dict.fromkeys(folder for _, folder, _ in parts))}
        fits = self._leanings([urls.spaced(folder[-NAME_CHARACTERS:]) for folder in folders], language)
        scalars[:, FOLDER] = fits[[folders[folder] for _, folder, _ in parts]]
        return records

    def _rescore_by_transformer(
        self, embedding: TopicEmbedding, links: Sequence[Link], records: NDArray[np.void], own: float
    ) -> None:
        """Has the transformer read the most promising anchors of more than one token."""
        scalars = records["scalars"]
        promise = 0.5 * scalars[:, MARGIN] + scalars[:, CONTEXT] + 2 * (own + scalars[:, WORDS])
        worthy = np.flatnonzero((records["label"][:, 1] != NO_TOKEN) & (promise > _LEAST_PROMISE))
        best = worthy[np.argsort(-promise[worthy], kind="stable")].tolist()
        if not (places := [n for n in best if len(links[n].anchor) > 3][:_MOST_A_PAGE]):
            return
        if len(self._read) > _CACHE_SIZE:
            self._read.clear()
        names = [links[n].anchor[:NAME_CHARACTERS] for n in places]
        if fresh := [name for name in dict.fromkeys(names) if name not in self._read]:
            vectors = embedding.encode_names([self._plain(name) for name in fresh])
            self._read.update(zip(fresh, self._meaning(vectors), strict=True))
        values, cells = np.array([self._read[name] for name in names]), np.ix_(places, _OF_MEANING)
        correction = _CORRECTION * np.outer([_anchor_matches_url(links[n]) for n in places], [1, 1, 0])
        scalars[cells] = values + correction * (values - scalars[cells])

    def _meaning(self, names: TableVectors) -> Floats:
        """The scalars _OF_MEANING for each name."""
        embedding, types = self._embedding, self._types
        assert embedding and types
        return np.stack([embedding.margins(names), embedding.closeness(names), types.of_names(names)], axis=1)

    def _plain(self, name: str) -> str:
        return self._query.allowed(urls.spaced(name))

    def _keyword_score(self, text: str, uses: Sequence[float], language: str) -> float:
        pro, con = self._keywords.phrases(text, language)
        return max(share_of(uses), pro) - con

    def _leanings(self, texts: Sequence[str], language: str) -> Floats:
        """The cheapest measure of how near short texts are to the topic. An empty text gets zero."""
        texts = [self._query.allowed(text[: 2 * NAME_CHARACTERS]) for text in texts]
        if not self._embedding:
            scores = [self._keyword_score(text, self._keywords.uses(text, language), language) for text in texts]
            return np.array(scores, np.float32)
        rows = self._space.tokens(texts, _CONTEXT_TOKENS)
        tokens = np.fromiter(chain.from_iterable(rows), np.intp)
        owners = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
        use = self._space.weights[tokens]
        shares = np.bincount(owners, use * self._embedding.posteriors[tokens], len(rows))
        return leaning(shares.astype(np.float32), np.bincount(owners, use, len(rows)).astype(np.float32))


def _anchor_matches_url(link: Link) -> bool:
    """The table reads anchor and URL, and the transformer only the anchor, which may be just "more"."""
    name = urls.split(link.url)[2].lower()
    return not any(map(str.isalpha, name)) or any(word[:4] in name for word in link.anchor.lower().split())
