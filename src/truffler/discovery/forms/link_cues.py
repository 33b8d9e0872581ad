"""How likely a link is to lead to a search form, by the words of its anchor and its URL."""

from collections.abc import Mapping
from urllib.parse import unquote, urlsplit

from truffler.language.words import stop_words, words

LIKELY = 0.4
"""From this chance on, a link is worth a request."""

CueCounts = Mapping[str, tuple[int, int]]
"""For each word, how many links with it were followed, and how many led to a form."""

_CUES = {
    0.85: "search find catalog catalogue opac suche suchen katalog recherche rechercher buscar búsqueda catálogo "
    "ricerca cerca catalogo pesquisa zoeken sök szukaj поиск каталог 搜索 検索 검색",
    0.6: "advanced browse database databases holdings lookup query finder discover datenbank",
    0.45: "archive archives collection collections repository records directory register library archiv",
}
_PRIOR = {word: chance for chance, listed in _CUES.items() for word in listed.split()}
_OTHER = 0.03
_LONGEST_ANCHOR = 6


def cues_of(url: str, anchor: str) -> set[str]:
    """A long anchor is a headline, in which such words mean something else."""
    said = words(anchor)
    if len(said) > _LONGEST_ANCHOR:
        return set()
    named = words(unquote(urlsplit(url).path.rstrip("/").rpartition("/")[2].partition(".")[0]))
    every = {*said, *(named if len(named) <= 3 else ())}
    return {word for word in every if word.isalpha()} - stop_words("en")


def chance_of_form(url: str, anchor: str, cue_counts: CueCounts) -> float:
    chances = (_chance(word, *cue_counts.get(word, (0, 0))) for word in cues_of(url, anchor))
    best, second = [*sorted(chances, reverse=True), 0.0, 0.0][:2]
    # A link that already holds a query leads to one list of results, of which a page may offer hundreds.
    return (best + (1 - best) * second / 2) * (0.6 if "=" in url else 1.0)


def _chance(word: str, tried: int, led: int) -> float:
    doubt = 3 if word in _PRIOR else 1
    return (led + doubt * _PRIOR.get(word, _OTHER)) / (tried + doubt)
