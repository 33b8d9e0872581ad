"""`sites`: finds the sites for a topic, so that the user can choose which to crawl with --deep."""

import asyncio
from collections.abc import Callable, Iterable

from truffler.discovery.engines.client import EngineClient, engine_for
from truffler.discovery.engines.site_ranking import SiteRanker
from truffler.discovery.fetch_settings import fetch_settings, networks_opened_by
from truffler.focus.topic.similarity import TopicSimilarity
from truffler.steering.preview import similarity_for
from truffler.store.store import Store
from truffler.types.errors import TrufflerError
from truffler.types.policy import Policy
from truffler.types.progress import Progress, silent
from truffler.types.starts import RankedSite
from truffler.web.fetcher import Fetcher
from truffler.web.guard import Guard
from truffler.web.polite import PoliteFetcher
from truffler.workers import event_loop

SEARCHES = 10


class Sites:
    """`collection.sites`"""

    def __init__(self, open_store: Callable[[], Store]) -> None:
        self._open = open_store

    def __call__(
        self,
        topic: str | None = None,
        *,
        limit: int = 20,
        search_engine: str | None = None,
        queries: Iterable[str] | str = (),
        max_searches: int = SEARCHES,
        contact: str | None = None,
        delay: float | str | None = None,
        model: str | None = None,
        progress: Progress = silent,
    ) -> list[RankedSite]:
        """The sites that a search engine knows for `topic`, best first. Nothing is stored.

        To search some of them deep: `collection.crawl(topic, seeds=site.seeds, scope="domain", deep=True)`.
        """
        try:
            store = self._open()
        except TrufflerError:
            if topic is None:
                raise
            store = None
        own = [queries] if isinstance(queries, str) else list(queries)
        given = {"search_engine": search_engine, "contact": contact, "delay": delay, "max_searches": max_searches}
        changes = {name: value for name, value in given.items() if value is not None}
        policy = (store.policy if store else Policy()).changed(changes | {"queries": own})
        engine_for(policy)
        networks = [*(store.database.settings.seed_networks if store else ()), *networks_opened_by((), search_engine)]
        return event_loop.run(_survey(similarity_for(store, topic, model), policy, networks, limit, progress))


async def _survey(
    similarity: TopicSimilarity, policy: Policy, networks: list[str], limit: int, progress: Progress
) -> list[RankedSite]:
    settings = fetch_settings(policy, networks, (), (), None)
    async with Fetcher(settings) as fetcher:
        client = EngineClient(policy, similarity.topic.words, fetcher)
        sites = (
            await SiteRanker(client, similarity, PoliteFetcher(fetcher, policy.delay), progress).sites(policy.queries)
        )[:limit]
    # These may become seeds, and a seed opens its network. An engine must not be able to do that.
    opened = await asyncio.gather(*(asyncio.to_thread(Guard.for_user_urls, site.seeds) for site in sites))
    own = set(settings.guard.networks)
    sites = [
        site for site, guard in zip(sites, opened, strict=True) if policy.allow_private or own >= set(guard.networks)
    ]
    if not sites:
        raise TrufflerError(f'{client.engine.name} found no site near "{similarity.topic.words}". Try other words.')
    return sites
