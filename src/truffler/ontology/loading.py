"""Reads an ontology from a file. The content tells the format."""

import gzip
import logging
import re
import zlib
from functools import cache
from importlib import resources
from os import PathLike
from pathlib import Path
from urllib.parse import quote

from truffler.ontology import levels
from truffler.ontology.obo import read_obo
from truffler.ontology.outline import MAX_DEPTH, is_table_of_records, read_outline
from truffler.reading.documents.sheets import sheets
from truffler.reading.formats import SPREADSHEETS, detect
from truffler.types.concept import Ontology
from truffler.types.document import UPLOADS
from truffler.types.errors import TrufflerError, UnreadableError
from truffler.types.reading import Original
from truffler.web.charset import decode_markup, decode_text

DEFAULT = "default"
MAX_BYTES = 100_000_000

_FORMATS = "Give SKOS, OWL or RDFS (as Turtle, RDF/XML or JSON-LD), OBO, or an indented outline."
_XML = re.compile(r"<(?:[?!]|[\w.-]+(?::[\w.-]+)?(?:\s+[\w:.-]+\s*=)|[\w.-]+\s*/?>\s*<|rdf:RDF)")
_JSON = re.compile(r'(?://.*\s+)*+(?:(?:\[\s*)?\{\s*["}]|\[\s*[]"])')
_TURTLE = re.compile(
    r"(?im)^\s*(?:@?prefix\s+[\w.-]*:\s*<|@?base\s+<|\S+\s+a\s+(?:skos|owl|rdfs):)"
    r"|^\s*(?:<[^\s<>]*>|_:\S+)\s+(?:<[^\s<>]+>|a)\s"
)
_OBO = re.compile(r"(?im)^[ \t]*\[Term\][ \t]*\r?$|\Aformat-version:")
_OTHER_OWL = re.compile(r"(?m)^(?:Prefix|Ontology)(?:\(|: *[\w]*:? *<)")

log = logging.getLogger(__name__)


def load_ontology(source: str | PathLike[str], language: str = "en") -> Ontology:
    """The ontology in a file, or for "default" the one that is shipped. Labels in `language` are the ones shown.

    Relative IRIs start from the file's name without its folder, since concepts' IRIs are exported.
    """
    if source == DEFAULT:
        return default_ontology()
    path = Path(source).expanduser()
    if re.match("https?:/", str(source)):
        raise TrufflerError(f"Ontologies are read from files. Download {source} and give its path.")
    if not path.exists() or path.is_dir():
        raise TrufflerError(f"There is no file {source}. Give an ontology's file, or '{DEFAULT}' for the general one.")
    try:
        ontology = _parse(_content(path), path, language, UPLOADS + quote(path.name))
    except UnreadableError as error:
        raise TrufflerError(f"{source} cannot be read as an ontology: {error.detail}. {_FORMATS}") from None
    if not ontology:
        raise TrufflerError(f"{source} holds no concepts or classes. {_FORMATS}")
    if max(ontology.depth(concept.iri) for concept in ontology) >= MAX_DEPTH:
        raise TrufflerError(f"{source} is more than {MAX_DEPTH} levels deep. Check its broader links.")
    if ontology.cut:
        lower, upper = (ontology[iri].label for iri in ontology.cut[0])
        more = f", and so on for {len(ontology.cut) - 1:,} more" if ontology.cut[1:] else ""
        log.warning('%s has a cycle: "%s" is no longer under "%s"%s.', source, lower, upper, more)
    ontology.name = ontology.name or path.name
    return ontology


@cache
def default_ontology() -> Ontology:
    outline = resources.files(__package__).joinpath("default.txt").read_text(encoding="utf-8")
    return Ontology(read_outline(outline, "en"), name=DEFAULT)


def _content(path: Path) -> bytes:
    with path.open("rb") as file:
        try:
            body = (gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file).read(MAX_BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise UnreadableError("damaged", "its compression is damaged") from None
    if len(body) > MAX_BYTES:
        raise TrufflerError(f"{path} holds more than {MAX_BYTES // 10**6} MB. Give the part of it that you need.")
    return body


def _text(body: bytes) -> str:
    if body.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) and (kind := detect(Original(body))) in SPREADSHEETS:
        return levels.from_sheets([sheet for sheet in sheets(body, kind) if not sheet.hidden])
    text = decode_markup(body) if body.lstrip().startswith(b"<?xml") else decode_text(body)
    # What is copied from a chat or a README comes between two fences.
    is_fenced = text.startswith("```") and text.rstrip().endswith("\n```")
    return text[text.index("\n") :].rstrip().removesuffix("```") if is_fenced else text


def _parse(body: bytes, path: Path, language: str, base: str) -> Ontology:
    text = _text(body)
    start = text[:100_000].strip()
    if "\0" in start or text.startswith(("%PDF", "PK\x03\x04", "{\\rtf")):
        raise UnreadableError("unsupported", "it is not plain text")
    if re.match(r"(?i)<(?:!doctype\s+)?html\b", start):
        raise UnreadableError("unsupported", "it is a web page")
    if _OTHER_OWL.search(start):
        raise UnreadableError("unsupported", "it is in OWL's functional or Manchester syntax")
    syntax = "xml" if _XML.match(start) else "json-ld" if _JSON.match(start) else None
    if not syntax and _OBO.search(start):
        return read_obo(text)
    if not syntax and not _TURTLE.search(re.sub(r"\n\s+", "\n", start)):
        text = levels.from_text(text)
        if is_table_of_records(text[:100_000]):
            raise TrufflerError(
                f"{path} is a table of records, not an outline. Give documents to `truffler add` and labelled texts to "
                "`truffler train`. An outline has a column for each level, headed Level 1, Level 2 and so on."
            )
        return Ontology(read_outline(text))
    from truffler.ontology.graphs import parse_graph
    from truffler.ontology.rdf import read_graph

    return read_graph(parse_graph(text, syntax or "turtle", base), language)
