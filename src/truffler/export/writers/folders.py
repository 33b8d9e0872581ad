"""Formats with a file for each document: Markdown, and the originals."""

import re
import unicodedata
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import PurePosixPath

import yaml

from truffler.export.batch import Batch
from truffler.export.records import printable, record
from truffler.export.viewer import stored_original
from truffler.export.writers.json import line
from truffler.reading.escaping import escape
from truffler.types.document import Document
from truffler.types.errors import TrufflerError

_NAME_BYTES = 120
_SUFFIXES = {"text": ".txt", "markdown": ".md", "record": ".json", "feed": ".xml", "sitemap": ".xml"}
# These types are several formats each, which the first bytes tell apart.
_STARTS = {
    "service": {".json": rb"[{\[]", ".html": rb"(?i)<(!doctype )?html", ".xml": rb"<", ".yaml": rb""},
    "image": {
        ".png": rb"\x89PNG",
        ".jpg": rb"\xff\xd8",
        ".gif": rb"GIF",
        ".webp": rb"RIFF",
        ".bmp": rb"BM",
        ".tif": b"",
    },
}
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def markdown_files(batch: Batch) -> Iterator[tuple[str, bytes]]:
    for document in batch.documents:
        facts = {
            name: value for name, value in record(document, batch.fields).items() if value not in (None, "", [], {})
        }
        if "concepts" in facts:
            facts["concepts"] = [concept.label for concept in document.concepts]
        head = yaml.dump(facts, Dumper=_DUMPER, allow_unicode=True, sort_keys=False, width=1_000_000)
        name = _name(document, (document.title or document.source_id or "").lower(), ".md")
        yield name, f"---\n{head}---\n\n{printable(_body(document))}\n".encode()


def original_files(batch: Batch) -> Iterator[tuple[str, bytes]]:
    index = []
    for document in batch.documents:
        try:
            original = stored_original(batch.store, document.id)
        except TrufflerError as error:
            batch.leave_out(document, error)
            continue
        name = original_name(document, original.name, original.body)
        index.append(line({"file": name} | record(document, batch.fields)) + b"\n")
        yield name, original.body
    yield "index.jsonl", b"".join(index)


def original_name(document: Document, name: str, body: bytes) -> str:
    given = PurePosixPath(name)
    # A user's file keeps its suffix. A server does not get to choose how a file will be opened.
    is_own = (document.path or document.url.startswith("file:")) and re.fullmatch(r"\.[A-Za-z0-9]{1,10}", given.suffix)
    suffix = given.suffix if is_own else _suffix(document.type, body)
    return _name(document, given.stem or document.source_id or document.title, suffix)


def _suffix(kind: str, body: bytes) -> str:
    start = body[:1000].removeprefix(BOM_UTF8).lstrip()
    fitting = (suffix for suffix, pattern in _STARTS.get(kind, {}).items() if re.match(pattern, start))
    return next(fitting, _SUFFIXES.get(kind, f".{kind}"))


def _body(document: Document) -> str:
    body = document.markdown.strip() or "\n\n".join(
        escape(text) for line in document.text.splitlines() if (text := line.strip())
    )
    return f"# {escape(document.title)}\n\n{body}" if document.title and not body.startswith("# ") else body


def _name(document: Document, words: str, suffix: str) -> str:
    """Safe on any file system. The id keeps it apart from its namesakes, and from names that Windows reserves."""
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in unicodedata.normalize("NFC", words[:200]))
    stem = "-".join([str(document.id), *kept.split()])
    return stem.encode()[:_NAME_BYTES].decode(errors="ignore").rstrip("-") + suffix
