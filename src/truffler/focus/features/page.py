"""The features of one page and its links, packed small enough to store for every page."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from truffler.types.errors import TrufflerError

# margin: log odds of the topic against its rivals, for the text's vector; closeness: the topic's half of that
# leaning: the same from single tokens; words, lead words: the share of the topic's words used, in all and at the start
# listing: the share of the text that is anchors; phrases, ruled out: the use of phrases for and against the topic
# folder, context: the leaning of a link's folder and of the words around it; kin: its anchor's cosine to its page
PAGE_SCALARS = ("margin", "leaning", "words", "lead words", "listing", "phrases", "ruled out")
LINK_SCALARS = ("margin", "closeness", "words", "folder", "kin", "context")
MARGIN, CLOSENESS, WORDS, FOLDER, KIN, CONTEXT = range(len(LINK_SCALARS))
LABEL_TOKENS = 6
LINK = np.dtype(
    [
        ("label", "<i4", LABEL_TOKENS),  # the tokens of the anchor and of the URL's last name
        ("patterns", "<u2", 2),
        ("scalars", "<f2", len(LINK_SCALARS)),
        ("in_main", "?"),
    ]
)

_FORMAT = 1
_HEADER = struct.Struct("<BBHH")


@dataclass(frozen=True, slots=True, eq=False)
class PageFeatures:
    links: NDArray[np.void]
    """A LINK for each link."""
    scalars: NDArray[np.float16] = field(default_factory=lambda: np.zeros(0, np.float16))
    """The PAGE_SCALARS. This and what follows are empty if the links come from no page."""
    vector: NDArray[np.int8] = field(default_factory=lambda: np.zeros(0, np.int8))
    title: str = ""
    patterns: tuple[str, str] = ("", "")
    """Those of the page's own URL."""

    def only(self, indices: Sequence[int] | NDArray[np.integer]) -> "PageFeatures":
        """The same features with only the links at `indices`."""
        return replace(self, links=self.links[np.asarray(indices, dtype=np.intp)])

    def to_bytes(self) -> bytes:
        names = "\0".join(name.replace("\0", "") for name in (self.title, *self.patterns)).encode(errors="replace")
        header = _HEADER.pack(_FORMAT, len(self.scalars), len(self.vector), len(names))
        return b"".join(
            [header, self.scalars.astype("<f2").tobytes(), self.vector.tobytes(), names, self.links.tobytes()]
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "PageFeatures":
        try:
            version, scalars, width, length = _HEADER.unpack_from(data)
            if version != _FORMAT:
                raise ValueError(version)
            start = _HEADER.size + 2 * scalars + width
            title, folder, name = data[start : start + length].decode().split("\0")
            return cls(
                np.frombuffer(data, LINK, offset=start + length),
                np.frombuffer(data, "<f2", scalars, _HEADER.size),
                np.frombuffer(data, np.int8, width, start - width),
                title,
                (folder, name),
            )
        except (struct.error, ValueError):
            raise TrufflerError(
                "A page's stored evidence is damaged or from another version. Crawl into a new folder."
            ) from None
