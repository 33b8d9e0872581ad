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
# named out: the use of the latter in the title and the definition; above 1 if the user excluded it
QUICK_SCALARS = ("margin", "leaning", "words", "lead words", "listing", "phrases", "ruled out", "named out")
# These are zero unless the transformer has read the page's opening, which makes "careful" 1.
# nearness: its cosine to the topic; outranked: the log of the number of fields that are nearer
# excluded: how much nearer it is to an unwanted phrase; genus: the margin of what it says that its subject is
# type, type out: how well the subject's entity type fits the topic, and an unwanted phrase
# broader: how much nearer the opening is to one of the topic's words than to the whole phrase
CAREFUL_SCALARS = ("careful", "nearness", "outranked", "excluded", "genus", "type", "type out", "broader")
PAGE_SCALARS = QUICK_SCALARS + CAREFUL_SCALARS
# folder, context: the leaning of a link's folder and of the words around it; kin: its anchor's cosine to its page
LINK_SCALARS = ("margin", "closeness", "words", "folder", "kin", "context", "type")
MARGIN, CLOSENESS, WORDS, FOLDER, KIN, CONTEXT, TYPE = range(len(LINK_SCALARS))
LABEL_TOKENS = 6
MASK_WORDS = 8
"""A word mask has a bit for each of so many of the topic's words, which is set if a text uses it."""
LINK = np.dtype(
    [
        ("label", "<i4", LABEL_TOKENS),  # the tokens of the anchor and of the URL's last name
        ("patterns", "<u2", 2),
        ("scalars", "<f2", len(LINK_SCALARS)),
        ("in_main", "?"),
        ("mask", "u1"),  # of the anchor and that name
    ]
)

_IN_PASSING = 0.25
_FORMAT = 2
_HEADER = struct.Struct("<BBHHBB")
_FIRST_HEADER = struct.Struct("<BBHH")
_FIRST_LINK = np.dtype([("label", "<i4", 6), ("patterns", "<u2", 2), ("scalars", "<f2", 6), ("in_main", "?")])


def mask_of(uses: Sequence[float]) -> int:
    """The word mask for how much a text uses each of the topic's words."""
    return sum(1 << n for n, use in enumerate(uses[:MASK_WORDS]) if use > _IN_PASSING)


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
    masks: tuple[int, int] = (0, 0)
    """The word masks of its text and of its start."""

    def only(self, indices: Sequence[int] | NDArray[np.integer]) -> "PageFeatures":
        """The same features with only the links at `indices`."""
        return replace(self, links=self.links[np.asarray(indices, dtype=np.intp)])

    def to_bytes(self) -> bytes:
        names = "\0".join(name.replace("\0", "") for name in (self.title, *self.patterns)).encode(errors="replace")
        header = _HEADER.pack(_FORMAT, len(self.scalars), len(self.vector), len(names), *self.masks)
        return b"".join(
            [header, self.scalars.astype("<f2").tobytes(), self.vector.tobytes(), names, self.links.tobytes()]
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "PageFeatures":
        try:
            if data[:1] == b"\x01":
                data = _upgraded(data)
            version, scalars, width, length, in_text, at_start = _HEADER.unpack_from(data)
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
                (in_text, at_start),
            )
        except (struct.error, ValueError):
            raise TrufflerError(
                "A page's stored evidence is damaged or from another version. Crawl into a new folder."
            ) from None


def _upgraded(data: bytes) -> bytes:
    """Features as the first release stored them, with zero for all that it lacked. They count as a quick reading."""
    _, count, width, length = _FIRST_HEADER.unpack_from(data)
    middle = _FIRST_HEADER.size + 2 * count
    old = np.frombuffer(data, _FIRST_LINK, offset=middle + width + length)
    links = np.zeros(len(old), LINK)
    links["scalars"][:, :TYPE] = old["scalars"]
    for name in ("label", "patterns", "in_main"):
        links[name] = old[name]
    scalars = data[_FIRST_HEADER.size : middle].ljust(2 * len(PAGE_SCALARS) * bool(count), b"\0")
    header = _HEADER.pack(_FORMAT, len(scalars) // 2, width, length, 0, 0)
    return header + scalars + data[middle : middle + width + length] + links.tobytes()
