"""RIS, which Zotero, EndNote and Mendeley import."""

from collections.abc import Iterator
from typing import IO
from urllib.parse import unquote

from truffler.export.batch import Batch
from truffler.export.records import fact, iso_date_of, one_line, provenance, site
from truffler.types.document import UPLOADS, Document

_KINDS = {"html": "ELEC", "epub": "BOOK", "pptx": "SLIDE", "odp": "SLIDE"}
_CITATION_TAGS = {
    "T2": "citation_journal_title",
    "VL": "citation_volume",
    "IS": "citation_issue",
    "SP": "citation_firstpage",
    "EP": "citation_lastpage",
    "SN": "citation_issn",
    "PB": "citation_publisher",
}


def write_ris(batch: Batch, stream: IO[bytes]) -> None:
    for document in batch.documents:
        # A value stays on its line, or it could begin a tag or a record of its own.
        lines = [f"{tag}  - {text}\r\n" for tag, value in _tags(document) if (text := one_line(value))]
        stream.write(("".join(lines) + "ER  - \r\n\r\n").encode())


def _tags(document: Document) -> Iterator[tuple[str, str]]:
    meta = document.metadata.get("meta", {})
    cited = {
        tag: value if isinstance(value := meta.get(name, ""), str) else value[0] for tag, name in _CITATION_TAGS.items()
    }
    yield "TY", "JOUR" if cited["T2"] or fact(document, "doi") else _KINDS.get(document.type, "GEN")
    yield "TI", document.title or document.source_id or document.url
    yield from (("AU", name) for name in fact(document, "author").split(";"))
    if date := iso_date_of(document):
        yield "PY", date[:4]
        yield "DA", f"{date[:4]}/{date[5:7]}/{date[8:]}/"
    cited["T2"] = cited["T2"] or document.metadata.get("open_graph", {}).get("site_name", "")
    yield from cited.items()
    yield "AB", document.description
    yield "DO", fact(document, "doi")
    yield "UR", document.url if site(document.url) else ""
    yield "LA", document.language
    yield "Y2", document.checked_at[:10].replace("-", "/") + "/"
    labels = [*document.tags, *(concept.label for concept in document.concepts), *document.keywords]
    yield from (("KW", label) for label in dict.fromkeys(labels))
    # Zotero reads a note as HTML.
    yield from (("N1", note.replace("&", "&amp;").replace("<", "&lt;")) for note in _notes(document))


def _notes(document: Document) -> Iterator[str]:
    yield from document.notes
    yield "; ".join(f"{name}: {value}" for name, values in document.attributes.items() for value in values)
    # A reference manager would offer the name of a file as a link, which leads nowhere.
    origin = "" if site(document.url) else f"From {_file_name(document.url)}. "
    yield origin + provenance(document)


def _file_name(url: str) -> str:
    return unquote(url.removeprefix(UPLOADS)) if "://" in url else url
