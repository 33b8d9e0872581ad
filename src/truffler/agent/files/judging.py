"""Decides whether one file is sent, by its name and by the text that is cheap to get. Without evidence, it stays."""

from __future__ import annotations

import re
from typing import BinaryIO, NamedTuple

from ..errors import EncryptedError
from ..html import read_html
from ..relevance import Relevance
from . import ole, rtf
from .folder import Folder, FolderEntry
from .office import office_text
from .pdf import pdf_text

LARGEST = 200_000_000
"""Home reads no larger file."""

_ENOUGH = 8000  # characters; the model looks no further
# The model's own cut errs toward sending. A name alone must make the topic more likely than not.
_BY_NAME = 0.5
_HEAD, _MOST_HTML = 32_768, 1_000_000
_TEXTS = {".txt", ".text", ".md", ".markdown", ".rst", ".csv", ".tsv"}
_PAGES = {".html", ".htm", ".xhtml"}
_BINARIES = {".pdf", ".docx", ".docm", ".xlsx", ".xlsm", ".pptx", ".odt", ".ods", ".odp", ".epub"}
_BINARIES |= {".doc", ".xls", ".xlsb", ".ppt", ".rtf"}
# These also hold settings and passwords, so they count only if they describe a web service.
_DATA = {".wsdl", ".xsd", ".xml", ".json", ".yaml", ".yml"}
_DESCRIBES = re.compile(
    rb"""<(?:\w+:)?(?:definitions|description)\s[^<>]{0,4000}(?:/wsdl/?["'])|<(?:\w+:)?schema\s[^<>]{0,4000}/XMLSchema"""
    rb"""|(?:^|[{,]\s*")(?:openapi|swagger)"?\s*:\s*["']?[23]\.\d+(?:\.\d+)?(?:["']|\s*$)""",
    re.MULTILINE,
)
_PDF_ENCRYPTED = re.compile(rb"/Encrypt\b")


class FileDecision(NamedTuple):
    goes: bool
    score: float | None
    """None if the relevance model was not asked."""
    obstacle: str = ""
    """Why its text could not be had: "unread" or "encrypted"."""


def is_document(entry: FolderEntry) -> bool:
    suffix = entry.shown.suffix.lower()
    return entry.size > 0 and any(suffix in kind for kind in (_TEXTS, _PAGES, _BINARIES, _DATA))


def judge(folder: Folder, entry: FolderEntry, relevance: Relevance, *, send_unread: bool) -> FileDecision:
    """Raises OSError if the file cannot be opened."""
    suffix = entry.shown.suffix.lower()
    with folder.open(entry.path) as file:
        if suffix in _DATA:
            # A few identifiers are too little for the compact model; home has a judge for services.
            return FileDecision(bool(_DESCRIBES.search(file.read(_HEAD))), None)
        try:
            text = text_of(file, suffix)
        except EncryptedError:
            return FileDecision(False, None, "encrypted")
    name = entry.shown.stem.replace("_", " ")
    score = relevance.score(name, text or "")
    if text is None:
        return FileDecision(send_unread or score >= max(relevance.cut, _BY_NAME), score, "unread")
    return FileDecision(score >= relevance.cut, score)


def text_of(file: BinaryIO, suffix: str) -> str | None:
    """The opening of a document, or None if it cannot be had here. The bytes outrank the name.

    Raises `EncryptedError`.
    """
    head = file.read(_HEAD)
    file.seek(0)
    try:
        if head.startswith(b"PK\x03\x04"):
            return office_text(file, _ENOUGH)
        if head.lstrip().startswith(b"%PDF-"):
            return pdf_text(file, _ENOUGH)
        if head.startswith(rtf.MAGIC):
            return rtf.rtf_text(file, _ENOUGH)
        if head.startswith(ole.MAGIC):
            return ole.ole_text(file, _ENOUGH)
    except EncryptedError:
        raise
    except Exception:  # A damaged file can trip these readers anywhere.
        if ole.occurs_in(file, _PDF_ENCRYPTED):
            raise EncryptedError from None
        return None
    if suffix in _PAGES or re.match(rb"\s*<(?:!doctype html|html)", head, re.IGNORECASE):
        page = read_html(file.read(_MOST_HTML))
        # A saved page may begin with megabytes of styles and pictures.
        return _if_legible(f"{page.title}\n{page.text[:_ENOUGH]}") if page.text or not file.read(1) else None
    return _if_legible(head.decode("utf-8-sig", "replace")) if suffix in _TEXTS else None


def _if_legible(text: str) -> str | None:
    """None if so many bytes were invalid that a relevance score would mean nothing."""
    return text if text.count("\ufffd") + text.count("\0") <= max(len(text) / 10, 1) else None
