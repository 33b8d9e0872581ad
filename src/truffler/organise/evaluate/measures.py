"""The measures of yes-or-no decisions, and of the scores behind them."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from truffler.types.evaluation import Curve

Flags = NDArray[np.bool_]
Scores = NDArray[np.floating[Any]]

_POINTS = 200


@dataclass(frozen=True, eq=False)
class Decisions:
    """A row for each judged page, and a column for each label."""

    true: Flags
    predicted: Flags
    scores: Scores
    right: Flags
    """For each page, whether the first answer is right."""

    def among(self, rows: Flags) -> "Decisions":
        return Decisions(self.true[rows], self.predicted[rows], self.scores[rows], self.right[rows])

    def figures(self) -> dict[str, float | None]:
        """Each measure's mean over the labels that these pages have."""
        if not len(self.true):
            return {}
        single = self.true.shape[1] == 1
        columns = [0] if single else np.flatnonzero(self.true.any(axis=0)).tolist()
        each = [one_against_rest(self.true[:, n], self.predicted[:, n], self.scores[:, n]) for n in columns]
        if not single:
            # A label that is never given would otherwise drop out of the mean, and so raise it.
            each = [figures | {"precision": figures["precision"] or 0.0} for figures in each]
        means = {name: _mean([figures[name] for figures in each]) for name in (each[0] if each else ())}
        return means | {"accuracy": float(self.right.mean()), "on_topic": float(self.true.mean()) if single else None}

    def curves(self) -> tuple[Curve, Curve]:
        """Precision against recall, and recall against fallout."""
        true = self.true.ravel()
        if true.all() or not true.any():
            return (), ()
        fallout, recall = _roc(true, self.scores.ravel())
        hits, alarms = recall[1:] * true.sum(), fallout[1:] * (~true).sum()
        return _thinned(recall[1:], hits / (hits + alarms)), _thinned(fallout, recall)


def one_against_rest(true: Flags, predicted: Flags, scores: Scores) -> dict[str, float | None]:
    hits, wanted, given = int((true & predicted).sum()), int(true.sum()), int(predicted.sum())
    recall, fallout = _share(hits, wanted), _share(given - hits, len(true) - wanted)
    figures = {"precision": _share(hits, given), "recall": recall, "f": _share(2 * hits, wanted + given)}
    if recall is None or fallout is None:
        return figures | {"fallout": fallout, "g_mean": None, "auc": None}
    auc = float(np.trapezoid(*_roc(true, scores)[::-1]))
    return figures | {"fallout": fallout, "g_mean": (recall * (1 - fallout)) ** 0.5, "auc": auc}


def _roc(true: Flags, scores: Scores) -> tuple[Scores, Scores]:
    """The fallout and the recall at each threshold, from (0, 0)."""
    from sklearn.metrics import roc_curve

    fallout, recall, _ = roc_curve(true, scores, drop_intermediate=False)
    return fallout, recall


def _thinned(xs: Scores, ys: Scores) -> Curve:
    """Points at even steps along the line, so that a steep start keeps its shape."""
    way = np.append(0, np.cumsum(np.abs(np.diff(xs)) + np.abs(np.diff(ys))))
    chosen = np.unique(np.searchsorted(way, np.linspace(0, way[-1], _POINTS)).clip(max=len(xs) - 1))
    return tuple((round(float(xs[n]), 4), round(float(ys[n]), 4)) for n in chosen)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
