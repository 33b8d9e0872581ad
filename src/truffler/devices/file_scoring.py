"""Scores the files that devices have sent with the full classifier, while the crawl runs."""

import asyncio
import json
import logging
from typing import NoReturn

from truffler.ingest.parse import PageParser
from truffler.ingest.scoring import UncrawledScorer
from truffler.language.encoder import load_encoder
from truffler.services.fit import fits
from truffler.store.store import Store
from truffler.types.progress import silent
from truffler.types.remote import PREFILTERED_VIA
from truffler.types.service import ServiceDescription, from_json
from truffler.workers.pool import WorkerPool

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 1
_LOG_EVERY = 5
_UNSCORED = f"from documents where address is null and score is null and via = '{PREFILTERED_VIA}'"


class FileScorer:
    def __init__(self, store: Store, parser: PageParser, pool: WorkerPool) -> None:
        self._store = store
        self._database = store.database
        self._parser = parser
        self._scorer = UncrawledScorer(store, parser, pool)
        self._position = -1
        self._has_begun = False

    async def keep_up(self) -> NoReturn:
        told = self._counts()
        while True:
            for _ in range(_LOG_EVERY):
                await asyncio.sleep(_PAUSE_SECONDS)
                await self.catch_up()
            if told != (told := self._counts()):
                log.warning("Files from devices: %d stored, %d kept.", *told)

    def _counts(self) -> tuple[int, ...]:
        query = "select count(*), total(kept) from documents where via = ? and gone_at is null"
        return tuple(map(int, self._database.execute(query, PREFILTERED_VIA).fetchone()))

    async def catch_up(self) -> None:
        position = self._store.documents.position()
        if position != self._position and (ids := self._database.column(f"select id {_UNSCORED}")):
            await self._vouch(ids)
            # A file is scored together with all the others, so its score does not depend on when it came.
            everyone = "select id from documents where via = ? and gone_at is null"
            earlier = [] if self._has_begun else self._database.column(everyone, PREFILTERED_VIA)
            await self._scorer.score(sorted({*earlier, *ids}), silent)
            self._has_begun = True
        self._position = position

    async def _vouch(self, ids: list[int]) -> None:
        """Descriptions of services are kept by their fit to the topic, unless the user has set a threshold."""
        topic = self._parser.topic
        query = "select json_extract(metadata, '$.services') from bodies where document = ?"
        if topic is None or self._database.settings.threshold is not None:
            return
        for id in ids:
            services = [
                from_json(ServiceDescription, stated) for stated in json.loads(self._database.value(query, id) or "[]")
            ]
            if not services:
                continue
            if await asyncio.to_thread(fits, services, topic, load_encoder(self._parser.model)):
                self._store.documents.set_vouched(id, True)
