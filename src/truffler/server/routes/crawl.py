"""Choosing where to start, crawling, and steering."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from truffler.focus.topic.reading import read_topic
from truffler.plugins.endpoint import operator_endpoint
from truffler.reading.html import check_options
from truffler.reading.html.fields import check_selectors
from truffler.server.access import Body, Editable, Readable, Reader, Server
from truffler.server.addresses import check_engine, web_addresses
from truffler.server.collection_internals import harvest_of, stored_seeds
from truffler.server.crawl_form import CrawlForm, crawl_form
from truffler.server.crawls import Crawl
from truffler.server.job_log import Job
from truffler.server.launching import Launcher, Wait, awaited
from truffler.types.crawl import Find, TopicView, Trace
from truffler.types.document import Document
from truffler.types.errors import UsageError
from truffler.types.plugins import FieldCount
from truffler.types.policy import Policy, Render, Scope, Strategy
from truffler.types.topic import MAX_TOPIC_CHARACTERS, Topic, TopicReading
from truffler.web.urls import parse_user_url

router = APIRouter(prefix="/collections/{name}")

Share = Annotated[float, Field(ge=0, le=1)]


class SiteSearch(Body):
    topic: str | None = None
    limit: Annotated[int, Field(ge=1, le=100)] = 20
    search_engine: str | None = None
    """wikipedia, brave, or an engine's address."""
    queries: list[str] = Field(default_factory=list)
    contact: str | None = None


class Pace(Body):
    """What is left out stays as the collection has it, and null lifts a limit."""

    max_pages: int | str | None = None
    max_time: float | str | None = None
    """Seconds, or a time such as 30m."""
    delay: float | str = Policy().delay


class Refresh(Pace):
    due: bool = False


class PolicyChange(Pace):
    """The settings of `truffler crawl`. What is left out stays as the collection has it, and null lifts a limit."""

    max_depth: int | str | None = None
    max_pages_per_host: int | str | None = None
    max_storage: int | str | None = None
    """Bytes, or a size such as 500MB."""
    scope: Scope = "web"
    strategy: Strategy = "focused"
    include: list[str] = Field(default_factory=list)
    exclude: list[str] = Field(default_factory=list)
    kinds: list[str] = Field(default_factory=lambda: list[str](Policy().kinds))
    keep_only: list[str] = Field(default_factory=list)
    always_keep: list[str] = Field(default_factory=list)
    never_keep: list[str] = Field(default_factory=list)
    timeout: float | str = Policy().timeout
    sitemaps: bool = True
    skip_traps: bool = True
    search_engine: str | None = None
    max_searches: int = Policy().max_searches
    bookmarks: bool = False
    deep: bool = False
    queries: list[str] = Field(default_factory=list)
    services: bool = False
    render: Render = "auto"
    select: str | None = None
    between: tuple[str, str] | None = None
    drop: str | None = None
    fields: dict[str, str | None] = Field(default_factory=dict)
    """Named fields: a CSS selector or a question by name. They add to the earlier ones, and null removes one."""
    ocr: bool = False
    contact: str | None = None


class ModelCalls(Body):
    judge_calls: Annotated[int, Field(ge=0)] | None = None
    """Fewer calls to the server's language model than its operator allows. Only the operator can name a model."""


class FieldChange(ModelCalls):
    fields: dict[str, str | None] = Field(default_factory=dict)
    """A CSS selector or a question by name. They add to the earlier ones, and null removes one."""


class NewCrawl(PolicyChange, ModelCalls):
    topic: str | None = None
    """If the collection has none either, every content page under the seeds is kept."""
    seeds: list[str] = Field(default_factory=list)
    """Web addresses. They add to the earlier ones."""
    remove_seeds: list[str] = Field(default_factory=list)
    """Earlier seeds to take back."""
    examples: list[str] = Field(default_factory=list)
    """Web addresses of pages that are on the topic."""
    unwanted: list[str] = Field(default_factory=list)
    """These and the examples add to the earlier ones."""
    allow: list[str] = Field(default_factory=list)
    """Takes back a veto, an unwanted phrase, or an example by its title or address."""
    literal: bool | None = None
    """Whether to read no word of the topic as a lead-in or an exclusion."""
    threshold: Share | None = None
    sense: str | None = None
    change_topic: bool = False
    """Lets `topic` replace that of a crawled collection, if the crawl is accepted."""


class TopicChange(Body):
    words: str | None = None
    threshold: Share | None = None
    veto: list[str] = Field(default_factory=list)
    unwanted: list[str] = Field(default_factory=list)
    allow: list[str] = Field(default_factory=list)
    """Takes back a veto, an unwanted phrase, or an example by its title or address."""
    literal: bool | None = None
    """Whether to read no word of the topic as a lead-in or an exclusion."""
    sense: str | None = None
    kinds: list[str] | None = None
    """This and the three lists of patterns replace the keep rules of those names. Null leaves one as it is."""
    keep_only: list[str] | None = None
    always_keep: list[str] | None = None
    never_keep: list[str] | None = None


@dataclass(frozen=True, slots=True)
class Harvest:
    sample: list[Find]
    """A few of the crawled pages that are kept, from the best to the worst."""
    patterns: dict[str, int]
    """Their commonest address patterns, as the keep rules take them."""


@router.post("/sites", status_code=202)
async def find_sites(launcher: Launcher, server: Server, search: SiteSearch) -> Job:
    """The job's result is the sites that a search engine knows on the topic, best first."""
    await run_in_threadpool(check_engine, search.search_engine, allow_private=server.settings.allow_private)
    return await launcher.start("sites", **dict(search))


@router.get("/crawl")
def get_crawl(_: Readable, server: Server, name: str) -> Crawl:
    """All that a live view needs, whoever started the crawl."""
    return server.crawls.get(name)


@router.get("/crawl/harvest")
def get_harvest(collection: Readable) -> Harvest:
    """What the crawls keep, at a glance."""
    return Harvest(*harvest_of(collection))


@router.get("/crawl/form")
def get_crawl_form(collection: Editable, server: Server, name: str) -> CrawlForm:
    return crawl_form(collection, server.jobs.job_log, name)


@router.post("/crawl", status_code=202)
def start_crawl(collection: Editable, server: Server, user: Reader, name: str, crawl: NewCrawl) -> Crawl:
    """Starts a crawl. A paused one goes on with these settings, and one that has ended gets a new budget."""
    arguments, allow_private = crawl.model_dump(exclude_unset=True), server.settings.allow_private
    policy = Policy().changed({key: value for key, value in arguments.items() if key in PolicyChange.model_fields})
    check_selectors(policy.selectors)
    check_options(policy.read_options)
    if crawl.topic is not None:
        Topic(crawl.topic)
    elif not crawl.seeds and (status := collection.status()).topic is None and status.state == "never crawled":
        raise UsageError('Say what to look for, such as "coral reefs", or give an address to collect all under it.')
    check_engine(crawl.search_engine, allow_private=allow_private)
    for key in ("seeds", "examples"):
        arguments[key] = web_addresses(arguments.get(key, ()), allow_private=allow_private)
    arguments["remove_seeds"] = [*map(parse_user_url, stored_seeds(collection, crawl.remove_seeds))]
    server.crawls.start(name, user.name, arguments, "crawl")
    return server.crawls.get(name)


@router.post("/refresh", status_code=202)
def start_refresh(_: Editable, server: Server, user: Reader, name: str, refresh: Refresh) -> Crawl:
    """Asks for the crawled pages again. It is watched, paused and stopped as a crawl is."""
    Policy().changed(refresh.model_dump(exclude_unset=True, exclude={"due"}))
    server.crawls.start(name, user.name, refresh.model_dump(exclude_unset=True), "refresh")
    return server.crawls.get(name)


@router.post("/crawl/pause")
def pause_crawl(_: Editable, server: Server, name: str) -> Crawl:
    """It keeps what is left of its budget, and stays paused through a restart."""
    server.crawls.pause(name)
    return server.crawls.get(name)


@router.post("/crawl/resume")
def resume_crawl(_: Editable, server: Server, user: Reader, name: str) -> Crawl:
    server.crawls.resume(name, user.name)
    return server.crawls.get(name)


@router.post("/crawl/stop")
def stop_crawl(_: Editable, server: Server, user: Reader, name: str) -> Crawl:
    """Gives up the rest of its budget. The queue stays for the next crawl."""
    server.crawls.stop(name, user.name)
    return server.crawls.get(name)


@router.get("/why")
def explain_address(collection: Readable, url: str) -> Trace:
    """How an address was reached, and why it was kept, dropped or skipped."""
    return collection.why(parse_user_url(url))


@router.get("/topic")
def get_topic(collection: Readable) -> TopicView:
    """How the topic is understood, and what has been learned."""
    return collection.topic.view()


@router.get("/topic/reading")
def get_reading(_: Readable, words: Annotated[str, Query(max_length=MAX_TOPIC_CHARACTERS)]) -> TopicReading:
    """How these words would be read as a topic."""
    return read_topic(Topic(" ".join(words.split())).words)


@router.post("/reread", status_code=202)
async def reread(_: Editable, server: Server, user: Reader, name: str, wait: Wait = 0) -> Job:
    """Reads the stored documents again from the archive, as after an upgrade. Nothing is fetched."""
    return await awaited(server, await run_in_threadpool(server.crawls.start, name, user.name, {}, "reread"), wait)


@router.patch("/topic", status_code=202)
async def change_topic(
    _: Editable, server: Server, user: Reader, name: str, change: TopicChange, wait: Wait = 0
) -> Job:
    """Changes the topic, and judges what is stored again. Nothing is fetched."""
    if change.words is not None:
        Topic(change.words)  # Starting the job ends a paused crawl, which a refusal must not do.
    Policy().changed(change.model_dump(include=set(PolicyChange.model_fields), exclude_none=True))
    job = await run_in_threadpool(server.crawls.start, name, user.name, dict(change), "topic")
    return await awaited(server, job, wait)


@router.get("/review")
def list_doubtful(collection: Readable, limit: Annotated[int, Query(ge=1, le=50)] = 10) -> list[Document]:
    """The documents on which a mark would teach most."""
    return collection.topic.review(limit)


@router.post("/review", status_code=202)
async def review_by_model(launcher: Launcher, calls: ModelCalls) -> Job:
    """Has the server's language model judge the most doubtful documents. Each then has its `verdict`."""
    if operator_endpoint() is None:
        raise UsageError("This server has no language model. Its operator can name one with --judge-url.")
    return await launcher.start("review", **dict(calls))


@router.get("/fields")
def list_fields(collection: Readable) -> list[FieldCount]:
    """The named fields, and in how many kept documents each was found."""
    return collection.status().fields


@router.patch("/fields", status_code=202)
async def change_fields(launcher: Launcher, change: FieldChange) -> Job:
    """Takes named fields out of the stored pages. The job's result is their counts."""
    check_selectors(Policy().changed({"fields": change.fields}).selectors)
    return await launcher.start("fields", **dict(change))
