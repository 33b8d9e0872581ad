"""Writes superscripts, subscripts and fractions as plain text that keeps their meaning: 10⁵, H₂O, 3/4."""

import re

_SUPERSCRIPTS = dict(
    zip("0123456789+-−–=(),abcdefghijklmnoprstuvwxyz", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾,ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ", strict=True)
)
_SUBSCRIPTS = dict(zip("0123456789+-−–=(),aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎,ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))
# Raised endings of ordinals and abbreviations (1st, 1er, Mme) mean the same on the line.
_ENDINGS = frozenset({"st", "nd", "rd", "th", "er", "re", "ère", "ème", "eme", "es", "me", "lle", "de", "ste"})
_SYMBOL_FONT = {chr(code): chr(code) for code in range(32, 65)} | dict(
    zip(
        "abcdefghijklmnpqrstuwxyzDFGLPQSWXY-£¥«¬®°±²³´¸¹º»¢¶·×Öåò",
        "αβχδεφγηιϕκλμνπθρστυωξψζΔΦΓΛΠΘΣΩΞΨ−≤∞↔←→°±″≥×÷≠≡≈′∂•⋅√∑∫",
        strict=True,
    )
)
_LONG_WORD = re.compile(r"[^\W\d_]{3}")
_ONE_TERM = re.compile(r"[\w.]+|\([^()]*\)")


def superscript(text: str) -> str:
    """Raised text in Unicode's raised characters, or as ^(text) if it lacks one. Signs such as ® and † stay as is."""
    return text if text.strip() in _ENDINGS else _shifted(text, _SUPERSCRIPTS, "^")


def subscript(text: str) -> str:
    """Lowered text in Unicode's lowered characters, or as _(text) if it lacks one."""
    return _shifted(text, _SUBSCRIPTS, "_")


def _shifted(text: str, forms: dict[str, str], sign: str) -> str:
    core = text.strip()
    if not any(character.isalnum() or character in "+-−–" for character in core):
        return text
    has_forms = forms.keys() >= set(core.replace(", ", ",")) and not _LONG_WORD.search(core)
    shifted = "".join(forms.get(character, "") for character in core) if has_forms else f"{sign}({core})"
    return text.replace(core, shifted, 1)


def in_symbol_font(text: str) -> str:
    """What the Symbol font shows for these characters. Its "m" is μ, so 5 mg in it are 5 μg."""
    return "".join(
        _SYMBOL_FONT.get(chr(ord(one) & 0xFF), one) if one < "Ā" or "\uf020" <= one <= "\uf0ff" else one for one in text
    )


def fraction(numerator: str, denominator: str) -> str:
    """3/4, or (a+b)/2 where a part has several terms."""
    return "/".join(bracketed(part) for part in (numerator, denominator))


def bracketed(expression: str) -> str:
    """`expression` in brackets, unless it is one term."""
    expression = expression.strip()
    return expression if _ONE_TERM.fullmatch(expression) else f"({expression})"
