"""A search endpoint is a way to ask a site for records: a search form, an OpenSearch template or OAI-PMH."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from truffler.types.reading import Link, Original


class FormQuery(NamedTuple):
    """Words to search for, a choice from a menu, or both. With neither it asks for everything."""

    words: str = ""
    field: str = ""
    value: str = ""
    label: str = ""
    """What the menu calls `value`."""

    def __str__(self) -> str:
        choice = f"{self.field}: {self.label or self.value}" if self.field else ""
        return ", ".join(filter(None, (self.words, choice))) or "everything"


class FormRequest(NamedTuple):
    url: str
    body: str | None = None
    """Form fields, which make it a POST."""


@dataclass(frozen=True, slots=True)
class ResultPage:
    """One page of results. A link's anchor is the record's title, and its context is the snippet."""

    links: Sequence[Link] = ()
    next: FormRequest | None = None


class SearchEndpoint(Protocol):
    @property
    def kind(self) -> str:
        """form, opensearch or oai-pmh."""

    @property
    def name(self) -> str:
        """The same whenever and on whichever page the endpoint is met."""

    @property
    def takes_words(self) -> bool: ...

    @property
    def choices(self) -> Sequence[FormQuery]:
        """The queries that it offers ready-made."""

    def request(self, query: FormQuery) -> FormRequest | None: ...

    def read(self, reply: Original, query: FormQuery, pages: int, seen: int) -> ResultPage:
        """`pages` with `seen` results came before this one. Raises UnreadableError if the reply is a refusal."""
