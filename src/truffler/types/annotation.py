"""The proposals and questions that `annotate` gives for a document."""

from dataclasses import dataclass

from truffler.types.document import Document


@dataclass(frozen=True, slots=True)
class Proposal:
    """An attribute that the document seems to have. It counts for nothing until a user accepts it."""

    name: str
    value: str
    source: str
    """metadata, JSON-LD, table, line, known value, similar value or usual value."""
    confidence: float


@dataclass(frozen=True, slots=True)
class Question:
    """An attribute that the adaptive form asks for."""

    name: str
    proposal: Proposal | None
    """The likeliest answer, if the document suggests one."""
    content_value: float
    """The chance that the document has this attribute, given its text and the documents annotated so far."""
    query_value: float
    """This attribute's share of the searches by attribute."""


@dataclass(frozen=True, slots=True)
class Sheet:
    document: Document
    """It has the keyphrases and the description, and the tags, notes and attributes that users wrote."""
    terms: dict[str, int]
    """The text's commonest stems, without stop words."""
    meta_terms: dict[str, int]
    """The same for the title and the meta tags."""
    proposals: list[Proposal]
    """Likeliest first."""
    form: list[Question]
    """What is most worth having comes first."""
    rejected: list[tuple[str, str]]
    """Names with values that users turned down. An empty value stands for any."""
