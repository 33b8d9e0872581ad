"""Office Open XML: DOCX and PPTX."""

import re
from collections.abc import Iterator

from truffler.reading.documents.archive import ZipParts
from truffler.reading.documents.builder import TextBuilder
from truffler.reading.documents.paragraph_writer import FIELD_BEGIN, FIELD_END, FIELD_RESULT, ParagraphWriter, hyperlink
from truffler.reading.xml import Element, attribute, local_name, text_of
from truffler.types.reading import Original, Reading

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_FIELD_MARKS = {"begin": FIELD_BEGIN, "separate": FIELD_RESULT, "end": FIELD_END}
# Deleted text, the second copy of a drawing that is kept for old programs, pronunciation guides, and tab stops.
_HIDDEN_TAGS = frozenset({"del", "moveFrom", "Fallback", "rt", "pPr"})
_SLIDE_MARGINS = frozenset({"sldNum", "dt", "ftr", "hdr", "sldImg"})
_PROPERTIES = {"title": "title", "description": "description", "language": "language", "creator": "author",
               "created": "date", "keywords": "keywords"}  # fmt: skip


def read_docx(original: Original, kind: str) -> Reading:
    archive, builder, main = _open(original, "word/document.xml")
    styles = [style for name in archive.related(main, "styles") for style in archive.xml(name).iter("{*}style")]
    by_id = {attribute(style, "styleId"): style for style in styles}
    for name in [
        main,
        *archive.related(main, "footnotes", "endnotes", "comments"),
        *archive.related(main, "header", "footer"),
    ]:
        _Part(archive, name, builder, by_id).add()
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


class _Part:
    """Word and PowerPoint use the same names for paragraphs, runs and tables, in different namespaces."""

    def __init__(self, archive: ZipParts, name: str, builder: TextBuilder, styles: dict[str, Element]) -> None:
        self._root = archive.xml(name)
        self._targets = {
            key: target for key, (kind, target) in archive.relationships(name).items() if kind == "hyperlink"
        }
        self._styles = styles
        self._writer = ParagraphWriter(builder)

    def add(self) -> None:
        self._blocks(self._root, in_cell=False)

    def _blocks(self, parent: Element, *, in_cell: bool) -> None:
        for block in _outermost(parent, "p", "tbl", "sp"):
            name = local_name(block)
            if name == "p":
                level, depth = self._style(block.find("{*}pPr"))
                self._writer.paragraph(self._words(block), level=level, depth=depth, in_cell=in_cell)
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
            for cell in _outermost(row, "tc"):
                self._blocks(cell, in_cell=True)
                span = attribute(cell.find("{*}tcPr/{*}gridSpan"), "val")
                for _ in range(min(int(span), 63) if span.isdecimal() else 1):
                    self._writer.end_cell()
            self._writer.end_row()
        self._writer.end_table()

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
        words = []
        for child in parent:
            name = local_name(child)
            if name in ("t", "instrText"):
                words.append(child.text or "")
            elif name in _CHARACTERS:
                words.append(_CHARACTERS[name])
            elif name == "fldChar":
                words.append(_FIELD_MARKS.get(attribute(child, "fldCharType"), ""))
            elif name == "fldSimple":
                words += [FIELD_BEGIN, attribute(child, "instr"), FIELD_RESULT, self._words(child), FIELD_END]
            elif name not in _HIDDEN_TAGS and name not in ("txbxContent", "rPr"):
                link = child if name == "hyperlink" else child.find("{*}rPr/{*}hlinkClick") if self._targets else None
                words.append(hyperlink(self._targets.get(attribute(link, "id"), ""), self._words(child)))
        return "".join(words)
