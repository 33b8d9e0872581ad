"""What a button, a box or a link says that it does: search, or change something on the site."""

import re
from collections.abc import Sequence

from truffler.language.words import split_identifier

# The data has few forms in any one language but English, so the words for searching share their weights.
SEARCHING = re.compile(
    "search|^(?:find|browse|lookup|filter|query|keywords?|such[ebw]|(?:re)?cherch|trouver|bus[cq]|(?:ri)?cerca|pesquis|"
    "procur|zoek|sök|søk|søg|haku|hae$|szuka|wyszuk|hled|vyhled|keres|caut|ie[sš]k|ara$|cari$|tìm|найти|поиск|искать|"
    "пошук|търс|αναζήτ|بحث|חיפוש|חפש|搜索|搜尋|查询|検索|검색)"
)
# Most languages put the verb first. German and Dutch put it last.
_CHANGES = re.compile(
    r"^\W*((?:un)?subscribe|sign ?(?:up|in|out)|log ?(?:in|out|on|off)|register|delete|remove|vote|donate|buy|add|"
    r"check ?out|place (?:an? )?(?:order|hold|request)|save|create|reserve|renew|request|send (?:request|message)|"
    r"e-?mail|notify|alert|(?:set|get) (?:up )?(?:an? )?alerts?|clear (?:\w+ )?history|enregistrer|sauvegarder|"
    r"supprimer|ajouter|réserver|créer|s.abonner|guardar|eliminar|borrar|añadir|reservar|salvar?|aggiungi|elimina|"
    r"prenota|сохранить|удалить)\b"
    r"|\b(speichern|löschen|hinzufügen|bestellen|vormerken|abonnieren|anmelden|opslaan|verwijderen|toevoegen|"
    r"reserveren)\b",
    re.IGNORECASE,
)
_CLEARS = re.compile(r"\W*(?:clear|reset|cancel|new search|start over|zurücksetzen|effacer|limpiar)\b", re.IGNORECASE)
_COMMAND = re.compile(
    r"(?:un)?subscribe|delete|del|remove|add|save|create|hold|reserve|renew|request|alerts?|vote|log(?:in|out)"
)
_SIDE_EFFECT = re.compile(
    r"^(?:save|remember|store|subscribe|speichern|enregistrer|guardar)\b|\b(?:alert|notify|e ?mail) me\b"
    r"|\b(?:create|as|set) (?:an? )?(?:\w+ )?alert\b|\bsuche speichern\b"
)
# A title may begin with any verb, so a link has to be one of these as a whole.
_LINK_THAT_ACTS = re.compile(
    r"\W*(?:(?:add|save|send|move) to (?:\w+ ){0,2}(?:cart|basket|bag|lists?|(?:book)?shelf|folder|favou?rites|"
    r"bookmarks|selection)|remove from .{1,25}|place (?:an? )?(?:hold|request|order|reservation)|add (?:a )?tags?|"
    r"(?:request|reserve|renew|borrow|order|save|e-?mail|delete|remove|bookmark)"
    r"(?: (?:it|this))?(?: (?:item|record|title|copy|search))?|(?:log|sign) ?(?:in|out|off)|vormerken|bestellen|"
    r"merken|(?:in den|zur|auf die) (?:warenkorb|merkliste)|réserver|ajouter au panier|reservar|prenota)\W*",
    re.IGNORECASE,
)


def change_in(label: str) -> str | None:
    """The words by which a button says that it changes something."""
    found = _CHANGES.search(label)
    return found and (found[1] or found[2])


def button_to_press(buttons: Sequence[tuple[str, str]]) -> int:
    """The place of the one that searches, among labels and names. Where none says so it is the first, as for Enter."""
    harmless = [at for at, (label, _) in enumerate(buttons) if not (change_in(label) or _CLEARS.match(label))]
    for part in (0, 1):
        for at in harmless:
            if any(map(SEARCHING.search, split_identifier(buttons[at][part]))):
                return at
    return harmless[0] if harmless and not change_in(buttons[0][0]) else 0


def is_command(name: str) -> bool:
    """Whether the last step of a URL, or the value of a field such as `action`, orders a change."""
    words = split_identifier(name)
    return bool(words) and any(_COMMAND.fullmatch(word) for word in (words[0], words[-1]))


def has_side_effect(name: str, label: str) -> bool:
    """Whether a box on a search form would also save the search, or set up an alert."""
    return any(_SIDE_EFFECT.search(" ".join(split_identifier(text))) for text in (name, label))


def is_action_link(anchor: str) -> bool:
    return _LINK_THAT_ACTS.fullmatch(anchor) is not None
