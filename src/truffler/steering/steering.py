"""Lets the user see how the topic is understood, and correct it. Nothing here fetches."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from truffler.focus.topic.reading import reading_of
from truffler.ingest.model_choice import settle_model
from truffler.ingest.scoring import extractor_of
from truffler.ingest.stages import Stage
from truffler.language.models import best_model
from truffler.plugins.endpoint import Endpoint
from truffler.plugins.run_plugins import RunPlugins
from truffler.reading.url_lists import read_urls
from truffler.steering.examples import Examples, title_of
from truffler.steering.expansion import expand_topic
from truffler.steering.final_scores import score_again
from truffler.steering.journal import FocusJournal
from truffler.steering.rescore import needs_rescore
from truffler.steering.topic_edits import check_threshold, edited, is_other, reworded, save_topic, topic_to_change
from truffler.steering.verdicts import ModelReview, adopt, most_doubtful, require_a_verdict
from truffler.store.database import AMONG
from truffler.store.document_reader import AmbiguousNameError
from truffler.store.runs import CrawlRunningError, crawl_lock
from truffler.store.store import Store
from truffler.store.urls import BulkUrlLookup
from truffler.types.arguments import require_at_least, texts_of
from truffler.types.crawl import TopicView
from truffler.types.document import Document
from truffler.types.errors import TrufflerError
from truffler.types.plugins import PageJudge
from truffler.types.progress import Progress, silent
from truffler.types.results import MarkResult, Problem
from truffler.types.topic import Topic
from truffler.workers import event_loop


class Steering:
    """`collection.topic`: shows and changes the topic, and takes the user's marks on documents."""

    def __init__(
        self, store: Store, stages: Sequence[Stage], reread_if_due: Callable[[Progress], None] | None = None
    ) -> None:
        self._reread_if_due = reread_if_due
        self._store = store
        self._database = store.database
        self._stages = stages

    def view(self) -> TopicView:
        """How the topic is understood, and what has been learned."""
        topic, focus = _topic_of(self._store), self._journal().focus
        summary, reading = focus.summary(), reading_of(topic)
        sites = self._database.execute(
            "select name, sum(kept), count(*) from documents d join addresses a on a.id = d.address "
            "join hosts h on h.id = host where gone_at is null group by host "
            "having sum(kept) order by 2 desc, 3 limit 10"
        )
        return TopicView(
            words=topic.words,
            threshold=focus.threshold,
            examples=[title_of(example) for example in topic.examples],
            unwanted=list(topic.unwanted),
            vetoed=list(topic.vetoed),
            widened=list(summary.words),
            contrast=list(summary.contrast),
            concepts=self._database.column(
                f"select distinct label from concept_ancestors where ancestor {AMONG}",
                json.dumps(self._database.settings.topic_concepts),
            ),
            telling_words=dict(summary.telling_words),
            telling_addresses=dict(summary.telling_addresses),
            rich_sites=[tuple(row) for row in sites],
            marks=self._database.value("select count(mark) from documents"),
            wanted=reading.wanted,
            kind=reading.kind,
            excluded=list(reading.excluded),
            literal=topic.literal,
        )

    def change(
        self,
        words: str | None = None,
        *,
        threshold: float | None = None,
        veto: Sequence[str] | str = (),
        unwanted: Sequence[str] | str = (),
        allow: Sequence[str] | str = (),
        literal: bool | None = None,
        kinds: Sequence[str] | str | None = None,
        keep_only: Sequence[str] | str | None = None,
        always_keep: Sequence[str] | str | None = None,
        never_keep: Sequence[str] | str | None = None,
        sense: str | None = None,
        model: str | None = None,
        judge: PageJudge | str | None = None,
        progress: Progress = silent,
    ) -> None:
        """Changes the topic, and scores what is stored again. `allow` takes back a veto, phrase or example.

        With `literal`, every word of the topic says what is wanted, and none is read as a lead-in or an exclusion.
        `kinds` and the three lists of patterns replace the policy's keep rules of those names.
        `judge` is a plug-in that sees every stored page, and "none" takes back its verdicts and a language model's.
        """
        rules = {"kinds": kinds, "keep_only": keep_only, "always_keep": always_keep, "never_keep": never_keep}
        check_threshold(threshold)
        plugins = RunPlugins.of(judge)
        veto, unwanted, allow = map(texts_of, (veto, unwanted, allow))
        # Another model may be named because the stored one cannot be had.
        if self._reread_if_due and model in (None, self._store.model):
            self._reread_if_due(progress)
        with crawl_lock(self._store):
            policy = self._store.policy.changed({name: rule for name, rule in rules.items() if rule is not None})
            if not (self._store.topic or veto or unwanted or allow) and {words, threshold, literal, sense} == {None}:
                if model:
                    settle_model(self._store, model)
                self._store.set_policy(policy)
                self._judge_again(plugins, progress)
                return
            old = topic_to_change(self._store) or (None if words is not None else _topic_of(self._store))
            topic = old if old and not is_other(old, words) else reworded(old, words or "")
            examples = Examples.of(self._store, topic).without(allow)
            topic = replace(topic, examples=examples.texts)
            topic = edited(topic, veto=veto, unwanted=unwanted, allow=allow, literal=literal)
            if self._store.model is None or model in (None, self._store.model):
                settle_model(self._store, model, topic.words)
            else:
                best_model(model, topic.words)  # A download must not hold the database.
            with self._database.transaction():
                if model:
                    settle_model(self._store, model, topic.words)
                if policy != self._store.policy:
                    self._store.set_policy(policy)
                save_topic(self._store, topic, examples, threshold)
                expand_topic(self._store, topic, sense)
            self._judge_again(plugins, progress)

    def _judge_again(self, plugins: RunPlugins, progress: Progress) -> None:
        event_loop.run(adopt(self._store, plugins, progress), self._database)
        self._rescore(progress)
        if plugins.judge:
            require_a_verdict(self._store, plugins.judge)

    def review(
        self,
        limit: int = 10,
        *,
        judge_url: str | None = None,
        judge_model: str | None = None,
        judge_calls: int | None = None,
        progress: Progress = silent,
    ) -> list[Document]:
        """The unmarked documents whose marks would improve the classifier most (active learning).

        With `judge_url` and `judge_model`, that language model is asked about up to `judge_calls` of them instead,
        all is scored again, and those that it judged are returned.
        """
        require_at_least(0, limit=limit)
        if endpoint := Endpoint.named(judge_url, judge_model, judge_calls):
            ids = self._ask_model(endpoint, progress)
        else:
            ids = most_doubtful(self._store, self._journal().focus, limit)
        return list(self._store.documents.load(ids))

    def mark(
        self,
        *names: str | int | PathLike[str],
        keep: bool | None,
        column: str | None = None,
        progress: Progress = silent,
    ) -> MarkResult:
        """Keeps or drops documents for good, or with None takes that back. A name may be a file of URLs."""
        documents, result = self._store.documents, MarkResult()
        addresses, has_uncrawled = BulkUrlLookup(self._database), False
        with self._database.transaction():
            for name in self._listed(names, column):
                try:
                    id = documents.find(name, addresses)
                except AmbiguousNameError as error:
                    remedy = f"name one by its id: {error.choices}"
                    result.problems.append(Problem(str(name), f"names {len(error.ids)} documents", remedy))
                    continue
                except TrufflerError:
                    result.problems.append(Problem(str(name), "not a document here", "`truffler why` tells more"))
                    continue
                documents.set_mark(id, keep)
                if (address := self._database.value("select address from documents where id = ?", id)) is not None:
                    self._store.journal.add_mark(address, keep)
                else:
                    has_uncrawled = True
                result.marked.append(id)
            if has_uncrawled:
                self._store.documents.forget_uncrawled_scores()
        waits = self._database.value("select 1 from documents where kept and not finished")
        if result.marked and (self._store.topic or waits):
            # A running crawl takes the marks from the journal by itself.
            with suppress(CrawlRunningError), crawl_lock(self._store):
                self._rescore(progress)
        return result

    def _ask_model(self, endpoint: Endpoint, progress: Progress) -> list[int]:
        from truffler.plugins.chat import ChatClient

        self._database.require_writable()
        journal, chat = self._journal(), ChatClient(endpoint, self._store.policy.timeout)

        async def ask() -> list[int]:
            async with chat:
                return await ModelReview(self._store, journal, chat, endpoint.calls).run(progress)

        try:
            judged = event_loop.run(ask(), self._database)
        finally:
            # A running crawl takes the verdicts up by itself when it ends.
            with suppress(CrawlRunningError), crawl_lock(self._store):
                self._rescore(progress)
        chat.require_an_answer("no page was reviewed")
        return judged

    def _listed(self, names: Iterable[str | int | PathLike[str]], column: str | None) -> Iterable[str | int]:
        for name in names:
            if isinstance(name, int):
                yield name
            elif "://" not in str(name) and Path(name).is_file() and not self._is_document(Path(name)):
                yield from read_urls(Path(name), column)
            else:
                yield str(name)

    def _is_document(self, path: Path) -> bool:
        return bool(self._database.value("select 1 from documents where url = ?", path.resolve().as_uri()))

    def _journal(self) -> FocusJournal:
        if self._store.topic and needs_rescore(self._store):
            with crawl_lock(self._store):
                self._rescore(silent)
        return FocusJournal(self._store, extractor_of(self._store, _topic_of(self._store)))

    def _rescore(self, progress: Progress) -> None:
        store = self._store
        work = score_again(store, store.topic, store.policy, self._stages, progress)
        event_loop.run(work, store.database)


def priors_of(store: Store) -> str:
    """The link-scoring priors that a collection's crawls have learned, as JSON, for another to start from."""
    return FocusJournal(store, extractor_of(store, _topic_of(store))).focus.priors().to_json()


def _topic_of(store: Store) -> Topic:
    if topic := store.topic:
        return topic
    raise TrufflerError(f'{store.folder} has no topic yet. Give it one with: truffler topic "WORDS" -c {store.folder}')
