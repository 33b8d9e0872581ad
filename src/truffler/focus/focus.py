"""The coordinator's entry to the focus: collects pages' features, classifies pages and scores URLs.

Evaluation is lazy. `observe`, `suggest` and `mark` only store. A question takes in the pages read since, and both
models are rebuilt from all pages each time the crawl has grown by a fixed share. They depend on nothing but what was
stored, so replaying a crawl's journal restores them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from truffler.focus import signals
from truffler.focus.coverage import CoverageEstimate
from truffler.focus.features.extractor import FeatureExtractor
from truffler.focus.features.page import PageFeatures
from truffler.focus.graph import CrawlGraph
from truffler.focus.link_scorer import LinkScorer
from truffler.focus.relevance_classifier import RelevanceClassifier
from truffler.focus.transfer import learning
from truffler.focus.transfer.priors import FocusSummary, TransferPriors
from truffler.focus.weights import Features, Floats, Ids, chance, log_odds
from truffler.types.plugins import Verdict
from truffler.types.signal import Signal

THRESHOLD = 0.5

_URLS_AT_ONCE = 16_384
_STEPS = ((500, 12), (5000, 5), (20_000, 3), (np.inf, 2))  # below so many pages, by this fraction of them
_SAMPLED = 50_000
_SURE = 30.0


class Focus:
    """Pages and URLs are known by their ids in the frontier."""

    def __init__(
        self, extractor: FeatureExtractor, threshold: float | None = None, priors: TransferPriors | None = None
    ) -> None:
        self.threshold = THRESHOLD if threshold is None else threshold
        self._extractor = extractor
        priors = priors or TransferPriors()
        self._priors = priors if priors.model == extractor.model else replace(priors, direction=())
        self._graph = CrawlGraph(extractor.space.width)
        self._marks: dict[int, bool] = {}
        self._verdicts: dict[int, Verdict] = {}
        self._misses: list[int] = []
        self._misses_counted = 0
        self._learn()

    def observe(self, page: int, site: int, features: PageFeatures, links: Ids, link_sites: Ids) -> None:
        """Takes in a page that was read. `links` are the ids of `features.links`."""
        before = self._graph.pages
        self._graph.add_page(page, site, features, links, link_sites)
        self._is_current = False
        if page in self._marks:
            self._due = 0
        elif self._graph.pages == before:
            self._due -= 1

    def suggest(self, features: PageFeatures, links: Ids, link_sites: Ids) -> None:
        """Takes in links that come from no judged page."""
        self._graph.add_links(features, links, link_sites)

    def redirect(self, source: int, target: int, site: int) -> None:
        """`target` inherits the evidence about `source`."""
        self._graph.redirect(source, target, site)
        self._link_scorer.inherit(source, int(self._graph.resolve(np.array([target]))[0]))
        self._is_current = False

    def miss(self, url_id: int) -> None:
        """The URL was fetched in vain, which counts against its site and its patterns."""
        self._graph.reserve(url_id + 1)
        self._misses.append(url_id)

    def rule_out(self, pages: Sequence[int]) -> None:
        """These pages are not kept whatever their scores. They speak for their links, but not for URLs like theirs."""
        self._graph.rule_out(pages)

    def mark(self, page: int, keep: bool | None) -> None:
        """Takes the user's verdict on a page, or with None withdraws it."""
        self._graph.reserve(page + 1)
        self._marks.pop(page, None)
        if keep is not None:
            self._marks[page] = keep
        self._due, self._is_current = 0, False

    def add_verdict(self, page: int, verdict: Verdict) -> None:
        """Takes a judge's score for a page, which a mark outranks. Other pages follow at the next learning."""
        self._graph.reserve(page + 1)
        self._verdicts.pop(page, None)
        if verdict.score is not None:
            self._verdicts[page] = verdict
        self._is_current = False

    def set_verdicts(self, verdicts: dict[int, Verdict]) -> bool:
        """Replaces all verdicts, with effect at once. False if they are the same as before."""
        if verdicts == self._verdicts:
            return False
        self._graph.reserve(max(verdicts, default=0) + 1)
        self._verdicts, self._due, self._is_current = verdicts, 0, False
        return True

    def priorities(self, ids: Ids) -> Floats:
        """About the chance that each URL is relevant or leads to relevant pages."""
        odds = np.zeros(len(ids), np.float32)
        self._catch_up(ids)
        for start in range(0, len(ids), _URLS_AT_ONCE):
            some = slice(start, start + _URLS_AT_ONCE)
            odds[some] = self._extractor.weights.link.odds(self._link_scorer.features(self._graph.resolve(ids[some])))
        return chance(odds)

    def scores(self, pages: Ids) -> Floats:
        """The relevance of pages, from 0 to 1, given the whole crawl. One that was not observed gets 0."""
        self._graph.reserve(int(pages.max(initial=0)) + 1)
        return np.append(self._all_scores(), np.float32(0))[self._graph.rows(pages)]

    def scores_without_marks(self, pages: Ids) -> Floats:
        """`scores` as they would be if the user had marked nothing."""
        if not self._marks:
            return self.scores(pages)
        self._graph.reserve(int(pages.max(initial=0)) + 1)
        self._graph.flush()
        scores = RelevanceClassifier(self._graph, self._extractor, self._marked_rows({})).scores()
        return np.append(scores, np.float32(0))[self._graph.rows(pages)]

    def first_score(self, page: int, features: PageFeatures) -> float:
        """The score of a page that has just been observed: by its text alone, which costs far less."""
        if page in self._verdicts and page not in self._marks:
            return self._verdicts[page].score or 0.0
        if self._graph.pages > 1 and page not in self._marks:
            return self._extractor.chance_of(features)
        return float(self.scores(np.array([page]))[0])

    def explain_link(self, url_id: int) -> list[Signal]:
        """The parts of the log odds behind the URL's priority."""
        return signals.signals(self._extractor.weights.link, self._features(np.array([url_id])), 0, signals.LINK)

    def packed_signals(self, ids: Ids) -> list[bytes]:
        """`explain_link` of each URL, in the form that is stored. `signals.unpack_link` reads it."""
        return [row.tobytes() for row in signals.pack_links(self._extractor.weights.link, self._features(ids))]

    def explain_page(self, page: int) -> list[Signal]:
        """The parts of the log odds behind the page's score. Empty if it was not observed."""
        self._graph.reserve(page + 1)
        rows = self._graph.rows(np.array([page]))
        if rows[0] < 0:
            return []
        if page in self._marks:
            return [Signal("your mark", _SURE if self._marks[page] else -_SURE)]
        if verdict := self._verdicts.get(page):
            with np.errstate(divide="ignore"):
                odds = np.log(verdict.score or 0) - np.log1p(-(verdict.score or 0))
            return [Signal(str(verdict), float(odds.clip(-_SURE, _SURE)))]
        self._all_scores()
        text, page_features = self._classifier.text_features(rows), self._classifier.features(rows)
        parts = signals.page_signals(self._extractor.weights, text, page_features)
        correction = float(self._classifier.corrections(rows)[0])
        teachers = ["your marks"] * bool(self._marks) + sorted(
            {f"{v.judge}'s verdicts" for v in self._verdicts.values()}
        )
        return [Signal(f"{' and '.join(teachers)} on other pages", correction), *parts] if correction else parts

    def most_informative(self, n: int, among: Sequence[int] | None = None) -> list[int]:
        """The unmarked pages whose marks would be most informative, best first."""
        self._all_scores()
        distances = self._classifier.odds() - log_odds(np.array(self.threshold))
        if among is not None:
            distances[~np.isin(self._graph.url_id.data[: len(distances)], among)] = np.inf
        rows = self._classifier.feedback.most_informative(distances, n)
        return [int(self._graph.url_id.data[row]) for row in rows]

    def coverage(self, queued: Ids) -> CoverageEstimate:
        # In a long queue, each priority that is worked out stands for several.
        step = 1 + len(queued) // _SAMPLED
        priorities = np.repeat(self.priorities(queued[::step]), step)[: len(queued)]
        return CoverageEstimate.of(self._graph.as_finds(self._classifier.scores()) >= self.threshold, priorities)

    def summary(self) -> FocusSummary:
        """What the crawl has learned, for people to read."""
        return learning.summarise(self._extractor, self._graph, self._graph.as_finds(self._all_scores()))

    def priors(self) -> TransferPriors:
        """What the crawl has learned, for another crawl to start from."""
        return learning.learn_priors(self._extractor, self._graph, self._graph.as_finds(self._all_scores()))

    def _features(self, ids: Ids) -> Features:
        self._catch_up(ids)
        return self._link_scorer.features(self._graph.resolve(ids))

    def _all_scores(self) -> Floats:
        if not self._is_current:
            self._learn()
        return self._classifier.scores()

    def _catch_up(self, wanted: Ids) -> None:
        graph = self._graph
        graph.reserve(int(wanted.max(initial=0)) + 1)
        graph.flush()
        if graph.pages >= self._due:
            self._learn()
        elif graph.pages > (first := self._classifier.judged):
            self._classifier.extend()
            self._link_scorer.extend(self._classifier.scores_as_referrers(first))
        if len(self._misses) > self._misses_counted:
            misses, self._misses_counted = np.array(self._misses[self._misses_counted :]), len(self._misses)
            self._link_scorer.miss(misses[(graph.rows(misses) < 0) & (graph.mentions(misses) > 0)])

    def _learn(self) -> None:
        graph = self._graph
        graph.flush()
        self._classifier = RelevanceClassifier(graph, self._extractor, self._marked_rows())
        self._link_scorer = LinkScorer(graph, self._extractor.space, self._classifier, self._priors)
        # The cost of learning grows with the crawl, so growing steps keep its share of each page flat.
        self._due = graph.pages + 1 + graph.pages // next(step for end, step in _STEPS if graph.pages < end)
        self._is_current, self._misses_counted = True, 0

    def _marked_rows(self, marks: dict[int, bool] | None = None) -> dict[int, float]:
        """The score that a verdict or a mark gives each row. Marks come last, since only the latest teach."""
        marks = self._marks if marks is None else marks
        given = {page: verdict.score or 0.0 for page, verdict in self._verdicts.items() if page not in marks} | marks
        rows = self._graph.rows(np.array(list(given), np.intp)).tolist()
        return {row: score for row, score in zip(rows, given.values(), strict=True) if row >= 0}
