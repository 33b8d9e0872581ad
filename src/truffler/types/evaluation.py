"""How well a crawl, a classifier or a search did. A measure is None where it is not defined."""

from dataclasses import dataclass, field

Curve = tuple[tuple[float, float], ...]


@dataclass(frozen=True, slots=True)
class Measures:
    """One method on the first pages of one collection. With several labels, each figure is the mean over them."""

    collection: str
    method: str
    pages: int
    """The requests made, and after them the documents that were added."""
    harvest: float | None
    """The pages that the crawl keeps by itself, with no mark heeded, for each request."""
    filed: float | None
    """The share of the pages that got a concept, those that users have filed left out."""
    judged: int = 0
    """The pages whose true label is known. The figures below are taken on these."""
    on_topic: float | None = None
    """The share that is truly on the topic, or has the one label asked about."""
    accuracy: float | None = None
    """With several labels, the share whose best concept is right."""
    precision: float | None = None
    recall: float | None = None
    f: float | None = None
    fallout: float | None = None
    g_mean: float | None = None
    auc: float | None = None


@dataclass(frozen=True, slots=True)
class Curves:
    """One method on all the pages of one collection. With several labels, their decisions are pooled."""

    name: str
    harvest: Curve
    """(requests, share kept). Empty where nothing was crawled."""
    precision_recall: Curve
    """(recall, precision)"""
    roc: Curve
    """(fallout, recall)"""


@dataclass(frozen=True, slots=True)
class Evaluation:
    rows: tuple[Measures, ...]
    curves: tuple[Curves, ...] = field(repr=False)
    truth: str = ""
    """What it was measured against: "marks", "corrections", or the name of the file of labels. Empty if nothing."""
    labels: tuple[str, ...] = ()
    """The subjects that were measured. None if the labels say yes or no."""
    classifiers: tuple[str, ...] = ()
    """The methods of classifying that gave the answers, also those that "auto" and "filed" stand for."""


@dataclass(frozen=True, slots=True)
class SearchMeasures:
    """Means over the queries that have a relevant document."""

    rank: str
    queries: int
    cutoff: int
    ndcg: float
    map: float
    """Over the first 1,000 hits. The other measures stop at the cutoff."""
    precision: float
    recall: float
