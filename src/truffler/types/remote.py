"""Content that was converted or filtered on another machine before it arrived.

The core treats such content by these notions alone. Only the stored spellings and the wording here say that the other
machine is a device.
"""

from dataclasses import dataclass
from typing import Any, Self

PREFILTERED_VIA = "device"
"""The `via` of a file that was sent because it seemed near the topic. Its links are never followed."""
PREFILTERED_REASON = "judged off topic on a device"
"""The skip reason of a page that was not sent in full because it seemed off the topic. A new topic voids it."""

CONVERSION_KEY = "device_excerpt"
"""Where a document's metadata holds its `Conversion`."""
CONVERTER_FIELD, DIGEST_FIELD = "Truffler-Device", "Truffler-Original-Digest"
"""Where a WARC `conversion` record holds it."""


@dataclass(frozen=True, slots=True)
class Conversion:
    """Marks a body that is not the publisher's, but was made from the text that another machine extracted."""

    converter: str
    """The name of that machine."""
    digest: str
    """The start of the original's SHA-256, as the converter states it."""
    is_partial: bool = False
    """Only the page's opening was sent. Such a page is never stored."""

    def to_metadata(self) -> dict[str, Any]:
        return {CONVERSION_KEY: {"device": self.converter, "digest": self.digest}}

    @classmethod
    def from_metadata(cls, metadata: dict[str, Any]) -> Self | None:
        match metadata.get(CONVERSION_KEY):
            case {"device": str(converter), "digest": str(digest)}:
                return cls(converter, digest)
        return None

    def describe(self) -> str:
        return f"the device {self.converter} sent its text, not the original"
