"""PDF, through PDFium."""

import ctypes
import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from typing import Any

from truffler.reading.documents.archive import encrypted_error
from truffler.reading.documents.builder import MAX_LINKS, TextBuilder, one_line
from truffler.reading.documents.ocr import recognise
from truffler.reading.documents.reflow import paragraphs, without_running_heads
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, Reading

MAX_PAGES = 10_000
_OCR_DPI = 300
_OCR_LONGEST_SIDE = 5000
_STAMP_CHARACTERS = 40
"""A scanned page may still have this much text: a page number, or the scanner's mark."""
_TITLE_WITHIN = 1500
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_ACCENTS = {"¨": "\u0308", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "ˇ": "\u030c", "¸": "\u0327"}
_LOOSE_ACCENT = re.compile("[¨´ˆ][aeiıouAEIOU]|˜[anoN]|ˇ[cerszCRSZ]|¸[cC]")
# PDFium's mark for a hyphen at the end of a line.
_BROKEN_WORD = re.compile("(\\w{1,40})[\x02\ufffe]\\s*(\\w+)")
_DOI = re.compile(r"\bdoi(?:\.org/|:?\s*)(10\.\d{4,9}/\S*[^\s.,;)])", re.I)
# PDFium must not be called from two threads at once, even for different files.
_PDFIUM = threading.Lock()


def read_pdf(original: Original, *, ocr: bool) -> Reading:
    import pypdfium2 as pdfium

    with _PDFIUM:
        try:
            with closing(pdfium.PdfDocument(original.body)) as document:
                return _read(document, TextBuilder(original.url), ocr)
        except pdfium.PdfiumError as error:
            if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
                raise encrypted_error() from None
            raise UnreadableError("damaged", "the PDF is cut short or corrupt") from None


def _read(document: Any, builder: TextBuilder, ocr: bool) -> Reading:
    if len(document) > MAX_PAGES:
        raise UnreadableError("too large", f"it has over {MAX_PAGES:,} pages; split it")
    _properties(document, builder)
    texts, scans = [], set()
    for number in range(len(document)):
        with closing(document[number]) as page, closing(page.get_textpage()) as layer:
            text = layer.get_text_range()
            if number == 0:
                builder.set_metadata(title=_largest_words(layer))
            for target, anchor in _links(document, page, layer):
                builder.link(target, anchor, one_line(text))
            if _is_scan(page, text):
                scans.add(number)
                text = "\n".join(recognise(_picture(page))) if ocr else "" if _is_garbled(text) else text
        texts.append(text)
    if scans and not ocr and not any(text.strip() for number, text in enumerate(texts) if number not in scans):
        raise UnreadableError("no text layer", "its pages are pictures; use --ocr to read them")
    if scans:
        builder.metadata.update({"ocr": True} if ocr else {"unread_pages": len(scans)})
    _add_text(texts, builder)
    return builder.reading("pdf")


def _properties(document: Any, builder: TextBuilder) -> None:
    def stated(name: str) -> str:
        try:
            return str(document.get_metadata_value(name))
        except UnicodeError:
            return ""

    builder.set_metadata(title=stated("Title"), author=stated("Author"), description=stated("Subject"))
    builder.set_metadata(keywords=stated("Keywords"))
    if date := re.match(r"(?:D:)?(\d{4})(\d\d)(\d\d)", stated("CreationDate")):
        builder.set_metadata(date="-".join(date.groups()))
    builder.metadata["pages"] = len(document)


def _add_text(texts: list[str], builder: TextBuilder) -> None:
    compounds = {word.lower() for text in texts for word in text.split() if "-" in word}

    def dehyphenated(broken: re.Match[str]) -> str:
        # The hyphen stays if the document has the word with it elsewhere.
        hyphenated = f"{broken[1]}-{broken[2]}"
        return hyphenated if hyphenated.lower() in compounds or not broken[2][0].islower() else broken[1] + broken[2]

    pages = []
    for text in texts:
        text = _BROKEN_WORD.sub(dehyphenated, _letters(text))
        pages.append([line for raw in text.splitlines() if (line := one_line(raw))])
    if doi := _DOI.search(" ".join(pages[0]) if pages else ""):
        builder.set_metadata(doi=doi[1])
    for paragraph in paragraphs([line for lines in without_running_heads(pages) for line in lines]):
        builder.paragraph(paragraph)


def _letters(text: str) -> str:
    """Ligatures taken apart, and accents put on their letters: TeX prints "ö" as "¨" and then "o"."""
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return _LOOSE_ACCENT.sub(
        lambda found: unicodedata.normalize("NFC", found[0][1].replace("ı", "i") + _ACCENTS[found[0][0]]), text
    )


def _is_scan(page: Any, text: str) -> bool:
    """Whether the words, if any, are in pictures, in outlines, or in a font that does not say what its letters are."""
    import pypdfium2.raw as raw

    if len(text.strip()) > _STAMP_CHARACTERS:
        return _is_garbled(text)
    if not text.strip():
        return bool(raw.FPDFPage_CountObjects(page))
    width, height = page.get_size()
    boxes = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    return any((right - left) * (top - bottom) > 0.7 * width * height for left, bottom, right, top in boxes)


def _is_garbled(text: str) -> bool:
    characters = "".join(text[:2000].split())
    return sum(not c.isprintable() or c == "\ufffd" for c in characters) > len(characters) / 2


def _picture(page: Any) -> bytes:
    """The page as a PGM file, which needs no imaging library."""
    scale = min(_OCR_DPI / 72, _OCR_LONGEST_SIDE / max(page.get_size()))
    with closing(page.render(scale=scale, grayscale=True)) as bitmap:
        pixels = bitmap.to_numpy()
        return b"P5 %d %d 255\n" % (bitmap.width, bitmap.height) + bytes(pixels.tobytes())


def _largest_words(layer: Any) -> str:
    """The words near the start that are set in larger type than the rest, which is how a title looks."""
    import pypdfium2.raw as raw

    sized, size, matrix = [], 0.0, raw.FS_MATRIX()
    for index in range(min(layer.count_chars(), _TITLE_WITHIN)):
        character = chr(min(raw.FPDFText_GetUnicode(layer, index), 0x10FFFF))
        if character.isalnum() and raw.FPDFText_GetMatrix(layer, index, matrix):
            # Text that is turned on its side, as in a margin stamp, gets no height.
            size = round(raw.FPDFText_GetFontSize(layer, index) * abs(matrix.d), 1)
        sized.append((size, character))
    runs = [(size, one_line("".join(c for _, c in run))) for size, run in groupby(sized, key=lambda pair: pair[0])]
    usual = sorted(sized)[len(sized) // 2][0] if sized else 0
    titles = [run for run in runs if run[0] > 1.15 * usual and 8 <= len(run[1]) <= 250]
    return _letters(max(titles, key=lambda run: run[0], default=(0, ""))[1])


def _links(document: Any, page: Any, layer: Any) -> Iterator[tuple[str, str]]:
    import pypdfium2.raw as raw

    position, link, box = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    while position.value < MAX_LINKS and raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if action and (size := raw.FPDFAction_GetURIPath(document, action, None, 0)):
            target = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(document, action, target, size)
            raw.FPDFLink_GetAnnotRect(link, box)
            bottom, top = sorted((box.bottom, box.top))
            yield (
                target.value.decode("utf-8", "replace"),
                one_line(layer.get_text_bounded(box.left, bottom, box.right, top)),
            )
