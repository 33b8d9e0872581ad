"""Reads a formula, given as MathML, as TeX for a script to set, or as a picture with its TeX."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from truffler.reading.html.hints import InlineHint, inline_hint_of
from truffler.reading.notation import bracketed, fraction, subscript, superscript

_MAX_DEPTH = 30
_DELIMITED = re.compile(r"\\\((.*)\\\)|\\\[(.*)\\]|\$\$(.*)\$\$", re.S)
_STYLE_WRAPPER = re.compile(r"\{\\(?:display|text)style (.*)\}")
_INVISIBLE_OPERATORS = {0x2061: " ", 0x2062: None, 0x2063: ",", 0x2064: "+"}
_UNSEEN = frozenset({"annotation", "annotation-xml", "mphantom"})
_SEPARATORS = {"mtable": "; ", "mtr": ", "}


class Formula(NamedTuple):
    text: str
    """On one line, as plain text."""
    tex: str
    """Empty if the page does not give it."""


def read_formula(node: LexborNode, tag: str) -> Formula | None:
    """The formula in a `math`, `script`, `img` or `span` element, if it holds one."""
    attributes = node.attributes
    if tag == "math":
        source = node.css_first("annotation[encoding*=tex i]")
        tex = _tidy(source.text() if source else attributes.get("alttext") or "")
        return Formula((_linear(node, 0) if source or not tex else "") or tex, tex)
    if tag == "script":
        tex = node.text() if (attributes.get("type") or "").startswith("math/tex") else ""
    elif tag == "img":
        # A picture that is hidden from screen readers repeats the MathML beside it.
        is_formula = "class" in attributes and inline_hint_of(attributes) is InlineHint.TEX
        tex = (attributes.get("alt") or "") if is_formula and attributes.get("aria-hidden") != "true" else ""
    else:
        found = _DELIMITED.fullmatch(node.text(deep=False).strip())
        tex = found[found.lastindex or 0] if found else ""
    return Formula(tex, tex) if tex and (tex := _tidy(tex)) else None


def _tidy(tex: str) -> str:
    tex = " ".join(tex.split())
    found = _STYLE_WRAPPER.fullmatch(tex)
    return found[1].strip() if found else tex


def _linear(node: LexborNode, depth: int) -> str:
    """MathML on one line, as in (a+b)/2 and √(x²+1)."""
    tag = node.tag or ""
    children = [child for child in node.iter() if child.is_element_node]
    if not children or depth > _MAX_DEPTH:
        text = " " if tag == "mspace" else node.text().translate(_INVISIBLE_OPERATORS)
        return text if tag in ("mtext", "mspace") or text.isspace() else text.strip()
    parts = [_linear(child, depth + 1) for child in children if child.tag not in _UNSEEN]
    match tag, parts:
        case "mfrac", [top, bottom]:
            if re.fullmatch(r"0[a-z]*", node.attrs.sget("linethickness")):
                return f"{top}; {bottom}"  # a binomial coefficient
            return f"({fraction(top, bottom)})" if _has_factor_beside(node) else fraction(top, bottom)
        case "msup" | "mover", [base, raised]:
            return _base(base, children[0]) + superscript(raised)
        case "msub" | "munder", [base, lowered]:
            return _base(base, children[0]) + subscript(lowered)
        case "msubsup" | "munderover", [base, lowered, raised]:
            return _base(base, children[0]) + subscript(lowered) + superscript(raised)
        case "msqrt", _:
            return "√" + bracketed("".join(parts))
        case "mroot", [base, index]:
            return f"{superscript(index)}√{bracketed(base)}"
        case "mfenced", _:
            return f"{node.attrs.sget('open', '(')}{', '.join(parts)}{node.attrs.sget('close', ')')}"
    return _SEPARATORS.get(tag, "").join(parts)


def _base(text: str, node: LexborNode) -> str:
    return bracketed(text) if node.tag in ("mfrac", "mrow") else text


def _has_factor_beside(node: LexborNode) -> bool:
    """Whether a fraction needs brackets, because no operator parts it from its neighbour: 2(1/3), not 21/3."""
    for direction in ("prev", "next"):
        current, beside = node, None
        while beside is None:
            beside = getattr(current, direction)
            while beside and not beside.is_element_node:
                beside = getattr(beside, direction)
            if not current.parent or current.parent.tag not in ("mrow", "mstyle"):
                break
            current = current.parent
        is_operator = beside and beside.tag == "mo" and beside.text().strip().isprintable()
        if beside and not is_operator and beside.tag not in _UNSEEN:
            return True
    return False
