"""Fills in the named fields that stored documents lack, from the archive or by asking a model. Nothing is fetched."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING

from truffler.ingest.parse import PageParser
from truffler.ingest.stages import Stage, StageRunner
from truffler.language.models import NO_MODEL
from truffler.plugins.endpoint import Endpoint
from truffler.plugins.judging import page_of
from truffler.reading.html.fields import check_selectors
from truffler.store.runs import crawl_lock
from truffler.store.store import Store
from truffler.types.errors import TrufflerError
from truffler.types.plugins import FieldValue
from truffler.types.policy import FieldRules
from truffler.types.progress import Progress
from truffler.workers.event_loop import in_batches
from truffler.workers.pool import ProcessPool, WorkerPool

if TYPE_CHECKING:
    from truffler.plugins.chat import ChatClient

log = logging.getLogger(__name__)


async def update_fields(
    store: Store, changes: FieldRules | None, endpoint: Endpoint | None, stages: Sequence[Stage], progress: Progress
) -> None:
    """`Collection.fields`: stores the changed rules, and applies all rules to the documents that wait for them."""
    before = store.documents.position()
    if changes:
        with crawl_lock(store):
            policy = store.policy.changed({"fields": changes})
            check_selectors(policy.selectors)
            store.set_policy(policy)
    parser = PageParser(NO_MODEL)
    async with ProcessPool.of(parser, None) as pool:
        await apply_selectors(store, parser, pool, progress)
    chat = None
    if endpoint:
        from truffler.plugins.chat import ChatClient

        async with ChatClient(endpoint, store.policy.timeout) as chat:
            await ask_questions(store, chat, progress)
    if store.documents.position() > before:
        await StageRunner(store, stages).run()
    if chat:
        chat.require_an_answer("the questions still wait")


async def apply_selectors(store: Store, parser: PageParser, pool: WorkerPool, progress: Progress) -> None:
    async def read(id: int, rules: Mapping[str, str]) -> tuple[int, str, dict[str, FieldValue]]:
        hash = store.database.value("select hash from documents where id = ?", id)
        try:
            return id, hash, await pool.run(parser.read_fields, store.archive.record(id), rules)
        except TrufflerError as error:
            log.warning("Document #%d gets no fields (%s).", id, error)
            return id, hash, {name: FieldValue(rule) for name, rule in rules.items()}

    waiting, done = store.documents.lacking_fields(store.policy.selectors), 0
    async with aclosing(in_batches((read(*item) for item in waiting.items()), ahead=8 * pool.size)) as batches:
        async for batch in batches:
            with store.database.transaction():
                for result in batch:
                    store.documents.set_fields(*result)
            done += len(batch)
            progress("Reading fields", done, len(waiting))


async def ask_questions(store: Store, chat: "ChatClient", progress: Progress) -> None:
    """One call for each kept document, the best first."""
    from truffler.plugins.language_model import answers

    waiting = store.documents.lacking_fields(store.policy.questions)
    total = min(len(waiting), chat.calls_left)
    for done, document in enumerate(store.documents.load(list(waiting))):
        if not chat.calls_left:
            break
        progress("Asking for fields", done, total)
        found = await answers(chat, page_of(document.public_url, document), waiting[document.id])
        store.documents.set_fields(document.id, document.hash, found)
