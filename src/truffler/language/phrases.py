"""Finds the stretches of a text that look like noun phrases, without a tagger.

English goes by word endings, short word lists and the neighbouring words, German by capitals, Japanese by changes of
script, and Chinese and Thai by repetition. Other languages go by stop words alone, which lets some verbs in.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from truffler.language.english import kind_of
from truffler.language.stopwords import stop_words
from truffler.language.words import HAN, HANGUL, KATAKANA, MARKS, SOUTH_EAST_ASIAN

_LETTERS = rf"[\w{MARKS}]+"
_TOKEN = re.compile(rf"{_LETTERS}(?:[-'’./]{_LETTERS})*(?:\+\+|#)?|\S|\n")
_ASCII_TOKEN = re.compile(r"\w+(?:[-'./]\w+)*(?:\+\+|#)?|\S|\n", re.ASCII)

# Each pattern marks a word that its neighbours show to be a verb. The letters are the kinds in english.py.
_VERB_IN_CONTEXT = re.compile(
    "|".join(
        (
            "(?<=S)[nsmzea]",  # we *model*
            "(?<=S[rl])[nsmzea]",  # can also *model*
            "(?<=[TR])m",  # to *control*
            "(?<=R)[sze](?![Bv])",  # which *controls*
            "(?<=[Brv])[ekh]",  # is *based*
            "(?<=[^DP]l)[ekh]",  # is widely *used*
            "(?<=B)g",  # is *running*
            "(?<=[rl])[mz]",  # often *causes*
            "(?<=[TC])[nsmz](?=D)",  # to *map* the
            "[mzghe](?=[Dq9])",  # *controls* the
            "(?<=[nm])s(?=D)",  # the method *maps* a
            "(?<=[nm])z(?=[rl]?[nsmzaeg])",  # the valve *controls* flow
            "(?<=[sz])[mgeh]",  # valves *control*
            "(?<=[sz])n(?=[TPD])",  # ferries *sail* to
            "(?<=B)n(?![nsmzg])",  # is *wet*
            "(?<=[nmg])e",  # a valve *placed* there
            "(?<![Daqnem])g(?=[aeg]|[nm]?[sz])",  # for *tracking* moving targets
            "(?<![DaqneC])h",  # by *using*
            "(?<=[nC])h(?=[nsmzae])",  # a valve *using* steam
        )
    )
)
_ENGLISH_PHRASE = re.compile("(?:(?<=[DP])l(?=[ae]))?(?:[aeghnm]|(?<=[nm])k)*[nmszgh]")
_NAME = re.compile("(?<=[ao,])(?:AoA{1,2}|A{2,5})(?![Ao])|(?<=\\.)(?:AoA{1,2}|A{2,5})(?=a)")

_ROMANCE_LINKS = {"fr": "de du des", "es": "de del", "pt": "de do da", "it": "di del della", "ca": "de del"}
_ELISION = re.compile(r"\b(?:[cdjlmnst]|qu|\w{0,2}ll|un)['’]", re.IGNORECASE)

_JAPANESE_PHRASE = re.compile(f"[{HAN}{KATAKANA}A-Za-z]{{2,}}")
_KOREAN_NOUN = re.compile(f"([{HANGUL}]{{2,}}?)(?:에서|으로|에는|이다|[은는이가을를의에와과로도])?(?![{HANGUL}])")
_UNBROKEN_RUN = re.compile(f"(?:(?![的了是在和与與或也这這们們被而])[{HAN}{SOUTH_EAST_ASIAN}])+")
_CLUSTER = re.compile(f"[\u0e40-\u0e44]?.[{MARKS}\u0e30\u0e32\u0e33]*")


def noun_phrases(text: str, language: str) -> list[str]:
    """Each occurrence of a phrase, in the text's order, as it is written but for the spaces in it."""
    if language == "ja":
        return [phrase for phrase in _JAPANESE_PHRASE.findall(text) if phrase.lower() not in stop_words("en")]
    if language == "ko":
        return [noun for noun in _KOREAN_NOUN.findall(text) if noun[-1] not in "다하되"]
    if language in ("zh", "th", "lo", "km", "my"):
        return list(_repeated_stretches(text, language))
    if language in ("fr", "it", "ca"):
        text = _ELISION.sub("; ", text)
    tokens = (_ASCII_TOKEN if text.isascii() else _TOKEN).findall(text)
    if language == "en":
        found = _ENGLISH_PHRASE.finditer(_english_kinds(tokens))
    else:
        # German capitalises its nouns. Elsewhere only function words and punctuation show where a phrase ends.
        pattern = "a?N+" if language == "de" else "[aNn]+(?:L[aNn](?![aNn]))?"
        found = re.finditer(pattern, "".join(_rough_kinds(tokens, language)))
    return [" ".join(tokens[match.start() : match.end()]) for match in found]


def _english_kinds(tokens: list[str]) -> str:
    kinds = _VERB_IN_CONTEXT.sub("v", "".join(map(kind_of, tokens)))
    shapes = "".join(map(_shape, tokens))
    # In a name any word is a noun, as in "New South Wales". A line of capitalised words is a heading instead.
    for name in _NAME.finditer(shapes):
        start, end = name.span()
        kinds = kinds[:start] + "n" * (end - start) + kinds[end:]
    # The label of the next field, where a table has been flattened: "Capital Riga *Population*: 2 million".
    for label in re.finditer("(?<=[Aa])A(?=:)", shapes):
        kinds = kinds[: label.start()] + "X" + kinds[label.end() :]
    return kinds


@lru_cache(maxsize=50_000)
def _shape(token: str) -> str:
    if token in ("of", ":"):
        return token[0]
    if not token[0].isalpha():
        return "." if token in ".\n" else ","
    return "a" if not token[0].isupper() else "." if token.lower() in stop_words("en") else "A"


def _rough_kinds(tokens: list[str], language: str) -> Iterator[str]:
    stop = stop_words(language)
    links = _ROMANCE_LINKS.get(language, "").split()
    previous = ""
    for token in tokens:
        if token in links:
            yield "L"
        elif not token[0].isalpha() or not 1 < len(token) <= 40 or token.lower() in stop:
            yield "X"
        elif token[0].isupper():
            yield "N"
        else:
            # A German adjective has one of these endings. So has a verb, but that follows its noun.
            after_noun = previous[:1].isupper() and previous.lower() not in stop
            yield "a" if token.endswith(("e", "en", "er", "es", "em")) and not after_noun else "n"
        previous = token


def _repeated_stretches(text: str, language: str) -> Iterator[str]:
    """Where nothing separates words, a stretch that comes back among different neighbours is a word or a phrase."""
    runs = [_CLUSTER.findall(run) for run in _UNBROKEN_RUN.findall(text[:1200])]
    sizes = range(6, 1, -1)
    counts = Counter("".join(run[n : n + size]) for run in runs for size in sizes for n in range(len(run) - size + 1))
    stop = stop_words(language)
    for run in runs:
        at = 0
        while at < len(run) - 1:
            least = max(2, counts["".join(run[at : at + 2])] / 2)
            fitting = (size for size in sizes if at + size <= len(run))
            size = next((size for size in fitting if counts["".join(run[at : at + size])] >= least), 1)
            if size == 1 and at == 0 and len(run) <= 4:
                size = len(run)
            if size > 1 and (stretch := "".join(run[at : at + size])) not in stop:
                yield stretch
            at += size
