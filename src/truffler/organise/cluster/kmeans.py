"""Spherical k-means that starts from Ward's tree, which also serves to choose k. No step depends on chance."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self

import numpy as np
from numpy.typing import NDArray

from truffler.language.encoder import Vectors, unit
from truffler.types.progress import Progress

_MAX_CHOSEN_K = 60
_DIMENSIONS = 100
_NEIGHBOURS = 10
_ROUNDS = 30
_NEARLY_AS_GOOD = 0.97
_NARROW, _WIDE = 12, 20
_THEMES_A_SUBJECT = 3

Groups = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Centres:
    middle: Vectors
    axes: Vectors
    centres: Vectors
    """The largest cluster first."""

    @classmethod
    def fit(cls, places: Vectors, k: int | None, progress: Progress) -> Self:
        """There are fewer than `k` if the places are not distinct enough."""
        middle = places.mean(axis=0)
        centred = places - middle
        axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, : max(_DIMENSIONS, k or 0)]
        points = unit(np.round(centred @ axes, 5))
        sizes = [k] if k else _candidates(len(points))
        trials = []
        for start in _starts(points, sizes):
            trials.append(_lloyd(points, start))
            progress("Clustering", len(trials), len(sizes))
        groups = trials[0] if k else _best_by_silhouette(points, trials)
        centres = unit(_sums(points, groups))
        repeated = np.tril(centres @ centres.T > 0.9999, -1).any(axis=1)
        found = cls(middle, np.ascontiguousarray(axes), centres[~repeated])
        members = np.bincount(found.nearest(places))
        return replace(found, centres=found.centres[np.argsort(-members, kind="stable")[: np.count_nonzero(members)]])

    def nearest(self, places: Vectors) -> Groups:
        return np.asarray(((places - self.middle) @ self.axes @ self.centres.T).argmax(axis=1))


def _candidates(count: int) -> list[int]:
    most = max(2, min(_MAX_CHOSEN_K, count // 2, round(1.5 * count**0.5)))
    return sorted({round(size) for size in np.geomspace(2, most, 24)})


def _starts(points: Vectors, sizes: list[int]) -> Iterator[Groups]:
    """For each number of clusters, a cut of Ward's tree of the points, smoothed over at most a third of a mean cluster.

    One tree for all would be smoothed only as much as the smallest clusters bear, and its coarse cuts would be poor.
    """
    from scipy.cluster.hierarchy import fcluster, ward

    for neighbours, alike in groupby(sizes, lambda size: min(_NEIGHBOURS, len(points) // (3 * size))):
        tree = ward(_smoothed(points, neighbours))
        yield from (fcluster(tree, size, "maxclust") for size in alike)


def _best_by_silhouette(points: Vectors, trials: list[Groups]) -> Groups:
    """The best grouping of neighbourhoods, since the silhouette of single documents creeps up with k.

    Narrow neighbourhoods keep small subjects apart. If they give many times as many clusters as wide ones, those are
    the themes within loose subjects, and the wide ones decide.
    """

    def first_high_peak(neighbours: int) -> Groups:
        regions = _smoothed(points, min(neighbours, len(points) // 3))
        merits = np.array([_silhouette(regions, groups) for groups in trials])
        return trials[np.argmax(merits >= np.maximum(np.append(merits[1:], 0), _NEARLY_AS_GOOD * merits.max()))]

    fine, coarse = first_high_peak(_NARROW), first_high_peak(_WIDE)
    return fine if fine.max() + 1 <= _THEMES_A_SUBJECT * (coarse.max() + 1) else coarse


def _smoothed(points: Vectors, neighbours: int) -> Vectors:
    """Each point as the mean of those around it, so that dense regions count and not single documents."""
    if neighbours < 2:
        return points
    blocks = np.array_split(points, len(points) // 500 + 1)
    around = (np.argpartition(-block @ points.T, neighbours)[:, :neighbours] for block in blocks)
    return unit(np.concatenate([points[rows].sum(axis=1) for rows in around]))


def _sums(points: Vectors, groups: Groups) -> Vectors:
    return np.eye(groups.max() + 1, dtype=np.float32)[groups].T @ points


def _lloyd(points: Vectors, groups: Groups) -> Groups:
    """Lloyd's rounds, by cosine. They stop before one would leave a cluster empty."""
    groups = np.unique(groups, return_inverse=True)[1]
    for _ in range(_ROUNDS):
        moved = (points @ unit(_sums(points, groups)).T).argmax(axis=1)
        if (moved == groups).all() or len(np.unique(moved)) <= groups.max():
            break
        groups = moved
    return groups


def _silhouette(points: Vectors, groups: Groups) -> float:
    """The mean silhouette by cosine distance, or 0 if that is more. Sums by cluster spare the table of all pairs."""
    if not groups.max():
        return 0.0
    rows, sizes = np.arange(len(points)), np.bincount(groups)
    distances = sizes - points @ _sums(points, groups).T
    within = distances[rows, groups] / np.maximum(sizes[groups] - 1, 1)
    distances[rows, groups] = np.inf
    beyond = (distances / sizes).min(axis=1)
    # Between points that coincide, both distances are only rounding errors.
    each = (beyond - within) / np.maximum(np.maximum(within, beyond), 1e-3) * (sizes[groups] > 1)
    return max(float(each.mean()), 0.0)
