"""Clusters on a plane: a disc for each, near those that are like it, with its documents spread inside."""

import numpy as np
from numpy.typing import NDArray

from truffler.language.encoder import Vectors

Plane = NDArray[np.float64]

_FILLED = 0.6
_GAP = 1.12
_ROUNDS = 200
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


def lay_out(points: Vectors, groups: NDArray[np.int64]) -> Plane:
    """A place in the unit square for each point."""
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    radii = _FILLED * np.sqrt([len(rows) / len(points) for rows in members])
    centres = _separate_discs(_pca_2d(np.array([points[rows].mean(axis=0) for rows in members])) / 2, radii)
    places = np.zeros((len(points), 2))
    for rows, centre, radius in zip(members, centres, radii, strict=True):
        places[rows] = centre + radius * _in_disc(_pca_2d(points[rows]))
    low, high = (centres - radii[:, None]).min(axis=0), (centres + radii[:, None]).max(axis=0)
    return np.asarray((places - (low + high) / 2) / (high - low).max() + 0.5)


def _pca_2d(points: Vectors) -> Plane:
    """On the two axes along which they differ most. A slight spiral parts those that coincide."""
    left, strengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    flat = np.zeros((len(points), 2))
    flat[:, : len(strengths[:2])] = left[:, :2] * strengths[:2]
    turns = np.arange(len(points)) * _GOLDEN_ANGLE
    return np.asarray(flat + 1e-4 * np.column_stack([np.cos(turns), np.sin(turns)]))


def _in_disc(flat: Plane) -> Plane:
    """Directions and the order of distances are kept, and the disc is filled evenly."""
    distances = np.linalg.norm(flat, axis=1)
    reach = np.sqrt(distances.argsort().argsort() / len(flat))
    return np.asarray(flat * (reach / np.maximum(distances, 1e-12))[:, None])


def _separate_discs(centres: Plane, radii: Plane) -> Plane:
    wanted = _GAP * (radii[:, None] + radii)
    np.fill_diagonal(wanted, 0)
    for _ in range(_ROUNDS):
        offsets = centres[:, None] - centres
        distances = np.maximum(np.linalg.norm(offsets, axis=2), 1e-9)
        overlaps = np.maximum(wanted - distances, 0)
        if overlaps.max() < 1e-3:
            break
        centres = centres + (offsets * (overlaps / distances)[:, :, None]).sum(axis=1) / 2
    return centres
