"""A crawl of a site in memory, choosing links as the real loop does."""

import sqlite3
from collections import deque
from collections.abc import Iterator
from copy import copy
from functools import cache

import numpy as np
from sites import CACHE, Case, load, search

from truffler.discovery.engines import ranking, result_priorities
from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.features.page import PageFeatures
from truffler.focus.focus import Focus
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.focus.weights import chance
from truffler.language.encoder import Encoder, load_encoder
from truffler.types.reading import Link
from truffler.types.topic import Topic


class Viewer:
    """Extracts the features of each page of a site once, however many crawls pass by."""

    def __init__(self, site: str, topic: Topic, encoder: Encoder | None, *, careful: bool = True) -> None:
        self.site, self.encoder = load(site), encoder
        self.extractor = FeatureExtractor(topic, encoder, careful=careful)
        self.seen: dict[int, bytes] = {}

    def features(self, page: int) -> PageFeatures:
        if page not in self.seen:
            self.seen[page] = self.extractor.extract(self.site.urls[page], self.site.reading(page)).to_bytes()
        return PageFeatures.from_bytes(self.seen[page])


@cache
def remembering(model: str) -> Encoder | None:
    """The encoder, with its vectors saved on disk. The same pages and anchors come up for topic after topic."""
    if (encoder := copy(load_encoder(model))) is None:
        return None
    saved = sqlite3.connect(CACHE / f"{model.replace('/', '-')}.db", isolation_level=None, timeout=60)
    saved.executescript("pragma journal_mode = wal; pragma synchronous = off")
    saved.execute("create table if not exists vectors (text, tokens, vector, primary key (text, tokens))")
    encode = encoder.encode

    def one(text: str, tokens: int) -> np.ndarray:
        row = saved.execute("select vector from vectors where text = ? and tokens = ?", (text, tokens)).fetchone()
        if row is None:
            row = (encode([text], tokens)[0].astype(np.float16).tobytes(),)
            saved.execute("insert or ignore into vectors values (?, ?, ?)", (text, tokens, *row))
        return np.frombuffer(row[0], np.float16)

    def many(texts, max_tokens=128):
        return np.array([one(text, max_tokens) for text in texts], np.float32).reshape(-1, encoder.width)

    encoder.encode = many
    return encoder


@cache
def viewer_of(case: Case, model: str, careful: bool) -> Viewer:
    return Viewer(case.site, Topic(case.words), remembering(model), careful=careful)


def start(case: Case, model: str, careful: bool = True, **options) -> "Crawl":
    crawl = Crawl(viewer_of(case, model, careful), case.labels, **options)
    return crawl.from_engine() if case.from_engine else crawl


class Crawl:
    def __init__(self, viewer: Viewer, labels, priors=None, seed: int = 0) -> None:
        self.viewer, self.site = viewer, viewer.site
        self.focus = Focus(viewer.extractor, priors=priors)
        self.wanted = self.site.on_topic(labels)
        self.budget = 2 * int(self.wanted.sum())
        self.requested: list[int] = []
        self.read: list[int] = []
        self.known = np.zeros(len(self.wanted), bool)
        self.known[seed] = True
        self.queued = np.array([seed])
        self._flying: deque[int] = deque()
        self._cosines = np.zeros(len(self.wanted))

    def from_engine(self) -> "Crawl":
        """Starts from a search engine's first 30 results. A real crawl goes on to ask for what it has learned."""
        extractor, site = self.viewer.extractor, self.site
        results = search(extractor.query.text)
        cosines = TopicSimilarity(extractor.topic, self.viewer.encoder).cosines([f"{r[1]}. {r[2]}" for r in results])
        near = np.flatnonzero(cosines >= ranking.THRESHOLD)
        self.queued = np.array([results[n][0] for n in near], np.int64)
        self.known[:], self.known[self.queued], self._cosines[self.queued] = False, True, cosines[near]
        links = [Link(site.urls[results[n][0]], *results[n][1:]) for n in near]
        self.focus.suggest(extractor.extract_links(links), self.queued, site.hosts[self.queued])
        return self

    def priorities(self) -> np.ndarray:
        learned, cosines = self.focus.priorities(self.queued), self._cosines[self.queued]
        if not cosines.any():
            return learned
        odds, weights = np.log(learned.clip(1e-4) / (1 - learned).clip(1e-4)), result_priorities
        return np.where(cosines, chance(weights._LEARNED * odds + weights._COSINE * cosines + weights._BASE), learned)

    def steps(self, budget: int | None = None, width: int | None = None) -> Iterator[int]:
        """Crawls until `budget` requests are made in all, and yields their number after each."""
        budget = budget or self.budget
        while len(self.requested) < budget and (self._flying or len(self.queued)):
            done = len(self.requested)
            room = min(width or max(2, done // 32, self.budget // 100, (self.budget - 700) // 25), budget - done)
            if len(self._flying) < room and len(self.queued):
                best = np.argsort(-self.priorities(), kind="stable")[: room - len(self._flying)]
                self._flying.extend(self.queued[best].tolist())
                self.queued = np.delete(self.queued, best)
            self._receive(self._flying.popleft())
            yield done + 1

    def run(self, budget: int | None = None, width: int | None = None) -> "Crawl":
        for _ in self.steps(budget, width):
            pass
        return self

    def found(self) -> float:
        return float(self.wanted[self.requested].sum() / self.wanted.sum())

    def kept(self) -> np.ndarray:
        return self.focus.scores(np.array(self.read)) >= self.focus.threshold

    def kept_f1(self) -> float:
        kept, wanted = self.kept(), self.wanted[self.read]
        return float(2 * (kept & wanted).sum() / max(kept.sum() + wanted.sum(), 1))

    def _receive(self, page: int) -> None:
        self.requested.append(page)
        if page >= len(self.site.links):
            self.focus.miss(page)
            return
        links, hosts = self.site.links[page], self.site.hosts
        self.focus.observe(page, int(hosts[page]), self.viewer.features(page), links, hosts[links])
        self.read.append(page)
        self.queued = np.append(self.queued, links[~self.known[links]])
        self.known[links] = True
