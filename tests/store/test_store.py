import gzip
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from truffler import TrufflerError
from truffler.store import warc
from truffler.store.database import FILE_NAME, FORMAT
from truffler.store.store import Store
from truffler.types.outcome import Fetched
from truffler.types.reading import Original


def test_a_newer_format_is_refused(tmp_path):
    Store(tmp_path, create=True).database.execute(f"pragma user_version = {FORMAT + 1}")
    with pytest.raises(TrufflerError, match="Upgrade truffler"):
        Store(tmp_path)


def test_another_programs_database_is_left_alone(tmp_path):
    sqlite3.connect(tmp_path / FILE_NAME).execute("create table other (x)")
    with pytest.raises(TrufflerError, match="not made by truffler"):
        Store(tmp_path, create=True)


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / FILE_NAME).write_text("not a database " * 20)
    with pytest.raises(TrufflerError, match=r"damaged.*truffler check"):
        Store(tmp_path)


def test_an_uncommitted_tail_of_the_archive_is_cut_off(tmp_path):
    store = Store(tmp_path, create=True)
    with store.archive.writer() as writer:
        with writer.transaction():
            writer.append(b"whole")
        with pytest.raises(KeyError), writer.transaction():
            writer.append(b"half")
            raise KeyError
    assert store.archive.path(1).read_bytes() == b"wholehalf"
    with store.archive.writer():
        assert store.archive.path(1).read_bytes() == b"whole"


def test_a_writer_goes_on_at_the_right_place_after_a_full_disk(tmp_path):
    resource = pytest.importorskip("resource")
    store, limits = Store(tmp_path, create=True), resource.getrlimit(resource.RLIMIT_FSIZE)
    with store.archive.writer() as writer:
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000_000, limits[1]))
        try:
            with pytest.raises(TrufflerError, match="room"), writer.transaction():
                writer.append(bytes(10_000_001))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        with writer.transaction():
            place = writer.append(b"whole")
    assert store.archive.read(place) == b"whole"


def test_two_writers_never_share_a_file(tmp_path):
    store = Store(tmp_path, create=True)
    with store.archive.writer() as one, store.archive.writer() as two:
        for writer, record in ((one, b"a"), (two, b"b"), (one, b"c")):
            with writer.transaction():
                writer.append(record)
    assert [store.archive.path(number).read_bytes() for number in (1, 2)] == [b"ac", b"b"]


@given(st.binary(), st.text(st.characters(codec="utf-8")))
def test_a_record_gives_back_the_very_bytes(body, name):
    fetched = Fetched("http://a/b", 200, (("Content-Encoding", "gzip"), ("X-A", "1")), body, rendered=True)
    assert warc.unpack(warc.pack(fetched, fetched.url)).payload == fetched
    file = Original(body, "file:///a", name, "text/plain")
    assert warc.unpack(warc.pack(file, file.url)).payload == file


def test_the_payload_digest_does_not_depend_on_the_headers():
    records = [warc.pack(Fetched("http://a/", 200, (("Date", date),), b"body"), "http://a/") for date in "12"]
    digests = {
        line for record in records for line in gzip.decompress(record).split(b"\r\n") if b"Payload-Digest" in line
    }
    assert digests == {b"WARC-Payload-Digest: sha1:AIED6RLZ4CFGCJBFYDA2C7XEPLOXQO4U"}
