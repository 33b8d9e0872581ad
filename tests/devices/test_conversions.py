"""What the first release stored of a page that came as text."""

import gzip

from truffler.ingest.parse import PageParser
from truffler.store import warc
from truffler.types.remote import Conversion

PAGE = b"<title>Owls</title><p>Owls hunt at night."
RECORD = (
    b"WARC/1.1\r\nWARC-Type: conversion\r\nWARC-Target-URI: http://example.org/\r\nWARC-Date: 2025-01-01T00:00:00Z\r\n"
    b"Truffler-Device: phone\r\nTruffler-Original-Digest: 0123456789ab\r\n"
    b"Content-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n\r\n%s\r\n\r\n" % (len(PAGE), PAGE)
)


def test_a_conversion_record_keeps_its_stored_spellings():
    page = warc.unpack(gzip.compress(RECORD)).payload
    assert (page.body, page.conversion) == (PAGE, Conversion("phone", "0123456789ab"))
    assert warc.unpack(warc.pack(page, page.url)).payload == page
    metadata = PageParser("none").read(page).metadata
    assert metadata["device_excerpt"] == {"device": "phone", "digest": "0123456789ab"}
    assert Conversion.from_metadata(metadata) == page.conversion
