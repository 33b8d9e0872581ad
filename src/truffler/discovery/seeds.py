"""Fills the frontier before a crawl begins."""

from collections.abc import Sequence
from dataclasses import replace

from truffler.crawl.ground import Ground
from truffler.frontier.arrays import Ids
from truffler.frontier.candidates import Candidate
from truffler.frontier.frontier import URGENT
from truffler.frontier.robots_cache import FORBIDDEN, NOT_SERVED
from truffler.frontier.url_filter import SEED, UrlFilter
from truffler.ingest.block_detector import SHORT_WORDS
from truffler.store.urls import SETTLED, UrlRecord
from truffler.types.reading import Link
from truffler.web import urls
from truffler.web.guard import AddressRefusedError

# While a crawl has found nothing beyond a few words at its seeds, those may have been a block page without marks.
_BARREN_SEEDS = f"""
    select a.id from addresses a left join documents d on d.id = a.document
    where {SETTLED} and a.via = '{SEED}' and (word_count <= {SHORT_WORDS} or reason = 'noindex' or state = 'redirected')
    and not exists (select 1 from documents where address not null and word_count > {SHORT_WORDS})
    and not exists (select 1 from documents where address not null and via != '{SEED}')
"""


def enqueue_seeds(ground: Ground, seeds: Sequence[str]) -> None:
    """Changes to known addresses reach the frontier's arrays in `requeue`."""
    frontier = ground.frontier
    candidates = [Candidate(urls.key(url), url, "", SEED, pinned=URGENT) for url in seeds]
    first_new = len(frontier)
    ids = frontier.add(candidates, None, 0)
    ground.journal.suggest_links(
        None,
        [Link(url) for url, id in zip(seeds, ids, strict=True) if id >= first_new],
        ids[ids >= first_new],
        frontier,
    )
    for id in ids[ids < first_new].tolist():
        seed = frontier.addresses.get(id)
        frontier.addresses.set_path(id, SEED, "", None, 0, seed.barren, seed.hops)
        frontier.addresses.set_priority(id, URGENT)
        end = frontier.addresses.destination(frontier.addresses.get(id))
        if end.document is None and (end.state == "failed" or (end.state == "skipped" and not end.visited_at)):
            frontier.addresses.set_state(end.id, "queued", attempts=0)
            frontier.addresses.set_priority(end.id, URGENT)


def add_starts(ground: Ground, candidates: Sequence[Candidate], parent: UrlRecord | None, *, widen: bool) -> Ids:
    """Enters starting points that the user did not name one by one. With `widen` they set the scope, as seeds do.

    Unlike seeds they are subject to every other rule, and they never open the address guard.
    """
    if widen and ground.policy.scope != "web":
        url_filter = UrlFilter(replace(ground.policy, scope="web"))
        candidates = [
            candidate if url_filter.refusal(candidate.url, candidate.via, 0) else candidate._replace(via=SEED)
            for candidate in candidates
        ]
    ids = ground.frontier.add(candidates, parent, 0)
    for id, candidate in zip(ids.tolist(), candidates, strict=True):
        if candidate.via == SEED:
            ground.frontier.make_seed(ground.frontier.addresses.get(id))
    return ids


def requeue(ground: Ground) -> None:
    """Gives another chance to whatever was turned away for a reason that may have passed."""
    database = ground.store.database
    if not ground.budget.is_resumed:
        ground.frontier.addresses.requeue_failed()
    passing = [
        FORBIDDEN,
        NOT_SERVED,
        AddressRefusedError.reason,
        "no browser",
        *(["no text layer"] if ground.policy.ocr and not ground.budget.is_resumed else []),
    ]
    ground.frontier.reconsider(passing)
    if not ground.budget.is_resumed:
        for id in database.column(_BARREN_SEEDS):
            ground.frontier.ask_again(id)


def seed_problem(ground: Ground, seed: str) -> str | None:
    """A sentence on why a seed gave nothing, if it did not."""
    addresses = ground.frontier.addresses
    end = addresses.destination(addresses.get(int(ground.frontier.find([urls.key(seed)])[0])))
    if end.state == "queued":
        cause = ground.hosts[end.host].problem
    elif end.state == "read" or end.document or end.reason == "noindex":
        cause = None
    else:
        cause = f"{end.reason} ({end.detail.rstrip('.')})" if end.detail else end.reason
    return cause and f"The seed {seed} cannot be read: {cause}."
