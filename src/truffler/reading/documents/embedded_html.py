"""HTML inside other formats. In a book or a letter none of it is boilerplate, so all its text is taken."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from truffler.reading.documents.builder import TextBuilder
from truffler.reading.documents.paragraph_writer import MAX_COLUMNS
from truffler.reading.notation import subscript, superscript

_HIDDEN_TAGS = frozenset({"script", "style", "template", "head", "title", "svg", "rt", "-comment"})
_SCRIPTS = {"sup": superscript, "sub": subscript}
_BLOCKS = re.compile(
    r"p|div|h[1-6]|li|[uod]l|d[td]|t[rdh]|table|caption|blockquote|pre|section|article|aside|fig.*|hr"
    r"|address|center|details|fieldset|footer|form|header|legend|main|nav|summary"
)
# XHTML may close any element in its start tag. HTML would take the rest of the file for that element's content.
_SELF_CLOSED = re.compile(r"<(title|script|style|a|textarea|iframe)(\s[^<>]*)?/>", re.I)


def add_html(markup: str, builder: TextBuilder) -> None:
    from selectolax.lexbor import LexborHTMLParser

    body = LexborHTMLParser(_SELF_CLOSED.sub("", markup)).body
    if body is not None:
        _Walk(builder).through(body)


class _Walk:
    def __init__(self, builder: TextBuilder) -> None:
        self._builder = builder
        self._words: list[str] = []
        self._links: list[tuple[str, str]] = []
        self._open = ["body"]

    def through(self, body: Any) -> None:
        # A stack, not recursion: mail programs nest deeply. None stands for the end of a block.
        pending = [body]
        while pending:
            node = pending.pop()
            if node is None:
                self._flush()
                self._open.pop()
            elif node.tag == "-text":
                self._words.append(node.text() if self._open[-1] == "pre" else re.sub(r"\s+", " ", node.text()))
            elif node.tag == "table" and node.css_first("td table, p, div") is None:
                self._flush()
                self._table(node)
            elif node.tag not in _HIDDEN_TAGS:
                pending += self._enter(node)
        self._flush()

    def _enter(self, node: Any) -> list[Any]:
        children = list(node.iter(include_text=True))[::-1]
        if node.tag == "br":
            self._words.append("\n")
        elif node.tag in _SCRIPTS:
            self._words.append(_SCRIPTS[node.tag](node.text()))
            self._links += [(link.attributes["href"] or "", "") for link in node.css("a[href]")]
            return []
        elif node.tag == "a":
            self._links.append((node.attributes.get("href") or "", node.text()))
        elif _BLOCKS.fullmatch(node.tag or ""):
            self._flush()
            self._open.append(node.tag)
            return [None, *children]
        return children

    def _table(self, table: Any) -> None:
        self._builder.paragraph(" ".join(map(_words, table.css("caption"))))
        self._builder.table(_rows(table))
        for link in table.css("a[href]"):
            self._builder.link(link.attributes["href"] or "", link.text())

    def _flush(self) -> None:
        text, tag = "".join(self._words), self._open[-1]
        for target, anchor in self._links:
            self._builder.link(target, anchor, text)
        if tag[1:].isdigit():
            self._builder.heading(text, int(tag[1]))
        elif "li" in self._open[-2:]:
            self._builder.item(text, self._open.count("li") - 1)
        else:
            self._builder.paragraph(text)
        self._words, self._links = [], []


def _rows(table: Any) -> Iterator[list[str]]:
    """A cell that spans rows is repeated in each, and one that spans columns is followed by empty ones."""

    def span(cell: Any, name: str) -> int:
        stated = (cell.attributes.get(name) or "").strip()[:9]
        return max(int(stated), 1) if stated.isdecimal() else 1

    from_above: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(table.css("tr")):
        cells = {column: text for column, (text, until) in from_above.items() if number < until}
        free = (column for column in count() if column not in cells)
        for cell in (cell for cell in row.iter() if cell.tag in ("td", "th")):
            for text in [_words(cell), *[""] * (min(span(cell, "colspan"), MAX_COLUMNS) - 1)]:
                cells[column := next(free)] = text
                if column < MAX_COLUMNS:
                    from_above[column] = text, number + span(cell, "rowspan")
        yield [cells.get(column, "") for column in range(max(cells, default=-1) + 1)]


def _words(cell: Any) -> str:
    """On one line. Blocks and breaks part words, and other tags do not."""
    words, pending = [], [cell]
    while pending:
        node = pending.pop()
        if node is None:
            words.append(" ")
        elif node.tag == "-text":
            words.append(node.text())
        elif node.tag in _SCRIPTS:
            words.append(_SCRIPTS[node.tag](node.text()))
        elif node.tag not in _HIDDEN_TAGS:
            edge = [None] if node.tag == "br" or _BLOCKS.fullmatch(node.tag or "") else []
            pending += [*edge, *reversed(list(node.iter(include_text=True))), *edge]
    return " ".join("".join(words).split())
