"""Whatever is done to a file that users bring, it is read, or refused with a message."""

import gzip
import io
import random

import pytest

from tests.files import open_document, zipped
from truffler import TrufflerError
from truffler.crawl.options import read_policy_file
from truffler.ontology.loading import load_ontology
from truffler.organise.classify.examples import read_records
from truffler.organise.evaluate.ground_truth import LabelFile
from truffler.organise.evaluate.retrieval import read_judgements
from truffler.reading.reader import read
from truffler.reading.url_lists import read_urls
from truffler.search.runs import read_queries
from truffler.store import warc
from truffler.types.outcome import Fetched
from truffler.types.policy import Policy
from truffler.types.reading import Original, ReadOptions
from truffler.web.credentials import Credentials

PIECES = [
    b"",
    b"\0",
    b"\xff",
    b'"',
    b"<",
    b"\n",
    b"\t",
    b",",
    b"-1",
    b"9" * 30,
    b"9" * 5000,
    b"1e999",
    b"[",
    b"\xc2\xb2",
]
BODY = random.Random(0).randbytes(3000)
RECORD = warc.pack(Fetched("http://a.test/", 200, (("Content-Type", "text/html"),), BODY), "http://a.test/")
REPLY = b"HTTP/1.1 200 OK\r\n\r\na\r\n\r\n"
WARC = b"WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: http://a/\r\nContent-Length: 20\r\n\r\n" + REPLY


def scanned(body):
    return list(warc.scan(io.BytesIO(body), 10_000))


def document(path):
    return read(Original(path.read_bytes()), ReadOptions(), careful=True)


FORMATS = {
    "seeds": (read_urls, b"name,url\nOwls,https://a.test/owls\n"),
    "training": (read_records, b"text,label\nOwls hunt.,Birds\n"),
    "labels": (LabelFile, b"url,label\nhttps://a.test/,1\n"),
    "queries": (read_queries, b"id\ttext\n1\towls\n"),
    "judgements": (read_judgements, b"1 0 d1 1\n1 0 d2 0\n"),
    "levels": (load_ontology, b"Level 1,Level 2\nBirds,Owls\n"),
    "policy": (
        lambda path: Policy().changed(read_policy_file(path)),
        b'max_pages = 30\nmax_time = "2h"\ndelay = 1.5\n',
    ),
    "cookies": (lambda path: Credentials.load(cookie_file=path), b"a.test\tFALSE\t/\tFALSE\t0\tid\t7\n"),
    "warc": (lambda path: scanned(path.read_bytes()), WARC),
    "office": (document, open_document("text", "<text:p>Owls</text:p>")),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_changed_file_is_read_or_refused(tmp_path, name):
    (load, whole), chance, path = FORMATS[name], random.Random(name), tmp_path / "file"
    path.write_bytes(whole)
    assert load(path)
    for _ in range(150):
        at = chance.randrange(len(whole))
        path.write_bytes(whole[:at] + chance.choice(PIECES) + whole[at + chance.choice([0, 1, 30]) :])
        try:
            load(path)
        except TrufflerError as error:
            assert str(error)


@pytest.mark.parametrize("whole", [RECORD, gzip.decompress(RECORD)], ids=["packed", "plain"])
def test_a_record_that_is_cut_off_does_not_pass_for_whole(whole):
    assert [archived.payload.body for archived in scanned(whole)] == [BODY]
    with pytest.raises(TrufflerError, match="damaged"):
        scanned(whole[:-500])


def test_a_zipped_document_that_has_lost_bytes_is_damaged(tmp_path):
    whole = zipped({"mimetype": "application/epub+zip", "a.html": BODY})
    (tmp_path / "book").write_bytes(whole[:100] + whole[130:])
    with pytest.raises(TrufflerError, match="damaged"):
        document(tmp_path / "book")
