import shutil
import struct

import pypdfium2
import pytest

from tests.files import pdf, printed

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
PROSE = printed(
    "The weka is a flightless rail that lives in the for-",
    "ests of New Zealand and is known to walk off with",
    "spoons.",
    "It is not shy.",
    top=140,
)


def picture(words):
    return pypdfium2.PdfDocument(pdf(printed(words, size=30, top=100)))[0].render(scale=2, grayscale=True).to_numpy()


def scan(words):
    return f"q 400 0 0 200 0 0 cm BI /W 800/H 400/BPC 8/CS/G/F/AHx ID {picture(words).tobytes().hex()}> EI Q"


def test_lines_become_paragraphs(read):
    assert read(pdf(PROSE)).text == (
        "The weka is a flightless rail that lives in the forests of New Zealand and is known to walk off with spoons.\n"
        "It is not shy."
    )


def test_stated_properties_are_kept(read):
    reading = read(pdf(PROSE, info="/Title(Rails)/Author(Zo\xeb)/CreationDate(D:20200203101010Z)"))
    assert (reading.type, reading.title, reading.language) == ("pdf", "Rails", "en")
    assert reading.metadata == {"author": "Zoë", "date": "2020-02-03", "pages": 1, "anchors": [[0, "page=1"]]}


def test_the_largest_words_replace_a_title_that_says_nothing(read):
    page = " ".join([printed("Preprint", top=190), printed("Weka and spoons", size=20, top=165), PROSE])
    assert read(pdf(page, info="/Title(Microsoft Word - final2.doc)")).title == "Weka and spoons"


def test_running_heads_and_page_numbers_are_left_out(read):
    pages = [printed("Bird Notes", *(f"{name} {part}" for part in "abcd"), str(n)) for n, name in enumerate("xyz", 1)]
    lines = read(pdf(*pages)).text.split("\n")
    assert lines == ["Bird Notes", *(f"{name} {part}" for name in "xyz" for part in "abcd")]


def test_links_come_with_their_words(read):
    annotation = "/Annots[<</Subtype/Link/Rect[18 175 200 192]/A<</S/URI/URI(../kea)>>>>]"
    body = pdf(printed("Kea facts", "See www.example.org/tui."), page_extra=annotation)
    links = read(body, url="https://example.org/a/b.pdf").links
    assert [link[:2] for link in links] == [
        ("https://example.org/kea", "Kea facts"),
        ("http://www.example.org/tui", ""),
    ]


def test_a_locked_file_is_called_encrypted(refusal):
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
    assert refusal(pdf(PROSE, trailer=lock)).reason == "encrypted"


def test_a_cut_file_is_called_damaged(refusal):
    assert refusal(pdf(PROSE)[:40]).reason == "damaged"


def test_a_scan_is_refused_with_the_remedy_even_if_it_has_a_stamp(refusal):
    error = refusal(pdf(scan("Kiwi") + " " + printed("Scanned by a phone")))
    assert error.reason == "no text layer"
    assert "--ocr" in str(error)


def test_scanned_pages_among_others_are_counted(read):
    assert read(pdf(PROSE, scan("Kiwi"))).metadata["unread_pages"] == 1


@needs_tesseract
def test_ocr_reads_the_scanned_pages(read):
    assert read(pdf(PROSE, scan("Kiwi lay large eggs")), ocr=True).text.endswith("not shy.\nKiwi lay large eggs")


@needs_tesseract
def test_ocr_reads_an_image(read, refusal):
    header = struct.pack("<2sI4xIIiiHH24x", b"BM", 54 + 960_000, 54, 40, 800, 400, 1, 24)
    bitmap = header + picture("Kiwi lay large eggs")[::-1].repeat(3, axis=1).tobytes()
    assert read(bitmap, ocr=True).text == "Kiwi lay large eggs"
    assert "--ocr" in str(refusal(bitmap))


def test_without_tesseract_the_refusal_says_how_to_get_it(refusal, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "install tesseract" in str(refusal(pdf(scan("Kiwi")), ocr=True))


def test_loose_accents_and_wrapped_addresses_are_mended(read):
    reading = read(pdf(printed("M\xa8oller has put the counts at https://birds.example.", "org/weka for all to see.")))
    assert reading.text == "Möller has put the counts at https://birds.example.org/weka for all to see."
