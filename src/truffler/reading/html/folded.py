"""Tells the hidden elements that a click unfolds (tabs, accordions, "read more") from those that stay hidden."""

import re
from functools import cached_property

from selectolax.lexbor import LexborNode

READ_MORE = re.compile(r"(?:read|show|see|view)[-_]?more|more[-_]?(?:text|content)|^more$|full[-_]?text", re.I)

_PANEL = re.compile(r"accordion|collaps|\btabs?[-_]*(?:pane|content|body)|\bfaq|spoiler|expandable|mathml", re.I)
_QUESTION = re.compile("accordion|faq|question|collapsible", re.I)
_TARGET_ATTRIBUTES = ("aria-controls", "data-target", "data-bs-target", "href")
_CONTROLS = "[aria-controls], [data-target], [data-bs-target], [data-toggle], [data-bs-toggle], [role=tab]"
_TOGGLES = "[aria-expanded], [onclick], h2 > button, h3 > button, h4 > button, dt > button"
_LONGEST_TOGGLE = 200


class Folds:
    def __init__(self, root: LexborNode) -> None:
        self._root = root

    def unfolds(self, hidden: LexborNode) -> bool:
        """Whether a control names the element, stands just before it, or it is named as a panel."""
        attributes = hidden.attributes
        names = [attributes.get("class") or "", attributes.get("id") or ""]
        if hidden.tag == "span":
            is_named = any(map(READ_MORE.search, names)) and not hidden.css_first("a, button")
            return (is_named and len(hidden.text()) > 20) or bool(names[1] and names[1] in self._controlled)
        around = hidden.parent.attrs.sget("class") if hidden.parent else ""
        is_named = any(map(READ_MORE.search, names)) or any(map(_PANEL.search, [*names, around]))
        is_panel = is_named or (names[1] and names[1] in self._controlled) or _follows_toggle(hidden)
        return bool(is_panel) and not hidden.css_first("input, textarea")

    @cached_property
    def _controlled(self) -> set[str]:
        controls = (node.attributes for node in self._root.css(_CONTROLS))
        targets = (attributes.get(name) or "" for attributes in controls for name in _TARGET_ATTRIBUTES)
        return {name.lstrip("#") for target in targets for name in target.split()}


def is_question(button: LexborNode) -> bool:
    """Whether a button's text heads a folded panel, and so belongs to the page's text."""
    return bool(_QUESTION.search(button.attrs.sget("class")))


def _follows_toggle(node: LexborNode) -> bool:
    before = node.prev
    while before and not before.is_element_node:
        before = before.prev
    return bool(before and len(before.text(strip=True)) <= _LONGEST_TOGGLE and before.css_first(_TOGGLES))
