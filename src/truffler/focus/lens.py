"""The worker's side of the focus: turns a page into evidence, knowing the topic but nothing of the crawl."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from truffler.focus.sight import Sight
from truffler.language.encoder import Encoder
from truffler.language.words import stems, words
from truffler.model.reading import Link, Reading
from truffler.model.topic import Topic

Grade = Literal["core", "related", "background"]


class Lens:
    def __init__(self, topic: Topic, encoder: Encoder | None) -> None:
        self.topic = topic
        self.words = tuple(words(topic.words))
        self._encoder = encoder

    def look(self, url: str, reading: Reading) -> Sight:
        return Sight(float(self._fit([f"{reading.title} {reading.text[:2000]}"])[0]), self.glance(reading.links).links)

    def glance(self, links: Sequence[Link]) -> Sight:
        return Sight(0.0, self._fit([link.anchor for link in links]))

    def grade(self, passages: Sequence[str]) -> list[Grade]:
        return ["core" if fit >= 0.5 else "related" if fit >= 0.25 else "background" for fit in self._fit(passages)]

    def _fit(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if self._encoder is None or not texts:
            own = set(stems(list(self.words)))
            return np.array([len(own & set(stems(words(text)))) / len(own) for text in texts], np.float32)
        vectors = self._encoder.sketch([self.topic.words, *texts])
        return np.asarray(np.clip(2 * vectors[1:] @ vectors[0], 0, 1), np.float32)
