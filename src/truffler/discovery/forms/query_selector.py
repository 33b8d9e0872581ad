"""All the judgement of a deep crawl in one place. It makes no request and stores nothing."""

from collections.abc import Mapping, Sequence

from truffler.discovery.forms.bearing import Bearing
from truffler.discovery.forms.queries import YieldEstimator
from truffler.discovery.forms.result_scorer import ResultScorer
from truffler.discovery.forms.term_stats import TermStats
from truffler.language.encoder import Encoder


class QuerySelector:
    def __init__(
        self, topic: str, widened: Sequence[str], given: Sequence[str], encoder: Encoder | None, language: str = "en"
    ) -> None:
        self._term_stats = TermStats(language)
        self._bearing = Bearing(topic, encoder)
        self.titles = ResultScorer(self._term_stats, self._bearing)
        self.chooser = YieldEstimator(topic, widened, given, (self._term_stats, self._bearing, self.titles))

    def read(self, id: int, site: int, title: str, text: str, language: str, score: float) -> None:
        self._term_stats.add(id, site, title, text, language, score)
        self._bearing.add(id, title, text, score)
        self.titles.rescore({id: score})

    def rescore(self, scores: Mapping[int, float]) -> None:
        for part in (self._term_stats, self._bearing, self.titles):
            part.rescore(scores)
