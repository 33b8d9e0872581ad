"""Sends the digests that await it. The caller gives the channels, and the collection knows only their names."""

import logging
import time
from collections.abc import Sequence
from typing import Protocol

from truffler.export.redaction import Redactor
from truffler.store.database import Database
from truffler.types.digest import Digest
from truffler.watching.digests import DigestTable
from truffler.watching.wording import Sender

log = logging.getLogger(__name__)

_RETRY_SECONDS = (2.0, 10.0)


class DeliveryError(Exception):
    """A digest has not arrived. The message is stored, so it holds nothing of the channel's address."""

    def __init__(self, reason: str, *, is_transient: bool = False) -> None:
        super().__init__(reason)
        self.is_transient = is_transient


class Channel(Protocol):
    @property
    def name(self) -> str: ...

    def send(self, sender: Sender, digest: Digest) -> None:
        """Raises `DeliveryError` if the digest may not have arrived."""


def deliver(database: Database, sender: Sender, channels: Sequence[Channel]) -> None:
    """At least once: a kill between the sending and its record has the digest sent again, with the same id."""
    table = DigestTable(database)
    with database.lock("delivery"):
        for channel in channels:
            for id in table.unsent(channel.name):
                error = _send(channel, sender, Redactor(database).value(table.get(id)))
                table.note_delivery(id, channel.name, str(error) if error else None)
                if error:
                    log.warning("Digest %s was not sent by %s (%s). It will be tried again.", id, channel.name, error)
                    if error.is_transient:
                        break


def _send(channel: Channel, sender: Sender, digest: Digest) -> DeliveryError | None:
    pauses = iter(_RETRY_SECONDS)
    while True:
        try:
            channel.send(sender, digest)
        except DeliveryError as error:
            if not error.is_transient or (pause := next(pauses, None)) is None:
                return error
            time.sleep(pause)
        else:
            return None
