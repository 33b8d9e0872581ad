"""The old binary formats of Word, Excel and PowerPoint. They are not parsed, but searched for runs of text."""

from __future__ import annotations

import re
from typing import BinaryIO

from ..errors import EncryptedError

MAGIC = bytes.fromhex("d0cf11e0a1b11ae1")

_BLOCK, _MOST_BLOCKS = 1 << 18, 16
_OVERLAP = 64
_ODD_BYTES = re.escape(bytes(range(1, 256, 2)))
_ENCRYPTED = re.compile(
    # The stream that holds an encrypted docx, xlsx or pptx.
    re.escape("EncryptedPackage".encode("utf-16-le"))
    # Word: the file information block, of version 6 or later, with the bit fEncrypted set.
    + rb"|[\xec\xdc]\xa5(?:[\x65-\x6a\xc0-\xc2\xd9]\x00|[\x01\x0c\x12]\x01).{7}[%s].\x00" % _ODD_BYTES
    # Excel: the workbook's first record, then perhaps WriteProtect, then FilePass.
    + rb"|\x09\x08(?:\x10\x00.{16}|\x08\x00.{8})(?:\x86\x00\x00\x00)?\x2f\x00"
    # PowerPoint: the header token of an encrypted presentation.
    + rb"|\x14\x00\x00\x00\xdf\xc4\xd1\xf3",
    re.DOTALL,
)
_NARROW_RUN = re.compile(rb"[\t\r -~\x91-\x97\xc0-\xfe]{4,}")
# Latin to Arabic, the scripts of India and Thai.
_WIDE_RUN = re.compile("[\t\r -~\xa0-\u06ff\u0900-\u0e7f\u2010-\u2026]{4,}")
_CJK_RUN = re.compile("[ 0-9\u3001-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff01-\uff5e]{8,}")
# Half of all byte pairs are Chinese or Korean letters, so only punctuation or spaces show such a run to be text.
_CJK_SEPARATOR = re.compile("[\u3001\u3002\uff0c]|[\uac00-\ud7a3]{2} [\uac00-\ud7a3]{2}")
_SYMBOL = re.compile(r"[^\w\s.,-]")
_WORD = re.compile(r"\b[^\W\d_]{3,}\b")


def ole_text(file: BinaryIO, enough: int) -> str | None:
    """Raises `EncryptedError`."""
    if occurs_in(file, _ENCRYPTED):
        raise EncryptedError
    file.seek(0)
    return text_runs(file, enough)


def occurs_in(file: BinaryIO, pattern: re.Pattern[bytes]) -> bool:
    """Whether a short pattern matches anywhere in a file of any size."""
    file.seek(0)
    tail = b""
    while block := file.read(_BLOCK):
        if pattern.search(tail + block):
            return True
        tail = block[-_OVERLAP:]
    return False


def text_runs(file: BinaryIO, enough: int) -> str | None:
    """The runs of text in the first 4 MB. The longest come first: the names of fonts and styles are short."""
    runs: list[str] = []
    for _ in range(_MOST_BLOCKS):
        block = file.read(_BLOCK)
        found = [run.decode("cp1252") for run in _NARROW_RUN.findall(block) if _is_mostly_ascii(run)]
        wide = [block[start:].decode("utf-16-le", "replace") for start in (0, 1)]
        found = [*filter(_has_words, found), *filter(_has_words, _WIDE_RUN.findall("\0".join(wide)))]
        found += filter(_CJK_SEPARATOR.search, _CJK_RUN.findall("\0".join(wide)))
        runs = sorted(dict.fromkeys(runs + found), key=len, reverse=True)[: enough // 4]
    return "\n".join(runs)[:enough] or None


def _is_mostly_ascii(run: bytes) -> bool:
    return sum(byte > 127 for byte in run) <= len(run) // 4


def _has_words(run: str) -> bool:
    """Pictures and tables of numbers give printable runs too, but with many symbols and no regular case."""
    if len(_SYMBOL.findall(run)) > len(run) / 8:
        return False
    words = [word for word in _WORD.findall(run) if word[1:] == word[1:].lower() or (word.isupper() and " " in run)]
    return sum(map(len, words)) >= max(4, len(run) / 3) and len(set(run)) > 2
