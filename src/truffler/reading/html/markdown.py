"""Writes chosen lines as Markdown (CommonMark, with GitHub's tables)."""

import re
from itertools import groupby

from truffler.reading.escaping import code_fence, escape_end, escape_inline, escape_start
from truffler.reading.html.layout import HEADINGS, Box, Layout, Line, normalise_line, visible
from truffler.reading.html.links import LinkResolver
from truffler.reading.html.tables import Row, Tables

MAX_LIST_DEPTH = 10
MAX_COLUMNS = 100

_LANGUAGE = re.compile(r"\b(?:language|lang|highlight|highlight-source)-([\w+#]+)(?!\S)")
_CODE = frozenset({"code", "kbd", "samp", "tt"})
_UNSAFE_IN_URL = re.compile(r"[()<>\\|`\[\] ]")


def write_markdown(lines: list[Line], layout: Layout, tables: Tables, base: str) -> str:
    return _Writer(layout, tables, base, lines).write() if lines else ""


def _quote(href: str) -> str:
    return _UNSAFE_IN_URL.sub(lambda found: f"%{ord(found[0]):02X}", href)


def _number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 9 else default


class _Writer:
    def __init__(self, layout: Layout, tables: Tables, base: str, lines: list[Line]) -> None:
        self._layout, self._tables, self._resolver, self._lines = layout, tables, LinkResolver(base), lines
        self._containers = _containers(layout)
        self._hrefs: dict[str, str] = {}
        self._indents: dict[Box, str] = {}
        self._counts: dict[Box | None, int] = {}
        self._parts: list[str] = []
        self._previous: Box | None = None

    def write(self) -> str:
        runs = self._tables.grouped(self._lines)
        for table, group in groupby(runs, lambda run: _table_of(run[0])):
            if table:
                self._add(table, self._table([(row, run) for row, run in group if row]))
                continue
            for box, lines in groupby((line for _, run in group for line in run), lambda line: line.box):
                self._add(box, self._block(box, list(lines)))
        return "".join(self._parts[1:])

    def _block(self, box: Box, lines: list[Line]) -> str:
        if lines[0].preformatted:
            code = "\n".join(line.text for line in lines)
            fence = code_fence(code, 3)
            return f"{fence}{_language(box)}\n{code}\n{fence}"
        if box.tag in HEADINGS:
            return f"{'#' * int(box.tag[1])} " + escape_end(" ".join(map(self._inline, lines)))
        return "  \n".join(escape_start(self._inline(line)) for line in lines)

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
        self._parts += ["\n" if starts_item else f"\n{gap.rstrip()}\n", first + text.replace("\n", "\n" + rest)]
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
        self._counts[parent] = self._counts.get(parent, _number(parent.node.attrs.get("start"), 1) - 1) + 1
        return f"{self._counts[parent]}. "

    def _table(self, rows: list[tuple[Row, list[Line]]]) -> str:
        grid: list[list[str]] = []
        spanned: dict[int, int] = {}
        for row, lines in rows:
            texts = {cell: " ".join(map(self._inline, run)) for cell, run in groupby(lines, self._tables.cell_of)}
            cells: list[str] = []
            for cell in row:
                while spanned.get(len(cells), -1) >= len(grid):
                    cells.append("")
                attributes = cell.node.attributes
                for part in range(max(min(_number(attributes.get("colspan"), 1), MAX_COLUMNS - len(cells)), 1)):
                    spanned[len(cells)] = len(grid) + _number(attributes.get("rowspan"), 1) - 1
                    cells.append("" if part else re.sub(r"(?<!\\)\|", r"\\|", texts.get(cell, "")))
            grid.append(cells)
        width = max(map(len, grid))
        if any(cell.tag != "th" and cell.end > cell.start for cell in rows[0][0]):
            grid.insert(0, [])  # Markdown's tables must have a header, and data must not pose as one
        grid[0] += [""] * (width - len(grid[0]))
        grid.insert(1, ["---"] * width)
        return "\n".join(f"| {' | '.join(cells)} |" for cells in grid)

    def _inline(self, line: Line) -> str:
        styles = self._layout.styles
        if styles.keys().isdisjoint(range(line.start, line.end)):
            return escape_inline(line.text)
        return normalise_line(self._styled(line.start, line.end, ""))

    def _text(self, start: int, end: int) -> str:
        """Invisible characters go before anything is escaped, or the signs on their two sides would join as markup."""
        return visible("".join(self._layout.pieces[start:end]))

    def _styled(self, start: int, end: int, outer: str) -> str:
        """Links keep their URL and code its backticks. Emphasis inside emphasis is not marked."""
        styles = self._layout.styles
        parts: list[str] = []
        plain = position = start
        while position < end:
            stop, node = styles.get(position, (0, None))
            if node is None or not position < stop <= end or (outer and position == start and stop == end):
                position += 1
                continue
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
            plain = position = stop
        parts.append(escape_inline(self._text(plain, end)))
        return _join(parts)

    def _link(self, text: str, written: str) -> str:
        href, mark, fragment = written.partition("#")
        if href not in self._hrefs:
            self._hrefs[href] = _quote(self._resolver[href] or "")
        if not (url := self._hrefs[href]):
            return text
        return f"[{text}]({url}{mark}{_quote(fragment) if fragment and fragment.isprintable() else ''})"


def _join(parts: list[str]) -> str:
    """Keeps two code spans or two emphases that touch from running into each other."""
    parts = [part for part in parts if part]
    for number in range(1, len(parts)):
        if parts[number][0] in "`*" and parts[number][0] == parts[number - 1][-1]:
            parts[number - 1] += " "
    return "".join(parts)


def _code(text: str) -> str:
    fence, padding = code_fence(text, 1), " " * ("`" in text)
    return f"{fence}{padding}{text}{padding}{fence}"


def _emphasis(text: str, tag: str, following: str) -> str:
    """Stars beside punctuation do not always count as emphasis, and would show as stars."""
    if not text[:1].isalnum() or not (text[-1].isalnum() or any(map(str.isspace, following))):
        return text
    stars = "**" if tag in ("b", "strong") else "*"
    return f"{stars}{text}{stars}"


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
