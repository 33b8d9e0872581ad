"""Takes in devices' files. A file is known by its address and hash, so one that is sent twice is stored once."""

import asyncio
import itertools
import logging
import shutil
from collections import defaultdict
from typing import Any

from truffler.agent.errors import WireError
from truffler.agent.wire import Message
from truffler.crawl.budget import Budget
from truffler.devices.partial_files import MOST_AT_ONCE, PartialFile, address_of, drafts_of
from truffler.devices.session import DeviceSession, Handlers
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
    def __init__(
        self,
        store: Store,
        budget: Budget,
        document_writer: DocumentWriter,
        parser: PageParser,
        pool: WorkerPool,
        desks: Handlers,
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
        desks.answerers |= {"offer": self._offer, "finish": self._finish}
        desks.handlers |= {"bytes": self._part, "gone": self._gone}
        desks.on_leave.append(self._forget)
        self._sweep()

    async def _offer(self, session: DeviceSession, offer: Message) -> dict[str, Any]:
        parcel, parcels = PartialFile.offered(offer, session.name, self._store.folder), self._open[session]
        query = "select id from documents where identity = ? and hash = ?"
        if id := self._database.value(query, parcel.address, parcel.hash):
            with self._database.transaction():
                self._store.documents.mark_seen(id, clock.now())
            parcel.discard()
            return {}
        if len(parcels) >= MOST_AT_ONCE:
            del parcels[min(parcels)]
        parcels[ticket := next(self._tickets)] = parcel
        if not parcel.begin() and (twin := self._twin(session, parcel)):
            parcel.append(twin)
        return {"ticket": ticket, "offset": parcel.begin()}

    def _twin(self, session: DeviceSession, parcel: PartialFile) -> bytes | None:
        """A file that was moved or copied need not travel again. What other devices hold is not this one's business."""
        query = "select id from documents where identity between ?1 || '/' and ?1 || '0' and hash = ?2"
        id = self._database.value(query, f"device://{session.name}", parcel.hash)
        try:
            return warc.unpack(self._store.archive.record(id)).payload.body if id else None
        except TrufflerError:  # Its record is damaged, so it travels after all.
            return None

    async def _part(self, session: DeviceSession, part: Message) -> None:
        self._parcel(session, part).append(part.body)

    async def _finish(self, session: DeviceSession, message: Message) -> dict[str, Any]:
        parcel = self._parcel(session, message)
        del self._open[session][message.count("ticket")]
        answer: dict[str, Any] = {}
        async with self._reading:
            if (body := await asyncio.to_thread(parcel.contents)) is None:
                answer = {"garbled": True}
            else:
                try:
                    original = Original(body, name=parcel.name)
                    await self._shelve(
                        parcel, await self._pool.run(self._parser.take_in, original, parcel.address, None)
                    )
                except UnreadableError as error:
                    log.warning("Not added: %s: %s", parcel.address, error)
                    self._note_gone([parcel.address])
                    answer = {"why": str(error)[:300]}
        parcel.discard()
        return answer

    async def _shelve(self, parcel: PartialFile, parsed: ParsedPage) -> None:
        if not self._budget.has_room_for(parsed):
            # The crawl is about to end. With no answer, the device offers the file again next time.
            await asyncio.Event().wait()
        document_writer, options = self._document_writer, self._parser.options.to_json()
        with document_writer.transaction():
            id = document_writer.find(parcel.address)
            query = "select coalesce(duplicate_of, id) from documents where id = ? and gone_at is null"
            first = self._database.value(query, document_writer.deduplicator.copy_of(parsed))
            if id is None:
                # It is not kept until it has been judged.
                provenance = Provenance(parcel.address, parcel.address, PREFILTERED_VIA, parcel.name)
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
        addresses = [address_of(session.name, path) for path in paths]
        return lambda: self._note_gone(addresses)

    def _note_gone(self, addresses: list[str]) -> None:
        """A copy of such a file, as under its new name, stands for itself from now on."""
        with self._database.transaction():
            for id in filter(None, map(self._document_writer.find, addresses)):
                self._store.documents.mark_gone(id)
                self._store.documents.hand_over_copies(id, None)

    def _parcel(self, session: DeviceSession, message: Message) -> PartialFile:
        if parcel := self._open[session].get(message.count("ticket")):
            return parcel
        raise WireError("a part is not of a file that was offered")

    def _forget(self, session: DeviceSession) -> None:
        self._open.pop(session, None)
        self._sweep()

    def _sweep(self) -> None:
        """A revoked device will never finish its files."""
        for name in self._database.column("select name from devices where token is null"):
            shutil.rmtree(drafts_of(name, self._store.folder), ignore_errors=True)
