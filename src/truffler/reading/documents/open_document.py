"""OpenDocument texts, presentations and drawings."""

from truffler.reading.documents.archive import ZipParts, encrypted_error
from truffler.reading.documents.builder import TextBuilder
from truffler.reading.documents.paragraph_writer import ParagraphWriter, hyperlink
from truffler.reading.xml import Element, attribute, local_name, text_of
from truffler.types.reading import Original, Reading

_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_HIDDEN_TAGS = frozenset({"tracked-changes", "note-citation", "ruby-text", "binary-data", "page-number"})
_PROPERTIES = {"title": "title", "description": "description", "language": "language", "initial-creator": "author",
               "creation-date": "date"}  # fmt: skip


def read_open_document(original: Original, kind: str) -> Reading:
    archive, builder = ZipParts(original.body), TextBuilder(original.url)
    check_unlocked(archive)
    if "meta.xml" in archive:
        meta = archive.xml("meta.xml")
        builder.set_metadata(**{key: text_of(meta.find(f".//{{*}}{name}")) for name, key in _PROPERTIES.items()})
        builder.set_metadata(
            author=text_of(meta.find(".//{*}creator")), keywords=";".join(map(text_of, meta.iter("{*}keyword")))
        )
    for body in archive.xml("content.xml").iterfind("{*}body"):
        _blocks(body, ParagraphWriter(builder))
    if kind == "odt":
        add_headers_and_footers(archive, builder)
    return builder.reading(kind)


def check_unlocked(archive: ZipParts) -> None:
    if "META-INF/manifest.xml" in archive and b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise encrypted_error()


def repeats(element: Element, name: str) -> int:
    count = attribute(element, name)
    return int(count[:12]) if count.isdecimal() else 1


def add_headers_and_footers(archive: ZipParts, builder: TextBuilder) -> None:
    """Adds headers and footers, but for those that only number, name or date the page."""
    if "styles.xml" not in archive:
        return
    fields = {"page-number", "page-count", "sheet-name", "date"}
    for margin in archive.xml("styles.xml").iter("{*}header", "{*}footer"):
        for paragraph in margin.iter("{*}p") if attribute(margin, "display") != "false" else ():
            words = _words(paragraph, [])
            if len(words) > 30 or fields.isdisjoint(map(local_name, paragraph.iter())):
                ParagraphWriter(builder).paragraph(words)


def _blocks(parent: Element, writer: ParagraphWriter, depth: int | None = None, *, in_cell: bool = False) -> None:
    for block in parent:
        name = local_name(block)
        if name in ("p", "h"):
            asides: list[Element] = []
            is_title = attribute(parent.getparent(), "class") == "title" or attribute(block, "style-name") == "Title"
            level = repeats(block, "outline-level") if name == "h" or is_title else 0
            writer.paragraph(_words(block, asides), level=level, depth=depth, in_cell=in_cell)
            for aside in asides:
                _blocks(aside, writer, in_cell=in_cell)
        elif name == "list":
            _blocks(block, writer, 0 if depth is None else depth + 1, in_cell=in_cell)
        elif name == "table" and not in_cell:
            _table(block, writer)
        elif name not in _HIDDEN_TAGS:
            _blocks(block, writer, depth, in_cell=in_cell)


def _table(table: Element, writer: ParagraphWriter) -> None:
    for row in table.iter("{*}table-row"):
        if next(row.iterancestors("{*}table")) is table:
            for cell in row:
                _blocks(cell, writer, in_cell=True)
                for _ in range(min(repeats(cell, "number-columns-repeated"), 63)):
                    writer.end_cell()
            writer.end_row()
    writer.end_table()


def _words(parent: Element, asides: list[Element]) -> str:
    words = [parent.text or ""]
    for child in parent:
        name = local_name(child)
        if name in _CHARACTERS:
            words.append(_CHARACTERS[name])
        elif name in ("frame", "g") or child.find("{*}p") is not None or child.find("{*}note-body") is not None:
            # Notes, comments and drawings stand inside a paragraph, and hold paragraphs of their own.
            asides.append(child)
        elif name not in _HIDDEN_TAGS:
            words.append(hyperlink(attribute(child, "href") if name == "a" else "", _words(child, asides)))
        words.append((child.tail or "").replace("\n", " "))
    words[0] = words[0].replace("\n", " ")
    return "".join(words)
