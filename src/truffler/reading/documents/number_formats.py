"""The part of a spreadsheet's number format that changes what a number means: 12.5%, 1 3/4, 02134, €12.50."""

import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

BUILT_IN = {9: "0%", 10: "0.00%", 12: "# ?/?", 13: "# ??/??"}
"""The formats of that kind which a workbook names by number alone."""

# Quoted or escaped text and currencies are shown. Colours, conditions and padding are not.
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|([^\x00-\x7f]|[$ ])|(.)', re.DOTALL)
_DIGITS = re.compile(r"[#?,]*(?P<whole>0[0,]*(?<!,))?(?:\.(?P<decimals>[0#?]*))?(?<!,)(?P<percent>%)?")
_FRACTION = re.compile(r"[#0?,]+/(?:(?P<fixed>[1-9]\d{0,5})|(?P<places>[#0?]{1,6}))")
_ROUNDING = Context(400, ROUND_HALF_UP)

Formatter = Callable[[float], str]


def plain_number(value: float) -> str:
    """12, not 12.0, and 0.3, not 0.30000000000000004."""
    return str(int(value)) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"


@lru_cache(maxsize=1000)
def formatter(code: str) -> Formatter | None:
    """None for a format that only rounds or groups digits, and for dates, which calamine reads itself."""
    before = pattern = after = ""
    for token in _TOKEN.finditer(code[:255]):
        if token[5] == ";":
            break
        if token[5]:
            pattern, after = pattern + token[5], after if token[5] == "%" else ""
        elif pattern:
            after += "".join(filter(None, token.groups()))
        else:
            before += "".join(filter(None, token.groups()))
    if parts := _FRACTION.fullmatch(pattern):
        return lambda value: _fraction(value, int(parts["fixed"] or 0), 10 ** len(parts["places"] or "") - 1)
    if not pattern or not (digits := _DIGITS.fullmatch(pattern)):
        return None
    width, places = (digits["whole"] or "").count("0"), min(len(digits["decimals"] or ""), 30)
    if digits["percent"]:
        return lambda value: f"{_rounded(value * 100, places)}{after}%"
    if width < 2 and not (before + after).strip():
        return None

    def with_unit(value: float) -> str:
        whole, _, decimals = (number := plain_number(abs(value))).partition(".")
        if "e" not in number and (decimals or places):
            number = f"{whole.zfill(width)}.{decimals.ljust(places, '0')}"
        return f"{'-' * (value < 0)}{before.lstrip()}{number.zfill(width)}{after.rstrip()}"

    return with_unit


def _rounded(value: float, places: int) -> str:
    return f"{_ROUNDING.quantize(Decimal(f'{value:.15g}'), Decimal(10) ** -places):f}"


def _fraction(value: float, fixed: int, largest: int) -> str:
    exact = Fraction(abs(value))
    near = Fraction(round(exact * fixed), fixed) if fixed else exact.limit_denominator(largest)
    whole, rest = divmod(near, 1)
    return "-" * (value < 0) + (" ".join(str(part) for part in (whole, rest) if part) or "0")
