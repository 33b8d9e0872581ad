"""What the links between fetched pages say about each of them, given every page's score by its own text."""

import numpy as np

from truffler.focus.graph import MENU, CrawlGraph
from truffler.focus.growing_array import GrowingArray
from truffler.focus.url_groups import GroupSums
from truffler.focus.weights import Features, Floats, Ids, log_odds

# A page with this share of its text in links is a table of contents. One with half as much is an article.
_CONTENTS = 0.2
# A blog's sections are months, and its menus lead to the next post. Being off the topic, they say little of a page.
_MOST_AGAINST = 0.7
# A list of this many links says half as much about each as a short one. Past the longest, it says nothing.
_SECTION, _LONGEST_SECTION = 25, 200


class LinkEvidence:
    def __init__(self, graph: CrawlGraph) -> None:
        self._graph = graph
        self._subjects, self._voices = GrowingArray(np.float32), GrowingArray(np.float32)
        self._all_scores = self._all_voices = 0.0
        # By URL, sums over the pages that link to it: of their scores and of ones, both times their voices, and of
        # their votes as contents.
        self._inward = GroupSums(graph.groups, 3)

    def add(self, first: int, own: Floats, subjects: Floats, listing: Floats) -> None:
        """Takes in the pages from row `first` on. `subjects` are their scores if being a list did not count."""
        graph = self._graph
        self._subjects.reserve(graph.pages)[first : graph.pages] = subjects
        is_contents = np.clip(2 * listing / _CONTENTS - 1, 0, 1)
        # A table of contents links to everything, and so has little in common with the pages that link where it does.
        voices = self._voices.reserve(graph.pages)[first : graph.pages] = 1 - 0.95 * is_contents
        self._all_scores, self._all_voices = self._all_scores + voices @ own, self._all_voices + voices.sum()
        vouching = np.maximum(2 * subjects - 1, 0) * is_contents / (graph.degree.data[first : graph.pages] + 3)
        votes = voices * own, voices, vouching
        graph.scatter(first, np.stack(votes, axis=1).astype(np.float32), self._inward)

    def features(self, rows: Ids, own: Floats) -> Features:
        """`own` are the scores of `rows`."""
        graph, size = self._graph, len(rows)
        ids = graph.url_id.data[rows]
        owners, targets, strengths = graph.links_from(rows)
        inward = self._inward.of(targets)

        # Bibliographic coupling: the scores of the other pages that link where this one does.
        share, voices = (strengths > 0) / (inward[:, 1] + 1e-3), strengths * self._voices.data[rows][owners]
        total = np.bincount(owners, share * (inward[:, 0] - voices * own[owners]), size)
        count = np.bincount(owners, share * (inward[:, 1] - voices), size)
        mean = self._all_scores / max(self._all_voices, 1e-6)

        def shift(links: Ids, weights: Floats, prior: float) -> Floats:
            """How far the targets of `links` move their page's log odds. Its own score has the weight `prior`."""
            theirs = np.bincount(owners[links], weights * self._subjects.data[graph.rows(targets[links])], size)
            mixed = (theirs + prior * own) / (np.bincount(owners[links], weights, size) + prior)
            return np.asarray(np.maximum(log_odds(mixed) - log_odds(own), -_MOST_AGAINST))

        menu = np.flatnonzero(strengths == np.float32(MENU))
        menu = menu[graph.rows(targets[menu]) >= 0]
        up = menu[self._lists(graph.rows(targets[menu]), ids[owners[menu]])]
        return {
            "same links": (total - mean * count) / (count + 0.5),
            "section": shift(up, 1 / (1 + (graph.degree.data[graph.rows(targets[up])] / _SECTION) ** 2), 0.2),
            "menus": shift(menu, MENU / (inward[menu, 1] + MENU), 0.3),
            "listed": np.sqrt(self._inward.of(ids)[:, 2]),
        }

    def _lists(self, rows: Ids, ids: Ids) -> Ids:
        """The places at which the page in `rows` has the URL in `ids` in its text, as a chapter has its sections."""
        distinct = np.unique(rows[self._graph.degree.data[rows] <= _LONGEST_SECTION]).astype(np.int64)
        owners, targets, strengths = self._graph.links_from(distinct)
        in_text = (distinct[owners] << 32 | targets)[strengths == 1]
        return np.flatnonzero(np.isin(rows.astype(np.int64) << 32 | ids, in_text))
