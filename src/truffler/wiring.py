"""Which optional parts join in with ingesting and crawling."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from truffler.model.errors import UsageError

if TYPE_CHECKING:
    from truffler.crawl.coordinator import Means
    from truffler.crawl.scout import Ground, Scout
    from truffler.ingest.deriver import Stage
    from truffler.model.device import Inviter


def stages() -> list[Stage]:
    """What follows the change log, in order. The index comes last, since it holds what the others add."""
    from truffler.crawl.bookmark_tags import apply_bookmark_tags
    from truffler.organise.classify import file_arrivals
    from truffler.organise.cluster import join_arrivals
    from truffler.search import index
    from truffler.services import catalogue

    return [apply_bookmark_tags, catalogue.catch_up, file_arrivals, join_arrivals, index.catch_up]


def with_devices(means: Means, wanted: bool, listen: str | None, invite: Inviter | None, *, only: bool) -> Means:
    if listen is not None and not wanted:
        raise UsageError("--listen says where to listen for devices. Give --devices too.")
    if not wanted:
        return means
    from truffler.devices.hosting import Hosting

    return replace(means, relays=[*means.relays, Hosting(listen, invite, means.stages, only=only)], listens=True)


def scouts(ground: Ground) -> list[Scout]:
    """The ways of finding addresses that the policy turns on."""
    from truffler.crawl.left_pages import LeftPages
    from truffler.crawl.session_scout import SessionScout
    from truffler.crawl.sitemaps import SitemapScout

    chosen: list[Scout] = [SessionScout(ground), SitemapScout(ground)]
    if not ground.is_refresh:
        chosen.append(LeftPages(ground))
    if ground.policy.search_engine and not ground.is_refresh:
        from truffler.crawl.engine_scout import EngineScout

        chosen.append(EngineScout(ground))
    services = None
    if ground.policy.services:
        from truffler.services.scout import ServiceScout

        chosen.append(services := ServiceScout(ground))
    if ground.policy.deep and not ground.is_refresh:
        from truffler.crawl.deep.scout import DeepScout

        chosen.append(DeepScout(ground, services))
    return chosen
