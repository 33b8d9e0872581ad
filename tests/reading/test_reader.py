import gzip
import random
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.files import pdf, printed, workbook, zipped
from truffler.reading.reader import read
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, ReadOptions

PAGE = b"<!-- x --><!DOCTYPE html><title>Kea</title><p>A parrot"
SITEMAP = b'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>https://a.org/</loc></url></urlset>'
PDF = pdf(printed("A parrot"))


def reading(body, **claims):
    return read(Original(body, **claims), ReadOptions(), careful=True)


@pytest.mark.parametrize(
    ("body", "claims", "kind"),
    [
        (PAGE, {"name": "report.pdf", "content_type": "application/pdf"}, "html"),
        (PAGE.decode().encode("utf-16"), {}, "html"),
        (b"Notice: x in y.php <p>A parrot", {"content_type": "text/html"}, "html"),
        (b'<?xml version="1.0"?><html><body>A parrot</body></html>', {"content_type": "text/xml"}, "html"),
        (PDF, {"content_type": "text/html"}, "pdf"),
        (b"Warning: headers sent\n" + PDF, {}, "pdf"),
        (gzip.compress(gzip.compress(SITEMAP)), {"url": "https://a.org/map.xml.gz"}, "sitemap"),
        (b"<p align=center>Logo</p>\n\n# Kea", {"name": "README.md"}, "markdown"),
        ("A parrot".encode("utf-16"), {"name": "notes.doc"}, "text"),
        (b"Subject: parrots\n\nA parrot", {}, "text"),
    ],
    ids=range(10),
)
def test_the_bytes_decide_the_format(body, claims, kind):
    assert reading(body, **claims).type == kind


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b" \n", "empty"),
        (random.Random(1).randbytes(2000), "unsupported format"),
        (b"\x89PNG\r\n\x1a\n", "unsupported format"),
        (zipped({"a.txt": "a"}), "unsupported format"),
        (gzip.compress(PAGE)[:-12], "damaged"),
        (b"\xd0\xcf\x11\xe0 cut", "damaged"),
    ],
    ids=range(6),
)
def test_what_is_no_text_is_refused_whatever_it_claims(body, reason):
    with pytest.raises(UnreadableError) as raised:
        reading(body, content_type="text/html")
    assert raised.value.reason == reason


def test_text_gets_a_title_a_description_and_a_language():
    sentence = "The weka is a rail of New Zealand, and it is known for the things that it takes."
    found = reading(f"Rails\r\n\r\n\x1b[32m{sentence}\x1b[0m\x07 {'More follows ' * 40}".encode())
    assert (found.title, found.description, found.language) == ("Rails", sentence, "en")
    assert found.text.startswith(f"Rails\n\n{sentence} More")


@given(st.sampled_from([PDF, workbook(a=[["x", 1]]), rb"{\rtf1 a\u257?{\b c}\par}", b"<a><b>c</b></a>"]), st.data())
def test_a_corrupt_file_is_read_or_refused_but_never_crashes(body, data):
    at = data.draw(st.integers(0, len(body)))
    with suppress(UnreadableError):
        text = reading(body[:at] + data.draw(st.binary(max_size=4)) + body[at + 2 :], name="a.txt").text
        assert b"\0" not in text.encode()
