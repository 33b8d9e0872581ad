"""`crawl`: from what the user asks for to a finished run."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from truffler.crawl.budget import Budget
from truffler.crawl.coordinator import Coordinator, RunOptions
from truffler.crawl.inspect import harvest
from truffler.crawl.inspect.status import status
from truffler.crawl.options import CrawlOptions, asked_policy, asked_topic, check_without_topic
from truffler.crawl.seeds import remaining_seeds, requeue, save_seeds, seed_problem
from truffler.discovery.added_links import enqueue_links_of_added
from truffler.discovery.bookmarks.seeds import bookmark_seeds, fitting_bookmarks
from truffler.discovery.engines.client import DEFAULT_ENGINE, engine_for
from truffler.discovery.fetch_settings import fetch_settings, networks_opened_by
from truffler.discovery.forms.history import FormHistory
from truffler.discovery.queue import UrlQueue
from truffler.discovery.source import NoStartError
from truffler.frontier.frontier import Frontier
from truffler.frontier.url_filter import folder_of
from truffler.ingest.add import is_url
from truffler.ingest.model_choice import ready_model, settle_model
from truffler.language.models import best_model
from truffler.steering.examples import Examples
from truffler.steering.expansion import expand_topic
from truffler.steering.steering import priors_of
from truffler.steering.topic_edits import announce_reading, save_topic
from truffler.store.concepts import ConceptTable
from truffler.store.runs import crawl_lock
from truffler.store.store import Store
from truffler.store.urls import SETTLED
from truffler.types.crawl import CrawlResult, Stop
from truffler.types.errors import TrufflerError, UsageError
from truffler.types.policy import Policy
from truffler.types.remote import PREFILTERED_VIA
from truffler.types.topic import Topic
from truffler.web import urls
from truffler.web.fetcher import Fetcher
from truffler.web.guard import AddressRefusedError
from truffler.web.polite import PoliteFetcher

log = logging.getLogger(__name__)


async def crawl(store: Store, request: CrawlOptions, options: RunOptions) -> CrawlResult:
    with crawl_lock(store):
        options.plugins.require(store.database.settings.plugins)
        topic = asked_topic(store, request)
        stored = asked_policy(store, request, topic)
        seeds = list(dict.fromkeys([*remaining_seeds(store.database, request.remove_seeds), *request.seeds]))
        given = [*seeds, *filter(is_url, request.examples)]
        policy, words = stored.changed(request.this_run), topic.words if topic else ""
        if topic:
            policy = _with_a_start(store, request, policy, given, listens=options.backend.listens)
        else:
            check_without_topic(request, policy, seeds, listens=options.backend.listens, plugins=options.plugins)
            policy = replace(policy, strategy="breadth") if policy.strategy == "focused" else policy
            _announce_scope(policy, request.seeds or seeds, has_judge=options.plugins.judge is not None)
        priors = priors_of(Store(request.learn_from)) if request.learn_from else None
        engine = policy.search_engine if "search_engine" in {*request.changes, *request.this_run} else None
        opened = networks_opened_by([*request.seeds, *filter(is_url, request.examples)], engine)
        networks = sorted({*store.database.settings.seed_networks, *opened})
        settings = fetch_settings(policy, networks, given, request.headers, request.cookies)
        _download_model(store, request, words, options)
        async with Fetcher(settings) as fetcher:
            web = PoliteFetcher(fetcher, policy.delay)
            earlier = Examples.of(store, topic).without(request.allow)
            examples, prefetched = await earlier.extended(store, request.examples, web)
            seeds = list(dict.fromkeys([*seeds, *prefetched]))
            # All that may still refuse the request is in here, so that a refusal changes nothing.
            with store.database.transaction():
                topic = _save(store, request, topic and replace(topic, examples=examples.texts), examples, priors)
                store.set_policy(stored)
                save_seeds(store.database, seeds)
                store.database.settings.seed_networks = networks
                store.database.settings.asks_default_engine = policy.search_engine != stored.search_engine
                best = fitting_bookmarks(store, topic, policy) if topic else []
                if policy.bookmarks and not (best or given or policy.search_engine or _has_links(store)):
                    raise TrufflerError(f'No bookmark fits "{words}". Try other words, or give --seed.')
            if request.model:
                ready_model(store, options.progress, request.model, words)
            named, bookmarks = [*prefetched, *request.seeds], None
            if topic:
                bookmarks = await bookmark_seeds(store, topic, best, policy, web)
                topic, prefetched = bookmarks.topic, prefetched | bookmarks.at_hand
                with store.database.transaction():
                    store.set_topic(topic)
                    bookmarks.save(store)
            coordinator = Coordinator(store, topic, policy, options, settings)
            async with coordinator.pool:
                frontier, journal = await coordinator.restore(topic)
                budget = Budget(store, "crawl", words, policy, seeds)
                # An example's own page is charged when the crawl takes it as a seed.
                budget.requests += web.requests - len(prefetched)
                if budget.is_resumed:
                    spent = f" ({budget.requests:,} of {budget.limit:,} requests spent)" if budget.limit else ""
                    log.warning("Resuming the interrupted crawl%s.", spent)
                with store.database.transaction():
                    queue = UrlQueue(frontier, journal, store.database, policy)
                    queue.enqueue_seeds(_seeds_to_enqueue(frontier, seeds, named))
                    if bookmarks:
                        bookmarks.enqueue(queue)
                    enqueue_links_of_added(queue, store.database, store.documents, store.archive)
                    requeue(frontier, store.database, policy, is_resumed=budget.is_resumed)
                try:
                    budget.save(stopped := await coordinator.crawl(frontier, journal, budget, fetcher, prefetched))
                except NoStartError:
                    budget.save("no start")
                    raise
    result = _result(store, frontier, budget, request.seeds, stopped)
    if policy.deep and not FormHistory(store.database).endpoints():
        log.warning("--deep has found no search form that it may use. `truffler forms URL` says why for any page.")
    return result


def _announce_scope(policy: Policy, seeds: Sequence[str], *, has_judge: bool) -> None:
    folders = list(dict.fromkeys(map(folder_of, seeds)))
    more = f" and {len(folders) - 3:,} more" if len(folders) > 3 else ""
    where = f"under {', '.join(folders[:3])}{more}" if policy.scope == "path" else f"within --scope {policy.scope}"
    log.warning("With no topic, this collects every page %s%s.", where, " that the judge does not drop" * has_judge)


def _download_model(store: Store, request: CrawlOptions, words: str, options: RunOptions) -> None:
    """A change of model drops the stored vectors, so that waits until the request is accepted."""
    if store.model is None or request.model in (None, store.model):
        ready_model(store, options.progress, request.model, words)
    else:
        best_model(request.model, words)


def _save(
    store: Store, request: CrawlOptions, topic: Topic | None, examples: Examples, priors: str | None
) -> Topic | None:
    """Stores what the request says of the topic, and returns the topic as the ontology widens it."""
    if request.model:
        settle_model(store, request.model, topic.words if topic else "")
    if priors:
        store.database.settings.transfer_priors = priors
    if request.ontology:
        ConceptTable(store.database).save(request.ontology)
    if topic is None:
        return None
    save_topic(store, topic, examples, request.threshold)
    announce_reading(topic)
    return expand_topic(store, topic, request.sense)


def _with_a_start(
    store: Store, request: CrawlOptions, policy: Policy, given: Sequence[str], *, listens: bool
) -> Policy:
    """With nowhere else to start, a crawl asks Wikipedia. That stays out of the policy, so a later --seed ends it."""
    database = store.database
    if policy.search_engine:
        engine_for(policy)  # A missing key fails here, before anything is stored.
    has_start = given or policy.search_engine or policy.bookmarks
    is_open = not has_start and "search_engine" not in request.changes
    asks = is_open and (database.settings.asks_default_engine or not (listens or _has_links(store)))
    if not (has_start or listens or asks or database.value("select 1 from documents")):
        raise UsageError("There is nowhere to start. Give --seed with an address, or a file of addresses.")
    return replace(policy, search_engine=DEFAULT_ENGINE) if asks else policy


def _has_links(store: Store) -> bool:
    documents = store.documents
    has_crawled = store.database.value("select 1 from documents where address not null")
    return bool(has_crawled) or any(d.links and d.via != PREFILTERED_VIA for d in documents.load(documents.ids()))


def _seeds_to_enqueue(frontier: Frontier, seeds: Sequence[str], named: Sequence[str]) -> list[str]:
    """Those just named, and any that were stored by a run which ended before it had enqueued them."""
    ids, again = frontier.find([urls.key(seed) for seed in seeds]).tolist(), set(named)
    return [seed for seed, id in zip(seeds, ids, strict=True) if id < 0 or seed in again]


def _result(store: Store, frontier: Frontier, budget: Budget, seeds: Sequence[str], stopped: Stop) -> CrawlResult:
    problems = [problem for seed in seeds if (problem := seed_problem(frontier, seed))]
    has_read = store.database.value(
        f"select 1 from addresses where {SETTLED} and state = 'read' and visited_at >= ?", budget.started_at
    )
    now = status(store)
    if not has_read and problems and len(problems) == len(seeds):
        others = " No other seed could be read either." if len(seeds) > 1 else ""
        raise TrufflerError(f"{problems[0]}{others} Check the address, or give another with --seed.")
    if not has_read and stopped == "hosts unreachable" and not now.documents:
        host, problem = next(iter(now.unreachable.items()))
        raise TrufflerError(f"{host} cannot be reached: {problem}. Try again later, or give another --seed.")
    if not has_read and not seeds and not now.documents and stopped == "no links left" and (now.skipped or now.failed):
        causes = ", ".join(f"{reason} {number:,}" for reason, number in (now.failed | now.skipped).items())
        remedy = (
            "Pass --allow-private"
            if AddressRefusedError.reason in now.skipped
            else "Check the scope and your connection"
        )
        raise TrufflerError(f"No starting point could be read ({causes}). {remedy}, or give an address with --seed.")
    for problem in problems[:10]:
        log.warning("%s", problem)
    return CrawlResult(
        stopped,
        budget.requests,
        budget.finds(),
        budget.seconds,
        now,
        harvest.sample(store),
        harvest.main_patterns(store),
    )
