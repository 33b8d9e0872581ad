"""The formats that `export` writes. A new one is a writer and a row in `FORMATS`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from truffler.export.records import BRIEF_FIELDS, FIELDS
from truffler.plugins.loading import Plugin, installed_names, load
from truffler.types.errors import TrufflerError, UsageError
from truffler.types.plugins import ExportWriter

if TYPE_CHECKING:
    from truffler.export.batch import Batch


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    writer: str | Plugin[ExportWriter]
    """`module:function`, loaded on use. It is called with a `Batch` and a binary stream."""
    suffixes: tuple[str, ...] = ()
    media_type: str = "application/zip"
    fields: tuple[str, ...] = ()
    """What it holds unless the user chooses. Empty if the format itself decides."""
    has_text: bool = False
    """It holds the main text, so a part of that can be chosen."""
    binary: bool = False
    folder: bool = False
    """Its writer takes only the `Batch`, and yields the name and the bytes of each file."""
    has_passages: bool = False
    """A row is a passage, which its writer cuts."""
    for_indexes: bool = False
    """Its rows can hold vectors and tombstones."""
    takes_records: bool = False
    """Its writer is an `ExportWriter`, which takes plain records in place of the `Batch`."""

    def load(self) -> Callable[..., Any]:
        if not isinstance(self.writer, str):
            return partial(_write_with, self.writer)
        module, _, function = self.writer.partition(":")
        writer: Callable[..., Any] = getattr(import_module(module, "truffler.export.writers"), function)
        return (lambda batch, stream: writer(batch.records(), stream)) if self.takes_records else writer


_COLUMNS = (*BRIEF_FIELDS, "text", "footnotes")
_CITATION = ("id", "url", "title", "language", "date", "licence", "reservations")
_EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_PARQUET = "application/vnd.apache.parquet"

_rows = partial(Format, fields=FIELDS, has_text=True, for_indexes=True)
_passages = partial(_rows, fields=_CITATION, has_passages=True)

FORMATS = (
    _rows("jsonl", ".json:write_lines", (".jsonl", ".ndjson"), "application/jsonl", takes_records=True),
    _rows("json", ".json:write_array", (".json",), "application/json", takes_records=True),
    _rows("parquet", ".parquet:write_documents", (".parquet",), _PARQUET, binary=True),
    Format("csv", ".tables:write_csv", (".csv",), "text/csv", _COLUMNS, has_text=True),
    Format("xlsx", ".tables:write_xlsx", (".xlsx",), _EXCEL, _COLUMNS, has_text=True, binary=True),
    Format("xml", ".xml:write_xml", (".xml",), "application/xml", _COLUMNS, has_text=True),
    _passages("passages", ".passages:write_passages", (".jsonl",), "application/jsonl"),
    _passages("passages-parquet", ".parquet:write_passages", (".parquet",), _PARQUET, binary=True),
    Format("markdown", ".folders:markdown_files", fields=BRIEF_FIELDS, has_text=True, binary=True, folder=True),
    Format("originals", ".folders:original_files", fields=BRIEF_FIELDS, binary=True, folder=True),
    Format("ris", ".ris:write_ris", (".ris",), "application/x-research-info-systems"),
    Format("bookmarks", ".bookmarks:write_bookmarks", (".html", ".htm"), "text/html"),
    Format("warc", ".warc:write_warc", (".warc",), "application/warc", binary=True),
    Format("turtle", ".rdf:write_turtle", (".ttl",), "text/turtle"),
    Format("jsonld", ".rdf:write_json_ld", (".jsonld",), "application/ld+json"),
)

_ALIASES = {"md": "markdown", "excel": "xlsx", "original": "originals", "jsonlines": "jsonl", "rdf": "turtle"}
_ALIASES |= {"passagesparquet": "passages-parquet"}


def choose(name: ExportWriter | str | None, path: Path | None = None) -> Format:
    """The format called `name`, else the one that the path's suffix stands for, else JSON Lines."""
    if not isinstance(name, str | None):
        return _of_plugin(name)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix if path else ""
    wanted = "".join(filter(str.isalnum, (name or suffix or "jsonl").lower().removesuffix(".gz")))
    if (wanted, suffix) == ("passages", ".parquet"):
        wanted = "passagesparquet"
    for format in FORMATS:
        is_named = format.name == _ALIASES.get(wanted, wanted) and not (format.folder and not name)
        if is_named or f".{wanted}" in format.suffixes:
            return format
    if name in (installed := installed_names("export writer")):
        return _of_plugin(name)
    problem = f"There is no format {name!r}" if name else f"The suffix {suffix} does not tell the format"
    raise UsageError(f"{problem}. Give --format with one of {', '.join([*(f.name for f in FORMATS), *installed])}.")


def _of_plugin(given: ExportWriter | str) -> Format:
    plugin = load("export writer", given)
    return _rows(plugin.name, plugin, (".bin",), "application/octet-stream")


def _write_with(plugin: Plugin[ExportWriter], batch: "Batch", stream: IO[bytes]) -> None:
    try:
        plugin.target(batch.records(), stream)
    except (TrufflerError, OSError):
        raise
    except Exception as error:
        raise TrufflerError(f"The export failed: {plugin.failure(error)}. Mend it, or choose another.") from error
