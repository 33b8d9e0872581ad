"""Relevance feedback and active learning: a Gaussian process over the classifier's errors on the user's marks."""

import numpy as np

from truffler.focus.graph import CrawlGraph
from truffler.focus.page_similarity import PageSimilarity
from truffler.focus.weights import Floats, Ids, chance

# The variance of the classifier's error that all pages share, that alike pages share, and that one URL pattern shares.
_SHARED, _ALIKE, _PATTERN = 1.0, 6.0, 0.5
_MOST_MARKS = 400
_CANDIDATES = 600


class FeedbackModel:
    """A correction to each page's log odds: the mode of the posterior, found by iteration."""

    def __init__(
        self, graph: CrawlGraph, similarity: PageSimilarity, rows: Ids, verdicts: Floats, odds: Floats
    ) -> None:
        """`odds` are what the classifier says of the marked `rows` without the marks."""
        self._graph, self._similarity = graph, similarity
        self._rows, verdicts, odds = rows[-_MOST_MARKS:], verdicts[-_MOST_MARKS:], odds[-_MOST_MARKS:]
        self._coefficients = np.zeros(len(self._rows))
        if len(rows):
            kernel = covariance(graph, similarity, self._rows, self._rows)
            # Steps of a fixed curvature, the highest that the logistic has, cannot overshoot as Newton's can.
            step = np.linalg.inv(np.eye(len(kernel)) + kernel / 4)
            for _ in range(30):
                self._coefficients += step @ (
                    verdicts - chance(odds + kernel @ self._coefficients) - self._coefficients
                )

    def of(self, rows: Ids) -> Floats:
        if not len(self._rows):
            return np.zeros(len(rows), np.float32)
        return np.asarray(covariance(self._graph, self._similarity, rows, self._rows) @ self._coefficients, np.float32)


def covariance(graph: CrawlGraph, similarity: PageSimilarity, rows: Ids, others: Ids) -> Floats:
    cosines = similarity.vectors(rows) @ similarity.vectors(others).T
    mine, theirs = (graph.patterns.data[graph.url_id.data[some]] for some in (rows, others))
    shared = sum(mine[:, None, n] == theirs[:, n] for n in range(mine.shape[1]))
    return np.asarray(_SHARED + _ALIKE * cosines + _PATTERN * shared)


def most_informative_rows(
    graph: CrawlGraph, similarity: PageSimilarity, distances: Floats, marked: Ids, count: int
) -> list[int]:
    """The unmarked rows whose marks would most reduce the variance near the threshold, chosen greedily.

    `distances` are the pages' log odds less the threshold's, and infinite for a page that must not be chosen.
    """
    marked = np.asarray(marked, np.intp)
    nearest = np.argsort(np.abs(distances), kind="stable")
    nearest = nearest[~np.isin(nearest, marked) & np.isfinite(distances[nearest])]
    rows = np.concatenate([marked[-_MOST_MARKS:], nearest[:_CANDIDATES]])
    known = min(len(marked), _MOST_MARKS)
    kernel, doubt = covariance(graph, similarity, rows, rows), chance(distances[rows]) * chance(-distances[rows]) + 1e-6
    free, chosen = np.arange(len(rows)) >= known, list[int]()
    for turn in range(min(known + min(count, 100), len(rows))):
        noise = np.diag(kernel) + 1 / doubt
        best = turn if turn < known else int(np.argmax(np.where(free, (kernel**2 @ (doubt * free)) / noise, -1)))
        kernel = kernel - np.outer(kernel[best], kernel[best]) / noise[best]
        if free[best]:
            chosen.append(int(rows[best]))
            free[best] = False
    return [*chosen, *nearest[~np.isin(nearest, chosen)][: max(count - len(chosen), 0)].tolist()]
