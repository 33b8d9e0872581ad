"""URLs that are about to enter the frontier, and how they were found."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Candidate(NamedTuple):
    """A URL to enqueue. `key` is `urls.key` of the request, `body` makes it a POST, and `pinned` is a set priority."""

    key: int
    url: str
    anchor: str
    via: str
    """How it was found, or "nofollow"."""
    body: str | None = None
    pinned: float | None = None


class DiscoveryPath(NamedTuple):
    """The columns of a URL that say by which path it was reached."""

    parent: int | None
    depth: int
    useless_ancestors: int = 0
    hops: int = 0


class CandidateBatch(NamedTuple):
    """Candidates that differ only in their URLs and anchors, by column."""

    keys: NDArray[np.int64]
    urls: Sequence[str]
    anchors: Sequence[str]
    path: DiscoveryPath
    via: str
    body: str | None = None
    pinned: float | None = None
    pattern_refusals: Mapping[str, str] | None = None
    """Their `url_patterns.refusals_of`, if a worker has found that, and no session id in them."""

    def only(self, places: list[int]) -> "CandidateBatch":
        addresses, anchors = ([column[at] for at in places] for column in (self.urls, self.anchors))
        return self._replace(keys=self.keys[places], urls=addresses, anchors=anchors)
