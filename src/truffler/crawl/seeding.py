"""Fills the frontier before a crawl begins."""

from collections.abc import Sequence
from dataclasses import replace

from truffler.crawl.dispatcher import FORBIDDEN
from truffler.crawl.frontier import URGENT
from truffler.crawl.leads import Lead
from truffler.crawl.mirror import Ids
from truffler.crawl.robots_desk import NOT_SERVED
from truffler.crawl.rules import SEED, Rules
from truffler.crawl.scout import Ground
from truffler.ingest.block_detector import SHORT_WORDS
from truffler.model.reading import Link
from truffler.store.addresses import SETTLED, Address
from truffler.web import urls
from truffler.web.guard import RefusedError

FAILED_FOR_NOW = f"{SETTLED} and state = 'failed' and attempts"
"""SQL for the addresses that the next run asks for again."""
# While a crawl has found nothing beyond a few words at its seeds, those may have been a block page without marks.
_BARREN_SEEDS = f"""
    select a.id from addresses a left join documents d on d.id = a.document
    where {SETTLED} and a.via = '{SEED}' and (word_count <= {SHORT_WORDS} or reason = 'noindex' or state = 'redirected')
    and not exists (select 1 from documents where address not null and word_count > {SHORT_WORDS})
    and not exists (select 1 from documents where address not null and via != '{SEED}')
"""


def plant(ground: Ground, seeds: Sequence[str]) -> None:
    """Changes to known addresses reach the frontier's arrays in `requeue`."""
    frontier = ground.frontier
    leads = [Lead(urls.key(url), url, "", SEED, pinned=URGENT) for url in seeds]
    first_new = len(frontier)
    ids = frontier.add(leads, None, 0)
    ground.learner.suggest_links(
        None,
        [Link(url) for url, id in zip(seeds, ids, strict=True) if id >= first_new],
        ids[ids >= first_new],
        frontier,
    )
    for id in ids[ids < first_new].tolist():
        ground.store.database.update("addresses", id, via=SEED, parent=None, anchor="", depth=0, pinned=URGENT)
        end = frontier.addresses.destination(frontier.addresses.get(id))
        if end.document is None and (end.state == "failed" or (end.state == "skipped" and not end.visited_at)):
            ground.store.database.update("addresses", end.id, state="queued", reason=None, attempts=0, pinned=URGENT)


def add_starts(ground: Ground, leads: Sequence[Lead], parent: Address | None, *, widen: bool) -> Ids:
    """Enters starting points that the user did not name one by one. With `widen` they set the scope, as seeds do.

    Unlike seeds they are subject to every other rule, and they never open the address guard.
    """
    if widen and ground.policy.scope != "web":
        rules = Rules(replace(ground.policy, scope="web"))
        leads = [lead if rules.refusal(lead.url, lead.via, 0) else lead._replace(via=SEED) for lead in leads]
    ids = ground.frontier.add(leads, parent, 0)
    for id, lead in zip(ids.tolist(), leads, strict=True):
        if lead.via == SEED:
            ground.frontier.make_seed(ground.frontier.addresses.get(id))
    return ids


def requeue(ground: Ground) -> None:
    """Gives another chance to whatever was turned away for a reason that may have passed."""
    database = ground.store.database
    if not ground.budget.is_resumed:
        database.execute(f"update addresses set state = 'queued', reason = null, attempts = 0 where {FAILED_FOR_NOW}")
    passing = [
        FORBIDDEN,
        NOT_SERVED,
        RefusedError.reason,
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
