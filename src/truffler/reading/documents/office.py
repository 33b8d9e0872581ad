"""Office Open XML: DOCX and PPTX."""

import re
from collections.abc import Iterator
from contextlib import nullcontext

from truffler.reading.documents.archive import ZipParts
from truffler.reading.documents.builder import TextBuilder, note_mark
from truffler.reading.documents.office_math import equation
from truffler.reading.documents.paragraph_writer import (
    FIELD_BEGIN,
    FIELD_END,
    FIELD_RESULT,
    MAX_COLUMNS,
    ParagraphWriter,
    hyperlink,
    shifted,
)
from truffler.reading.notation import in_symbol_font
from truffler.reading.xml import Element, attribute, local_name, text_of
from truffler.types.reading import Original, Reading

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_FIELD_MARKS = {"begin": FIELD_BEGIN, "separate": FIELD_RESULT, "end": FIELD_END}
# Deleted text, the second copy of a drawing that is kept for old programs, pronunciation guides, and tab stops.
_HIDDEN_TAGS = frozenset({"del", "moveFrom", "Fallback", "rt", "pPr"})
_RISES = {"superscript": 1, "subscript": -1}
_NOTE_REFERENCES = {"footnoteReference": "footnote", "endnoteReference": "endnote"}
_SLIDE_MARGINS = frozenset({"sldNum", "dt", "ftr", "hdr", "sldImg"})
_PROPERTIES = {"title": "title", "description": "description", "language": "language", "creator": "author",
               "created": "date", "keywords": "keywords"}  # fmt: skip


def read_docx(original: Original, kind: str) -> Reading:
    archive, builder, main = _open(original, "word/document.xml")
    styles = [style for name in archive.related(main, "styles") for style in archive.xml(name).iter("{*}style")]
    by_id = {attribute(style, "styleId"): style for style in styles}
    body = _Part(archive, main, builder, by_id)
    body.add()
    for name in [*archive.related(main, "comments"), *archive.related(main, "header", "footer")]:
        _Part(archive, name, builder, by_id).add()
    for name in [*archive.related(main, "footnotes"), *archive.related(main, "endnotes")]:
        _Part(archive, name, builder, by_id).add_notes(body.notes)
    return builder.reading(kind)


def read_pptx(original: Original, kind: str) -> Reading:
    archive, builder, main = _open(original, "ppt/presentation.xml")
    parts = archive.relationships(main)
    for slide in archive.xml(main).iterfind("{*}sldIdLst/{*}sldId"):
        # A slide has two attributes named id. The one with a namespace refers to its part.
        name = parts[next(value for key, value in slide.items() if key.endswith("}id"))][1]
        for part in [name, *archive.related(name, "diagramData", "notesSlide")]:
            _Part(archive, part, builder, {}).add()
    return builder.reading(kind)


def _open(original: Original, usual_main: str) -> tuple[ZipParts, TextBuilder, str]:
    archive, builder = ZipParts(original.body), TextBuilder(original.url)
    for name in archive.related("", "core-properties"):
        for stated in archive.xml(name):
            if key := _PROPERTIES.get(local_name(stated)):
                builder.set_metadata(**{key: text_of(stated)})
    return archive, builder, next(iter(archive.related("", "officeDocument")), usual_main)


def _outermost(parent: Element, *names: str) -> Iterator[Element]:
    for child in parent:
        name = local_name(child)
        if name in names:
            yield child
        elif name not in _HIDDEN_TAGS:
            yield from _outermost(child, *names)


def run_rise(properties: Element | None) -> int:
    """1 for a raised run and -1 for a lowered one, as Word, Excel or PowerPoint states it."""
    if properties is None:
        return 0
    if baseline := re.match(r"(-?)0*[1-9]", properties.get("baseline", "")):
        return -1 if baseline[1] else 1
    return _RISES.get(attribute(properties.find("{*}vertAlign"), "val"), 0)


def _is_before_paragraph(block: Element) -> bool:
    return (following := block.getnext()) is not None and local_name(following) == "p"


def _is_on(setting: Element | None) -> bool:
    return setting is not None and attribute(setting, "val") not in ("0", "false", "off")


class _Part:
    """Word and PowerPoint use the same names for paragraphs, runs and tables, in different namespaces."""

    def __init__(self, archive: ZipParts, name: str, builder: TextBuilder, styles: dict[str, Element]) -> None:
        self._root = archive.xml(name)
        self._targets = {
            key: target for key, (kind, target) in archive.relationships(name).items() if kind == "hyperlink"
        }
        self._styles = styles
        self._writer = ParagraphWriter(builder)
        self.notes: dict[tuple[str, str], int] = {}
        """The numbers of the notes that it refers to, by their kind and id."""

    def add_notes(self, numbers: dict[tuple[str, str], int]) -> None:
        for note in self._root:
            number = numbers.get((local_name(note), attribute(note, "id")))
            with self._writer.note(number) if number else nullcontext():
                self._blocks(note, in_cell=bool(number))

    def add(self) -> None:
        self._blocks(self._root, in_cell=False)

    def _blocks(self, parent: Element, *, in_cell: bool) -> None:
        unfinished = ""
        for block in _outermost(parent, "p", "tbl", "sp"):
            name = local_name(block)
            if name == "p":
                level, depth = self._style(block.find("{*}pPr"))
                unfinished += self._words(block)
                # If the end of a paragraph was deleted, the next goes on with it.
                if block.find("{*}pPr/{*}rPr/{*}del") is None or not _is_before_paragraph(block):
                    self._writer.paragraph(unfinished, level=level, depth=depth, in_cell=in_cell)
                    unfinished = ""
                for box in _outermost(block, "txbxContent"):
                    self._blocks(box, in_cell=in_cell)
            elif name == "sp":
                self._shape(block)
            elif in_cell:
                self._blocks(block, in_cell=True)
            else:
                self._table(block)

    def _table(self, table: Element) -> None:
        for row in _outermost(table, "tr"):
            self._empty_cells(row.find("{*}trPr/{*}gridBefore"), 0)
            for cell in _outermost(row, "tc"):
                self._blocks(cell, in_cell=True)
                merge = cell.find("{*}tcPr/{*}vMerge")
                continues = merge is not None and attribute(merge, "val") != "restart"
                self._writer.end_cell(merged_up=continues or cell.get("vMerge") in ("1", "true"))
                self._empty_cells(cell.find("{*}tcPr/{*}gridSpan"), 1)
            self._writer.end_row()
        self._writer.end_table()

    def _empty_cells(self, span: Element | None, written: int) -> None:
        count = attribute(span, "val")
        for _ in range(written, min(int(count[:9]), MAX_COLUMNS) if count.isdecimal() else 0):
            self._writer.end_cell()

    def _shape(self, shape: Element) -> None:
        role = attribute(shape.find("{*}nvSpPr/{*}nvPr/{*}ph"), "type")
        if role in ("title", "ctrTitle"):
            self._writer.paragraph(
                " ".join(map(self._words, _outermost(shape, "p"))), level=1 if role != "title" else 2
            )
        elif role not in _SLIDE_MARGINS:
            self._blocks(shape, in_cell=False)

    def _style(self, properties: Element | None) -> tuple[int, int | None]:
        """The heading level and the list depth. Built-in styles keep their English names in every language."""
        if properties is None:
            return 0, None
        style = self._styles.get(attribute(properties.find("{*}pStyle"), "val"), properties)
        name = attribute(style.find("{*}name"), "val").lower()
        if heading := re.fullmatch(r"title|heading (\d)", name):
            return int(heading[1] or 1), None
        outline = attribute(style.find(".//{*}outlineLvl"), "val")
        if re.fullmatch("[0-8]", outline):
            return int(outline) + 1, None
        numbered = properties.find("{*}numPr") is not None or properties.find("{*}buChar") is not None
        depth = attribute(properties.find("{*}numPr/{*}ilvl"), "val") or properties.get("lvl", "").lstrip("0")
        if numbered or depth or name.startswith(("list bullet", "list number")):
            return 0, int(depth) if depth.isdecimal() else 0
        return 0, None

    def _words(self, parent: Element) -> str:
        words: list[str] = []
        properties = parent.find("{*}rPr")
        if properties is not None and _is_on(properties.find("{*}vanish")):
            return ""
        for child in parent:
            name = local_name(child)
            if name in ("t", "sym"):
                words.append(self._characters(child, properties))
            elif name in _NOTE_REFERENCES:
                key = _NOTE_REFERENCES[name], attribute(child, "id")
                words.append(note_mark(self.notes.setdefault(key, len(self.notes) + 1)))
            elif name == "fldSimple":
                words += [FIELD_BEGIN, attribute(child, "instr"), FIELD_RESULT, self._words(child), FIELD_END]
            elif name == "oMath":
                words.append(" " * "".join(words)[-1:].isdigit() + equation(child))
            elif name in ("instrText", "fldChar", *_CHARACTERS):
                words.append(
                    child.text or _CHARACTERS.get(name) or _FIELD_MARKS.get(attribute(child, "fldCharType"), "")
                )
            elif name not in _HIDDEN_TAGS and name not in ("txbxContent", "rPr"):
                link = child if name == "hyperlink" else child.find("{*}rPr/{*}hlinkClick") if self._targets else None
                words.append(hyperlink(self._targets.get(attribute(link, "id"), ""), self._words(child)))
        return "".join(words)

    def _characters(self, element: Element, properties: Element | None) -> str:
        text, code = element.text or "", attribute(element, "char")
        if re.fullmatch("[0-9A-Fa-f]{2,4}", code) and attribute(element, "font") == "Symbol":
            text = in_symbol_font(chr(int(code, 16)))
        if properties is None:
            return text
        if attribute(properties.find("{*}rFonts"), "ascii") == "Symbol":
            text = in_symbol_font(text) if element.text else text
        style = self._styles.get(attribute(properties.find("{*}rStyle"), "val"))
        if style is not None and properties.find("{*}vertAlign") is None:
            return shifted(text, run_rise(style.find("{*}rPr")))
        return shifted(text, run_rise(properties))
