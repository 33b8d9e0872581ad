"""A page's links, as a worker hands them to the coordinator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from truffler.web import url_patterns, urls

PAGE = "page"


class Outlink(NamedTuple):
    key: int
    url: str
    anchor: str
    kind: str
    """That of the `Link`, or "nofollow" for one that must not be followed."""


@dataclass(frozen=True)
class Outlinks:
    """By column, since a few long values pass between processes far faster than hundreds of short ones."""

    _keys: bytes = b""
    _urls: str = ""
    _anchors: str = ""
    unusual: dict[int, str] = field(default_factory=dict)
    """The kind of each link that is no plain page, by its place."""
    pattern_refusals: dict[str, str] | None = None
    """What `url_patterns.refusal_of` says against any of them, by address. None if some may hold a session's id."""
    wiki_redirects: Sequence[str] = ()
    """The URLs of those that a wiki marks as redirects."""

    @classmethod
    def of(cls, links: Sequence[Outlink], wiki_redirects: Sequence[str] = ()) -> Self:
        addresses = "\n".join(link.url for link in links)
        pattern_refusals = (
            None if urls.may_hold_session(addresses) else url_patterns.refusals_of(link.url for link in links)
        )
        return cls(
            np.array([link.key for link in links], "<i8").tobytes(),
            addresses,
            "\n".join(link.anchor.replace("\n", " ") for link in links),
            {place: link.kind for place, link in enumerate(links) if link.kind != PAGE},
            pattern_refusals,
            wiki_redirects,
        )

    def __len__(self) -> int:
        return len(self._keys) // 8

    def __iter__(self) -> Iterator[Outlink]:
        keys, addresses, anchors = self.columns()
        kinds = (self.unusual.get(place, PAGE) for place in range(len(self)))
        return map(Outlink, keys.tolist(), addresses, anchors, kinds)

    def columns(self) -> tuple[NDArray[np.int64], list[str], list[str]]:
        """The keys, the addresses and the anchors."""
        keys = np.frombuffer(self._keys, "<i8")
        return (keys, self._urls.split("\n"), self._anchors.split("\n")) if self._keys else (keys, [], [])
