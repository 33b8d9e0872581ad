"""Which optional parts join in with ingesting and crawling."""

from __future__ import annotations

from typing import TYPE_CHECKING

from truffler.types.errors import UsageError

if TYPE_CHECKING:
    from truffler.crawl.backend import Backend
    from truffler.crawl.ground import Ground
    from truffler.discovery.source import UrlSource
    from truffler.ingest.stages import Stage
    from truffler.types.device import Inviter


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


def url_sources(ground: Ground) -> list[UrlSource]:
    """The ways of finding addresses that the policy turns on."""
    from truffler.devices.rejected_pages import RejectedPages
    from truffler.discovery.session_parameters import SessionParameterLearner
    from truffler.discovery.sitemaps import SitemapSource

    chosen: list[UrlSource] = [SessionParameterLearner(ground), SitemapSource(ground)]
    if not ground.is_refresh:
        chosen.append(
            RejectedPages(ground.frontier, ground.journal, ground.budget, ground.store.database, ground.policy)
        )
    if ground.policy.search_engine and not ground.is_refresh:
        from truffler.discovery.engines.source import EngineSource

        chosen.append(EngineSource(ground))
    services = None
    if ground.policy.services:
        from truffler.services.source import ServiceSource

        chosen.append(services := ServiceSource(ground))
    if ground.policy.deep and not ground.is_refresh:
        from truffler.discovery.forms.source import FormSource

        chosen.append(FormSource(ground, services))
    return chosen
