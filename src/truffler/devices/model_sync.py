"""Distils the relevance model anew as the crawl learns, and sends it to the devices."""

import asyncio
import hashlib
from collections.abc import Collection
from typing import NoReturn

from truffler.crawl.budget import Budget
from truffler.devices.distil import model_of
from truffler.devices.session import DeviceSession
from truffler.focus.features.extractor import FeatureExtractor
from truffler.store.store import Store

_POLL_SECONDS = 2
_FIRST_RENEWAL = 64


class ModelSync:
    def __init__(self, store: Store, extractor: FeatureExtractor, budget: Budget) -> None:
        self._store = store
        self._extractor = extractor
        self._budget = budget
        self._model = b""
        self.version = ""

    async def renew(self) -> None:
        self._model = await asyncio.to_thread(self._distil)
        self.version = hashlib.sha256(self._model).hexdigest()[:10]

    def offer(self, session: DeviceSession) -> None:
        if session.model != self.version:
            session.model = self.version
            session.send("model", self._model, version=self.version)

    async def keep_fresh(self, sessions: Collection[DeviceSession]) -> NoReturn:
        """A model costs each device some kilobytes, so it is renewed when the evidence has grown fourfold."""
        known = self._evidence()
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            pages, marks = self._evidence()
            if pages >= max(4 * known[0], _FIRST_RENEWAL) or marks != known[1]:
                known = pages, marks
                await self.renew()
                for session in sessions:
                    self.offer(session)

    def _evidence(self) -> tuple[int, int]:
        marks = self._store.database.value("select total(id * (mark + 1)) from documents where mark not null")
        return self._budget.request_number, int(marks)

    def _distil(self) -> bytes:
        try:
            return model_of(self._store, self._extractor)
        finally:
            self._store.database.close()
