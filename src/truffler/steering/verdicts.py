"""Gets verdicts on stored pages: a plug-in's on all of them, and a language model's on those that would teach most."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from truffler.focus.focus import Focus
from truffler.ingest.fields import ask_questions
from truffler.plugins.endpoint import Endpoint
from truffler.plugins.judging import page_of, verdict_on
from truffler.plugins.loading import Plugin, without_message
from truffler.plugins.run_plugins import RunPlugins
from truffler.steering.journal import CrawlJournal, FocusJournal
from truffler.store.database import AMONG
from truffler.store.document_reader import LANGUAGE_MODEL
from truffler.store.store import Store
from truffler.types.errors import TrufflerError, UnreadableError
from truffler.types.plugins import PLUGIN_FAILED, PageJudge, Verdict
from truffler.types.progress import Progress

if TYPE_CHECKING:
    from truffler.plugins.chat import ChatClient

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.05
_OPEN = f"mark is null and ruling is null and not added and gone_at is null and changed_at >= ? and id not {AMONG}"
_FAILED = f"score is null and reason like '{PLUGIN_FAILED}: %'"
# The share of a language model's calls that steer a crawl. The others wait until all pages can be chosen from.
_CALLS_WHILE_FETCHING = 0.5


def most_doubtful(
    store: Store, focus: Focus, limit: int, passed_over: Collection[int] = (), since: str = ""
) -> list[int]:
    """The documents whose marks would improve the classifier most (active learning), the best first.

    With `since`, only those that have come or changed from that moment on.
    """
    database, closed = store.database, json.dumps([*passed_over, *store.documents.verdicts()])
    pages = database.column(f"select address from documents where address not null and {_OPEN}", since, closed)
    query = "select id from documents where address = ?"
    ids = [database.value(query, page) for page in focus.most_informative(limit, pages)]
    ids += database.column(
        f"select id from documents where address is null and score not null and {_OPEN} "
        "order by abs(score - ?) limit ?",
        *(since, closed, focus.threshold, limit),
    )
    return ids[:limit]


async def adopt(store: Store, plugins: RunPlugins, progress: Progress) -> None:
    """Records the plug-ins' names, and has the judge see the stored pages.

    An installed judge sees each page once. A function may have changed under its name, so it sees them all again.
    """
    settings, judge = store.database.settings, plugins.judge
    with store.database.transaction():
        old, dropped = settings.plugins, {*plugins.taken_back}
        if "judge" in dropped or (judge and not (judge.is_installed and judge.name == old.get("judge"))):
            store.documents.forget_plugin_verdicts()
        silenced = {LANGUAGE_MODEL} if "judge" in dropped else set()
        settings.plugins = {kind: name for kind, name in old.items() if kind not in dropped | silenced} | plugins.names
    if judge:
        await _judge_stored(store, judge, progress)


async def _judge_stored(store: Store, judge: Plugin[PageJudge], progress: Progress) -> None:
    ids = store.database.column(
        "select id from documents where not added "
        f"and id not in (select document from verdicts where wanted = '' and not ({_FAILED}))"
    )
    failures = []
    for done, document in enumerate(store.documents.load(ids), 1):
        try:
            store.documents.set_verdict(document.id, await verdict_on(page_of(document.url, document), judge))
        except UnreadableError as error:
            failures.append(f"{document.url}, where {error.detail}")
            # It counts as an abstention, which `why` explains and the next run asks about again.
            reason = f"{PLUGIN_FAILED}: {without_message(error.detail)}"
            store.documents.set_verdict(document.id, Verdict(judge.name, None, reason))
        progress("Judging", done, len(ids))
    if failures:
        log.warning("Stored pages that got no verdict: %s. The first is %s", f"{len(failures):,}", failures[0])


def require_a_verdict(store: Store, judge: Plugin[PageJudge]) -> None:
    """For a command that exists to have the stored pages judged: it fails if the judge has failed on them all."""
    if store.database.value(f"select min({_FAILED}) from verdicts where wanted = ''"):
        raise TrufflerError(f"No page got a verdict, since {judge} failed on each. Mend it, or give --judge none.")


class ModelCalls:
    """Shares one run's calls to a language model between verdicts and the questions of named fields."""

    def __init__(
        self, store: Store, endpoint: Endpoint | None, spent: int, on_call: Callable[[], None], progress: Progress
    ) -> None:
        """`spent` counts the calls that the run made before it was interrupted. With no endpoint, nothing is asked."""
        self._store = store
        self._progress = progress
        self._chat = None
        if endpoint:
            from truffler.plugins.chat import ChatClient

            left = replace(endpoint, calls=max(endpoint.calls - spent, 0))
            self._chat = ChatClient(left, store.policy.timeout, on_call)
            self._for_verdicts = endpoint.calls // (2 if store.policy.questions else 1) - spent

    async def aclose(self) -> None:
        if self._chat:
            await self._chat.aclose()

    @asynccontextmanager
    async def verdicts(self, journal: CrawlJournal, share_done: Callable[[], float], since: str) -> AsyncIterator[None]:
        """Asks while the block fetches, and spends the other calls when it has ended.

        A refresh gives `since`. It asks only about the pages that are new or changed since then, and only at the end.
        """
        if not (self._chat and isinstance(journal, FocusJournal)):
            yield
            return
        review, ended = ModelReview(self._store, journal, self._chat, self._for_verdicts, since), asyncio.Event()
        early = 0 if since else _CALLS_WHILE_FETCHING
        running = asyncio.create_task(review.run(self._progress, lambda: 1 if ended.is_set() else early * share_done()))
        try:
            yield
            ended.set()
            await running
        finally:
            running.cancel()
            await asyncio.wait([running])

    async def questions(self) -> bool:
        """Spends the calls that are left on the named fields. False if there is nothing to spend or to ask."""
        if not (self._chat and self._chat.calls_left and self._store.policy.questions):
            return False
        await ask_questions(self._store, self._chat, self._progress)
        return True


class ModelReview:
    """Asks a language model about the most doubtful page, lets the focus learn from its verdict, and repeats."""

    def __init__(self, store: Store, journal: FocusJournal, chat: "ChatClient", calls: int, since: str = "") -> None:
        """It spends `calls` of the client's at most, on the pages that have come or changed from `since` on."""
        from truffler.plugins.language_model import LanguageModelJudge

        self._store = store
        self._journal = journal
        self._chat = chat
        self._calls = calls
        self._since = since
        self._wanted = store.documents.wanted()
        self._judge = Plugin[PageJudge]("judge", chat.endpoint.model, LanguageModelJudge(chat, self._wanted))
        self._unanswered: list[int] = []
        self._judged: list[int] = []

    async def run(self, progress: Progress, share_done: Callable[[], float] = lambda: 1.0) -> list[int]:
        """Spends the calls, but never a larger share of them than `share_done`. Returns the judged documents."""
        chat = self._chat
        self._take_up_earlier_verdicts()
        while chat.calls_left and chat.calls < self._calls:
            is_over = (share := share_done()) >= 1
            if is_over:
                progress("Asking the model", chat.calls, self._calls)
            if not (chat.calls + 1 <= share * self._calls and await self._ask()):
                if is_over:
                    break
                await asyncio.sleep(_POLL_SECONDS)
        return self._judged

    def _take_up_earlier_verdicts(self) -> None:
        """One model's verdicts count at a time. One that has none yet takes over only once it has answered."""
        query = "select 1 from verdicts where judge = ? and wanted = ?"
        if self._store.database.value(query, self._judge.name, self._wanted):
            self._follow_model()

    async def _ask(self) -> bool:
        """False if there is no page to ask about."""
        ids = most_doubtful(self._store, self._journal.focus, 1, self._unanswered, self._since)
        for document in self._store.documents.load(ids):
            verdict = await verdict_on(page_of(document.public_url, document), self._judge)
            if verdict.score is None:
                self._unanswered.append(document.id)
            else:
                self._store.documents.set_verdict(document.id, verdict, self._wanted)
                self._judged.append(document.id)
                self._follow_model()
        return bool(ids)

    def _follow_model(self) -> None:
        with self._store.database.transaction():
            self._store.database.settings.plugins |= {LANGUAGE_MODEL: self._judge.name}
            self._store.documents.forget_uncrawled_scores()
        self._journal.follow_verdicts()
