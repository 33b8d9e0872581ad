"""Text as Markdown that renders as just these characters."""

import re

_MAYBE_SPECIAL = re.compile(r"[\\`*\[\]<~|_&!]")
_SPECIAL = re.compile(r"[\\`*\[\]<~|]|_(?:(?<![^\W_]_)|(?![^\W_]))|&(?=#?\w+;)|!$")
_BLOCK_START = re.compile(r"\d{1,9}(?=[.)](?:\s|$))|(?=[#>+=-])")


def escape(line: str) -> str:
    """A whole line, wherever it stands."""
    return escape_start(escape_end(escape_inline(line)))


def escape_inline(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text) if _MAYBE_SPECIAL.search(text) else text


def escape_start(line: str) -> str:
    """Keeps a line from opening a list, a heading or a quotation."""
    found = _BLOCK_START.match(line)
    return f"{found[0]}\\{line[found.end() :]}" if found else line


def escape_end(line: str) -> str:
    """A heading would lose the # that it ends in."""
    return line[:-1] + r"\#" if line.endswith("#") else line


def code_fence(code: str, least: int) -> str:
    """At least `least` backticks, and more than `code` has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])
