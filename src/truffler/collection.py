"""The library's one entrance. It wires the parts together and holds no logic of its own.

Parts are imported where they are used, so that a command loads only what it needs.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from truffler import wiring
from truffler.types.arguments import Sources, StrPath, Texts, path_of, sources_of, texts_of
from truffler.types.crawl import CrawlResult, Entry, RefreshResult, Status, Trace, Watcher
from truffler.types.device import Inviter
from truffler.types.document import Document
from truffler.types.plugins import Embedder, FieldCount, PageJudge, UrlFilter
from truffler.types.policy import FieldRules, PolicyChanges
from truffler.types.progress import Progress, silent
from truffler.types.reading import ReadOptions
from truffler.types.results import AddResult, BackupResult, CheckResult, ReadResult, RereadResult
from truffler.types.type_checks import checked, checked_call

if TYPE_CHECKING:
    from truffler.annotate.annotations import Annotations
    from truffler.crawl.backend import Backend
    from truffler.devices.devices import Devices
    from truffler.discovery.bookmarks.bookmarks import Bookmarks
    from truffler.discovery.engines.sites import Sites
    from truffler.discovery.forms.forms import Forms
    from truffler.export.exporter import Exporter
    from truffler.export.report import Reporter
    from truffler.export.viewer import DocumentViewer
    from truffler.organise.classify.classifier import Classifier
    from truffler.organise.cluster.clusters import Clusters
    from truffler.organise.evaluate.evaluator import Evaluator
    from truffler.organise.ontologies import Ontologies
    from truffler.search.searcher import Searcher
    from truffler.services.services import Services
    from truffler.steering.steering import Steering
    from truffler.store.querylog import QueryLog
    from truffler.store.store import Store
    from truffler.types.concept import Ontology
    from truffler.watching.alerts import Alerts
    from truffler.watching.watch import Watch


@checked_call
def read(
    source: StrPath,
    *,
    select: str | None = None,
    between: tuple[str, str] | None = None,
    drop: str | None = None,
    ocr: bool = False,
    contact: str | None = None,
    headers: Texts = (),
    cookies: StrPath | None = None,
) -> ReadResult:
    """The main text of one web address or file. It stores nothing, and needs no collection and no model."""
    from truffler.ingest.read_one import read_one

    options = ReadOptions(select, between, ocr, drop)
    return read_one(sources_of([source])[0], options, contact, texts_of(headers), path_of(cookies))


@checked
class Collection:
    """A folder of documents, with all that is known about them. The first call that writes creates it."""

    @checked_call
    def __init__(self, folder: StrPath = "collection", *, embedder: Embedder | str | None = None) -> None:
        """`embedder` is a plug-in, or its name, whose vectors searches use in place of the model's."""
        self._embedder = embedder
        self.folder = Path(folder).expanduser()
        self._opened: Store | None = None

    def __repr__(self) -> str:
        return f"Collection({str(self.folder)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Releases the database. Everything is already saved, and the collection can still be used afterwards."""
        if self._opened:
            self._opened.database.close()

    def add(
        self,
        *sources: StrPath,
        rows: bool = False,
        select: str | None = None,
        between: tuple[str, str] | None = None,
        drop: str | None = None,
        ocr: bool = False,
        model: str | None = None,
        workers: int | None = None,
        cluster: str | None = None,
        progress: Progress = silent,
    ) -> AddResult:
        """Adds files, folders, zip archives, WARC files, other collections and single web addresses.

        JSON Lines files give a document for each record, and so do other tables with `rows`.
        """
        from truffler.ingest import add_job
        from truffler.workers import event_loop

        store, options = self._open(create=True), ReadOptions(select, between, ocr, drop)
        named, stages = sources_of(sources), wiring.stages()
        self._replace_fallback_model(progress, workers, model)
        pool_for = wiring.backend(workers, cluster).parsing_pool
        work = add_job.add(store, named, stages, pool_for, options, progress, rows=rows, model=model)
        return event_loop.run(work, store.database)

    def crawl(
        self,
        topic: str | None = None,
        *,
        seeds: Sources = (),
        remove_seeds: Sources = (),
        examples: Sources = (),
        unwanted: Texts = (),
        literal: bool | None = None,
        threshold: float | None = None,
        ontology: StrPath | Ontology | None = None,
        sense: str | None = None,
        learn_from: StrPath | None = None,
        policy_file: StrPath | None = None,
        headers: Texts = (),
        cookies: StrPath | None = None,
        judge: PageJudge | str | None = None,
        url_filter: UrlFilter | str | None = None,
        judge_url: str | None = None,
        judge_model: str | None = None,
        judge_calls: int | None = None,
        devices: bool = False,
        devices_only: bool = False,
        listen: str | None = None,
        invite: Inviter | None = None,
        model: str | None = None,
        workers: int | None = None,
        cluster: str | None = None,
        watch: Watcher | None = None,
        progress: Progress = silent,
        **policy: Unpack[PolicyChanges],
    ) -> CrawlResult:
        """Crawls for `topic` until a limit is reached. Called again, it resumes, or goes on with a new budget.

        With no topic it keeps every content page under the seeds, but for those that a `judge` drops.
        A seed is an address or a file of addresses. The keywords of `policy` are the command line's settings, such as
        `max_pages=300, scope="domain"`; they outrank `policy_file`, which outranks what the collection remembers.
        Seeds add to the earlier ones, and `remove_seeds` takes some of those back.
        With `literal`, no word of the topic is read as a lead-in or an exclusion.
        `judge` and `url_filter` are functions of a page and of a URL, or the names of installed ones.
        `judge_url` and `judge_model` name a language model, which is asked about up to `judge_calls` pages.
        `cluster` is the address of a Dask scheduler, whose workers then fetch and read.
        With `devices` it listens for them, on `listen` or else on every network, and hands `invite` the pairing code.
        `devices_only` does the same, and leaves all fetching of pages to them.
        """
        from truffler.crawl import options as brief
        from truffler.crawl import run
        from truffler.crawl.coordinator import RunOptions
        from truffler.plugins.endpoint import Endpoint
        from truffler.plugins.run_plugins import RunPlugins
        from truffler.workers import event_loop

        asked = brief.CrawlOptions(
            topic,
            brief.seed_addresses(sources_of(seeds)),
            brief.example_sources(sources_of(examples)),
            texts_of(unwanted),
            threshold,
            None if ontology is None else self.ontology.read(ontology),
            sense,
            path_of(learn_from),
            (brief.read_policy_file(Path(policy_file).expanduser()) if policy_file else {}) | dict(policy),
            texts_of(headers),
            path_of(cookies),
            model,
            literal=literal,
            remove_seeds=brief.seed_addresses(sources_of(remove_seeds)),
        )
        backend = wiring.backend(workers, cluster, devices, devices_only, listen, invite)
        plugins = RunPlugins.of(judge, url_filter, Endpoint.named(judge_url, judge_model, judge_calls))
        means = RunOptions(wiring.stages(), wiring.url_sources, progress, watch, backend, plugins)
        store = self._open(create=topic is not None or bool(asked.seeds))
        self._replace_fallback_model(progress, workers, model)
        if model in (None, store.model):  # Another one may be named because the stored one cannot be had.
            self._reread_if_due(progress, backend)
        result = event_loop.run(run.crawl(store, asked, means), store.database)
        return replace(result, status=replace(result.status, devices=list(self.devices)))

    def refresh(
        self,
        *,
        due: bool = False,
        turn: bool = False,
        judge: PageJudge | str | None = None,
        url_filter: UrlFilter | str | None = None,
        judge_url: str | None = None,
        judge_model: str | None = None,
        judge_calls: int | None = None,
        headers: Texts = (),
        cookies: StrPath | None = None,
        workers: int | None = None,
        cluster: str | None = None,
        watch: Watcher | None = None,
        progress: Progress = silent,
        **policy: Unpack[PolicyChanges],
    ) -> RefreshResult:
        """Asks for the crawled pages again, or with `due` for those whose turn it is. `policy` holds for this run.

        With `turn` it shares out its budget as `watch` does, and asks the search engine too.
        A language model judges only the pages that are new or changed, and answers all questions that wait.
        """
        from truffler.crawl.coordinator import RunOptions
        from truffler.crawl.refresh import refresh
        from truffler.plugins.endpoint import Endpoint
        from truffler.plugins.run_plugins import RunPlugins
        from truffler.workers import event_loop

        store, backend = self._open(), wiring.backend(workers, cluster)
        plugins = RunPlugins.of(judge, url_filter, Endpoint.named(judge_url, judge_model, judge_calls))
        sources = wiring.turn_sources if turn else wiring.url_sources
        means = RunOptions(wiring.stages(), sources, progress, watch, backend, plugins)
        self._replace_fallback_model(progress, workers)
        self._reread_if_due(progress, backend)
        work = refresh(
            store, policy, means, only_due=due, is_turn=turn, headers=texts_of(headers), cookies=path_of(cookies)
        )
        result = event_loop.run(work, store.database)
        return replace(result, operations=self.services.changes(result.started_at))

    def last_refresh(self) -> RefreshResult | None:
        """What the latest refresh found, even if it was interrupted. None if there was none."""
        from truffler.crawl.refresh_report import refresh_report

        result = refresh_report(self._open().database)
        return result and replace(result, operations=self.services.changes(result.started_at))

    def reread(
        self, *, workers: int | None = None, cluster: str | None = None, progress: Progress = silent
    ) -> RereadResult:
        """Reads every document again from the archive, as this version reads. Marks and annotations stay."""
        from truffler.upkeep.reread import reread
        from truffler.workers import event_loop

        store, pool_for = self._open(), wiring.backend(workers, cluster).parsing_pool
        self._replace_fallback_model(progress, workers)
        return event_loop.run(reread(store, wiring.stages(), pool_for, progress), store.database)

    def fields(
        self,
        fields: FieldRules | None = None,
        *,
        judge_url: str | None = None,
        judge_model: str | None = None,
        judge_calls: int | None = None,
        progress: Progress = silent,
    ) -> list[FieldCount]:
        """Takes named fields out of the stored pages, and counts where each was found. Nothing is fetched.

        `fields` adds CSS selectors or questions by name, and None removes a name. A question needs a language model.
        """
        from truffler.ingest.fields import update_fields
        from truffler.plugins.endpoint import Endpoint
        from truffler.workers import event_loop

        store, endpoint = self._open(), Endpoint.named(judge_url, judge_model, judge_calls)
        event_loop.run(update_fields(store, fields, endpoint, wiring.stages(), progress), store.database)
        return self.status().fields

    def status(self) -> Status:
        from truffler.crawl.inspect.status import status

        return replace(status(self._open()), devices=list(self.devices))

    def why(self, url: str) -> Trace:
        """How an address was reached, and why it was kept, dropped or skipped."""
        from truffler.crawl.inspect.why import why

        return why(self._open(), url)

    def diff(self, name: str | int, *, version: int | None = None) -> str:
        """A unified diff from an older version of a document, by default the last, to the current one."""
        from truffler.upkeep.versions import diff

        return diff(self._open(), name, version)

    def remove(self, *names: str | int, sites: Texts = (), progress: Progress = silent) -> list[int]:
        """Deletes documents, or all those of `sites`, for good. Returns their ids."""
        from truffler.upkeep.remove import remove

        return remove(self._open(), names, texts_of(sites), wiring.stages(), progress)

    def check(self, *, rebuild: bool = False, progress: Progress = silent) -> CheckResult:
        """Verifies all that is stored, mends what it can, and tells what is lost. `rebuild` makes the index anew."""
        from truffler.upkeep.check import check
        from truffler.workers import event_loop

        self.close()
        return event_loop.run(check(self.folder, wiring.stages(), rebuild=rebuild, progress=progress))

    def backup(self, destination: StrPath, *, progress: Progress = silent) -> BackupResult:
        """Copies the collection to a new folder, also during a crawl, and verifies the copy."""
        from truffler.upkeep.backup import backup

        return backup(self._open(), Path(destination).expanduser(), progress)

    def document(self, name: str | int) -> Document:
        """One document, by its address, its file's path or name, its record's id, or its own id."""
        documents = self._open().documents
        return documents.get(documents.find(name))

    def documents(self, *, all: bool = False) -> Iterator[Document]:
        """The kept documents, or with `all` every one that was read, in the order of their arrival."""
        documents = self._open().documents
        return documents.load(documents.ids(kept_only=not all))

    def entries(self, *, all: bool = False, kinds: Texts = ()) -> Iterator[Entry]:
        """The kept documents, or with `all` every one, without their text and the best first. `kinds` narrows them."""
        from truffler.crawl.inspect.harvest import entries

        return entries(self._open(), all=all, kinds=tuple(texts_of(kinds)))

    @cached_property
    def topic(self) -> Steering:
        """See and change the topic, and review and mark documents."""
        from truffler.steering.steering import Steering

        return checked(Steering)(self._open(), wiring.stages(), self._reread_if_due)

    @cached_property
    def search(self) -> Searcher:
        """Call it to search: `collection.search("kiwi")`. Its methods give similar documents, facets and the like."""
        from truffler.search.searcher import Searcher

        return checked(Searcher)(self._open(), self._embedder)

    @cached_property
    def watch(self) -> Watch:
        """Call it for one turn of watching, which gives a digest of what is new. `watch.every("1d")` goes on."""
        from truffler.watching.watch import Watch

        return checked(Watch)(self._open(), self.alerts, self.refresh)

    @cached_property
    def alerts(self) -> Alerts:
        """Iterate over it for the saved searches, whose new matches each digest reports. `alerts.add(…)` saves one."""
        from truffler.watching.alerts import Alerts

        return checked(Alerts)(self._open().database, self.search)

    @cached_property
    def queries(self) -> QueryLog:
        """What has been searched for. The log can be turned off and cleared."""
        from truffler.store.querylog import QueryLog

        return checked(QueryLog)(self._open().folder)

    @cached_property
    def export(self) -> Exporter:
        """Call it to write documents out: `collection.export("birds.csv")`."""
        from truffler.export.exporter import Exporter

        return checked(Exporter)(self._open(), self.search)

    @cached_property
    def show(self) -> DocumentViewer:
        """Call it for a document with its versions and graded passages. `show.original(name)` gives its bytes."""
        from truffler.export.viewer import DocumentViewer

        return checked(DocumentViewer)(self._open())

    @cached_property
    def report(self) -> Reporter:
        """Call it for an HTML page on how the collection was made."""
        from truffler.export.report import Reporter

        return checked(Reporter)(self._open())

    @cached_property
    def annotate(self) -> Annotations:
        """Call it for a document's proposed attributes and its form. `annotate.edit(name, …)` writes."""
        from truffler.annotate.annotations import Annotations

        return checked(Annotations)(self._open())

    @cached_property
    def ontology(self) -> Ontologies:
        """The concepts under which documents are filed."""
        from truffler.organise.ontologies import Ontologies

        return checked(Ontologies)(self._open)

    @cached_property
    def sites(self) -> Sites:
        """Call it for the sites that a search engine knows on a topic, ranked, with the evidence for each."""
        from truffler.discovery.engines.sites import Sites

        return checked(Sites)(self._open)

    @cached_property
    def bookmarks(self) -> Bookmarks:
        """Iterate over it for the bookmarks. `bookmarks.add(file)` imports them."""
        from truffler.discovery.bookmarks.bookmarks import Bookmarks

        return checked(Bookmarks)(self._open, wiring.stages())

    @cached_property
    def forms(self) -> Forms:
        """Which of a site's forms a deep crawl would use, and what its queries have yielded."""
        from truffler.discovery.forms.forms import Forms

        return checked(Forms)(self._open)

    @cached_property
    def classify(self) -> Classifier:
        """Call it to file the documents under concepts. `classify.train(file)` teaches it."""
        from truffler.organise.classify.classifier import Classifier

        return checked(Classifier)(self._open)

    @cached_property
    def clusters(self) -> Clusters:
        """Iterate over it for the clusters. `clusters.make(k)` makes them."""
        from truffler.organise.cluster.clusters import Clusters

        return checked(Clusters)(self._open(), wiring.peer_network)

    @cached_property
    def evaluate(self) -> Evaluator:
        """Call it to measure the collection against labels or marks. `evaluate.search(…)` measures search."""
        from truffler.organise.evaluate.evaluator import Evaluator

        return checked(Evaluator)(self._open(), self.search)

    @cached_property
    def services(self) -> Services:
        """Call it to find the web service that does something. Its methods give the whole catalogue."""
        from truffler.services.services import Services

        return checked(Services)(self._open)

    @cached_property
    def devices(self) -> Devices:
        """Iterate over it for the paired devices. `devices.agent(file)` writes the program that they run."""
        from truffler.devices.devices import Devices

        return checked(Devices)(self._open)

    def _reread_if_due(self, progress: Progress, backend: Backend | None = None) -> None:
        from truffler.upkeep.reread import reread_if_due
        from truffler.workers import event_loop

        store, pool_for = self._open(), (backend or wiring.backend()).parsing_pool
        event_loop.run(reread_if_due(store, wiring.stages(), pool_for, progress), store.database)

    def _replace_fallback_model(self, progress: Progress, workers: int | None, requested: str | None = None) -> None:
        """Before a job that stores documents: a collection that had to do without its model gets it, if it can now."""
        from truffler.ingest.model_choice import has_fallback

        store = self._open()
        store.database.require_writable()
        if requested is None and has_fallback(store):
            from truffler.steering.model_upgrade import replace_fallback

            replace_fallback(store, wiring.stages(), progress, workers)

    def _open(self, create: bool = False) -> Store:
        from truffler.store.store import Store

        if self._opened is None:
            self._opened = Store(self.folder, create=create)
        return self._opened
