"""All the judgement of a deep crawl in one place. It makes no request and stores nothing."""

from collections.abc import Mapping, Sequence

from truffler.language.encoder import Encoder
from truffler.sources.forms.bearing import Bearing
from truffler.sources.forms.queries import Chooser
from truffler.sources.forms.titles import Titles
from truffler.sources.forms.vocabulary import Vocabulary


class Prospector:
    def __init__(
        self, topic: str, widened: Sequence[str], given: Sequence[str], encoder: Encoder | None, language: str = "en"
    ) -> None:
        self._vocabulary = Vocabulary(language)
        self._bearing = Bearing(topic, encoder)
        self.titles = Titles(self._vocabulary, self._bearing)
        self.chooser = Chooser(topic, widened, given, (self._vocabulary, self._bearing, self.titles))

    def read(self, id: int, site: int, title: str, text: str, language: str, score: float) -> None:
        self._vocabulary.add(id, site, title, text, language, score)
        self._bearing.add(id, title, text, score)
        self.titles.rescore({id: score})

    def rescore(self, scores: Mapping[int, float]) -> None:
        for part in (self._vocabulary, self._bearing, self.titles):
            part.rescore(scores)
