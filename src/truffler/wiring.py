"""Which optional parts join in with ingesting and crawling."""

from __future__ import annotations

import logging
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TYPE_CHECKING

from truffler.types.errors import TrufflerError, UsageError

if TYPE_CHECKING:
    from truffler.crawl.backend import Backend
    from truffler.crawl.budget import Budget
    from truffler.discovery.source import UrlSource
    from truffler.frontier.frontier import Frontier
    from truffler.ingest.stages import Stage
    from truffler.organise.cluster.pcp2p.network import Network
    from truffler.steering.journal import CrawlJournal
    from truffler.store.store import Store
    from truffler.types.device import Inviter
    from truffler.types.policy import Policy
    from truffler.web.fetcher import Fetcher


def stages() -> list[Stage]:
    """What follows the change log, in order. The index comes last, since it holds what the others add."""
    from truffler.discovery.bookmarks.tags import apply_bookmark_tags
    from truffler.organise.classify import file_arrivals
    from truffler.organise.cluster import join_arrivals
    from truffler.search import index
    from truffler.services import catalogue

    return [apply_bookmark_tags, catalogue.catch_up, file_arrivals, join_arrivals, index.catch_up]


def backend(
    workers: int | None = None,
    cluster: str | None = None,
    devices: bool = False,
    devices_only: bool = False,
    listen: str | None = None,
    invite: Inviter | None = None,
) -> Backend:
    """Where a run fetches and parses: here or on a Dask cluster, and with devices besides if they are asked for."""
    from truffler.crawl.backend import LocalBackend

    chosen: Backend = LocalBackend(workers)
    if cluster is not None:
        from truffler.workers.dask.backend import DaskBackend

        chosen = DaskBackend(cluster, workers)
    if devices or devices_only:
        from truffler.devices.backend import DeviceBackend

        return DeviceBackend(chosen, listen, invite, stages(), only=devices_only)
    if listen is not None:
        raise UsageError("--listen says where to listen for devices. Give --devices too.")
    return chosen


def peer_network(cluster: str | None) -> AbstractContextManager[Network]:
    """The peers of PCP2P clustering: the workers of a Dask scheduler, or without one, objects in this process."""
    if cluster is None:
        from truffler.organise.cluster.pcp2p.network import LocalNetwork

        return nullcontext(LocalNetwork())
    from truffler.workers.dask.peer_network import dask_network

    return dask_network(cluster)


def url_sources(
    store: Store, policy: Policy, fetcher: Fetcher, frontier: Frontier, journal: CrawlJournal, budget: Budget
) -> list[UrlSource]:
    """The sources of URLs that the policy turns on, each with only what it needs."""
    from truffler.devices.rejected_pages import RejectedPages
    from truffler.discovery.attachments import Attachments
    from truffler.discovery.continuations import Continuations
    from truffler.discovery.engines.client import wiki_engine
    from truffler.discovery.engines.references import WikiReferences
    from truffler.discovery.queue import UrlQueue
    from truffler.discovery.session_parameters import SessionParameterLearner
    from truffler.discovery.sitemaps import SitemapSource
    from truffler.discovery.wiki_redirects import WikiRedirects
    from truffler.steering.journal import FocusJournal

    database, is_crawl = store.database, not budget.is_refresh
    queue = UrlQueue(frontier, journal, database, policy)
    chosen: list[UrlSource] = [
        SessionParameterLearner(queue, database, store.documents, frontier.sessions, frontier.respell),
        SitemapSource(queue, database, is_wanted=policy.sitemaps),
        WikiRedirects(queue, database),
    ]
    if not isinstance(journal, FocusJournal):
        return [*chosen, Attachments(queue)]
    focus, extractor = journal.focus, journal.extractor
    if is_crawl:
        chosen.append(RejectedPages(queue, database, focus, budget))
        chosen.append(Continuations(queue))
        chosen.append(WikiReferences(queue, database, extractor, wiki_engine(policy, extractor.topic.words)))
    if policy.search_engine and is_crawl:
        from truffler.discovery.engines.source import EngineSource

        chosen.append(EngineSource(queue, database, policy, fetcher, extractor, focus, budget))
    services = None
    if policy.services:
        from truffler.services.files import Files
        from truffler.services.source import ServiceSource

        services = ServiceSource(queue, database, store.documents, Files(store), extractor, is_deep=policy.deep)
        chosen.append(services)
    if policy.deep and is_crawl:
        from truffler.discovery.forms.harvester import Harvester
        from truffler.discovery.forms.source import FormSource

        harvester = partial(Harvester, queue, database, frontier.sessions, policy.queries, extractor, focus, budget)
        flags = {"may_render": policy.render == "auto", "has_scope": policy.scope != "web"}
        chosen.append(FormSource(queue, database, focus, harvester, services, **flags))
    return chosen


def turn_sources(
    store: Store, policy: Policy, fetcher: Fetcher, frontier: Frontier, journal: CrawlJournal, budget: Budget
) -> list[UrlSource]:
    """For a turn of watching: those of a refresh, and the search engine that the crawls have asked."""
    from truffler.discovery.engines.client import DEFAULT_ENGINE
    from truffler.discovery.engines.source import EngineSource
    from truffler.discovery.queue import UrlQueue
    from truffler.steering.journal import FocusJournal

    database, chosen = store.database, url_sources(store, policy, fetcher, frontier, journal, budget)
    engine = policy.search_engine or (DEFAULT_ENGINE if database.settings.asks_default_engine else None)
    if engine and isinstance(journal, FocusJournal):
        queue, asking = UrlQueue(frontier, journal, database, policy), policy.changed({"search_engine": engine})
        try:
            chosen.append(EngineSource(queue, database, asking, fetcher, journal.extractor, journal.focus, budget))
        except TrufflerError as error:  # Its key may be missing here.
            logging.getLogger(__name__).warning("%s The turn goes on without the search engine.", error)
    return chosen
