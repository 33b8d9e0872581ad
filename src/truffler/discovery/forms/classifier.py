"""Tells search forms from all others, by a linear model and a few rules that no score can overrule.

The weights were trained by bench/forms.py on the forms that the Formasaurus project collected and labelled
(https://github.com/scrapinghub/Formasaurus, MIT licence).
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from truffler.discovery.forms.form_actions import SEARCHING, change_in, is_command
from truffler.discovery.forms.markup import Control, Form
from truffler.language.words import split_identifier

THRESHOLD = 0.7
"""Well above one half: a missed search costs some records, but a wrong submission may write to someone's site."""

WEIGHTS = Path(__file__).with_name("weights.json")
TEXT_TYPES = ("text", "search")

_BUTTONS = ("submit", "image", "button")
_REFUSED_TYPES = {
    "email": "it asks for an email address",
    "tel": "it asks for a telephone number",
    "file": "it uploads a file",
    "textarea": "it takes a message",
}
_EMAIL = re.compile(r"\be-?mail|\w@\w", re.IGNORECASE)
_CAPTCHA = re.compile("captcha", re.IGNORECASE)
_ACCOUNT = re.compile(r"\b(?:user ?name|library card|card number|(?:my|your) account)\b", re.IGNORECASE)
_COMMAND_FIELD = re.compile(r"_?(?:action|op|cmd|command|do|task|func)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class FormClass:
    chance: float
    """That it is a search form."""
    refusal: str | None
    clues: tuple[str, ...] = ()
    """What weighed most toward the verdict."""


def classify_form(form: Form) -> FormClass:
    if refusal := ruled_out(form):
        return FormClass(0.0, refusal)
    weights = _weights()
    parts = {name: value * weights[name] for name, value in features(form).items() if name in weights}
    chance = 1 / (1 + math.exp(-max(-30.0, sum(parts.values()))))
    sign = 1 if chance >= THRESHOLD else -1
    telling = sorted(
        (name for name in parts if ": " in name and sign * parts[name] > 0), key=lambda n: -sign * parts[n]
    )
    refusal = None if sign > 0 else "it may not be a search" if chance >= 0.3 else "it is no search"
    return FormClass(chance, refusal, tuple(telling[:3]))


def ruled_out(form: Form) -> str | None:
    if form.has_password:
        return "it has a password field"
    if form.has_captcha:
        return "it has a test to keep robots out"
    for control in form.controls:
        if control.type in _REFUSED_TYPES and not control.unseen:
            return _REFUSED_TYPES[control.type]
        if control.type == "text" and _EMAIL.search(f"{control.name} {control.label} {control.value}"):
            return _REFUSED_TYPES["email"]
        if control.type == "text" and _CAPTCHA.search(control.name):
            return "it has a test to keep robots out"
        if control.name == "_method" and control.value.upper() not in ("GET", "POST", ""):
            return "it changes something on the site"
        if control.type == "hidden" and _COMMAND_FIELD.fullmatch(control.name) and is_command(control.value):
            return "it changes something on the site"
        if control.type == "text" and form.method == "POST" and _ACCOUNT.search(control.label):
            return "it asks for an account"
    # A button that works by script speaks for the form only where none searches.
    scripted = [control.label for control in form.controls if control.type == "button"]
    said = [form.button.label] if form.button else scripted if all(map(change_in, scripted)) else []
    if change := next(filter(None, map(change_in, said)), None):
        return f'its button says "{change}"'
    script = urlsplit(form.action or "").path.rstrip("/").rpartition("/")[2].partition(".")[0]
    return "it changes something on the site" if form.method == "POST" and is_command(script) else None


def features(form: Form) -> dict[str, float]:
    """Words by where they stand, pieces of words from anywhere, and the form's shape."""
    fields = [c for c in form.controls if c.type not in (*_BUTTONS, "hidden", "reset")]
    boxes = [c for c in fields if c.type in TEXT_TYPES]
    buttons = [c for c in form.controls if c.type in _BUTTONS]
    places = {
        "field": _words(c.name for c in fields),
        "label": _words([*(c.label for c in fields), *(c.value for c in boxes)]),
        "button": _words(c.label for c in buttons),
        "action": _words([re.sub(r"^(?:https?:)?//[^/.]*(?:\.[^/]*)?", "", form.stated_action)]),
        "form": _words([form.styling]),
        "style": _words([*(c.styling for c in fields + buttons), *(c.name for c in buttons)]),
        "hidden": _words(c.name for c in form.controls if c.type == "hidden"),
        "option": _words(option.label for c in fields for option in c.options[:3]),
        "text": _words([form.text]),
    }
    found = {"bias": 1.0} | dict.fromkeys(_shape(form, fields, boxes), 0.5)
    for place, words in places.items():
        found |= _spread({f"{place}: {word}" for word in words}, 0.7)
        if any(map(SEARCHING.search, words[:15])):
            found |= {f"a word for searching: {place}": 0.5, "a word for searching": 0.7}
    said = {*places["label"], *places["button"], *places["text"][:12]}
    named = {word for place in ("field", "action", "form", "style") for word in places[place]}
    for group, pooled in (("said", said), ("named", named), ("any", said | named)):
        found |= _spread({f"{group}~{piece}" for word in pooled for piece in _pieces(word)}, 0.7)
    return found


def _shape(form: Form, fields: list[Control], boxes: list[Control]) -> list[str]:
    types = Counter(control.type for control in fields)
    hidden = sum(control.type == "hidden" for control in form.controls)
    shape = [f"method: {form.method}", f"text boxes: {min(len(boxes), 4)}", f"hidden fields: {min(hidden, 4)}"]
    shape += [f"has: {type}" for type in types]
    shape += [f"{form.method} {min(len(boxes), 2)} {min(types['select'], 2)} {min(len(fields), 3)}"]
    shape += [f"name length {min(len(box.name), 3)}" for box in boxes]
    return shape + [f"options {min(len(c.options).bit_length(), 5)}" for c in fields if c.options]


def _words(texts: Iterable[str]) -> list[str]:
    return [word for word in split_identifier(" ".join(texts)[:1000]) if not word.isdigit()]


def _pieces(word: str) -> list[str]:
    padded = f"<{word}>"
    return [padded[at : at + 4] for at in range(max(1, len(padded) - 3))]


def _spread(names: set[str], weight: float) -> dict[str, float]:
    """A long list counts for more than a short one, but far from in proportion."""
    return dict.fromkeys(sorted(names), weight / max(len(names), 1) ** 0.3)


@cache
def _weights() -> dict[str, float]:
    return dict(json.loads(WEIGHTS.read_text(encoding="utf-8"))["weights"])
