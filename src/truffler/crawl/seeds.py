"""What a new crawl gives another try, why a seed gave nothing, and taking seeds back."""

import logging
from collections.abc import Iterable, Sequence

from truffler.frontier.frontier import Frontier
from truffler.frontier.robots_cache import NOT_SERVED
from truffler.frontier.url_filter import FORMER_SEED, SEED
from truffler.ingest.block_detector import SHORT_WORDS
from truffler.store.database import Database
from truffler.store.urls import SETTLED, BulkUrlLookup, UrlRecord
from truffler.types.keeping import UNFETCHED_KINDS
from truffler.types.policy import Policy
from truffler.web import urls
from truffler.web.guard import AddressRefusedError
from truffler.web.politeness import FORBIDDEN

log = logging.getLogger(__name__)

# While a crawl has found nothing beyond a few words at its seeds, those may have been a block page without marks.
_DOUBTFUL_SEEDS = f"""
    select a.id from addresses a left join documents d on d.id = a.document
    where {SETTLED} and a.via = '{SEED}' and (word_count <= {SHORT_WORDS} or reason = 'noindex' or state = 'redirected')
    and not exists (select 1 from documents where address not null and word_count > {SHORT_WORDS})
    and not exists (select 1 from documents where address not null and via != '{SEED}')
"""


def requeue(frontier: Frontier, database: Database, policy: Policy, *, is_resumed: bool) -> None:
    """Gives another chance to whatever was turned away for a reason that may have passed."""
    passing = [FORBIDDEN, NOT_SERVED, AddressRefusedError.reason, "no browser"]
    passing += [kind for kind in UNFETCHED_KINDS if kind in policy.kinds or policy.always_keep]
    if is_resumed:
        frontier.reconsider(passing)
        return
    frontier.addresses.requeue_failed()
    frontier.reconsider([*passing, "no text layer"] if policy.ocr else passing)
    for id in database.column(_DOUBTFUL_SEEDS):
        frontier.revisit(id)


def remaining_seeds(database: Database, removed: Sequence[str]) -> list[str]:
    """The stored seeds without `removed`, however those are spelled."""
    stored, keys = database.settings.seeds, set(map(urls.key, removed))
    known = set(map(urls.key, stored)) if keys else set()
    for url in removed:
        if urls.key(url) not in known:
            log.warning("%s is not among the seeds, so it needs no removing.", url)
    return [seed for seed in stored if not keys or urls.key(seed) not in keys]


def save_seeds(database: Database, seeds: list[str]) -> None:
    """A stored seed that is not among `seeds` sets the scope no more, nor is it tried again. Its pages stay."""
    addresses = BulkUrlLookup(database)
    if removed := set(database.settings.seeds).difference(seeds):
        staying = _with_redirects(addresses, seeds)
        for id, address in _with_redirects(addresses, removed).items():
            if id in staying:
                continue
            if address.via == SEED:
                addresses.set_via(id, "link")
            addresses.set_priority(id, None)
            if address.document is None and address.state in ("queued", "failed", "skipped"):
                addresses.set_visited(id, None)
                addresses.set_refusals([] if address.reason == "removed" else [(FORMER_SEED, id)])
    database.settings.seeds = seeds


def _with_redirects(addresses: BulkUrlLookup, seeds: Iterable[str]) -> dict[int, UrlRecord]:
    found: dict[int, UrlRecord] = {}
    for address in map(addresses.find, seeds):
        while address and address.id not in found:
            found[address.id] = address
            if address.state == "redirected" and address.target is not None:
                address = addresses.get(address.target)
    return found


def seed_problem(frontier: Frontier, seed: str) -> str | None:
    """A sentence on why a seed gave nothing, if it did not."""
    addresses = frontier.addresses
    end = addresses.destination(addresses.get(int(frontier.find([urls.key(seed)])[0])))
    if end.state == "queued":
        cause = frontier.hosts[end.host].problem
    elif end.state == "read" or end.document or end.reason == "noindex":
        cause = None
    else:
        cause = f"{end.reason} ({end.detail.rstrip('.')})" if end.detail else end.reason
    return cause and f"The seed {seed} cannot be read: {cause}."
