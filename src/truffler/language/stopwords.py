"""Each language's function words."""

from functools import cache
from pathlib import Path


def stop_words(language: str) -> frozenset[str]:
    """The function words of `language`, in lower case. A language with no list has none."""
    return stop_lists().get(language_code(language), frozenset())


@cache
def stop_lists() -> dict[str, frozenset[str]]:
    lists: dict[str, frozenset[str]] = {}
    for line in Path(__file__).with_name("stopwords.txt").read_text(encoding="utf-8").splitlines():
        code, *entries = line.split()
        if code != "#":
            lists[code] = lists.get(code, frozenset()).union(entries)
    return lists


_ALIASES = {
    "nb": "no", "nn": "no", "iw": "he", "in": "id", "jp": "ja", "eng": "en", "deu": "de", "ger": "de", "fra": "fr",
    "fre": "fr", "spa": "es", "ita": "it", "por": "pt", "nld": "nl", "dut": "nl", "rus": "ru", "jpn": "ja",
    "zho": "zh", "chi": "zh", "english": "en", "german": "de", "french": "fr", "spanish": "es",
}  # fmt: skip


def language_code(tag: str) -> str:
    """The ISO 639-1 code in a language tag as pages write it ("en-GB", "DE_at", "fr, en"), or "" if it holds none."""
    code = tag.strip().lower().replace("_", "-").replace(",", "-").partition("-")[0].strip()
    code = _ALIASES.get(code, code)
    return code if len(code) == 2 and code.isascii() and code.isalpha() else ""
