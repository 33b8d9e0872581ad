"""The one shape in which a reply passes through the steps of a turn."""

from dataclasses import dataclass

from truffler.ingest.aliases import identity_of
from truffler.ingest.parse import ParsedPage
from truffler.ingest.visit import Visit
from truffler.store.urls import Choice, UrlRecord
from truffler.web import urls


@dataclass(slots=True)
class Response:
    """A leased URL and what came back for it."""

    address: UrlRecord
    """The URL's row as it stood before this visit was recorded."""
    visit: Visit
    choice: Choice
    """When and why the scheduler chose the URL. It is stored with the outcome."""

    @property
    def parsed(self) -> ParsedPage:
        assert self.visit.parsed is not None
        return self.visit.parsed

    @property
    def identity(self) -> str:
        return identity_of(self.address)

    @property
    def stated_key(self) -> int | None:
        """The hash of the URL that the page's canonical link names, if it has one."""
        return self.canonical_key if self.parsed.reading.canonical else None

    @property
    def canonical_key(self) -> int:
        """The hash of the page's canonical URL, which is its own unless it names another."""
        canonical = self.parsed.reading.canonical
        return urls.key(canonical) if canonical else self.address.key
