"""The link graph and the features of every page and URL, in columnar arrays. It holds no scores."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from truffler.focus.features.page import (
    CONTEXT,
    LABEL_TOKENS,
    LINK,
    LINK_SCALARS,
    MARGIN,
    PAGE_SCALARS,
    WORDS,
    PageFeatures,
)
from truffler.focus.features.urls import slot
from truffler.focus.growing_array import GrowingArray
from truffler.focus.sorting import rising
from truffler.focus.weights import Ids
from truffler.language.encoder import Vectors, unit
from truffler.language.vector_types import TableVectors

# A link in a menu says this much about its target, against 1 for a link in the text.
MENU = 0.2
_STRENGTHS = np.array([0, MENU, 1], np.float32)
_PAGES_AT_ONCE = 1024
_LINKS_AT_ONCE = 20_000
# Up to here numpy alone is quick enough, which spares a crawl of some thousand pages the import of scipy.
_FEW_LINKS = 300_000


class CrawlGraph:
    """URLs are indexed by the frontier's ids, and pages by rows in the order of their reading."""

    def __init__(self, width: int) -> None:
        self.size = 0
        """One more than the highest URL."""
        self.site = GrowingArray(np.uint16)
        self.patterns = GrowingArray(np.uint16, 2)
        self.label = GrowingArray(np.uint16, LABEL_TOKENS)
        """The anchor tokens of the most promising link to each URL."""
        self.best = GrowingArray(np.float16, len(LINK_SCALARS) - 1)
        """Each scalar's highest value among the links to a URL, but for the context's."""
        self.context = GrowingArray(np.float32)
        """The sum of the context scalars of those links."""
        self.mentions = GrowingArray(np.float32)
        """How many they are, with less for those in menus."""
        self.anchor_mask = GrowingArray(np.uint8)
        """The union of their word masks."""
        self.beside = GrowingArray(np.int32, 2)
        """The links before and after the most promising one."""
        self.ruled_out = GrowingArray(np.bool_)
        """Whether it is no find whatever its score, as a listing is not."""
        self.depth = GrowingArray(np.uint8)
        """How many links lay between a start and the URL when it was first seen. A start has 0."""
        self._row = GrowingArray(np.int32)
        self._has_moved = GrowingArray(np.bool_)
        self._moved_to: dict[int, int] = {}

        self.pages = 0
        self.url_id = GrowingArray(np.int32)
        self.scalars = GrowingArray(np.float32, len(PAGE_SCALARS))
        self.masks = GrowingArray(np.uint8, 2)
        self.degree = GrowingArray(np.float32)
        self.titles: list[str] = []
        self.pattern_names: dict[int, str] = {}
        self._vector = GrowingArray(np.int8, width)
        self._starts = GrowingArray(np.int32)
        self._targets = GrowingArray(np.int32)
        self._kinds = GrowingArray(np.uint8)
        """Of each link, the place of its strength in `_STRENGTHS`."""

        self._pending_pages: list[tuple[int, int, PageFeatures, Ids]] = []
        self._pending_links: list[tuple[NDArray[np.void], Ids, Ids]] = []

    def add_page(self, page: int, site: int, features: PageFeatures, links: Ids, link_sites: Ids) -> None:
        """Gives the page a row. Its evidence, like that of links, is in the arrays only after `flush`."""
        self.reserve(page + 1)
        if (row := self.row(page)) < 0:
            self.pages += 1
            self._row.data[page] = self.pages
            self.titles.append("")
            self._pending_pages.append((page, site, features, links))
        else:
            self.flush()
            self._describe(np.array([row]), [site], [features])
            # A page that is read again must not vote again for the links that it had before.
            fresh = np.flatnonzero(~np.isin(links, self.links_of(row)[0]))
            features, links, link_sites = features.only(fresh), links[fresh], link_sites[fresh]
        self.reserve(int(links.max(initial=0)) + 1)
        depths = self.depth.data
        depths[links[(depths[links] == 0) & (self._row.data[links] == 0)]] = min(depths.item(page) + 1, 255)
        self.add_links(features, links, link_sites)

    def add_links(self, features: PageFeatures, links: Ids, link_sites: Ids) -> None:
        if len(links):
            self._pending_links.append((features.links, links, link_sites))
        if max(len(self._pending_links), len(self._pending_pages)) >= _PAGES_AT_ONCE:
            self.flush()

    def redirect(self, source: int, target: int, site: int) -> None:
        """Hands the evidence about `source` on to wherever `target` leads."""
        self.flush()
        self.reserve(max(source, target) + 1)
        if (end := int(self.resolve(np.array([target]))[0])) == source:
            self._has_moved.data[target], end = False, target
        if end == source:
            return
        if self.mentions.data[end]:
            self.best.data[end] = np.maximum(self.best.data[end], self.best.data[source])
        elif not self._row.data[end]:
            for column in (self.best, self.label, self.patterns, self.beside, self.depth):
                column.data[end] = column.data[source]
            self.site.admit(site)
            self.site.data[end] = site
        for column in (self.context, self.mentions):
            column.data[end] += column.data[source]
            column.data[source] = 0
        self.anchor_mask.data[end] |= self.anchor_mask.data[source]
        self._has_moved.data[source], self._moved_to[source] = True, end

    def reserve(self, size: int) -> None:
        if size > self.size:
            self.size = size
            if size > len(self.site.data):
                own = (self.site, self.patterns, self.label, self.best, self.context, self.mentions, self.beside)
                for column in (*own, self.anchor_mask, self.depth, self.ruled_out, self._row, self._has_moved):
                    column.reserve(size)

    def flush(self) -> None:
        """Writes the pages that were added into their rows, and merges links into the evidence about URLs."""
        if self._pending_pages:
            self._fill_rows()
        if self._pending_links:
            self._merge_links()

    def _merge_links(self) -> None:
        records = _joined(records for records, _, _ in self._pending_links)
        given = np.concatenate([links for _, links, _ in self._pending_links])
        sites = np.concatenate([sites for _, _, sites in self._pending_links])
        ends = np.cumsum([len(links) for _, links, _ in self._pending_links])
        self._pending_links = []
        self.reserve(int(given.max()) + 1)
        self.site.admit(int(sites.max()))
        self.label.admit(int(records["label"].max()))
        links, scalars = self.resolve(given), records["scalars"].astype(np.float32)
        beside = np.stack([np.roll(links, 1), np.roll(links, -1)], axis=1)
        beside[np.r_[0, ends[:-1]], 0], beside[ends - 1, 1] = -1, -1

        order = rising(links)
        firsts = np.flatnonzero(np.diff(links[order], prepend=-1))
        ids, scalars = links[order[firsts]], scalars.take(order, axis=0)
        promise, sizes = _promise(scalars), np.diff(firsts, append=len(order))
        most = np.maximum.reduceat(promise, firsts)
        leaders = np.minimum.reduceat(np.where(promise == np.repeat(most, sizes), order, len(order)), firsts)
        mentions = self.mentions.data.take(ids)
        before = np.where(mentions[:, None] > 0, self.best.data.take(ids, axis=0), np.float32(-1e4))
        better = leaders[most > _promise(before)]
        self.label.data[links[better]], self.beside.data[links[better]] = records["label"][better], beside[better]
        self.best.data[ids] = np.maximum(before, np.delete(_greatest(scalars, firsts, sizes), CONTEXT, axis=1))
        strengths = _strengths(records)[order]
        self.mentions.data[ids] = mentions + np.add.reduceat(strengths, firsts)
        self.context.data[ids] += np.add.reduceat(strengths * scalars[:, CONTEXT], firsts)
        self.anchor_mask.data[ids] |= np.bitwise_or.reduceat(records["mask"][order], firsts)
        unread = self._row.data[given] == 0
        self.site.data[given[unread]], self.patterns.data[given[unread]] = sites[unread], records["patterns"][unread]

    def resolve(self, ids: Ids) -> Ids:
        """Where the URLs lead after any redirects."""
        while self._moved_to and len(moved := np.flatnonzero(self._has_moved.data[ids])):
            ids = ids.copy()
            ids[moved] = list(map(self._moved_to.__getitem__, ids[moved].tolist()))
        return ids

    def rows(self, ids: Ids) -> Ids:
        """The row of each URL, or -1 if it was not read."""
        return np.asarray(self._row.data[ids] - 1)

    def as_finds(self, scores: Vectors, first: int = 0) -> Vectors:
        """The scores of the pages from row `first` on, with 0 for those that are ruled out."""
        return np.asarray(scores * ~self.ruled_out.data[self.url_id.data[first : first + len(scores)]])

    def row(self, page: int) -> int:
        return int(self._row.data.item(page)) - 1

    def vectors(self, rows: Ids) -> TableVectors:
        return cast(TableVectors, unit(self._vector.data[rows].astype(np.float32)))

    def links_of(self, row: int) -> tuple[Ids, Vectors]:
        start, end = self._starts.data[row : row + 2]
        return self.resolve(self._targets.data[start:end]), _STRENGTHS.take(self._kinds.data[start:end])

    def links_from(self, rows: Ids) -> tuple[Ids, Ids, Vectors]:
        """Every link on these pages: the place of its page in `rows`, its target and its strength."""
        starts = self._starts.data[rows]
        counts = self._starts.data[rows + 1] - starts
        owners = np.repeat(np.arange(len(rows)), counts)
        places = np.arange(len(owners)) + (starts - np.cumsum(counts) + counts)[owners]
        return owners, self.resolve(self._targets.data[places]), _STRENGTHS.take(self._kinds.data[places])

    def scatter(self, first: int, values: Vectors, totals: Vectors) -> None:
        """Adds the `values` of each page from row `first` on to the `totals` of the URLs that it links to."""
        starts, targets, strengths = self._edges(first)
        if len(targets) > max(_FEW_LINKS, self.size // 8):
            from scipy.sparse import csr_array

            totals[: self.size] += csr_array((strengths, targets, starts), (self.pages - first, self.size)).T @ values
            return
        for total, value in zip(totals.T, values.T, strict=True):
            np.add.at(total, targets, np.repeat(value, np.diff(starts)) * strengths)

    def _edges(self, first: int) -> tuple[Ids, Ids, Vectors]:
        starts = self._starts.data[first : self.pages + 1]
        targets = self._targets.data[starts[0] : starts[-1]]
        for start in range(0, len(targets) if self._moved_to else 0, _LINKS_AT_ONCE):
            targets[start : start + _LINKS_AT_ONCE] = self.resolve(targets[start : start + _LINKS_AT_ONCE])
        return starts - starts[0], targets, _STRENGTHS[self._kinds.data[starts[0] : starts[-1]]]

    def _fill_rows(self) -> None:
        pages, sites, all_features, links = zip(*self._pending_pages, strict=True)
        self._pending_pages = []
        rows, counts = np.arange(self.pages - len(pages), self.pages), np.fromiter(map(len, links), np.intp)
        for column in (self.url_id, self.scalars, self.masks, self.degree, self._vector, self._starts):
            column.reserve(self.pages + 1)
        self.url_id.data[rows] = pages
        self._describe(rows, sites, all_features)
        targets, strengths = np.concatenate(links), _strengths(_joined(features.links for features in all_features))
        self.degree.data[rows] = np.bincount(np.repeat(rows - rows[0], counts), strengths, len(rows))
        start = int(self._starts.data[rows[0]])
        self._starts.data[rows + 1], end = start + np.cumsum(counts), start + len(targets)
        self._targets.reserve(end)[start:end] = targets
        self._kinds.reserve(end)[start:end] = _STRENGTHS.searchsorted(strengths) * (targets != np.repeat(pages, counts))

    def _describe(self, rows: Ids, sites: Sequence[int], all_features: Sequence[PageFeatures]) -> None:
        pages, names = self.url_id.data[rows], [name for features in all_features for name in features.patterns]
        self.site.admit(max(sites))
        self.site.data[pages], self._has_moved.data[pages] = sites, False
        self.scalars.data[rows] = [features.scalars for features in all_features]
        self.masks.data[rows] = [features.masks for features in all_features]
        self._vector.data[rows] = [features.vector for features in all_features]
        numbers = list(map(slot, names))
        self.patterns.data[pages] = np.reshape(numbers, (-1, 2))
        for number, name in zip(numbers, names, strict=True):
            self.pattern_names.setdefault(number, name)
        for row, features in zip(rows.tolist(), all_features, strict=True):
            self.titles[row] = features.title


def _joined(records: Iterable[NDArray[np.void]]) -> NDArray[np.void]:
    """`np.concatenate`, which would compare the fields of every pair."""
    return np.frombuffer(b"".join([some.tobytes() for some in records]), LINK)


def _strengths(records: NDArray[np.void]) -> Vectors:
    return np.where(records["in_main"], np.float32(1), np.float32(MENU))


def _promise(scalars: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(scalars[:, MARGIN] + scalars[:, WORDS])


def _greatest(scalars: Vectors, firsts: Ids, sizes: Ids) -> Vectors:
    """`np.maximum.reduceat`, which is slow for the many groups that have one member."""
    greatest, is_shared = scalars.take(firsts, axis=0), sizes > 1
    if is_shared.any():
        shared = sizes[is_shared]
        greatest[is_shared] = np.maximum.reduceat(scalars[np.repeat(is_shared, sizes)], np.cumsum(shared) - shared)
    return greatest
