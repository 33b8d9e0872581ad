"""A crawl of a site in memory, choosing links as the real loop does."""

from collections import deque
from collections.abc import Iterator
from copy import copy
from functools import cache

import numpy as np
from sites import Case, load

from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.features.links import READINGS
from truffler.focus.features.page import PageFeatures
from truffler.focus.focus import Focus
from truffler.language.encoder import Encoder, load_encoder
from truffler.types.topic import Topic


class Viewer:
    """A lens on a site that looks at each page once, however many crawls pass by."""

    def __init__(self, site: str, topic: Topic, encoder: Encoder | None) -> None:
        self.site = load(site)
        self.extractor = FeatureExtractor(topic, encoder)
        self.seen: dict[int, bytes] = {}

    def features(self, page: int) -> PageFeatures:
        if page not in self.seen:
            self.seen[page] = self.extractor.extract(self.site.urls[page], self.site.reading(page)).to_bytes()
        return PageFeatures.from_bytes(self.seen[page])


@cache
def remembering(model: str) -> Encoder | None:
    """The encoder, encoding each text once. The same anchors come up for topic after topic."""
    if (encoder := copy(load_encoder(model))) is not None:
        encode = encoder.encode
        one = cache(lambda text, most: encode([text], most)[0])
        encoder.encode = lambda texts, most=128: np.array([one(t, most) for t in texts] or encode([]))
    return encoder


@cache
def viewer_of(case: Case, model: str) -> Viewer:
    return Viewer(case.site, Topic(case.words), remembering(model))


class Crawl:
    def __init__(self, viewer: Viewer, labels, priors=None, seed: int = 0) -> None:
        self.viewer, self.site = viewer, viewer.site
        # Each crawl is a new process, with a full stock of transformer readings.
        viewer.extractor._links._budget = READINGS
        self.focus = Focus(viewer.extractor, priors=priors)
        self.wanted = self.site.on_topic(labels)
        self.budget = 2 * int(self.wanted.sum())
        self.requested: list[int] = []
        self.read: list[int] = []
        self.known = np.zeros(len(self.wanted), bool)
        self.known[seed] = True
        self.queued = np.array([seed])
        self._flying: deque[int] = deque()

    def steps(self, budget: int | None = None, width: int | None = None) -> Iterator[int]:
        """Crawls until `budget` requests are made in all, and yields their number after each."""
        budget = budget or self.budget
        while len(self.requested) < budget and (self._flying or len(self.queued)):
            done = len(self.requested)
            room = min(width or max(2, done // 32, self.budget // 100, (self.budget - 700) // 25), budget - done)
            if len(self._flying) < room and len(self.queued):
                best = np.argsort(-self.focus.priorities(self.queued), kind="stable")[: room - len(self._flying)]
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
