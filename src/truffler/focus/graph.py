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
from truffler.focus.url_groups import GroupSums, UrlGroups
from truffler.focus.weights import Floats, Ids
from truffler.language.encoder import Vectors
from truffler.language.vector_types import TableVectors

# A link in a menu says this much about its target, against 1 for a link in the text.
MENU = 0.2
# A link's kind says how it counts for its page: not at all, as in a menu, or as in the text. The first link of a list
# has _FIRST added to its kind.
_FIRST = 3
_STRENGTHS = np.array([0, MENU, 1] * 2, np.float32)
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
        self.best = GrowingArray(np.float16, len(LINK_SCALARS))
        """Each scalar's highest value among the links to a URL."""
        self.anchor_mask = GrowingArray(np.uint8)
        """The union of their word masks."""
        self._best_link = GrowingArray(np.int32)
        """The place of the most promising one in `_targets`."""
        self.depth = GrowingArray(np.uint8)
        """How many links lay between a start and the URL when it was first seen. A start has 0."""
        self.groups = UrlGroups()
        self._moved_to: dict[int, int] = {}

        self.pages = 0
        self.url_id = GrowingArray(np.int32)
        self.scalars = GrowingArray(np.float32, len(PAGE_SCALARS))
        self.masks = GrowingArray(np.uint8, 2)
        self.degree = GrowingArray(np.float32)
        self.titles: list[str] = []
        self.pattern_names: dict[int, str] = {}
        self._vector = GrowingArray(np.int8, width)
        self._length = GrowingArray(np.float32, 1)
        self._spans = GrowingArray(np.int32, 2)
        """Where the page's links start and end in `_targets`."""
        self._shared = GrowingArray(np.int32)
        """The group of the URLs that only its menus link to, or 0 if it has no links. The next is for its text."""

        self._links = 1
        self._targets = GrowingArray(np.int32)
        """The lists of links in turn, those from no page too. Place 0 is a list of its own, and stands for no link."""
        self._kinds = GrowingArray(np.uint8)
        self._kinds.data[:2] = _FIRST

        self._pending_pages: list[tuple[int, int, PageFeatures]] = []
        self._pending_links: list[tuple[int, NDArray[np.void], Ids, Ids]] = []

    def add_page(self, page: int, site: int, features: PageFeatures, links: Ids, link_sites: Ids) -> None:
        """Gives the page a row. Its evidence, like that of links, is in the arrays only after `flush`."""
        self.reserve(max(page, int(links.max(initial=0))) + 1)
        if (row := self.row(page)) < 0:
            row, self.pages = self.pages, self.pages + 1
            group = self._own_groups(np.array([page]))
            self.groups.row.data[group] = self.pages
            self.titles.append("")
            self._pending_pages.append((page, site, features))
        else:
            self.flush()
            self._describe(np.array([row]), [site], [features])
            # A page that is read again must not vote again for the links that it had before.
            fresh = np.flatnonzero(~np.isin(links, self.links_of(row)[0]))
            row, features, links, link_sites = -1, features.only(fresh), links[fresh], link_sites[fresh]
        unseen = links[self.depth.data.take(links) == 0]
        self.depth.data[unseen[self.rows(unseen) < 0]] = min(self.depth.data.item(page) + 1, 255)
        self.add_links(features, links, link_sites, row)

    def add_links(self, features: PageFeatures, links: Ids, link_sites: Ids, row: int = -1) -> None:
        """With no `row`, the links describe their targets, but no page votes through them."""
        if len(links) or row >= 0:
            self._pending_links.append((row, features.links, links, link_sites))
        if len(self._pending_links) >= _PAGES_AT_ONCE:
            self.flush()

    def redirect(self, source: int, target: int, site: int) -> None:
        """Hands the evidence about `source` on to wherever `target` leads."""
        self.flush()
        self.reserve(max(source, target) + 1)
        groups = self.groups
        if (end := int(self.resolve(np.array([target]))[0])) == source:
            groups.has_moved.data[groups.of(np.array([target]))], end = False, target
        if end == source:
            return
        old, new = self._own_groups(np.array([source, end]))
        if groups.mentions.data[new]:
            self.best.data[end] = np.maximum(self.best.data[end], self.best.data[source])
        elif not groups.row.data[new]:
            for column in (self.best, self.label, self.patterns, self._best_link, self.depth):
                column.data[end] = column.data[source]
            self.site.admit(site)
            self.site.data[end] = site
        for column in (groups.context, groups.mentions):
            column.data[new] += column.data[old]
            column.data[old] = 0
        self.anchor_mask.data[end] |= self.anchor_mask.data[source]
        groups.has_moved.data[old], self._moved_to[source] = True, end

    def rule_out(self, pages: Sequence[int]) -> None:
        self.reserve(max(pages, default=0) + 1)
        groups = self._own_groups(np.unique(np.array(pages, np.intp)))
        self.groups.ruled_out.data[groups] = True

    def reserve(self, size: int) -> None:
        if size > self.size:
            self.size = size
            if size > len(self.site.data):
                of_links = self.label, self.best, self.anchor_mask, self._best_link
                for column in (self.site, self.patterns, *of_links, self.depth, self.groups.by_url):
                    column.reserve(size)

    def flush(self) -> None:
        """Writes the pages that were added into their rows, and merges links into the evidence about URLs."""
        if self._pending_pages:
            self._fill_rows()
        if self._pending_links:
            self._merge_links()

    def _merge_links(self) -> None:
        rows, all_records, all_links, all_sites = zip(*self._pending_links, strict=True)
        self._pending_links = []
        records, given, sites = _joined(all_records), np.concatenate(all_links), np.concatenate(all_sites)
        start, strengths = self._links, _strengths(records)
        shared = self._add_lists(np.array(rows), np.fromiter(map(len, all_links), np.intp), given, strengths)
        if not len(given):
            return
        self.reserve(int(given.max()) + 1)
        self.site.admit(int(sites.max()))
        self.label.admit(int(records["label"].max()))
        links, scalars, groups = self.resolve(given), records["scalars"].astype(np.float32), self.groups

        order = rising(links)
        firsts = np.flatnonzero(np.diff(links[order], prepend=-1))
        ids, scalars, strengths = links[order[firsts]], scalars.take(order, axis=0), strengths[order]
        promise, sizes = _promise(scalars), np.diff(firsts, append=len(order))
        most = np.maximum.reduceat(promise, firsts)
        leaders = np.minimum.reduceat(np.where(promise == np.repeat(most, sizes), order, len(order)), firsts)
        before = np.where(self.mentions(ids)[:, None] > 0, self.best.data.take(ids, axis=0), np.float32(-1e4))

        is_single = (sizes == 1) & (groups.of(ids) == 0)
        groups.by_url.data[ids[is_single]] = (shared + records["in_main"])[leaders[is_single]]
        own = self._own_groups(ids[~is_single])
        groups.mentions.data[own] += np.add.reduceat(strengths, firsts)[~is_single]
        groups.context.data[own] += np.add.reduceat(strengths * scalars[:, CONTEXT], firsts)[~is_single]

        better = leaders[most > _promise(before)]
        self.label.data[links[better]], self._best_link.data[links[better]] = records["label"][better], start + better
        self.best.data[ids] = np.maximum(before, _greatest(scalars, firsts, sizes))
        self.anchor_mask.data[ids] |= np.bitwise_or.reduceat(records["mask"][order], firsts)
        unread = self.rows(given) < 0
        self.site.data[given[unread]], self.patterns.data[given[unread]] = sites[unread], records["patterns"][unread]

    def _add_lists(self, rows: Ids, counts: Ids, targets: Ids, strengths: Vectors) -> Ids:
        """Stores lists of `counts` links. Each gets two shared groups, and the first is returned for each link."""
        start, end, has_links = self._links, self._links + len(targets), counts > 0
        ends, shared = start + np.cumsum(counts), np.zeros(len(rows), np.intp)
        shared[has_links] = np.arange(self.groups.add(2 * int(has_links.sum())), self.groups.count, 2)
        self.groups.mentions.data[shared[has_links]], self.groups.mentions.data[shared[has_links] + 1] = MENU, 1
        self._spans.admit(end)
        self._best_link.admit(end)
        of_pages, owners = np.flatnonzero(rows >= 0), np.repeat(np.arange(len(rows)), counts)
        pages = rows[of_pages]
        self._spans.data[pages], self._shared.data[pages] = (
            np.stack([ends - counts, ends], 1)[of_pages],
            shared[of_pages],
        )
        self.degree.data[pages] = np.bincount(owners, strengths, len(rows))[of_pages]
        is_vote = (rows >= 0)[owners] & (targets != self.url_id.data[rows][owners])
        self._targets.reserve(end + 1)[start:end], self._links = targets, end
        kinds = self._kinds.reserve(end + 1)
        kinds[start:end] = (1 + (strengths == 1)) * is_vote
        kinds[(ends - counts)[has_links]] += _FIRST
        kinds[end] = _FIRST
        return shared[owners]

    def _own_groups(self, ids: Ids) -> Ids:
        """Splits off those of these distinct URLs that share a group, which may replace the groups' arrays."""
        groups = self.groups
        if len(sharing := ids[~groups.is_own.data.take(groups.of(ids))]):
            new = groups.split(sharing)
            groups.context.data[new] = groups.mentions.data[new] * self.best.data[sharing, CONTEXT]
        return groups.of(ids)

    def resolve(self, ids: Ids) -> Ids:
        """Where the URLs lead after any redirects."""
        while self._moved_to and len(moved := np.flatnonzero(self.groups.has_moved.data.take(self.groups.of(ids)))):
            ids = ids.copy()
            ids[moved] = list(map(self._moved_to.__getitem__, ids[moved].tolist()))
        return ids

    def rows(self, ids: Ids) -> Ids:
        """The row of each URL, or -1 if it was not read."""
        return np.asarray(self.groups.row.data.take(self.groups.of(ids)) - 1)

    def row(self, page: int) -> int:
        return int(self.groups.row.data.item(self.groups.by_url.data.item(page))) - 1

    def mentions(self, ids: Ids) -> Floats:
        """How many links lead to each URL, with less for those in menus."""
        return self.groups.mentions.data.take(self.groups.of(ids))

    def count_linked(self) -> int:
        """How many URLs any link leads to."""
        return int(np.count_nonzero((self.groups.mentions.data > 0)[self.groups.by_url.data]))

    def contexts(self, ids: Ids, highest: Floats) -> Floats:
        """The mean context scalar of the links to each URL, shrunk toward 0. `highest` are those in `best`."""
        groups = self.groups.of(ids)
        mentions, sums = self.groups.mentions.data.take(groups), self.groups.context.data.take(groups)
        return np.asarray(np.where(self.groups.is_own.data.take(groups), sums, mentions * highest) / (mentions + 0.5))

    def rows_beside(self, ids: Ids) -> tuple[Ids, Ids]:
        """The rows of the pages linked before and after the most promising link to each URL, or -1."""
        places, kinds, targets = self._best_link.data.take(ids).astype(np.intp), self._kinds.data, self._targets.data
        before, after = (self.rows(self.resolve(targets.take(places + step))) for step in (-1, 1))
        return np.where(kinds.take(places) < _FIRST, before, -1), np.where(kinds.take(places + 1) < _FIRST, after, -1)

    def as_finds(self, scores: Vectors, first: int = 0) -> Vectors:
        """The scores of the pages from row `first` on, with 0 for those that are ruled out."""
        groups = self.groups.of(self.url_id.data[first : first + len(scores)])
        return np.asarray(scores * ~self.groups.ruled_out.data[groups])

    def vectors(self, rows: Ids) -> TableVectors:
        return cast(TableVectors, self._vector.data.take(rows, axis=0) / self._length.data.take(rows, axis=0))

    def links_of(self, row: int) -> tuple[Ids, Vectors]:
        start, end = self._spans.data[row]
        return self.resolve(self._targets.data[start:end]), _STRENGTHS.take(self._kinds.data[start:end])

    def links_from(self, rows: Ids) -> tuple[Ids, Ids, Vectors]:
        """Every link on these pages: the place of its page in `rows`, its target and its strength."""
        starts, ends = self._spans.data.take(rows, axis=0).T
        counts = ends - starts
        owners = np.repeat(np.arange(len(rows)), counts)
        places = np.arange(len(owners)) + (starts - np.cumsum(counts) + counts)[owners]
        return owners, self.resolve(self._targets.data[places]), _STRENGTHS.take(self._kinds.data[places])

    def scatter(self, first: int, values: Vectors, sums: GroupSums) -> None:
        """Adds the `values` of each page from row `first` on to the `sums` of the URLs that it links to."""
        if first == self.pages:
            return
        totals, count = sums.by_group(), self.groups.count
        starts, groups, strengths = self._edges(first)
        if len(groups) > max(_FEW_LINKS, count // 8):
            from scipy.sparse import csr_array

            totals[:count] += csr_array((strengths, groups, starts), (self.pages - first, count)).T @ values
        else:
            for total, value in zip(totals.T, values.T, strict=True):
                np.add.at(total, groups, np.repeat(value, np.diff(starts)) * strengths)
        # That has counted a shared group once for each of its URLs, which have one link each.
        shared = self._shared.data[first : self.pages]
        shared, values = shared[shared > 0], values[shared > 0]
        totals[shared], totals[shared + 1] = np.float32(MENU) * values, values

    def _edges(self, first: int) -> tuple[Ids, Ids, Vectors]:
        """The links from row `first` on as a sparse matrix of pages by groups, in compressed rows."""
        starts = np.append(self._spans.data[first : self.pages, 0], self._spans.data[self.pages - 1, 1])
        targets = self._targets.data[starts[0] : starts[-1]]
        for start in range(0, len(targets) if self._moved_to else 0, _LINKS_AT_ONCE):
            targets[start : start + _LINKS_AT_ONCE] = self.resolve(targets[start : start + _LINKS_AT_ONCE])
        # Indexing, unlike `take`, makes no 64-bit copy of all the indices.
        groups = self.groups.by_url.data[targets]
        return starts - starts[0], groups, _STRENGTHS[self._kinds.data[starts[0] : starts[-1]]]

    def _fill_rows(self) -> None:
        pages, sites, all_features = zip(*self._pending_pages, strict=True)
        self._pending_pages = []
        rows = np.arange(self.pages - len(pages), self.pages)
        of_text = self.scalars, self.masks, self._vector, self._length
        for column in (self.url_id, *of_text, self.degree, self._spans, self._shared):
            column.reserve(self.pages)
        self.url_id.data[rows] = pages
        self._describe(rows, sites, all_features)

    def _describe(self, rows: Ids, sites: Sequence[int], all_features: Sequence[PageFeatures]) -> None:
        pages, names = self.url_id.data[rows], [name for features in all_features for name in features.patterns]
        self.site.admit(max(sites))
        self.site.data[pages], self.groups.has_moved.data[self.groups.of(pages)] = sites, False
        self.scalars.data[rows] = [features.scalars for features in all_features]
        self.masks.data[rows] = [features.masks for features in all_features]
        self._vector.data[rows] = [features.vector for features in all_features]
        lengths = np.linalg.norm(self._vector.data[rows].astype(np.float32), axis=1, keepdims=True)
        self._length.data[rows] = np.maximum(lengths, 1e-12)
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
