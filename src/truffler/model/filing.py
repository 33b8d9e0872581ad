"""What training, classifying and clustering come to."""

from dataclasses import dataclass
from typing import Literal

from truffler.model.results import Problem

Method = Literal["auto", "similarity", "svm", "knn", "lsa", "lsa-ontology"]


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
