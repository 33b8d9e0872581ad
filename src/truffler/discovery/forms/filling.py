"""Works out what can be asked through a search form, and builds the request that a browser would send.

Words go in the box meant for keywords, and each option of a menu is a query of its own. Inputs that only sort, or set
how words are matched, keep their values. A page size is raised, and a box that saves the search is never ticked.
"""

import re
from dataclasses import dataclass, field
from urllib.parse import urlencode

from truffler.discovery.forms.classifier import TEXT_TYPES
from truffler.discovery.forms.endpoint import FormQuery, FormRequest
from truffler.discovery.forms.form_actions import has_side_effect
from truffler.discovery.forms.markup import Control, Form, Option
from truffler.language.words import split_identifier
from truffler.web.form_bodies import MULTIPART

MAX_PAGE_SIZE = 200

_KEYWORDS = re.compile(
    r"\b(?:q|s|k|kw|query|search|key ?words?|terms?|words|text|all|any|lookfor|such\w*|recherche|busca\w*)\b"
)
_TITLE = re.compile(r"\b(?:title|subject|topic|name|titel|titre|t[ií]tulo)\b")
_NOT_WORDS = re.compile(
    r"\b(?:zip\w*|post ?code|postal|price|min|max|from|to|date|year|isbn|issn|doi|number|id|city|location|where|"
    r"without|none|not|exclude|author|creator|check ?(?:in|out))\b"
)
_SIZE = re.compile(r"\b(?:per ?page|page ?size|limit|rows|rpp|size|num|count|hits|results|max|show|display)\b")
_ORDER = re.compile(r"\b(?:sort\w*|order ?by|ordering|direction|dir|tri|trier|orden\w*|view|layout|display|format)\b")
_ORDER_OPTION = re.compile(
    r"\b(?:relevan\w+|pertinence|best match|newest|oldest|latest|recent|(?:a|de)sc(?:ending)?|a ?(?:to )?z|"
    r"alphabetical\w*|(?:low|high)(?:est)? (?:to|first)|grid)\b"
)
# These say how the typed words are matched, and choose no records by themselves.
_MODE_OPTION = re.compile(
    r"\b(?:all|any|exact) (?:of the(?:se)? )?(?:words?|fields?|phrase|terms)\b|^(?:and|or|title|(?:all|any) of)$"
    r"|^(?:keywords?|words) anywhere$|^title (?:begins|starts|keywords?|words)\b"
)
_INTERFACE = re.compile(r"lng|hl|locale|(?:my|ui|set|site|interface) ?lang(?:uage)?")


@dataclass(frozen=True, slots=True)
class FormFiller:
    form: Form
    box: Control | None
    """Where words go."""
    menus: dict[str, tuple[Option, ...]] = field(default_factory=dict)
    """The options of each select, group of radio buttons or group of boxes that chooses among records."""
    left_alone: tuple[str, ...] = ()
    """The names of inputs that only change the order or the look of the results."""

    def request(self, query: FormQuery, button: Control | None = None) -> FormRequest:
        """The form as it stands, but for `query`. It is sent by `button`, or else by the one that searches."""
        form = self.form
        button = button or form.button
        pairs: list[tuple[str, str]] = []
        for control in form.controls:
            if control is button:
                pairs += _pressed(control)
            elif control.name and control.name == query.field and control.type != "hidden":
                pairs += [] if (query.field, query.value) in pairs else [(query.field, query.value)]
            elif control.name and (value := self._value(control, query)) is not None:
                pairs.append((control.name, value))
        data = urlencode(pairs, encoding=form.encoding, errors="xmlcharrefreplace")
        assert form.action is not None
        if form.method == "POST":
            return FormRequest(form.action, MULTIPART + data if form.is_multipart else data)
        return FormRequest(f"{form.action.partition('?')[0]}?{data}")

    def _value(self, control: Control, query: FormQuery) -> str | None:
        if control is self.box:
            return query.words
        if control.type in ("submit", "image", "button", "reset", "file"):
            return None
        if control.type in ("checkbox", "radio"):
            return control.value if control.checked and not _has_side_effect(control) else None
        if control.type == "select":
            return _chosen(control)
        if control.type in TEXT_TYPES and self.box and not control.unseen:
            # What stands in another box is a prompt, or is left over from someone's search.
            return control.value if control.required else ""
        return control.value


def filler_of(form: Form) -> FormFiller:
    boxes = [c for c in form.controls if c.type in TEXT_TYPES and c.name and not c.unseen]
    box = max(boxes, key=_fit_for_words, default=None)
    box = box if box and _fit_for_words(box) >= 0 else None
    groups: dict[str, list[Control]] = {}
    for control in form.controls:
        if control.name and control.type in ("select", "radio", "checkbox") and not _has_side_effect(control):
            groups.setdefault(control.name, []).append(control)
    menus, left_alone = {}, []
    for name, controls in groups.items():
        options = [o for c in controls for o in c.options or [Option(c.value, c.label or c.value, c.checked)]]
        if _only_arranges(controls[0], options) or (box and _sets_mode(options)):
            left_alone.append(name)
        elif choices := tuple(option for option in options if option.value.strip()):
            menus[name] = choices
    return FormFiller(form, box, menus, tuple(left_alone))


def _as_words(*texts: str) -> str:
    return " ".join(split_identifier(" ".join(texts)))


def _has_side_effect(control: Control) -> bool:
    return control.type == "checkbox" and has_side_effect(control.name, control.label)


def _fit_for_words(box: Control) -> int:
    said = _as_words(box.name, box.label)
    is_for_words = box.type == "search" or _KEYWORDS.search(said) is not None
    return 2 * is_for_words + bool(_TITLE.search(said)) - 2 * bool(_NOT_WORDS.search(said))


def _only_arranges(control: Control, options: list[Option]) -> bool:
    name = _as_words(control.name, control.label if control.type == "select" else "")
    labels = [_as_words(option.label, option.value) for option in options]
    orders = sum(bool(_ORDER_OPTION.search(label)) for label in labels)
    # A menu of formats or of a taxonomy's orders does choose records, and it is long where one of layouts is short.
    is_named_so = _ORDER.search(name) is not None and (len(options) <= 3 or not re.search("format|view|dir", name))
    is_plain_order = "order" in name.split() and (len(options) <= 4 or any("date" in label for label in labels))
    if _INTERFACE.fullmatch(_as_words(control.name)):
        return True
    return is_named_so or is_plain_order or 3 * orders >= len(options) or _is_page_size(control)


def _sets_mode(options: list[Option]) -> bool:
    return len(options) < 15 and any(_MODE_OPTION.search(_as_words(option.label)) for option in options)


def _is_page_size(control: Control) -> bool:
    sizes = [option.value for option in control.options if re.fullmatch(r"\d{0,2}[05]|12|24|48|96", option.value)]
    return len(sizes) >= max(2, len(control.options) - 1) and bool(_SIZE.search(_as_words(control.name, control.label)))


def _chosen(select: Control) -> str | None:
    options = select.options
    if not options:
        return None
    if _is_page_size(select):
        # Longer pages mean fewer requests for the same results.
        sizes = [o.value for o in options if re.fullmatch(r"\d{1,3}", o.value) and int(o.value) <= MAX_PAGE_SIZE]
        return max(sizes, key=int, default=options[0].value)
    option = next((option for option in reversed(options) if option.selected), options[0])
    if select.required and not option.value:
        return next((option.value for option in options if option.value), "")
    return option.value if option.value or option.label or option.selected or len(options) == 1 else None


def _pressed(button: Control) -> list[tuple[str, str]]:
    if button.type == "image":
        return [(f"{button.name}.{axis}" if button.name else axis, "0") for axis in "xy"]
    return [(button.name, button.value)] if button.name else []
