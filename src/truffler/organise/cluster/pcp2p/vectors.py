"""Sparse term vectors, a row each. Their weights are whole numbers, so a sum is the same however peers divide it."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from truffler.organise.cluster.pcp2p.hash_ring import Numbers

Rows: TypeAlias = Any
"""A `csr_array`."""
Scores = NDArray[np.float64]

ONE = 2**14
"""The length of a document's vector, and of a centroid as it is summarised or stored."""


def scaled(rows: Rows) -> Rows:
    weights = np.rint(rows.data * (ONE / np.maximum(lengths(rows), 1e-9))[row_of(rows)])
    return csr_array((weights.astype(np.uint16), rows.indices, rows.indptr), rows.shape)


def lengths(rows: Rows) -> Scores:
    return np.asarray(np.sqrt(np.bincount(row_of(rows), rows.data.astype(float) ** 2, rows.shape[0])), float)


def row_of(rows: Rows) -> Numbers:
    """The row of each weight."""
    return np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))


def top(rows: Rows, terms: int) -> Rows:
    """Each row with only its heaviest `terms`. Of equal weights, the later column, which is the rarer term, stays."""
    rows, stays = rows.sorted_indices(), np.ones(rows.nnz, bool)
    for row in np.flatnonzero(np.diff(rows.indptr) > terms):
        start, end = rows.indptr[row : row + 2]
        stays[start + np.argsort(rows.data[start:end], kind="stable")[:-terms]] = False
    starts = np.concatenate([[0], np.diff(rows.indptr).clip(max=terms).cumsum()]).astype(rows.indptr.dtype)
    return csr_array((rows.data[stays], rows.indices[stays], starts), rows.shape)


def stacked(parts: Sequence[Rows]) -> Rows:
    return csr_array(vstack(parts, format="csr"))


def sums(rows: Rows, groups: Numbers, count: int) -> Rows:
    """The sum of each group's rows. Those of group -1 are left out."""
    members = np.flatnonzero(groups >= 0)
    places = groups[members].astype(np.int32), members.astype(np.int32)
    return csr_array((np.ones(len(members)), places), (count, len(groups))) @ rows


def products(first: Rows, second: Rows) -> Scores:
    """The dot product of each row of `first` with each of `second`."""
    return np.asarray((first.astype(float) @ second.astype(float).T).toarray())


def presence(rows: Rows) -> Rows:
    return csr_array((np.ones(rows.nnz), rows.indices, rows.indptr), rows.shape)
