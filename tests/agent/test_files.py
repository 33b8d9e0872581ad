"""Cheap text, and staying inside the shared folder."""

import io
import os
import random
import tracemalloc
import zlib
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import files
from tests.devices.shares import BIRDS, fill
from truffler.agent.errors import EncryptedError
from truffler.agent.files.folder import Folder
from truffler.agent.files.judging import text_of


def text(body, suffix=".pdf"):
    return text_of(io.BytesIO(body), suffix)


def docx(body):
    return files.office("word/document.xml", {"word/document.xml": f"<w:document>{body}</w:document>"})


def deflated(content):
    return files.pdf(zlib.compress(content, 1).decode("latin-1"), stream_extra="/Filter/FlateDecode")


def modern_pdf(font, content, cmap=b""):
    """As PDF 1.5 has it: the small objects inside a stream, and a predicted stream for an index."""
    held = [b"<</Pages 2 0 R>>", b"<</Kids[3 0 R]/Resources<</Font<</F 4 0 R>>>>>>", b"<</Contents[5 0 R]>>", font]
    index = b"".join(b"%d %d " % (n + 1, sum(map(len, held[:n]))) for n in range(4))
    body, rows = b"%PDF-1.5\n", [bytes([2, 0, 7, n]) for n in range(4)]

    def stream(number, head, data):
        packed = zlib.compress(data)
        start = b"%d 0 obj<<%s/Filter/FlateDecode/Length %d>>stream\r\n" % (number, head, len(packed))
        return start + packed + b"\nendstream endobj\n"

    for number, head, data in (
        (5, b"", content),
        (6, b"", cmap),
        (7, b"/First %d" % len(index), index + b"".join(held)),
    ):
        rows.append(b"\1" + len(body).to_bytes(2) + b"\0")
        body += stream(number, head, data)
    steps = zip([bytes(4), *rows], rows, strict=False)
    predicted = b"".join(bytes([2, *((a - b) % 256 for a, b in zip(row, above, strict=True))]) for above, row in steps)
    head = b"/Root 1 0 R/W[1 2 1]/Index[1 7]/DecodeParms<</Predictor 12/Columns 4>>"
    return body + stream(8, head, predicted) + b"startxref\n%d\n%%%%EOF" % len(body)


MAP = b"1 beginbfchar <0001> <0020> endbfchar 2 beginbfrange <0002> <001b> <0061> <0020> <0020> [<9ce5>] endbfrange"
COMPOSITE = modern_pdf(
    b"<</Subtype/Type0/ToUnicode 6 0 R>>", b"BT /F 9 Tf <0010> Tj 5 0 Td <0018000d> Tj 5 0 Td <00010020> Tj ET", MAP
)


@pytest.mark.parametrize(
    ("body", "suffix", "words"),
    [
        (COMPOSITE, ".txt", "owl 鳥"),
        (
            deflated(rb"BT /F 9 Tf [(b)20(arn)-300(\157wl \(old\))] TJ 0 -9 Td (nest-) Tj (ing) ' ET"),
            ".pdf",
            "barn owl (old) nesting",
        ),
        (deflated(b"BT /F 9 Tf (little) Tj 30 0 Td (grebe) Tj ET"), ".pdf", "little grebe"),
        (modern_pdf(b"<</Encoding<</Differences[2/fi]>>>>", rb"BT /F 9 Tf (\2nch) Tj ET"), ".pdf", "finch"),
        (
            docx("<w:p><w:t>ki</w:t><w:instrText>TOC</w:instrText><w:t>wi &amp;</w:t></w:p><w:p><w:t>kea</w:t></w:p>"),
            ".docx",
            "kiwi & kea",
        ),
        (files.workbook(A=[["tern", 7], ["gull"]]), ".xlsx", "tern gull"),
        (files.open_document("text", "<text:p>red<text:s/>kite</text:p>"), ".odt", "red kite"),
        (
            rb"{\rtf1{\fonttbl{\f0 Times;}}{\*\generator x}M\'f6we\par \u40165?{\pict 0a1b} tern}",
            ".doc",
            "Möwe 鳥 tern",
        ),
        (rb"{\rtf1\ansicpg1251 \'f1\'ee\'e2\'e0}", ".rtf", "сова"),
        (files.zipped({"xl/sharedStrings.bin": b"\x13\x01\x00" + "gannet".encode("utf-16-le")}), ".xlsb", "gannet"),
        (b"<title>Rook</title><script>x()</script><p>and crow", ".html", "Rook and crow"),
        ("Möwe".encode("utf-8-sig"), ".txt", "Möwe"),
        ("Die Möwe fliegt weit".encode("cp1252"), ".txt", "Die M\ufffdwe fliegt weit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_text_of_each_format(body, suffix, words):
    assert text(body, suffix).split() == words.split()


def test_what_cannot_be_read_here_is_not_mistaken_for_a_document_without_the_topic():
    scan = files.pdf(files.printed("Page 1") + " /Picture Do")
    unmapped = modern_pdf(b"<</Subtype/Type0>>", b"BT /F 9 Tf <00100018000d> Tj ET")
    for body in (scan, unmapped, docx(""), b"%PDF-1.4 cut"):
        assert text(body) is None
    assert text("Чайка и ворона".encode("koi8-r"), ".txt") is None
    assert text("Möwe".encode("utf-16"), ".txt") is None


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("The grey heron stands by the Möhne for hours", "cp1252"),
        ("Серая цапля часами стоит у воды, не двигаясь", "utf-16-le"),
        ("アオサギは、水辺に何時間も立って魚を待つ。", "utf-16-le"),
    ],
)
def test_an_old_binary_format_gives_its_prose_first_whatever_the_alignment(words, encoding):
    for start in (b"\0\0", b"\0\0\0"):
        stream = random.Random(0).randbytes(3000) + start + words.encode(encoding)
        assert text(files.compound_file(WordDocument=stream), ".doc").startswith(words)


@pytest.mark.parametrize(
    "body",
    [
        files.pdf(files.printed("scrambled"), trailer="/Encrypt<<>>"),
        files.pdf(files.printed("scrambled"), trailer="/Encrypt<<>>").replace(b"startxref", b""),
        files.compound_file(EncryptedPackage=b"x"),
        files.compound_file(WordDocument=b"\xec\xa5\xc1\x00\0\0\0\0\0\0\xf0\x13"),
        files.compound_file(Workbook=b"\x09\x08\x10\x00" + bytes(16) + b"\x2f\x00"),
        files.compound_file(**{"Current User": b"\x14\x00\x00\x00\xdf\xc4\xd1\xf3"}),
        files.zipped({"content.xml": b"\x8f\x02scrambled"}),
    ],
    ids=["pdf", "damaged pdf", "docx", "doc", "xls", "ppt", "odt"],
)
def test_encryption_is_recognised(body):
    with pytest.raises(EncryptedError):
        text(body)


def test_pictures_are_not_taken_for_encryption_and_do_not_crowd_out_the_text():
    body = files.compound_file(WordDocument=BIRDS.encode()) + random.Random(2).randbytes(4_000_000)
    assert text(body, ".doc").startswith(BIRDS)


@given(
    st.sampled_from(
        [COMPOSITE, rb"{\rtf1\ansicpg932 \u233?\'83\'65 owl}", files.pdf(files.printed("owl")), docx("<w:t>owl</w:t>")]
    ),
    st.data(),
)
def test_damage_never_raises(body, data):
    at = data.draw(st.integers(5, len(body)))
    damaged = body[:at] + data.draw(st.binary(max_size=4)) + body[at + data.draw(st.integers(0, 9)) :]
    with suppress(EncryptedError):
        assert len(text(damaged) or "") < 100


@pytest.mark.parametrize(
    "make",
    [
        lambda: deflated(b"BT /F 9 Tf (" + b"a " * 20_000_000),
        lambda: deflated(b"[" + b"1 " * 1_000_000),
        lambda: files.pdf("x").replace(b"/Kids[5 0 R]", b"/Kids[2 0 R]"),
        lambda: files.pdf("x", trailer="/Prev 9"),
        lambda: docx("<w:t>" + "a " * 20_000_000),
        lambda: files.zipped({f"{n:0900}": "" for n in range(12_000)}),
        lambda: b"{\\rtf1" + b"{" * 3_000_000,
        lambda: files.compound_file(WordDocument=b"") + b"words " * 100_000,
        lambda: b"<html><a " + b"b=c " * 200_000,
    ],
    ids=[
        "inflating PDF",
        "endless array",
        "page loop",
        "false index",
        "inflating zip",
        "huge directory",
        "endless groups",
        "endless run",
        "endless tag",
    ],
)
def test_a_hostile_file_takes_little_memory(make):
    file = io.BytesIO(make())
    tracemalloc.start()
    try:
        text_of(file, ".pdf")
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_nothing_outside_is_opened_even_if_it_is_swapped_in_after_the_walk(tmp_path):
    card = fill(tmp_path / "card", {"a.txt": "own", "sub/b.txt": "own", "c.txt": "own"})
    outside, folder = fill(tmp_path / "outside", {"b.txt": "private"}), Folder(card)
    entries = list(folder.walk())
    for name in ("a.txt", "c.txt", "sub"):
        (card / name).rename(tmp_path / name)
    (card / "a.txt").symlink_to(outside / "b.txt")
    (card / "sub").symlink_to(outside)
    os.mkfifo(card / "c.txt")
    assert (len(entries), list(folder.walk())) == (3, [])
    for entry in entries:
        with pytest.raises(OSError):
            folder.open(entry.path)


def test_the_shared_folder_may_be_a_link_and_a_name_need_not_be_text(tmp_path):
    (tmp_path / "downloads").symlink_to(fill(tmp_path / "real", {os.fsdecode(b"caf\xe9.txt"): "own"}))
    folder = Folder(tmp_path / "downloads")
    (entry,) = folder.walk()
    with folder.open(entry.path) as file:
        assert (entry.path, file.read()) == ("downloads/caf%E9.txt", b"own")
