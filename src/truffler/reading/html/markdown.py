"""Writes chosen lines as Markdown (CommonMark, with GitHub's tables)."""

import re
from bisect import bisect_left
from itertools import groupby

from truffler.reading.escaping import code_fence, escape_end, escape_inline, escape_start
from truffler.reading.html.anchors import anchor_of
from truffler.reading.html.layout import HEADINGS, Box, Layout, Line, NoteMark, normalise_line, visible
from truffler.reading.html.links import LinkResolver
from truffler.reading.html.notes import Content, Footnote
from truffler.reading.html.tables import Row, Tables, whole_number
from truffler.reading.notation import superscript
from truffler.types.reading import Markdown

MAX_LIST_DEPTH = 10

_ADMONITIONS = frozenset({"admonition", "caution", "important", "note", "tip", "warning"})
_NOTE_OPENING = re.compile(r"[\s\[\]()^↑.,:]*+$|[\s\[(^↑]*+([\w*†‡]++)(?:[\]).:]++\s*+|\s*+$)")
_UNESCAPED_BAR = re.compile(r"(?<!\\)\|")
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight|highlight-source)-([\w+#]+)(?!\S)")
_CODE = frozenset({"code", "kbd", "samp", "tt"})
_UNSAFE_IN_URL = re.compile(r"[()<>\\|`\[\] ]")


def write_markdown(content: Content, layout: Layout, tables: Tables, base: str) -> Markdown:
    return _Writer(layout, tables, base, content).write() if content.markdown else Markdown("", [])


def _quote(href: str) -> str:
    return _UNSAFE_IN_URL.sub(lambda found: f"%{ord(found[0]):02X}", href)


class _Writer:
    def __init__(self, layout: Layout, tables: Tables, base: str, content: Content) -> None:
        self._layout, self._tables, self._resolver, self._content = layout, tables, LinkResolver(base), content
        self._containers = _containers(layout)
        self._hrefs: dict[str, str] = {}
        self._indents: dict[Box, str] = {}
        self._counts: dict[Box | None, int] = {}
        self._parts: list[str] = []
        self._length = 0
        self._anchors: dict[str, int] = {}
        self._previous: Box | None = None
        self._cells: dict[Box, str] = {}
        self._markup = {piece: _math(tex) for piece, tex in layout.formulas.items() if tex}
        self._markup |= {mark.piece: self._mark(mark) for mark in layout.marks}
        self._styled_pieces = sorted(layout.styles.keys() | self._markup.keys())

    def write(self) -> Markdown:
        for footnote, lines in groupby(self._content.markdown, self._content.footnote_of_line.get):
            if footnote:
                self._add(self._layout.boxes[0], self._footnote(footnote, list(lines)))
            else:
                self._write_blocks(list(lines))
        anchors: list[list[int | str]] = [[offset, anchor] for anchor, offset in self._anchors.items()]
        return Markdown("".join(self._parts[1:]), anchors, len(self._content.markdown) > len(self._content.text))

    def _write_blocks(self, lines: list[Line]) -> None:
        for table, group in groupby(self._tables.grouped(lines), lambda run: _table_of(run[0])):
            if table:
                self._add(table, self._table([(row, run) for row, run in group if row]))
                continue
            for box, block in groupby((line for _, run in group for line in run), lambda line: line.box):
                title = box if box.tag in HEADINGS or box.tag == "dt" else _heading_around(box)
                self._add(box, self._block(title or box, list(block)))
                if title and (anchor := (title.node.id or "") if box.tag == "dt" else _section_anchor(title)):
                    self._anchors.setdefault(anchor, self._length - len(self._parts[-1]))

    def _block(self, box: Box, lines: list[Line]) -> str:
        if lines[0].preformatted:
            code = "\n".join(line.text for line in lines)
            fence = code_fence(code, 3)
            return f"{fence}{_language(box)}\n{code}\n{fence}"
        if box.tag in HEADINGS:
            text = " ".join(map(self._inline, lines))
            if _titles_admonition(box):
                return escape_start(_emphasis(escape_inline(" ".join(line.text for line in lines)), "b", " "))
            return f"{'#' * int(box.tag[1])} {escape_end(text)}"
        if box.tag == "dt" and "sig" in box.node.attrs.sget("class").split():  # a signature in a Sphinx manual
            return "  \n".join(_code(line.text) for line in lines)
        if len(lines) == 1:
            return escape_start(self._inline(lines[0]))
        return "  \n".join(escape_start(self._inline(line)) for line in lines)

    def _footnote(self, footnote: Footnote, lines: list[Line]) -> str:
        """Without the number and the arrow that the page puts before the note."""
        pieces, labels = self._layout.pieces, (footnote.label, superscript(footnote.label))
        for position in range(lines[0].start, lines[0].end):
            found = _NOTE_OPENING.match(pieces[position])
            if found and found[1] in (None, *labels):
                pieces[position] = pieces[position][found.end() :]
            if pieces[position]:
                break
        blocks = (
            self._block(line.box, [line])
            if line.preformatted
            else escape_start(normalise_line(self._styled(line.start, line.end, "")))
            for line in lines
        )
        return f"[^{footnote.name}]: " + "\n\n".join(filter(None, blocks)).replace("\n", "\n    ").replace(
            "    \n", "\n"
        )

    def _mark(self, mark: NoteMark) -> str:
        """A reference to a footnote, or the raised label of a note that the page does not hold."""
        if footnote := self._content.footnote_of_mark.get(mark):
            return f"[^{footnote.name}]"
        lines = self._layout.lines
        if mark.line < len(lines) and lines[mark.line] in self._content.footnote_of_line:
            return ""  # the note's link back to the text
        return self._link(escape_inline(superscript(mark.label)), mark.href)

    def _add(self, box: Box, text: str) -> None:
        """Adds a block, inside its lists and quotations."""
        first = rest = gap = ""
        starts_item = False
        for container in self._containers[box]:
            if container in self._indents:
                first += self._indents[container]
                gap = first
            else:
                marker = self._marker(container)
                self._indents[container] = marker if container.tag == "blockquote" else " " * len(marker)
                first += marker
                starts_item = starts_item or self._follows_item(container)
            rest += self._indents[container]
        gap, text = "\n" if starts_item else f"\n{gap.rstrip()}\n", first + text.replace("\n", "\n" + rest)
        self._length += len(text) + (len(gap) if self._parts else 0)
        self._parts += [gap, text]
        self._previous = box

    def _follows_item(self, container: Box) -> bool:
        """Whether it carries on a list, or starts one inside the last item, so that no blank line is needed."""
        before = self._containers[self._previous] if self._previous else ()
        if container.tag != "li" or not before:
            return False
        parent = container.parent
        return any(box.parent is parent for box in before) or bool(
            parent
            and parent.parent is before[-1] is self._previous
            and (parent.tag == "ul" or self._counts[parent] == 1)
        )

    def _marker(self, container: Box) -> str:
        parent = container.parent
        if container.tag == "blockquote":
            return "> "
        if not parent or parent.tag != "ol":
            self._counts[parent] = 0
            return "- "
        self._counts[parent] = self._counts.get(parent, whole_number(parent.node.attrs.get("start"), 1) - 1) + 1
        return f"{self._counts[parent]}. "

    def _table(self, rows: list[tuple[Row, list[Line]]]) -> str:
        grid = [self._tables.columns(row, lines, self._in_cell, self._cells) for row, lines in rows]
        width = max(map(len, grid))
        if any(cell.tag != "th" and cell.end > cell.start for cell in rows[0][0]):
            grid.insert(0, [])  # Markdown's tables must have a header, and data must not pose as one
        grid[0] += [""] * (width - len(grid[0]))
        grid.insert(1, ["---"] * width)
        return "\n".join(f"| {' | '.join(cells)} |" for cells in grid)

    def _in_cell(self, line: Line) -> str:
        text = _code(" ".join(line.text.split())) if line.preformatted else self._inline(line)
        return _UNESCAPED_BAR.sub(r"\\|", text) if "|" in text else text

    def _inline(self, line: Line) -> str:
        starts = self._styled_pieces
        at = bisect_left(starts, line.start)
        if at == len(starts) or starts[at] >= line.end:
            return escape_inline(line.text)
        return normalise_line(self._styled(line.start, line.end, ""))

    def _text(self, start: int, end: int) -> str:
        """Invisible characters go before anything is escaped, or the signs on their two sides would join as markup."""
        return visible("".join(self._layout.pieces[start:end]))

    def _styled(self, start: int, end: int, outer: str) -> str:
        """Links keep their URL and code its backticks. Emphasis inside emphasis is not marked."""
        styles, starts = self._layout.styles, self._styled_pieces
        parts: list[str] = []
        plain = start
        for position in starts[bisect_left(starts, start) : bisect_left(starts, end)]:
            if position < plain:
                continue
            if position in self._markup:
                parts += [escape_inline(self._text(plain, position)), self._markup[position]]
                plain = position + 1
                continue
            stop, node = styles[position]
            if not position < stop <= end or (outer and position == start and stop == end):
                continue
            if plain < position:
                parts.append(escape_inline(self._text(plain, position)))
            raw, tag = self._text(position, stop), node.tag or ""
            if core := raw.strip():
                if tag in _CODE:
                    marked = _code(core)
                elif tag == "a":
                    marked = self._link(escape_inline(core), node.attrs.get("href") or "")
                else:
                    inner = escape_inline(core) if outer else self._styled(position, stop, tag).strip()
                    marked = inner if outer else _emphasis(inner, tag, self._text(stop, stop + 1)[:1] + raw[-1])
                raw = " " * raw[0].isspace() + marked + " " * raw[-1].isspace()
            parts.append(raw)
            plain = stop
        if plain < end:
            parts.append(escape_inline(self._text(plain, end)))
        return parts[0] if len(parts) == 1 else _join(parts)

    def _link(self, text: str, written: str) -> str:
        href, mark, fragment = written.partition("#")
        if href not in self._hrefs:
            # A wiki's red link leads to the form for writing a page that does not exist.
            self._hrefs[href] = "" if "redlink=1" in href else _quote(self._resolver[href] or "")
        if not (url := self._hrefs[href]):
            return text
        return f"[{text}]({url}{mark}{_quote(fragment) if fragment and fragment.isprintable() else ''})"


def _join(parts: list[str]) -> str:
    """Keeps two code spans or two emphases that touch from running into each other, and a mark from becoming a link."""
    parts = [part for part in parts if part]
    for number in range(1, len(parts)):
        if parts[number][0] in "`*" and parts[number][0] == parts[number - 1][-1]:
            parts[number - 1] += " "
        elif parts[number][0] in "(:" and parts[number - 1][-1] == "]":
            parts[number] = "\\" + parts[number]
    return "".join(parts)


def _code(text: str) -> str:
    if "`" not in text:
        return f"`{text}`"
    fence = code_fence(text, 1)
    return f"{fence} {text} {fence}"


def _math(tex: str) -> str:
    """TeX between dollar signs, spaced so that none of it is a tag, a link or code where formulas are not shown."""
    tex = visible(tex).replace("<", "< ").replace("](", "] (").replace("`", "'").rstrip("\\ ")
    return f"${tex}$"


def _emphasis(text: str, tag: str, following: str) -> str:
    """Stars beside punctuation do not always count as emphasis, and would show as stars."""
    if not text[:1].isalnum() or not (text[-1].isalnum() or any(map(str.isspace, following))):
        return text
    stars = "**" if tag in ("b", "strong") else "*"
    return f"{stars}{text}{stars}"


def _heading_around(box: Box) -> Box | None:
    """The heading whose whole text is in this box."""
    outer = box.parent
    return outer if outer and outer.tag in HEADINGS and (outer.start, outer.end) == (box.start, box.end) else None


def _titles_admonition(heading: Box) -> bool:
    """DocBook heads a note or a warning with a heading, which opens no section."""
    outer = heading.parent
    is_first = outer is not None and outer.tag == "div" and outer.start == heading.start and heading.tag > "h2"
    return bool(is_first and outer and not _ADMONITIONS.isdisjoint(outer.node.attrs.sget("class").split()))


def _section_anchor(heading: Box) -> str:
    return "" if _titles_admonition(heading) else anchor_of(heading)


def _table_of(row: Row | None) -> Box | None:
    return row[0].parent.parent if row and row[0].parent else None


def _language(pre: Box) -> str:
    outer = pre.parent.parent if pre.parent else None
    for node in (pre.node, pre.node.first_child, pre.parent and pre.parent.node, outer and outer.node):
        if node and node.is_element_node and (found := _LANGUAGE.search(node.attrs.get("class") or "")):
            return "" if found[1] in ("default", "none") else found[1]
    return ""


def _containers(layout: Layout) -> dict[Box | None, tuple[Box, ...]]:
    """The list items and quotations around each box. A list whose items have headings is layout, not a list."""
    sectioned: set[Box] = set()
    for box in reversed(layout.boxes):
        if box.parent and (box.tag in HEADINGS or box in sectioned):
            sectioned.add(box.parent)
    around: dict[Box | None, tuple[Box, ...]] = {None: ()}
    for box in layout.boxes:
        outer = around[box.parent]
        counts = box.tag == "blockquote" or (box.tag == "li" and box not in sectioned)
        around[box] = (*outer, box) if counts and not box.dropped and len(outer) < MAX_LIST_DEPTH else outer
    return around
