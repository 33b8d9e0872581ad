"""`remove`: deletes documents for good."""

from collections.abc import Sequence

from truffler.crawl.coordinator import sole_crawl
from truffler.ingest.deriver import Stage
from truffler.model.errors import UsageError
from truffler.model.progress import Progress
from truffler.store.addresses import ManyAddresses
from truffler.store.store import Store
from truffler.upkeep import removal


def remove(
    store: Store, names: Sequence[str | int], sites: Sequence[str], stages: Sequence[Stage], progress: Progress
) -> list[int]:
    if not names and not sites:
        raise UsageError("Name the documents to remove, or a site with --site.")
    hosts = [removal.site_named(site) for site in sites]
    with sole_crawl(store):
        addresses = ManyAddresses(store.database)
        ids = {store.documents.find(name, addresses) for name in names}
        for host in hosts:
            ids.update(removal.documents_of_site(store, host))
        if ids:
            removal.remove(store, sorted(ids), progress)
    for stage in stages:
        stage(store)
    return sorted(ids)
