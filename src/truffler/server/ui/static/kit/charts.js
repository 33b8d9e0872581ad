// SVG charts. They are drawn at the size they are shown, so their text is as legible on a phone as anywhere.

import { fill, h, svg } from "./dom.js";
import { number, percent } from "./wording.js";

const MARGIN = { left: 44, right: 14, top: 26, bottom: 40 };
const QUARTERS = [0, 0.25, 0.5, 0.75, 1];

export const tone = (index) => `tone-${index % 10}`;

/** An element that calls `draw(width, height)` whenever its size changes, or on `redraw()`. */
export function canvas(description, draw, style) {
  const element = h(".chart", { class: style });
  element.redraw = () => {
    const { clientWidth: width, clientHeight: height } = element;
    if (width)
      fill(element, svg("svg", { width, height, role: "img", "aria-label": description() }, draw(width, height)));
  };
  new ResizeObserver(element.redraw).observe(element);
  return element;
}

/** `lines()` gives lists of `[x, y]`. An axis is `{name, share}`, where a share runs from 0 to 100%. */
export function lineChart(lines, x, y) {
  const format = (axis, value) => (axis.share ? percent(value) : number(value));
  const description = () => {
    const ends = lines()
      .filter((line) => line.length)
      .map((line) => line.at(-1));
    const told = ends.map(([across, up]) => `${format(y, up)} at ${format(x, across)}`);
    return `${y.name} against ${x.name.toLowerCase()}, ending with ${told.join(", ") || "nothing"}`;
  };
  return canvas(description, (width, height) => {
    const all = lines();
    const most = (index) => all.flat().reduce((highest, point) => Math.max(highest, point[index]), 1);
    const xs = x.share ? QUARTERS : ticks(most(0), width < 400 ? 5 : 8);
    const ys = y.share ? QUARTERS : ticks(most(1), 6);
    const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
    const px = (value) => MARGIN.left + (value / xs.at(-1)) * (right - MARGIN.left);
    const py = (value) => bottom - (value / ys.at(-1)) * (bottom - MARGIN.top);
    const whole = (axis) => (value) => axis.share || Number.isInteger(value);
    return [
      ys
        .filter(whole(y))
        .map((value) => [
          svg("line.grid", { x1: MARGIN.left, x2: right, y1: py(value), y2: py(value) }),
          svg("text", { x: MARGIN.left - 8, y: py(value) + 4, "text-anchor": "end" }, format(y, value)),
        ]),
      xs
        .filter(whole(x))
        .map((value) => svg("text", { x: px(value), y: bottom + 18, "text-anchor": "middle" }, format(x, value))),
      svg("text", { x: 0, y: 10 }, y.name),
      svg("text", { x: (MARGIN.left + right) / 2, y: height - 2, "text-anchor": "middle" }, x.name),
      all.map(
        (line, index) =>
          line.length > 0 &&
          curve(
            line.map(([a, b]) => [px(a), py(b)]),
            index,
            all.length === 1 && bottom,
          ),
      ),
    ];
  });
}

export const legend = (names) =>
  h(
    "ul.legend",
    names.map((name, index) => h("li", h("span.swatch", { class: tone(index) }), name)),
  );

function curve(points, index, floor) {
  const d = `M${points.map((point) => point.map((value) => value.toFixed(1))).join("L")}`;
  const [cx, cy] = points.at(-1);
  return svg(
    "g",
    { class: tone(index) },
    floor && svg("path.area", { d: `${d}V${floor}H${points[0][0]}Z` }),
    svg("path.line", { d }),
    svg("circle.end", { cx, cy, r: 4.5 }),
  );
}

/** Round values from 0 to at least `most`, in at most `wanted` steps. */
function ticks(most, wanted) {
  const power = 10 ** Math.floor(Math.log10(most / wanted));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size * wanted >= most);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step);
}
