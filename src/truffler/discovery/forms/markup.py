"""Finds the forms of a page, and what a visitor would see of each."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from truffler.discovery.forms.form_actions import button_to_press
from truffler.reading.html.limits import check_size, limit_markup
from truffler.types.reading import Original
from truffler.web.urls import resolve

MAX_FORMS = 30
MAX_CONTROLS = 500
MAX_OPTIONS = 1000

_CONTROLS = "input, select, textarea, button"
_NOT_TEXT = frozenset(
    "hidden password email tel url number range date month week time datetime-local color file checkbox radio "  # noqa: SIM905
    "submit image reset button search".split()
)

_CAPTCHA = ".g-recaptcha, .h-captcha, .cf-turnstile, [data-sitekey], img[src*=captcha i]"
_UNSEEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|left\s*:\s*-\d{4}", re.IGNORECASE)


class Option(NamedTuple):
    value: str
    label: str
    selected: bool


@dataclass(frozen=True, slots=True)
class Control:
    type: str
    """An input's type, or select or textarea. Buttons that submit are all `submit`, but for `image`."""
    name: str
    value: str
    label: str
    """Its label, placeholder and title, or what a button says."""
    styling: str = ""
    """Its id and classes."""
    checked: bool = False
    required: bool = False
    unseen: bool = False
    options: tuple[Option, ...] = ()


@dataclass(frozen=True, slots=True)
class Form:
    action: str | None
    """Absolute. None if it is no http(s) URL."""
    method: str
    controls: tuple[Control, ...]
    """In the page's order, without the disabled ones."""
    text: str
    styling: str
    """Its id, name, classes, role and label."""
    stated_action: str
    encoding: str
    has_password: bool
    has_captcha: bool
    button: Control | None
    """The one that sends it. `action` and `method` are this button's, if it has its own."""
    is_multipart: bool = False


@dataclass(frozen=True, slots=True)
class FormPage:
    """A parsed HTML page, with the base URL and the encoding that submitting its forms needs."""

    url: str
    base: str
    encoding: str
    tree: LexborHTMLParser

    @classmethod
    def of(cls, original: Original) -> "FormPage":
        check_size(original.body)
        codec, source = html_to_unicode(original.content_type, original.body, url=original.url)
        tree = LexborHTMLParser(limit_markup(source), options=LexborDocumentOptions.WO_EVENTS)
        stated = tree.css_first("base[href]")
        base = (stated and resolve(attribute(stated, "href"), original.url)) or original.url
        return cls(original.url, base, _encoding(codec), tree)


def find_forms(page: FormPage) -> list[Form]:
    nodes = page.tree.css("form")[:MAX_FORMS]
    if not nodes:
        return []
    labels = {attribute(label, "for"): text_of(label) for label in page.tree.css("label[for]")[: 4 * MAX_CONTROLS]}
    outside = page.tree.css(f":is({_CONTROLS})[form]")[:MAX_CONTROLS]
    return [_form(node, page, labels, outside) for node in nodes]


def attribute(node: LexborNode, *names: str) -> str:
    attributes = node.attributes
    return " ".join(filter(None, map(attributes.get, names)))


def text_of(node: LexborNode, most: int = 200) -> str:
    return " ".join(node.text(separator=" ")[: 20 * most].split())[:most]


def _form(node: LexborNode, page: FormPage, labels: dict[str, str], outside: list[LexborNode]) -> Form:
    # The parser closes at once a form that starts between a table's rows, though its controls still belong to it.
    is_emptied = node.child is None and node.parent is not None and node.parent.tag in ("table", "tbody", "tr")
    box = node.parent if is_emptied and node.parent is not None else node
    own = attribute(node, "id")
    nodes = [control for control in box.css(_CONTROLS) if "form" not in control.attributes]
    nodes += [control for control in outside if own and attribute(control, "form") == own]
    enabled = [(each, _control(each, labels)) for each in nodes[:MAX_CONTROLS] if "disabled" not in each.attributes]
    buttons = [(each, control) for each, control in enabled if control.type in ("submit", "image")]
    sender, button = buttons[button_to_press([(c.label, c.name) for _, c in buttons])] if buttons else (node, None)
    stated = (attribute(sender, "formaction") or attribute(node, "action")).strip()
    method = attribute(sender, "formmethod") or attribute(node, "method")
    charsets = attribute(node, "accept-charset").replace(",", " ").split()
    return Form(
        resolve(stated, page.base) if stated.partition("#")[0] else page.url,
        "POST" if method.strip().lower() == "post" else "GET",
        tuple(control for _, control in enabled),
        _own_text(box),
        attribute(node, "id", "name", "class", "role", "aria-label")[:300],
        stated,
        _encoding(charsets[0]) if charsets else page.encoding,
        any(attribute(control, "type").strip().lower() == "password" for control in nodes),
        box.css_first(_CAPTCHA) is not None,
        button,
        (attribute(sender, "formenctype") or attribute(node, "enctype")).strip().lower() == "multipart/form-data",
    )


def _control(node: LexborNode, labels: dict[str, str]) -> Control:
    attributes, type = node.attributes, _type(node)
    value = attributes.get("value") or ("on" if type in ("checkbox", "radio") and "value" not in attributes else "")
    said = [attribute(node, "placeholder", "aria-label", "title", "alt")]
    if type in ("submit", "image", "button", "reset"):
        said.append(text_of(node) if node.tag == "button" else value)
    else:
        parent = node.parent
        around = _own_text(parent) if parent is not None and parent.tag == "label" else ""
        said.insert(0, labels.get(attributes.get("id") or " ") or around)
    parts = [node, *node.css("i, span, svg, img")[:3]] if node.tag == "button" else [node]
    return Control(
        type,
        attributes.get("name") or "",
        value,
        " ".join(" ".join(said).split())[:200],
        " ".join(attribute(part, "id", "class") + " " + attribute(part, "src")[-30:] for part in parts)[:200],
        "checked" in attributes,
        "required" in attributes,
        "hidden" in attributes or _UNSEEN.search(attributes.get("style") or "") is not None,
        _options(node) if type == "select" else (),
    )


def _type(node: LexborNode) -> str:
    stated = attribute(node, "type").strip().lower()
    if node.tag == "input":
        return stated if stated in _NOT_TEXT else "text"
    if node.tag == "button":
        return stated if stated in ("button", "reset") else "submit"
    return node.tag or ""


def _options(select: LexborNode) -> tuple[Option, ...]:
    options = []
    for node in select.css("option")[:MAX_OPTIONS]:
        attributes, label = node.attributes, text_of(node)
        value = (attributes["value"] or "") if "value" in attributes else label
        if "disabled" not in attributes:
            options.append(Option(value, label, "selected" in attributes))
        elif "selected" in attributes or not options:
            # A prompt such as "Choose one", which sends no value.
            options.append(Option("", label, "selected" in attributes))
    # A list that allows several choices starts with none.
    return (Option("", "", False), *options) if "multiple" in select.attributes else tuple(options)


def _own_text(node: LexborNode) -> str:
    pieces = []
    for count, part in enumerate(node.traverse(include_text=True)):
        if count > 3000:
            break
        if part.tag == "-text" and part.parent is not None and part.parent.tag not in ("option", "script", "style"):
            pieces.append((part.text_content or "")[:500])
    return " ".join(" ".join(pieces).split())[:500]


def _encoding(label: str) -> str:
    with suppress(LookupError, ValueError):
        # Browsers send UTF-8 from pages in UTF-16, whose bytes would not fit in a URL.
        if "a=1".encode(label, "xmlcharrefreplace") == b"a=1":
            return label.lower()
    return "utf-8"
