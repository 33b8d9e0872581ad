"""The patterns by which a typed topic is read, built from the function words in `grammar.toml`.

A language has these entries there, and may leave any out:

- `requests` open a sentence and say nothing of the topic: "I am looking for". `how` asks for instructions.
- `pages` followed by `about` say nothing either: "articles on". Nor do `closings`, at the end: "please".
- `negations` exclude at the start of a clause, or after a `but`. `refusals` do too, and may open the topic.
- `exceptions` exclude wherever they stand. `afterwards` exclude what comes before them: "are not relevant".
- `contrasts` exclude inside a clause, unless one of `clauses` comes before or one of `predicates` follows.
- Nothing excludes before one of `idioms`: "not only".
- `joins` separate excluded things, which lose their `articles`. `resumptions` and `places` end the list.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from truffler.language.words import stop_words, words

_UNSPACED = ("zh", "ja")
_KANA = re.compile("[ぁ-ヿ]")
_COMMA = "[,，、]"


class Grammar:
    def __init__(self, language: str) -> None:
        self.language = language
        self.is_spaced = language not in _UNSPACED
        word, gap = self._word, " ?"
        pages_about = f"{word('pages')} {word('about')}"
        self.lead_in = _compile(f"[¿¡]?(?:{word('requests')}|{pages_about}|(?P<how>{word('how')})):?{gap}")
        self.marker = _compile(
            f"(?:(?P<but>{word('but')}){gap})?"
            f"(?:(?P<refusal>{word('refusals')})|(?P<exception>{word('exceptions')})"
            f"|(?P<word>{word('contrasts')}|{word('negations')}))(?::{gap}|{' ' if self.is_spaced else gap}|(?<=['’]))"
            f"(?!{word('idioms')})(?=\\S)"
        )
        self.negation = _compile(word("negations"))
        self.contrast = _compile(word("contrasts"))
        self.predicate = _compile(word("predicates"))
        self.clause = _compile(word("clauses"))
        self.but = _compile(word("but"))
        self.afterwards = _compile(word("afterwards") + ("$" if self.is_spaced else ""))
        self.resumption = _compile(
            f"{_COMMA}?{gap}{word('but')}{gap}(?:{word('resumptions')})?|{_COMMA}{gap}{word('resumptions')}"
            f"|{_COMMA}{gap}(?={word('places')}|{word('requests')})"
        )
        self.join = _compile(f"{_COMMA}|{word('joins')}")
        fillers = "|".join([pages_about, *map(word, ("refusals", "negations", "about", "articles"))])
        self.filler = _compile(f"^(?:(?:{fillers}){gap})+")
        self.closing = _compile(f"{word('closings')}$")

    def _word(self, entry: str) -> str:
        """A pattern for any of the entry's words, standing alone. Without the entry, it matches nothing."""
        if (source := _entries()[self.language].get(entry)) is None:
            return "(?!)"
        return _whole(source) if self.is_spaced else f"(?:{_alternatives(source)})"


def grammars_for(text: str) -> Iterator[Grammar]:
    """The grammars of the languages that `text` may be in: those with most function words in it."""
    if re.search("[ぁ-ヿ一-鿿]", text):
        yield from map(_grammar, ["ja"] if _KANA.search(text) else _UNSPACED)
    if re.search("[а-я]", text):
        yield _grammar("ru")
    used = words(text)
    latin = [language for language in _entries() if language not in (*_UNSPACED, "ru", "kinds")]
    votes = {language: sum(word in stop_words(language) for word in used) for language in latin}
    likeliest = [language for language in latin if votes[language] == max(votes.values())]
    # No other language has these words, so they break a tie: "pride, sin and guilt" is not Spanish.
    is_english = "en" in likeliest and not {"and", "or", "the"}.isdisjoint(used)
    yield from map(_grammar, ["en"] if is_english else likeliest)


@cache
def kind_patterns() -> dict[str, re.Pattern[str]]:
    """For each kind of page, the pattern of the words that ask for it."""
    kinds = _entries()["kinds"].items()
    return {kind: _compile(f"(?:{_alternatives(source)})(?: |(?<=['’ぁ-鿿]))") for kind, source in kinds}


@cache
def _grammar(language: str) -> Grammar:
    return Grammar(language)


@cache
def _entries() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("grammar.toml").read_text(encoding="utf-8"))


def _alternatives(source: str) -> str:
    return re.sub(r"\((?!\?)", "(?:", "|".join(source.strip().splitlines())).replace("'", "['’]")


def _whole(source: str) -> str:
    return rf"(?<![\w/-])(?:{_alternatives(source)})(?:(?![\w/'’-])|(?<=['’]))"


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)
