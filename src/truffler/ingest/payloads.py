"""Reads a reply or a file, with what its HTTP headers say of it."""

from dataclasses import replace
from email.message import Message
from urllib.parse import unquote, urlsplit

from truffler.reading.reader import read
from truffler.types.errors import UnreadableError
from truffler.types.outcome import Fetched
from truffler.types.reading import Original, Reading, ReadOptions
from truffler.web import content_encoding, link_header, reservations, robots

MAX_BYTES = 200_000_000
"""The largest file, or reply once unpacked, that is read."""


def original_of(payload: Original | Fetched) -> Original:
    """The bytes that the publisher or the user gave, with their name."""
    if isinstance(payload, Original):
        if len(payload.body) > MAX_BYTES:
            raise UnreadableError("too large", f"the limit is {MAX_BYTES // 1_000_000} MB")
        return payload if payload.url.startswith(("http:", "https:")) else replace(payload, url="")
    name = unquote(urlsplit(payload.url).path.rpartition("/")[2])
    if disposition := payload.header("Content-Disposition"):
        message = Message()
        message["Content-Disposition"] = disposition.encode(errors="replace").decode()
        name = message.get_filename() or name
    return Original(
        content_encoding.decode(payload, MAX_BYTES), payload.url, name, payload.header("Content-Type") or ""
    )


def read_payload(
    payload: Original | Fetched, original: Original, options: ReadOptions, *, careful: bool, put_off: bool = False
) -> Reading:
    reading = read(original, options, careful=careful, put_off=put_off)
    if isinstance(payload, Fetched):
        reading.robots |= robots.header_directives(payload.all_headers("X-Robots-Tag"))
        reading.robots |= reservations.in_headers(payload)
        reading.canonical = reading.canonical or link_header.canonical(payload)
        if payload.conversion:
            reading.metadata |= payload.conversion.to_metadata()
    return reading
