"""What `forms` reports: the forms of one page, and what the queries of deep crawls have yielded."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class FormVerdict:
    method: str
    action: str
    would_use: bool
    reason: str
    chance: float
    """That it is a search form, by the model. Zero if a rule refuses it first."""
    clues: tuple[str, ...]
    """What weighed most toward the model's verdict."""
    box: str | None
    """The name of the field in which words would go."""
    menus: dict[str, int]
    """The fields whose options would be tried, with the number of options."""
    left_alone: tuple[str, ...]
    """The fields that only arrange the results."""


@dataclass(frozen=True, slots=True)
class FormSurvey:
    url: str
    forms: tuple[FormVerdict, ...]
    services: dict[str, str]
    """OpenSearch and OAI-PMH, which would be used before the forms, with their URLs."""
    links: tuple[str, ...]
    """Links that may lead to a search form, the likeliest first."""


@dataclass(frozen=True, slots=True)
class QueryYield:
    endpoint: str
    """The form's method, URL and fields, or a service's URL."""
    kind: str
    query: str
    requests: int
    """For its pages of results."""
    results: int
    new: int
    """Results that no earlier query had brought."""
    fetched: int
    """Of the new ones."""
    kept: int
    problem: str | None
