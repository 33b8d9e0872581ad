"""OpenDocument texts, presentations and drawings."""

import re

from truffler.reading.documents.archive import ZipParts, encrypted_error
from truffler.reading.documents.builder import TextBuilder, note_mark
from truffler.reading.documents.paragraph_writer import MAX_COLUMNS, ParagraphWriter, hyperlink, shifted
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
    content = archive.xml("content.xml")
    text = Text(builder, content, *([archive.xml("styles.xml")] if "styles.xml" in archive else []))
    for body in content.iterfind("{*}body"):
        text.add(body)
    if kind == "odt":
        add_headers_and_footers(archive, builder)
    text.add_notes()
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
    styles = archive.xml("styles.xml")
    text = Text(builder, styles)
    for margin in styles.iter("{*}header", "{*}footer"):
        for paragraph in margin.iter("{*}p") if attribute(margin, "display") != "false" else ():
            words = text.words(paragraph, [])
            if len(words) > 30 or fields.isdisjoint(map(local_name, paragraph.iter())):
                ParagraphWriter(builder).paragraph(words)


class Text:
    """Writes paragraphs, lists, tables and notes. `styled` are the parts that define the styles which they use."""

    def __init__(self, builder: TextBuilder, *styled: Element) -> None:
        self._writer = ParagraphWriter(builder)
        self._notes: list[Element] = []
        self.rises: dict[str, int] = {}
        """1 for each style that raises its text, and -1 for each that lowers it."""
        for style in (style for part in reversed(styled) for style in part.iter("{*}style")):
            position = attribute(style.find("{*}text-properties"), "text-position")
            rise = -1 if position.startswith(("sub", "-")) else int(bool(re.match("super|[1-9]", position)))
            if rise := rise if position else self.rises.get(attribute(style, "parent-style-name"), 0):
                self.rises[attribute(style, "name")] = rise

    def add(self, parent: Element, depth: int | None = None, *, in_cell: bool = False) -> None:
        for block in parent:
            name = local_name(block)
            if name in ("p", "h"):
                asides: list[Element] = []
                is_title = (
                    attribute(parent.getparent(), "class") == "title" or attribute(block, "style-name") == "Title"
                )
                level = repeats(block, "outline-level") if name == "h" or is_title else 0
                self._writer.paragraph(self.words(block, asides), level=level, depth=depth, in_cell=in_cell)
                for aside in asides:
                    self.add(aside, in_cell=in_cell)
            elif name == "list":
                self.add(block, 0 if depth is None else depth + 1, in_cell=in_cell)
            elif name == "table" and not in_cell:
                self._table(block)
            elif name not in _HIDDEN_TAGS:
                self.add(block, depth, in_cell=in_cell)

    def add_notes(self) -> None:
        for number, note in enumerate(self._notes, 1):
            with self._writer.note(number):
                self.add(note, in_cell=True)

    def _table(self, table: Element) -> None:
        merged_until: dict[int, int] = {}
        rows = (row for row in table.iter("{*}table-row") if next(row.iterancestors("{*}table")) is table)
        for number, row in enumerate(rows):
            column = 0
            for cell in row:
                self.add(cell, in_cell=True)
                for _ in range(min(repeats(cell, "number-columns-repeated"), MAX_COLUMNS)):
                    self._writer.end_cell(merged_up=number < merged_until.get(column, 0))
                    merged_until[column] = max(
                        merged_until.get(column, 0), number + repeats(cell, "number-rows-spanned")
                    )
                    column += 1
            self._writer.end_row()
        self._writer.end_table()

    def words(self, parent: Element, asides: list[Element], rise: int = 0) -> str:
        """A paragraph's text, marked as `ParagraphWriter` takes it."""
        rise = self.rises.get(attribute(parent, "style-name"), rise) if local_name(parent) == "span" else rise
        words = [shifted((parent.text or "").replace("\n", " "), rise)]
        for child in parent:
            name = local_name(child)
            if name in _CHARACTERS:
                words.append(_CHARACTERS[name])
            elif child.find("{*}note-body") is not None:
                self._notes.append(child)
                words.append(note_mark(len(self._notes)))
            elif name in ("frame", "g") or child.find("{*}p") is not None:
                # Comments and drawings stand inside a paragraph, and hold paragraphs of their own.
                asides.append(child)
            elif name not in _HIDDEN_TAGS:
                words.append(
                    hyperlink(attribute(child, "href") if name == "a" else "", self.words(child, asides, rise))
                )
            words.append(shifted((child.tail or "").replace("\n", " "), rise))
        return "".join(words)
