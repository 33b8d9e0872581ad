"""Finds documents their best clusters with few comparisons: pre-selection by top terms, then filtering by bounds."""

from collections.abc import Callable

import numpy as np

from truffler.organise.cluster.pcp2p.hash_ring import Numbers
from truffler.organise.cluster.pcp2p.vectors import ONE, Rows, Scores, lengths, presence, products

Compare = Callable[[Numbers, Numbers], Scores]
"""The full comparison of these documents, each with the cluster at the same position."""

RULED_OUT = -np.inf


def bounds(documents: Rows, leading: Rows, summaries: Rows, reach: float) -> Scores:
    """How similar each document may be to each cluster whose summary has one of its `leading` terms.

    The terms in the summary give a part of the cosine exactly. The others add at most the product of the lengths that
    the document and the centroid have left (Cauchy-Schwarz), and nearly always far less. `reach` 1 is certain.
    """
    listed = presence(summaries)
    document_left = 1 - products(documents.astype(float).power(2), listed) / ONE**2
    centroid_left = 1 - (lengths(summaries) / ONE) ** 2
    most = products(documents, summaries) / ONE**2 + reach * np.sqrt(document_left.clip(0) * centroid_left.clip(0))
    return np.where(products(leading, listed) > 0, most, RULED_OUT)


def choose(limits: Scores, current: Numbers, compare: Compare) -> tuple[Numbers, Scores]:
    """The best cluster found for each document, or -1, and its similarity.

    A document's current cluster sets the mark to beat. Candidates follow in order of their `limits`, in waves that
    double, so that there are few messages and each wave is filtered by all before it.
    """
    chosen, best, limits = current.copy(), np.full(len(current), RULED_OUT), limits.copy()
    if len(placed := np.flatnonzero(current >= 0)):
        best[placed] = compare(placed, current[placed])
        limits[placed, current[placed]] = RULED_OUT
    order = np.argsort(-limits, axis=1, kind="stable")
    start = 0
    while True:
        wave = order[:, start : max(1, 2 * start)]
        rows, places = np.nonzero(np.take_along_axis(limits, wave, axis=1) > best[:, None])
        if not len(rows):
            return chosen, best
        scores = np.full(wave.shape, RULED_OUT)
        scores[rows, places] = compare(rows, wave[rows, places])
        better = np.flatnonzero(scores.max(axis=1) > best)
        chosen[better], best[better] = wave[better, scores[better].argmax(axis=1)], scores[better].max(axis=1)
        start += wave.shape[1]
