"""Named fields: the texts, or the attributes, of the elements that CSS selectors match."""

import re
from collections.abc import Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode

from truffler.reading.documents.builder import one_line
from truffler.reading.html.head import read_head
from truffler.reading.html.page import parse_page
from truffler.reading.html.selection import selected
from truffler.reading.html.walk import lay_out
from truffler.types.plugins import FieldValue
from truffler.types.reading import Original, ReadOptions
from truffler.web.secrets import without_secrets
from truffler.web.urls import resolve

_MOST_VALUES, _LONGEST_VALUE = 100, 2000
# `a@href`, or Scrapy's `a::attr(href)` and `a::text`.
_ENDING = re.compile(r"(?:@([\w:.-]+)|::attr\(([\w:.-]+)\)|::text)$")


def check_selectors(rules: Mapping[str, str]) -> None:
    for name, rule in rules.items():
        selected(LexborHTMLParser("<p>"), _split(rule)[0], f"In --field {name}, which ends in no question mark,")


def read_fields(original: Original, rules: Mapping[str, str]) -> dict[str, FieldValue]:
    """By name, the distinct values that each rule finds anywhere in the page, in their order."""
    tree, found = parse_page(original, ReadOptions()), {}
    base = read_head(tree, tree.root, original.url).base if tree.root else ""
    for name, rule in rules.items():
        selector, attribute = _split(rule)
        values = (one_line(_value(node, attribute, base)) for node in tree.css(selector)[:_MOST_VALUES])
        # A token could be searched for, and is new at each visit. A parameter that may choose a page stays.
        values = (without_secrets(value, lambda *_: True) for value in values)
        found[name] = FieldValue(rule, list(dict.fromkeys(value[:_LONGEST_VALUE] for value in values if value)))
    return found


def _split(rule: str) -> tuple[str, str]:
    """The selector, and the attribute if one is named."""
    ending = _ENDING.search(rule)
    return (rule[: ending.start()], (ending[1] or ending[2] or "").lower()) if ending else (rule, "")


def _value(node: LexborNode, attribute: str, base: str) -> str:
    if attribute or node.tag == "meta":
        value = node.attributes.get(attribute or "content") or ""
        return (value and attribute in ("href", "src") and resolve(value, base)) or value
    lines = lay_out(node, styled=False, chosen={node.mem_id}, dropped=set()).lines
    # A title, a script or a hidden element has no layout.
    return " ".join(line.text for line in lines) or node.text()
