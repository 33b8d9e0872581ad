"""Sends one file home. Home says how much of it is there already, so a cut costs only what was under way."""

from __future__ import annotations

import asyncio
import hashlib
import os
from typing import BinaryIO

from ..errors import OfflineError
from ..quotas import DataMeter
from ..uplink import Uplink
from .folder import Folder, FolderEntry, stamp_of

_PART = 16_000  # fits a TLS record
_SPARE = 2000  # of the allowance, for the messages around a part


class ChangedError(Exception):
    """The file is no longer the one that was judged."""


async def send(uplink: Uplink, meter: DataMeter, folder: Folder, entry: FolderEntry) -> str | None:
    """Why home refuses the file, or None once home has committed it."""
    try:
        with folder.open(entry.path) as file:
            digest = await asyncio.to_thread(_digest, file)
            if stamp_of(os.fstat(file.fileno())) != entry.stamp:
                raise ChangedError
            return await _transfer(uplink, meter, file, entry, digest)
    except OfflineError:
        raise
    except OSError as error:
        raise ChangedError from error


async def _transfer(uplink: Uplink, meter: DataMeter, file: BinaryIO, entry: FolderEntry, digest: str) -> str | None:
    reply = await uplink.ask("offer", path=entry.path, size=entry.size, hash=digest)
    if reply.kind == "answer" and "ticket" in reply.fields:
        ticket, offset = reply.count("ticket"), file.seek(reply.count("offset", entry.size))
        connection = uplink.connection
        while offset < entry.size:
            if (room := meter.room - _SPARE) <= 0:
                await asyncio.sleep(1)
            elif part := file.read(int(min(_PART, entry.size - offset, room))):
                uplink.send("bytes", part, ticket=ticket)
                offset += len(part)
            else:
                raise ChangedError
            await uplink.drain()
            # A ticket is good for one connection.
            if uplink.connection != connection:
                raise OfflineError
        reply = await uplink.ask("finish", ticket=ticket)
    if reply.fields.get("garbled"):
        raise ChangedError
    return reply.text("why", 1000) if "why" in reply.fields else None


def _digest(file: BinaryIO) -> str:
    digest = hashlib.sha256()
    while block := file.read(1 << 18):
        digest.update(block)
    return digest.hexdigest()
