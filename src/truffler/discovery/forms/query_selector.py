"""The models of a deep crawl, which choose queries and score results. They make no request and store nothing."""

from collections.abc import Mapping, Sequence

from truffler.discovery.forms.found_pages import FoundPages
from truffler.discovery.forms.queries import YieldEstimator
from truffler.discovery.forms.result_scorer import ResultScorer
from truffler.discovery.forms.term_stats import TermStats
from truffler.focus.topic.similarity import TopicSimilarity


class QuerySelector:
    def __init__(
        self, similarity: TopicSimilarity, widened: Sequence[str], given: Sequence[str], language: str = "en"
    ) -> None:
        self._term_stats = TermStats(language)
        self._found_pages = FoundPages(similarity)
        self.titles = ResultScorer(self._term_stats, self._found_pages)
        self.chooser = YieldEstimator(similarity, widened, given, (self._term_stats, self._found_pages, self.titles))

    def read(self, id: int, site: int, title: str, text: str, language: str, score: float) -> None:
        self._term_stats.add(id, site, title, text, language, score)
        self._found_pages.add(id, title, text, score)
        self.titles.rescore({id: score})

    def rescore(self, scores: Mapping[int, float]) -> None:
        for part in (self._term_stats, self._found_pages, self.titles):
            part.rescore(scores)
