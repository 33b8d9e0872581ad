"""PDF, through PDFium."""

import ctypes
import re
import threading
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from typing import Any

from truffler.reading.documents.archive import encrypted_error
from truffler.reading.documents.builder import MAX_LINKS, TextBuilder, one_line
from truffler.reading.documents.ocr import recognise
from truffler.reading.documents.pdf_text import page_fragments
from truffler.reading.documents.reading_order import Fragment, lines_in_order
from truffler.reading.documents.reflow import paragraphs
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, Reading

MAX_PAGES = 10_000
_OCR_DPI = 300
_OCR_LONGEST_SIDE = 5000
_STAMP_CHARACTERS = 40
"""A scanned page may still have this much text: a page number, or the scanner's mark."""
_TITLE_WITHIN = 30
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
    pages, stamps, scans = [], [], set()
    for number in range(len(document)):
        with closing(document[number]) as page, closing(page.get_textpage()) as layer:
            text = layer.get_text_range()
            fragments, turned = ([], []) if _is_garbled(text) else page_fragments(layer)
            if number == 0:
                builder.set_metadata(title=_largest_words(fragments))
            for target, anchor in _links(document, page, layer):
                builder.link(target, anchor, one_line(text))
            if _is_scan(page, text):
                scans.add(number)
                fragments, turned = (_recognised(page), []) if ocr else (fragments, turned)
        pages.append(fragments)
        stamps.append(turned)
    if scans and not ocr and not any(fragments for number, fragments in enumerate(pages) if number not in scans):
        raise UnreadableError("no text layer", "its pages are pictures; use --ocr to read them")
    if scans:
        builder.metadata.update({"ocr": True} if ocr else {"unread_pages": len(scans)})
    if len(scans) == len(pages):
        # The file was made on the day of scanning.
        builder.metadata.pop("date", None)
    _add_text(pages, stamps, builder)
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


def _add_text(pages: list[list[Fragment]], stamps: list[list[str]], builder: TextBuilder) -> None:
    page = 0
    for paragraph in paragraphs(pages, stamps):
        for offset, number in paragraph.pages:
            if number != page:
                builder.anchor(f"page={number}", paragraph.text[:offset])
                page = number
        if paragraph.level:
            builder.heading(paragraph.text, paragraph.level, may_be_title=False)
        else:
            builder.paragraph(paragraph.text)
        if paragraph.pages[0][1] == 1 and (doi := _DOI.search(paragraph.text)):
            builder.set_metadata(doi=doi[1])


def _recognised(page: Any) -> list[Fragment]:
    """Tesseract's paragraphs, as small lines too short to run on and too far apart to be one."""
    return [Fragment(text, 0, 1, -100 * at, 1, at) for at, text in enumerate(recognise(_picture(page)))]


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


def _largest_words(fragments: list[Fragment]) -> str:
    """The words near the top that are set in larger type than the rest, which is how a title looks."""
    lines = lines_in_order(fragments)[:_TITLE_WITHIN]
    sizes = sorted(line.size for line in lines for _ in line.text)
    runs = [(size, " ".join(line.text for line in run)) for size, run in groupby(lines, key=lambda line: line.size)]
    titles = [run for run in runs if run[0] > 1.15 * sizes[len(sizes) // 2] and 8 <= len(run[1]) <= 250]
    return max(titles, key=lambda run: run[0], default=(0, ""))[1]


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
