"""Relevance feedback and active learning: a Gaussian process over the classifier's errors on marks and verdicts."""

from collections.abc import Callable

import numpy as np

from truffler.focus.graph import CrawlGraph
from truffler.focus.page_similarity import PageSimilarity
from truffler.focus.weights import Floats, Ids, chance, log_odds

# The variance of the classifier's error that all pages share, that alike pages share, and that one URL pattern shares.
_SHARED, _ALIKE, _PATTERN = 1.0, 6.0, 0.5
# A judge may want what the classifier cannot see, and then the surest pages are the most wrong. For each unit of their
# log odds, these are how much their error grows, and the variance of a slope. bench/language_model measures the gain.
_GROWTH, _SLOPE = 0.2, 0.3
# A verdict this far from even odds teaches as much as a mark.
_DECIDED = 0.4
_ONE_SIDED = 30
_MOST_MARKS = 400
_CANDIDATES = 600


class FeedbackModel:
    """A correction to each page's log odds: the mode of the posterior, found by iteration."""

    def __init__(
        self,
        graph: CrawlGraph,
        similarity: PageSimilarity,
        rows: Ids,
        scores: Floats,
        odds: Floats,
        by_text: Callable[[Ids], Floats],
    ) -> None:
        """`scores` were given to `rows`: 0 or 1 by a mark, and less sure by a judge. `odds` are without them."""
        self._graph, self._similarity, self._by_text = graph, similarity, by_text
        self._rows, scores, odds = rows[-_MOST_MARKS:], scores[-_MOST_MARKS:], odds[-_MOST_MARKS:]
        self._has_judge = bool((scores % 1).any())
        # A user who only points out a few wrong pages has said little about all the others.
        self._reach = 1.0 if len(set((scores > 0.5).tolist())) != 1 else len(scores) / (len(scores) + _ONE_SIDED)
        self._coefficients = np.zeros(len(self._rows))
        if len(rows):
            kernel, labels = self._covariance(self._rows, self._rows), np.clip((scores - 0.5) / _DECIDED + 1, 0, 2) / 2
            # Steps of a fixed curvature, the highest that the logistic has, cannot overshoot as Newton's can.
            step = np.linalg.inv(np.eye(len(kernel)) + kernel / 4)
            for _ in range(30):
                self._coefficients += step @ (labels - chance(odds + kernel @ self._coefficients) - self._coefficients)

    def of(self, rows: Ids) -> Floats:
        if not len(self._rows):
            return np.zeros(len(rows), np.float32)
        return np.asarray(self._covariance(rows, self._rows) @ self._coefficients, np.float32)

    def most_informative(self, distances: Floats, count: int) -> list[int]:
        """The rows that are in most doubt and whose marks would most reduce the others' variance, chosen greedily.

        `distances` are the pages' log odds less the threshold's, and infinite for a page that must not be chosen.
        """
        nearest = np.argsort(np.abs(distances), kind="stable")
        nearest = nearest[~np.isin(nearest, self._rows) & np.isfinite(distances[nearest])]
        rows, known = np.concatenate([self._rows, nearest[:_CANDIDATES]]), len(self._rows)
        kernel, doubt = self._covariance(rows, rows), chance(distances[rows]) * chance(-distances[rows]) + 1e-6
        free, chosen = np.arange(len(rows)) >= known, list[int]()
        for turn in range(min(known + min(count, 100), len(rows))):
            noise, best = np.diag(kernel) + 1 / doubt, turn
            if turn >= known:
                gains = kernel**2 @ (doubt * free) / noise / (doubt @ free) + 4 * doubt
                best = int(np.argmax(np.where(free, gains, -1)))
                chosen.append(int(rows[best]))
                free[best] = False
            kernel = kernel - np.outer(kernel[best], kernel[best]) / noise[best]
        return [*chosen, *nearest[~np.isin(nearest, chosen)][: max(count - len(chosen), 0)].tolist()]

    def _covariance(self, rows: Ids, others: Ids) -> Floats:
        graph, cosines = self._graph, self._similarity.vectors(rows) @ self._similarity.vectors(others).T
        mine, theirs = (graph.patterns.data[graph.url_id.data[some]] for some in (rows, others))
        shared = sum(mine[:, None, n] == theirs[:, n] for n in range(mine.shape[1]))
        kernel = np.asarray(self._reach * (_SHARED + _PATTERN * shared) + (1 + self._reach) / 2 * _ALIKE * cosines)
        if self._has_judge:
            sure, other = (np.maximum(log_odds(self._by_text(some)), 0) for some in (rows, others))
            kernel = kernel * np.outer(1 + _GROWTH * sure, 1 + _GROWTH * other) + _SLOPE * np.outer(sure, other)
        return kernel
