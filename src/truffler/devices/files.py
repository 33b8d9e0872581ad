"""Receives devices' files. A file is known by its URL and hash, so one that is sent twice is stored once."""

import asyncio
import itertools
import logging
import shutil
from collections import defaultdict
from typing import Any

from truffler.agent.errors import WireError
from truffler.agent.wire import Message
from truffler.crawl.budget import Budget
from truffler.devices.partial_files import MOST_AT_ONCE, PartialFile, device_url, drafts_folder
from truffler.devices.session import DeviceSession, Routes
from truffler.ingest.document_writer import DocumentWriter, Provenance
from truffler.ingest.parse import PageParser, ParsedPage
from truffler.store import warc
from truffler.store.store import Store
from truffler.types import clock
from truffler.types.errors import TrufflerError, UnreadableError
from truffler.types.job import Commit
from truffler.types.reading import Original
from truffler.types.remote import PREFILTERED_VIA
from truffler.workers.pool import WorkerPool

log = logging.getLogger(__name__)


class FileReceiver:
    """Handles resumable uploads: an offer, the bytes in parts, and a finish, at which the file is parsed and stored."""

    def __init__(
        self,
        store: Store,
        budget: Budget,
        document_writer: DocumentWriter,
        parser: PageParser,
        pool: WorkerPool,
        routes: Routes,
    ) -> None:
        self._budget = budget
        self._store = store
        self._database = store.database
        self._document_writer = document_writer
        self._parser = parser
        self._pool = pool
        self._open: defaultdict[DeviceSession, dict[int, PartialFile]] = defaultdict(dict)
        self._tickets = itertools.count()
        self._reading = asyncio.Semaphore(2 * pool.size)
        routes.rpc_handlers |= {"offer": self._offer, "finish": self._finish}
        routes.handlers |= {"bytes": self._part, "gone": self._gone}
        routes.on_leave.append(self._forget)
        self._delete_revoked_drafts()

    async def _offer(self, session: DeviceSession, offer: Message) -> dict[str, Any]:
        upload, uploads = PartialFile.offered(offer, session.name, self._store.folder), self._open[session]
        query = "select id from documents where identity = ? and hash = ?"
        if id := self._database.value(query, upload.url, upload.hash):
            with self._database.transaction():
                self._store.documents.mark_seen(id, clock.now())
            upload.discard()
            return {}
        if len(uploads) >= MOST_AT_ONCE:
            del uploads[min(uploads)]
        uploads[ticket := next(self._tickets)] = upload
        if not upload.begin() and (copy := self._stored_copy(session, upload)):
            upload.append(copy)
        return {"ticket": ticket, "offset": upload.begin()}

    def _stored_copy(self, session: DeviceSession, upload: PartialFile) -> bytes | None:
        """The same bytes under another path of this device, so that a moved file is not sent again.

        Other devices' files are not looked at, or a device could probe them by hash.
        """
        query = "select id from documents where identity between ?1 || '/' and ?1 || '0' and hash = ?2"
        id = self._database.value(query, f"device://{session.name}", upload.hash)
        try:
            return warc.unpack(self._store.archive.record(id)).payload.body if id else None
        except TrufflerError:  # Its record is damaged, so it travels after all.
            return None

    async def _part(self, session: DeviceSession, part: Message) -> None:
        self._upload(session, part).append(part.body)

    async def _finish(self, session: DeviceSession, message: Message) -> dict[str, Any]:
        upload = self._upload(session, message)
        del self._open[session][message.count("ticket")]
        answer: dict[str, Any] = {}
        async with self._reading:
            if (body := await asyncio.to_thread(upload.contents)) is None:
                answer = {"garbled": True}
            else:
                try:
                    original = Original(body, name=upload.name)
                    await self._store_file(
                        upload, await self._pool.run(self._parser.take_in, original, upload.url, None)
                    )
                except UnreadableError as error:
                    log.warning("Not added: %s: %s", upload.url, error)
                    self._note_gone([upload.url])
                    answer = {"why": str(error)[:300]}
        upload.discard()
        return answer

    async def _store_file(self, upload: PartialFile, parsed: ParsedPage) -> None:
        if not self._budget.has_room_for(parsed):
            # The crawl is about to end. With no answer, the device offers the file again next time.
            await asyncio.Event().wait()
        document_writer, options = self._document_writer, self._parser.options.to_json()
        with document_writer.transaction():
            id = self._store.documents.with_identity(upload.url)
            query = "select coalesce(duplicate_of, id) from documents where id = ? and gone_at is null"
            first = self._database.value(query, document_writer.deduplicator.copy_of(parsed))
            if id is None:
                # It is not kept until it has been judged.
                provenance = Provenance(upload.url, upload.url, PREFILTERED_VIA, upload.name)
                document_writer.create(parsed, provenance, duplicate_of=first, options=options, passes=False)
            elif document_writer.renew(id, parsed, options=options) == "changed":
                documents = self._store.documents
                documents.hand_over_copies(id, None)
                documents.set_duplicate_of(id, first)
                documents.set_vouched(id, False)
                documents.forget_uncrawled_score(id)

    async def _gone(self, session: DeviceSession, message: Message) -> Commit:
        if not isinstance(paths := message.fields.get("paths"), list) or len(paths) > 1000:
            raise WireError("a batch is too large or malformed")
        urls = [device_url(session.name, path) for path in paths]
        return lambda: self._note_gone(urls)

    def _note_gone(self, urls: list[str]) -> None:
        """Marks files as gone. A duplicate of one, such as the same file renamed, becomes an original."""
        with self._database.transaction():
            for id in filter(None, map(self._store.documents.with_identity, urls)):
                self._store.documents.mark_gone(id)
                self._store.documents.hand_over_copies(id, None)

    def _upload(self, session: DeviceSession, message: Message) -> PartialFile:
        if upload := self._open[session].get(message.count("ticket")):
            return upload
        raise WireError("a part is not of a file that was offered")

    def _forget(self, session: DeviceSession) -> None:
        self._open.pop(session, None)
        self._delete_revoked_drafts()

    def _delete_revoked_drafts(self) -> None:
        """A revoked device will never finish its files."""
        for name in self._database.column("select name from devices where token is null"):
            shutil.rmtree(drafts_folder(name, self._store.folder), ignore_errors=True)
