"""The result of one request of a crawl: how the fetch ended, and the parsed page."""

from dataclasses import dataclass

from truffler.ingest.parse import ParsedPage
from truffler.types.outcome import Outcome

# The reasons stored with a URL whose page was fetched but is no document of its own.
DUPLICATE, SOFT_404 = "duplicate", "soft 404"


@dataclass(frozen=True)  # With slots it would take several times as long to unpickle.
class Visit:
    outcome: Outcome
    seconds: float
    """How long the host took."""
    parsed: ParsedPage | None = None
    """Present exactly when the outcome is `Fetched`."""
    sent_at: float | None = None
    """If the request did not leave at once: the latest time, by the coordinator's monotonic clock, at which it can
    have left. The host's delay then counts from there."""
