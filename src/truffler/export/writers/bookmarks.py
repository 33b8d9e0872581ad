"""A Netscape bookmark file, which every browser imports, with a folder for each concept."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from html import escape
from typing import IO

from truffler.export.batch import Batch
from truffler.export.records import one_line
from truffler.store.concepts import ConceptTable
from truffler.types.concept import Ontology
from truffler.types.document import Document
from truffler.types.errors import TrufflerError

_HEAD = """<!DOCTYPE NETSCAPE-Bookmark-file-1>
<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">
<TITLE>Bookmarks</TITLE>
<H1>Bookmarks</H1>
"""
_DEEPEST = 12


@dataclass(slots=True)
class _Folder:
    folders: dict[str, "_Folder"] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)


def write_bookmarks(batch: Batch, stream: IO[bytes]) -> None:
    database, root = batch.store.database, _Folder()
    ontology = ConceptTable(database).load()
    # One folder holds them all, so that an import does not scatter them among the user's own.
    name = database.settings.topic.get("words") or batch.store.folder.resolve().name
    for document in batch.documents:
        if not document.url.startswith(("http://", "https://")):
            batch.leave_out(document, TrufflerError("it has no web address"))
            continue
        url = document.url
        if batch.redactor.is_shared(url) and "#" not in url:
            # Browsers and bookmark services keep one set of tags, or one bookmark, for each address.
            url += f"#document-{document.id}"
        folder = root
        for label in (name, *_path(document, ontology)):
            folder = folder.folders.setdefault(label, _Folder())
        folder.lines += _bookmark(document, url)
    stream.write(_HEAD.encode())
    stream.writelines(f"{line}\n".encode() for line in _lines(root, ""))


def _path(document: Document, ontology: Ontology | None) -> tuple[str, ...]:
    if not document.concepts:
        return ()
    best = document.concepts[0]
    return ontology.path(best.concept)[-_DEEPEST:] if ontology and best.concept in ontology else (best.label,)


def _bookmark(document: Document, url: str) -> Iterator[str]:
    added = int(datetime.fromisoformat(document.found_at).timestamp())
    tags = ",".join(tag.replace(",", " ") for tag in document.tags)
    attributes = f'HREF="{_text(url)}" ADD_DATE="{added}"' + (f' TAGS="{_text(tags)}"' if tags else "")
    yield f"<DT><A {attributes}>{_text(document.title or document.source_id or document.url)}</A>"
    if document.description:
        yield f"<DD>{_text(document.description)}"


def _lines(folder: _Folder, indent: str) -> Iterator[str]:
    yield f"{indent}<DL><p>"
    for label in sorted(folder.folders, key=str.casefold):
        yield f"{indent}    <DT><H3>{_text(label)}</H3>"
        yield from _lines(folder.folders[label], f"{indent}    ")
    yield from (f"{indent}    {line}" for line in folder.lines)
    yield f"{indent}</DL><p>"


def _text(text: str) -> str:
    # Chrome's importer knows only a few entities, and &#x27; is not among them.
    return escape(one_line(text), quote=False).replace('"', "&quot;")
