"""Features of a URL: the words in it, and the hashed patterns that it shares with other URLs."""

import re
from urllib.parse import unquote
from zlib import crc32

PATTERN_SLOTS = 1 << 16

_LONGEST = 150
_WORD_BOUNDARIES = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[_/]")
_ENDING = re.compile(r"\.\w{2,5}$")
_FIRST_WORD = re.compile(r"[^\W\d_]*")
_NUMBER = re.compile(r"\d+")


def spaced(name: str) -> str:
    """`name` with spaces between the words that programmers and URLs join: "MidiChannel", "Coral_reef"."""
    return _WORD_BOUNDARIES.sub(" ", name)


def split(url: str) -> tuple[str, str, str]:
    """The host, the folder, and the last name of the path with any query."""
    address, _, query = url.partition("://")[2].partition("?")
    host, _, path = address.partition("/")
    folder, _, name = path.rstrip("/").rpartition("/")
    return host, unquote(folder), unquote(f"{_ENDING.sub('', name)} {query}" if query else _ENDING.sub("", name))


def patterns(host: str, folder: str, name: str) -> tuple[str, str]:
    """The URL's folder, and that folder with the first word of its name. Numbers in the folder are blanked."""
    place = f"{host}/{_NUMBER.sub('#', folder[:_LONGEST])}".rstrip("/")
    first = _FIRST_WORD.match(name := name[:_LONGEST])
    return f"{place}/", f"{place}/{first[0] if first and first[0] else name}*"


def slot(pattern: str) -> int:
    return crc32(pattern.encode(errors="replace")) % PATTERN_SLOTS
