"""Small line and bar charts as SVG, inline or as a file. Axes and labels take the page's text colour."""

from collections.abc import Callable, Mapping, Sequence
from html import escape
from math import ceil, floor, log10

from truffler.export.records import one_line

Point = tuple[float, float]
Formatter = Callable[[float], str]

# Distinct under the common kinds of colour blindness, on light and on dark.
COLOURS = ("#1f83c4", "#e08a00", "#0f9d76", "#cc6fa5", "#d55e00", "#8b8f98")
_DASHES = ("none", "7 4", "2 4", "10 4 2 4")
_LETTER = 7.4
"""A generous average width of a character, in pixels."""


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def percent(value: float) -> str:
    return f"{value:.0%}"


def line_chart(
    series: Mapping[str, Sequence[Point]],
    *,
    title: str,
    x_label: str = "",
    y_label: str = "",
    y_max: float | None = None,
    x_format: Formatter = number,
    y_format: Formatter = number,
    width: int = 720,
    height: int = 300,
) -> str:
    """A line for each series. Both axes start at zero, and `title` is for screen readers."""
    points = [point for line in series.values() for point in line]
    xs = ticks(max((x for x, _ in points), default=1), whole=all(x == int(x) for x, _ in points))
    y_max = y_max or max((y for _, y in points), default=1)
    ys = ticks(y_max, whole=y_max > 1 and all(y == int(y) for _, y in points))
    left = 14 + _LETTER * max(len(y_format(y)) for y in ys) + (20 if y_label else 0)
    legend, top = _legend(list(series), left, width)
    right, bottom = width - 26, height - (44 if x_label else 26)

    def place(x: float, y: float) -> Point:
        return left + (right - left) * x / xs[-1], bottom - (bottom - top) * y / ys[-1]

    parts = [legend, _text((left + right) / 2, height - 6, x_label, "middle")]
    parts.append(
        f'<g transform="translate(12 {(top + bottom) / 2:.1f}) rotate(-90)">{_text(0, 0, y_label, "middle")}</g>'
    )
    for y in ys:
        level = place(0, y)[1]
        parts += [_rule(left, level, right, level, strong=y == 0), _text(left - 8, level + 4, y_format(y), "end")]
    for x in xs:
        at = place(x, 0)[0]
        parts += [_rule(at, bottom, at, bottom + 4, strong=True), _text(at, bottom + 18, x_format(x), "middle")]
    parts += [_line([place(*point) for point in line], index) for index, line in enumerate(series.values())]
    return _svg(title, width, height, parts)


def bar_chart(
    labels: Sequence[str],
    series: Mapping[str, Sequence[float]],
    *,
    title: str,
    x_max: float | None = None,
    format: Formatter = number,
    stacked: bool = False,
    width: int = 720,
) -> str:
    """A row for each label, with a bar for each series, from zero. `stacked` lays a row's bars end to end."""
    rows = [[max(values[row], 0) for values in series.values()] for row in range(len(labels))]
    ends = [sum(row) for row in rows] if stacked else [value for row in rows for value in row]
    x_max = x_max or max(ends, default=0) or 1
    room = int(width * 0.42 / _LETTER)
    shown = [label if len(label) <= room else label[: room - 1] + "…" for label in labels]
    left = 10 + _LETTER * max(map(len, shown), default=0)
    scale = (width - 12 - _LETTER * max(len(format(value)) for value in [x_max, *ends]) - left) / x_max
    legend, top = _legend(list(series), left, width)
    lanes = 1 if stacked else len(series)
    thickness = 16 if lanes == 1 else 12
    step = (thickness + 1) * lanes + 8
    parts = [legend]
    for place, (label, values) in enumerate(zip(labels, rows, strict=True)):
        y = top + place * step + 4
        parts += [f"<g><title>{escape(one_line(label))}</title>", _text(left - 8, y + step / 2, shown[place], "end")]
        for index, value in enumerate(values):
            start, level = (sum(values[:index]), y) if stacked else (0, y + index * (thickness + 1))
            parts.append(_box(left + start * scale, level, value * scale, thickness, index))
            if not stacked or index == len(values) - 1:
                end = start + value
                parts.append(_text(left + end * scale + 5, level + thickness / 2 + 4, format(end), "start"))
        parts.append("</g>")
    bottom = top + step * len(labels)
    return _svg(title, width, bottom + 4, [*parts, _rule(left, top, left, bottom, strong=True)])


def ticks(highest: float, *, whole: bool = False) -> list[float]:
    """Round marks from zero to `highest` or just past it."""
    highest = highest if highest > 0 else 1
    power = 10.0 ** floor(log10(highest / 6))
    step = next(size * power for size in (1, 2, 5, 10) if size * power * 6 >= highest * (1 - 1e-9))
    step = max(step, 1) if whole else step
    return [float(f"{n * step:.12g}") for n in range(ceil(highest / step - 1e-9) + 1)]


def _legend(names: Sequence[str], left: float, width: int) -> tuple[str, float]:
    """The legend, which one series does without, and the height at which the plot may start."""
    if len(names) < 2:
        return "", 10
    parts, x, y = [], left, 4.0
    for index, name in enumerate(names):
        length = 32 + _LETTER * len(name)
        if x > left and x + length > width:
            x, y = left, y + 18
        parts += [_box(x, y, 11, 11, index), _text(x + 16, y + 10, name, "start")]
        x += length
    return "".join(parts), y + 26


def _line(points: Sequence[Point], index: int) -> str:
    colour = COLOURS[index % len(COLOURS)]
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    dots = (f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>' for x, y in points if len(points) <= 12)
    return (
        f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2.2" stroke-linejoin="round" '
        f'stroke-dasharray="{_DASHES[index % len(_DASHES)]}"/>{"".join(dots)}'
    )


def _box(x: float, y: float, width: float, height: float, index: int) -> str:
    colour = COLOURS[index % len(COLOURS)]
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height}" rx="2" fill="{colour}"/>'


def _rule(x1: float, y1: float, x2: float, y2: float, *, strong: bool) -> str:
    ends = f'x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}"'
    return f'<line {ends} stroke="currentColor" opacity="{0.5 if strong else 0.12}"/>'


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return text and f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(one_line(text))}</text>'


def _svg(title: str, width: float, height: float, parts: Sequence[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height:.0f}" role="img" '
        f'fill="currentColor" font-family="system-ui, sans-serif" font-size="12">'
        f"<title>{escape(one_line(title))}</title>{''.join(parts)}</svg>"
    )
