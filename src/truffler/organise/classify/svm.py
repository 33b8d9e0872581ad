"""Linear support vector machines, one for each label against the rest."""

import warnings
from typing import Any

import numpy as np

from truffler.language.encoder import Vectors
from truffler.types.progress import Progress


def fit_margins(features: Any, members: Vectors, cost: float, progress: Progress) -> tuple[Vectors, Vectors]:
    """The weights, with a column for each label, and the intercepts."""
    from scipy.sparse import csr_array
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    # In the types that liblinear takes, so that it is converted once and not for each label.
    rows = csr_array(features, dtype=np.float64)
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    count = members.shape[1]
    weights, intercepts = np.zeros((rows.shape[1], count), np.float32), np.zeros(count, np.float32)
    for label, inside in enumerate(members.T):
        if inside.all() or not inside.any() or not rows.nnz:
            intercepts[label] = 2 * inside.mean() - 1
            continue
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            machine = LinearSVC(C=cost, dual=True, tol=0.05, max_iter=200, random_state=0).fit(rows, inside)
        weights[:, label], intercepts[label] = machine.coef_[0], machine.intercept_[0]
        progress("Training", label + 1, count)
    return weights, intercepts
