"""The results of training, classifying and clustering."""

from dataclasses import dataclass
from typing import Literal

from truffler.types.results import Problem

Method = Literal["auto", "similarity", "svm", "knn", "lsa", "lsa-ontology"]
ClusterMethod = Literal["kmeans", "pcp2p"]


@dataclass(frozen=True, slots=True)
class TrainResult:
    method: Method
    examples: int
    """The training records that the collection has now, those of earlier files included."""
    labels: dict[str, int]
    """The records for each label, commonest first."""
    matched: int
    """How many of the labels are concepts of the ontology."""
    problems: tuple[Problem, ...]


@dataclass(frozen=True, slots=True)
class SiteCategory:
    site: str
    label: str
    concept: str
    """The most specific concept that covers more than half of the site's filed pages, or else the one with most."""
    pages: int
    """The site's filed pages."""
    share: float
    """The part of them under the concept."""


@dataclass(frozen=True, slots=True)
class ClassifyResult:
    method: Method
    threshold: float | None
    """None until the user sets one."""
    documents: int
    filed: int
    """The documents that have a concept."""
    labels: dict[str, int]
    """The documents under each label, commonest first."""
    sites: tuple[SiteCategory, ...]


@dataclass(frozen=True, slots=True)
class MapPoint:
    """A document on the map of the clusters. `x` and `y` are from 0 to 1."""

    id: int
    title: str
    cluster: int
    x: float
    y: float


@dataclass(frozen=True, slots=True)
class Cluster:
    number: int
    name: str
    phrases: tuple[str, ...]
    """What sets its documents apart from the others, most telling first."""
    documents: int


@dataclass(frozen=True, slots=True)
class PeerReport:
    """What clustering among peers cost, over all its rounds."""

    probability: float
    peers: int
    peers_lost: int
    rounds: int
    document_terms: int | None
    """How many terms each document looked up in the last round; None if it was compared with every cluster."""
    cluster_terms: int | None
    """How many terms each cluster was then published under."""
    comparisons: int
    """Full comparisons of a document with a cluster, those that set the numbers of terms included."""
    comparisons_with_all: int
    """What comparing each document with each cluster would have taken in the same rounds."""
    look_ups: int
    """The terms that peers asked their owners about. A peer asks once a round for all its documents."""
    summaries: int
    """How often a document was checked against a cluster's summary."""
    messages: int
    """The requests and replies between peers. Each carries a batch."""
    bytes: int
