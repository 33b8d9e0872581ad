"""Rich Text Format."""

import codecs
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

from truffler.reading.documents.builder import TextBuilder, note_mark
from truffler.reading.documents.paragraph_writer import FIELD_BEGIN, FIELD_END, FIELD_RESULT, ParagraphWriter, shifted
from truffler.reading.notation import in_symbol_font
from truffler.types.errors import UnreadableError
from truffler.types.reading import Original, Reading

_MAX_DEPTH = 1000
_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|\\'(?P<hex>[0-9a-fA-F]{2})|\\(?P<symbol>.)"
    rb"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)",
    re.DOTALL,
)
_CHARACTERS = {
    "tab": "\t", "line": "\n", "emdash": "—", "endash": "–", "bullet": "•", "lquote": "‘", "rquote": "’",
    "ldblquote": "“", "rdblquote": "”", "emspace": " ", "enspace": " ", "nestcell": " ", "~": " ", "_": "-",
}  # fmt: skip
_CODE_PAGES = {
    77: "mac-roman", 128: "cp932", 129: "cp949", 134: "gbk", 136: "cp950", 161: "cp1253", 162: "cp1254",
    163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250",
}  # fmt: skip
_BODY, _ASIDE, _IGNORED = "body", "aside", ""
_METADATA_KEYS = ("title", "author", "keywords")
_DESTINATIONS = {
    **dict.fromkeys(
        ("colortbl", "stylesheet", "pict", "listtext", "pntext", "nonesttables", "sp", "xe", "tc"), _IGNORED
    ),
    **dict.fromkeys(("shptxt", "header", "headerr", "headerf", "footer", "footerr", "footerf"), _ASIDE),
    **dict.fromkeys(("headerl", "footerl", "shprslt"), _IGNORED),
    **{name: name for name in ("footnote", "fonttbl", "info", "creatim", *_METADATA_KEYS)},
}
_RISES = {"super": 1, "sub": -1, "nosupersub": 0, "plain": 0}
_UNDERSTOOD = frozenset({"fldinst", "shpinst", "ud", *_DESTINATIONS})
"""The groups marked as optional that are read. The others are skipped whole, as the format asks."""


@dataclass(slots=True)
class _Group:
    destination: str = _BODY
    font: int | None = None
    fallback_length: int = 1
    closing: str = ""
    has_two_copies: bool = False
    """It holds a copy in the code page, and then the same in Unicode."""
    in_cell: bool = False
    level: int = 0
    depth: int | None = None
    rise: int = 0
    hidden: frozenset[str] = frozenset()
    """Why its text is not shown: it is hidden (v), or a tracked deletion."""


def read_rtf(original: Original, kind: str) -> Reading:
    builder = TextBuilder(original.url)
    _Parser(builder).parse(original.body)
    return builder.reading(kind)


class _Parser:
    """A state machine over RTF tokens. Each brace opens a group, whose text goes to one destination."""

    def __init__(self, builder: TextBuilder) -> None:
        self._writer = ParagraphWriter(builder)
        self._group = _Group()
        self._outer: list[_Group] = []
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self._undecoded = bytearray()
        self._code_page = "cp1252"
        self._font_code_pages: dict[int | None, str] = {}
        self._default_font: int | None = None
        self._date: dict[str, int] = {}
        self._to_skip = 0
        self._optional = False
        self._symbol_fonts: set[int | None] = set()
        self._notes = 0
        self._edges: list[int] = []
        self._merged_up: list[int] = []

    def parse(self, body: bytes) -> None:
        position = body.index(b"{")
        while token := _TOKEN.search(body, position):
            position = token.end()
            if token["word"] == b"bin":
                position += max(int(token["number"] or 0), 0)
            elif token["brace"]:
                self._brace(token["brace"])
                if not self._outer:
                    break
            elif self._group.destination != _IGNORED:
                self._token(token)
        self._decode()
        self._finish()

    def _token(self, token: re.Match[bytes]) -> None:
        if token["hex"] or token["text"] or token["symbol"] in (b"\\", b"{", b"}"):
            data = bytes([int(token["hex"], 16)]) if token["hex"] else token["text"] or token["symbol"]
            self._undecoded += data[self._to_skip :]
            self._to_skip = max(self._to_skip - len(data), 0)
            return
        self._decode()
        word = (token["word"] or token["symbol"]).decode("latin-1")
        optional, self._optional = self._optional, word == "*"
        if optional and word not in _UNDERSTOOD:
            self._group.destination = _IGNORED
        else:
            self._control(word, int(token["number"] or 0), given=bool(token["number"]))

    def _brace(self, brace: bytes) -> None:
        self._decode()
        self._to_skip = 0
        if brace == b"}":
            self._write(self._group.closing)
            self._group = self._outer.pop()
        elif len(self._outer) < _MAX_DEPTH:
            outer = self._group
            destination, outer.has_two_copies = _IGNORED if outer.has_two_copies else outer.destination, False
            self._outer.append(outer)
            self._group = replace(outer, destination=destination, closing="")
        else:
            raise UnreadableError("too large", f"its groups nest over {_MAX_DEPTH} deep")

    def _control(self, word: str, number: int, *, given: bool) -> None:
        group = self._group
        if word in _CHARACTERS:
            self._write(_CHARACTERS[word])
        elif word in _DESTINATIONS and not given:
            self._enter(_DESTINATIONS[word])
        elif word in ("par", "cell", "row", "sect", "page", "\n", "\r"):
            self._end_paragraph(word)
        elif word == "u":
            self._write(chr(number % 0x10000))
            self._to_skip = group.fallback_length
        elif word == "upr":
            group.has_two_copies = True
        elif word in ("field", "fldrslt"):
            self._write(FIELD_BEGIN if word == "field" else FIELD_RESULT)
            group.closing = FIELD_END if word == "field" else group.closing
        elif group.destination == "creatim":
            self._date[word] = number
        else:
            self._set_format(word, number)
            self._set_characters(word, is_on=bool(number) or not given)
            self._set_encoding(word, number)

    def _enter(self, destination: str) -> None:
        group = self._group
        if destination == "footnote" and not group.hidden:
            self._notes += 1
            self._texts[group.destination].append(note_mark(self._notes))
            destination, group.rise = f"note {self._notes}", 0
        group.destination = destination
        group.closing = "\r" if destination == _ASIDE else group.closing

    def _set_characters(self, word: str, *, is_on: bool) -> None:
        group = self._group
        if word in _RISES:
            group.rise = _RISES[word] * is_on
        if word in ("v", "deleted"):
            group.hidden = group.hidden | {word} if is_on else group.hidden - {word}
        elif word == "plain":
            group.hidden = frozenset()

    def _set_format(self, word: str, number: int) -> None:
        group = self._group
        if word == "pard":
            group.in_cell, group.level, group.depth = False, 0, None
        elif word == "intbl":
            group.in_cell = True
        elif word == "outlinelevel" and number < 9:
            group.level = number + 1
        elif word in ("ls", "ilvl"):
            group.depth = max(number, 0) if word == "ilvl" else group.depth or 0
        elif word == "trowd":
            self._edges, self._merged_up = [], []
        elif word == "cellx":
            self._edges.append(number)
        elif word == "clvmrg":
            self._merged_up.append(len(self._edges))

    def _set_encoding(self, word: str, number: int) -> None:
        if word in ("f", "plain"):
            self._group.font = number if word == "f" else None
        elif word == "deff":
            self._default_font = number
        elif word == "uc":
            self._group.fallback_length = max(number, 0)
        elif word == "fcharset" and number in _CODE_PAGES:
            self._font_code_pages[self._group.font] = _CODE_PAGES[number]
        elif word == "mac":
            self._code_page = "mac-roman"
        elif word == "ansicpg":
            with suppress(LookupError):
                self._code_page = codecs.lookup(f"cp{number}").name

    def _decode(self) -> None:
        if self._undecoded:
            font = self._default_font if self._group.font is None else self._group.font
            text = self._undecoded.decode(self._font_code_pages.get(font, self._code_page), "replace")
            if self._group.destination == "fonttbl" and text.strip("; ") == "Symbol":
                self._symbol_fonts.add(font)
            self._write(in_symbol_font(text) if font in self._symbol_fonts else text)
            self._undecoded.clear()

    def _write(self, text: str) -> None:
        group = self._group
        if text and group.destination != _IGNORED and (not group.hidden or text < " "):
            self._texts[group.destination].append(shifted(text, group.rise))

    def _take(self, destination: str) -> str:
        text = "".join(self._texts.pop(destination, ()))
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")

    def _end_paragraph(self, word: str) -> None:
        group = self._group
        if group.destination != _BODY:
            self._write("\r")
        elif word == "row":
            self._writer.end_row(tuple(self._edges), self._merged_up)
        elif word == "cell" or "deleted" not in group.hidden:
            in_cell = group.in_cell or word == "cell"
            self._writer.paragraph(self._take(_BODY), level=group.level, depth=group.depth, in_cell=in_cell)
            if word == "cell":
                self._writer.end_cell()

    def _finish(self) -> None:
        for paragraph in [self._take(_BODY), *self._take(_ASIDE).split("\r")]:
            self._writer.paragraph(paragraph)
        for number in range(1, self._notes + 1):
            with self._writer.note(number):
                self._writer.paragraph(self._take(f"note {number}"))
        self._writer.builder.set_metadata(**{key: self._take(key) for key in _METADATA_KEYS})
        if self._date.keys() >= {"yr", "mo", "dy"}:
            self._writer.builder.set_metadata(date="{yr:04}-{mo:02}-{dy:02}".format(**self._date))
