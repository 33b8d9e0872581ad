"""Values that URLs share, stored once for each group of them and copied on write.

Most URLs of a wide crawl are linked from one page only and never fetched, so all that is known of their referrers is
the same as for the other links of that page. They share a group. A URL gets a group of its own when it is linked a
second time, read, redirected or ruled out. Group 0 has the URLs of which nothing is known.
"""

import numpy as np

from truffler.focus.growing_array import GrowingArray
from truffler.focus.weights import Floats, Ids


class UrlGroups:
    def __init__(self) -> None:
        self.count = 1
        self.by_url = GrowingArray(np.int32)

        self.is_own = GrowingArray(np.bool_)
        """Whether the group is one URL's own. This and what follows are by group."""
        self.origin = GrowingArray(np.int32)
        """The shared group that it was split from."""
        self.mentions = GrowingArray(np.float32)
        """How many links lead to each of its URLs, with less for those in menus."""
        self.context = GrowingArray(np.float32)
        """The sum of the context scalars of those links. This and what follows are zero for a shared group."""
        self.row = GrowingArray(np.int32)
        """The page's row, from 1."""
        self.ruled_out = GrowingArray(np.bool_)
        """Whether the page is no find whatever its score, as a listing is not."""
        self.has_moved = GrowingArray(np.bool_)

    def of(self, ids: Ids) -> Ids:
        return self.by_url.data.take(ids)

    def add(self, count: int) -> int:
        """Makes so many empty groups, and returns the first."""
        first, self.count = self.count, self.count + count
        if self.count > len(self.origin.data):
            flags = self.is_own, self.ruled_out, self.has_moved
            for column in (*flags, self.origin, self.mentions, self.context, self.row):
                column.reserve(self.count)
        return first

    def split(self, ids: Ids) -> Ids:
        """Gives each of these distinct URLs, which share groups, one of its own with the same mentions."""
        origins, new = self.of(ids), np.arange(self.add(len(ids)), self.count)
        self.by_url.data[ids], self.is_own.data[new], self.origin.data[new] = new, True, origins
        self.mentions.data[new] = self.mentions.data.take(origins)
        return new


class GroupSums:
    """Sums by group that a model keeps for itself. A group that is split off starts from those of its origin."""

    def __init__(self, groups: UrlGroups, width: int) -> None:
        self._groups, self._known, self._sums = groups, groups.count, GrowingArray(np.float32, width)

    def by_group(self) -> Floats:
        sums, new = self._sums.reserve(self._groups.count), slice(self._known, self._groups.count)
        if new.start < new.stop:
            sums[new], self._known = sums.take(self._groups.origin.data[new], axis=0), new.stop
        return sums

    def of(self, ids: Ids) -> Floats:
        return self.by_group().take(self._groups.of(ids), axis=0)
