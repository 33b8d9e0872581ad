"""How a source of URLs changes the frontier."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Unpack

import numpy as np

from truffler.discovery.links import LinkFollower
from truffler.discovery.views import FrontierView
from truffler.frontier.arrays import Ids
from truffler.frontier.candidates import Candidate
from truffler.frontier.frontier import URGENT, Frontier
from truffler.frontier.url_filter import NO_SITEMAP, SEED, UrlFilter
from truffler.ingest.parse import ParsedPage
from truffler.steering.journal import CrawlJournal
from truffler.store.database import Database
from truffler.store.urls import Closing, UrlRecord
from truffler.types.policy import Policy
from truffler.types.reading import NOFOLLOW, Link
from truffler.web import urls


class UrlQueue:
    """Enters URLs into the frontier and tells the focus of them, so that the two always agree.

    The `enqueue` methods return an id for each URL, new or known. Ids are dense, so the new ones are those from the
    earlier `len(view)` on. The other methods are for the URLs that a source has entered or claimed.
    """

    def __init__(self, frontier: Frontier, journal: CrawlJournal, database: Database, policy: Policy) -> None:
        self.view: FrontierView = frontier
        self._frontier = frontier
        self._journal = journal
        self._database = database
        self._policy = policy

    def enqueue(
        self,
        links: Sequence[Link],
        via: str,
        parent: UrlRecord | None,
        depth: int,
        *,
        scored: Callable[[int], bool] | None = None,
        sets_scope: bool = False,
    ) -> Ids:
        """Enters links, to which the link scorer gives priorities by their anchors and context.

        `scored` picks the ids that it is told of; by default, all but the nofollow links. With `sets_scope` the links
        widen the scope as seeds do, but they stay subject to every other rule and never open the address guard.
        """
        candidates = [
            Candidate(urls.key(link.url), link.url, link.anchor, NOFOLLOW if link.nofollow else via) for link in links
        ]
        if sets_scope and self._policy.scope != "web":
            unscoped = UrlFilter(replace(self._policy, scope="web"))
            candidates = [one if unscoped.refusal(one.url, via, 0) else one._replace(via=SEED) for one in candidates]
        ids = self._frontier.add(candidates, parent, depth)
        for id, candidate in zip(ids.tolist(), candidates, strict=True):
            if candidate.via == SEED:
                self._frontier.make_seed(self._frontier.addresses.get(id))
        told = [at for at, id in enumerate(ids.tolist()) if (scored(id) if scored else not links[at].nofollow)]
        # The journal takes an entry with a source for all of that page's links, so a selection has none.
        source = parent.id if parent and not scored else None
        self._journal.suggest_links(source, [links[at] for at in told], ids[told], self._frontier)
        return ids

    def enqueue_seeds(self, seeds: Sequence[str]) -> None:
        """Enters the user's seeds ahead of all else. Call `Frontier.reconsider` afterwards, for those it knew."""
        first_new = len(self._frontier)
        ids = self._frontier.add([Candidate(urls.key(url), url, "", SEED, pinned=URGENT) for url in seeds], None, 0)
        new = [Link(url) for url, id in zip(seeds, ids, strict=True) if id >= first_new]
        self._journal.suggest_links(None, new, ids[ids >= first_new], self._frontier)
        for id in ids[ids < first_new].tolist():
            self._frontier.reseed(id)

    def enqueue_requests(
        self, requests: Sequence[Candidate], parent: UrlRecord | None, depth: int, hops: int = 0
    ) -> Ids:
        """Enters a source's own requests, as for a sitemap or a form's results, which bring their priorities."""
        return self._frontier.add(requests, parent, depth, hops=hops)

    def enqueue_outlinks(self, page: UrlRecord, parsed: ParsedPage, *, is_evidence: bool) -> None:
        """Enters the links of a claimed page. The focus judges the page too if it `is_evidence`; else it is a miss."""
        followed = self._links.follow(page, parsed)
        if is_evidence:
            self._journal.observe_all([followed.seen_on(page)])
        else:
            new = followed.is_new.nonzero()[0]
            self._journal.miss(page.id)
            self._journal.suggest(page.id, followed.features.only(new), followed.ids[new], followed.hosts[new])

    def pin(self, id: int, priority: float) -> None:
        """Sets a priority in place of the learned one."""
        self._frontier.pin(id, priority)

    def close(
        self, id: int, state: str, reason: str | None = None, detail: str | None = None, **closing: Unpack[Closing]
    ) -> None:
        if reason == NO_SITEMAP:
            self._frontier.close_as_no_sitemap(id, detail or "")
        else:
            self._frontier.close(id, state, reason, detail, **closing)

    def reopen(self, id: int, via: str) -> None:
        """Queues a URL again, as one that was found by `via`."""
        self._frontier.addresses.set_via(id, via)
        self._frontier.close(id, "queued")
        self._frontier.release(np.array([id]))

    def admit_attachment(self, id: int) -> None:
        """Queues a linked document that was skipped only for being out of scope."""
        self._frontier.admit_attachment(id)

    def hold(self, ids: Ids) -> None:
        """Keeps URLs from the scheduler until they are released or the run ends."""
        self._frontier.hold(ids)

    def release(self, ids: Ids) -> None:
        """Offers URLs to the scheduler in this run, whatever their stored state."""
        self._frontier.release(ids)

    @cached_property
    def _links(self) -> LinkFollower:
        return LinkFollower(self._frontier, self._database, self._policy)
