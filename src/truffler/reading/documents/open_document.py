"""OpenDocument texts, presentations and drawings."""

from truffler.reading.documents.archive import ZipParts, encrypted
from truffler.reading.documents.builder import TextBuilder
from truffler.reading.documents.flow import Flow, hyperlink
from truffler.reading.xml import Element, attribute, local_name, text_of
from truffler.types.reading import Original, Reading

_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_UNSEEN = frozenset({"tracked-changes", "note-citation", "ruby-text", "binary-data", "page-number"})
_PROPERTIES = {"title": "title", "description": "description", "language": "language", "initial-creator": "author",
               "creation-date": "date"}  # fmt: skip


def read_open_document(original: Original, kind: str) -> Reading:
    archive, draft = ZipParts(original.body), TextBuilder(original.url)
    check_unlocked(archive)
    if "meta.xml" in archive:
        meta = archive.xml("meta.xml")
        draft.state(**{fact: text_of(meta.find(f".//{{*}}{name}")) for name, fact in _PROPERTIES.items()})
        draft.state(
            author=text_of(meta.find(".//{*}creator")), keywords=";".join(map(text_of, meta.iter("{*}keyword")))
        )
    for body in archive.xml("content.xml").iterfind("{*}body"):
        _blocks(body, Flow(draft))
    if kind == "odt":
        add_page_margins(archive, draft)
    return draft.reading(kind)


def check_unlocked(archive: ZipParts) -> None:
    if "META-INF/manifest.xml" in archive and b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise encrypted()


def repeats(element: Element, name: str) -> int:
    count = attribute(element, name)
    return int(count[:12]) if count.isdecimal() else 1


def add_page_margins(archive: ZipParts, draft: TextBuilder) -> None:
    """Adds headers and footers, but for those that only number, name or date the page."""
    if "styles.xml" not in archive:
        return
    fields = {"page-number", "page-count", "sheet-name", "date"}
    for margin in archive.xml("styles.xml").iter("{*}header", "{*}footer"):
        for paragraph in margin.iter("{*}p") if attribute(margin, "display") != "false" else ():
            words = _words(paragraph, [])
            if len(words) > 30 or fields.isdisjoint(map(local_name, paragraph.iter())):
                Flow(draft).paragraph(words)


def _blocks(parent: Element, flow: Flow, depth: int | None = None, *, in_cell: bool = False) -> None:
    for block in parent:
        name = local_name(block)
        if name in ("p", "h"):
            asides: list[Element] = []
            is_title = attribute(parent.getparent(), "class") == "title" or attribute(block, "style-name") == "Title"
            level = repeats(block, "outline-level") if name == "h" or is_title else 0
            flow.paragraph(_words(block, asides), level=level, depth=depth, in_cell=in_cell)
            for aside in asides:
                _blocks(aside, flow, in_cell=in_cell)
        elif name == "list":
            _blocks(block, flow, 0 if depth is None else depth + 1, in_cell=in_cell)
        elif name == "table" and not in_cell:
            _table(block, flow)
        elif name not in _UNSEEN:
            _blocks(block, flow, depth, in_cell=in_cell)


def _table(table: Element, flow: Flow) -> None:
    for row in table.iter("{*}table-row"):
        if next(row.iterancestors("{*}table")) is table:
            for cell in row:
                _blocks(cell, flow, in_cell=True)
                for _ in range(min(repeats(cell, "number-columns-repeated"), 63)):
                    flow.end_cell()
            flow.end_row()
    flow.end_table()


def _words(parent: Element, asides: list[Element]) -> str:
    words = [parent.text or ""]
    for child in parent:
        name = local_name(child)
        if name in _CHARACTERS:
            words.append(_CHARACTERS[name])
        elif name in ("frame", "g") or child.find("{*}p") is not None or child.find("{*}note-body") is not None:
            # Notes, comments and drawings stand inside a paragraph, and hold paragraphs of their own.
            asides.append(child)
        elif name not in _UNSEEN:
            words.append(hyperlink(attribute(child, "href") if name == "a" else "", _words(child, asides)))
        words.append((child.tail or "").replace("\n", " "))
    words[0] = words[0].replace("\n", " ")
    return "".join(words)
