"""Reads a query. Whatever does not parse as an operator is read as words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from truffler.language.words import words
from truffler.search.analysis import symbols
from truffler.types.errors import UsageError

LONGEST_QUERY = 4000

_DEEPEST = 16
# Words past the limit can be left unread. A filter or an exclusion cannot, or the search would find what it rules out.
_NARROWING = re.compile(r'(?:[^\W\d]|"):[^\s:/]|\s-[\w"(]|\bNOT\s')
_QUOTES = str.maketrans(dict.fromkeys("“”„«»＂「」", '"') | {"\0": " "})
# Within a filter's quotes, a quotation mark is written twice.
_QUOTED = '(?:[^"]|"")'
_TOKEN = re.compile(
    rf"""(?P<sign>(?<![^\s(])[-+](?=[^\s+\-)]))
    | (?P<bracket>[()])
    | (?:"(?P<quoted_name>{_QUOTED}+)"|(?P<name>[^\W\d_][\w.-]{{0,60}})):(?!//|:)
      (?:(?P<operator>[<>=]*)"(?P<quoted_value>{_QUOTED}*)"|(?P<value>[^\s()"]+))
    | "(?P<phrase>[^"]*)"
    | (?P<word>[^\s()"]+)""",
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Word:
    text: str


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str


@dataclass(frozen=True, slots=True)
class Filter:
    name: str
    value: str
    quoted_name: bool = False
    """It names an attribute, even where a built-in filter has that name."""
    quoted_value: bool = False
    """Its value is text, in which `>`, `..` and `*` stand for themselves."""
    exact: bool = False
    """Written `name:=value`: the whole value must be this one."""


@dataclass(frozen=True, slots=True)
class Not:
    part: "Node"


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Group:
    """Parts side by side: one of its bare words is enough, and all other parts must hold."""

    parts: tuple["Node", ...]


Node = Word | Phrase | Filter | Not | And | Or | Group


def tidy(query: str) -> str:
    return with_plain_quotes(query[:LONGEST_QUERY])


def with_plain_quotes(text: str) -> str:
    """`text` as a query reads it: every kind of double quotation mark is the same."""
    return text if text.isascii() and "\0" not in text else text.encode(errors="replace").decode().translate(_QUOTES)


def written(value: str) -> str:
    """`value` as it is typed after a filter's colon."""
    return value if re.fullmatch(r"[\w.-]+", value) else '"' + with_plain_quotes(value).replace('"', '""') + '"'


def filter_spans(query: str) -> list[tuple[int, int]]:
    """Where the filters stand in a `tidy` query."""
    return [token.span() for token in _TOKEN.finditer(query) if token["name"] or token["quoted_name"]]


def parse(query: str) -> Group:
    if len(query) > LONGEST_QUERY and _NARROWING.search(query):
        raise UsageError(
            f"A query with filters or exclusions may have up to {LONGEST_QUERY:,} characters, "
            f"and this one has {len(query):,}. Shorten it."
        )
    tokens = list(_tokens(tidy(query)))
    tree = _Parser(tokens).group(0)
    # An operator on its own is a word.
    return tree if tree.parts else plain(query)


def plain(query: str) -> Group:
    """`query` as bare words, whatever signs it holds."""
    pieces = tidy(query).replace("*", " ").split()
    # Operators such as -> count only in a query that has nothing else. Among words they are punctuation.
    return Group(tuple(map(Word, list(filter(_is_term, pieces)) or filter(symbols, pieces))))


def _is_term(text: str) -> bool:
    return bool(words(text)) or any(len(symbol) == 1 for symbol in symbols(text))


def leaves(node: Node) -> Iterator[Word | Phrase | Filter]:
    if isinstance(node, Word | Phrase | Filter):
        yield node
    else:
        for part in [node.part] if isinstance(node, Not) else node.parts:
            yield from leaves(part)


def _tokens(query: str) -> Iterator[Node | str]:
    for token in _TOKEN.finditer(query):
        if token["name"] or token["quoted_name"]:
            yield _filter(token)
        elif token["sign"] or token["bracket"] or token["word"] in ("AND", "OR", "NOT"):
            yield token[0]
        elif _is_term(token[0]):
            yield Word(token[0]) if token["word"] else Phrase(token["phrase"])


def _filter(token: re.Match[str]) -> Filter:
    name = token["name"] or token["quoted_name"].replace('""', '"')
    value = token["value"] or token["operator"] + token["quoted_value"].replace('""', '"').strip()
    exact = token["operator"] == "=" or bool(token["value"] and value.startswith("=") and value[1:])
    return Filter(name, value[exact:], not token["name"], token["operator"] in ("", "="), exact)


class _Parser:
    """NOT binds tightest, then AND, then OR, then standing side by side."""

    def __init__(self, tokens: list[Node | str]) -> None:
        self._tokens = tokens[::-1]

    def group(self, depth: int) -> Group:
        parts: list[Node] = []
        while self._tokens and not (self._take(")") and depth):
            for part in self._either(depth):
                # Brackets that no operator applies to are punctuation.
                parts += part.parts if isinstance(part, Group) else [part]
        return Group(tuple(parts))

    def _either(self, depth: int) -> list[Node]:
        parts = self._both(depth)
        while self._take("OR"):
            parts += self._both(depth)
        return [Or(tuple(parts))] if len(parts) > 1 else parts

    def _both(self, depth: int) -> list[Node]:
        parts = self._signed(depth)
        while self._take("AND"):
            parts += self._signed(depth)
        return [And(tuple(parts))] if len(parts) > 1 else parts

    def _signed(self, depth: int) -> list[Node]:
        signs = []
        while self._tokens and self._tokens[-1] in ("NOT", "-", "+"):
            signs.append(self._tokens.pop())
        parts = self._single(depth)
        if (len(signs) - signs.count("+")) % 2:
            return [Not(part) for part in parts]
        return [And((part,)) for part in parts] if signs else parts

    def _single(self, depth: int) -> list[Node]:
        if self._take("("):
            inner = self.group(depth + 1) if depth < _DEEPEST else Group(())
            return [inner] if inner.parts else []
        if self._tokens and not isinstance(token := self._tokens[-1], str):
            self._tokens.pop()
            return [token]
        return []

    def _take(self, token: str) -> bool:
        found = self._tokens[-1:] == [token]
        if found:
            self._tokens.pop()
        return found
