// The blocks from which pages are made.

import { fill, h, isWebAddress } from "./dom.js";
import { icon } from "./icons.js";
import { number } from "./wording.js";

export const heading = (title, lead, ...actions) =>
  h(
    ".row.apart",
    h(".stack.close.grow", h("h1", { dir: "auto" }, title), lead && h(".faint", lead)),
    h(".row", actions),
  );

export const card = (title, ...content) => h("section.card.stack", h("h2", title), content);
export const part = (title, ...content) => h("section.stack.close", h("h3.label", title), content);
export const fold = (title, ...content) => h("details.fold", h("summary", title), h(".stack", content));
export const problem = (error) => h("p.notice.error", { role: "alert" }, error.message ?? error);
export const waiting = (text) => h("p.waiting", { role: "status" }, text);
export const linkButton = (href, name, text, style) => h("a.button", { href, class: style }, name && icon(name), text);

export const empty = (name, title, advice, ...actions) =>
  h(".empty", icon(name), h("h2", title), h("p", advice), actions.flat().some(Boolean) && h(".row", actions));

/** A link to another site. Anything but a web address is shown as text. */
export function outside(url, content, style) {
  const attributes = { href: url, target: "_blank", rel: "noopener noreferrer", class: style };
  return isWebAddress(url) ? h("a", attributes, content) : h("span", content);
}

const stated = (pairs) => pairs.filter((pair) => pair && (pair[1] || pair[1] === 0));
export const figures = (pairs) =>
  h(
    "dl.figures",
    stated(pairs).map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
export const facts = (pairs) =>
  h(
    "dl.facts",
    stated(pairs).map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
export const chips = (items) =>
  h(
    "ul.chips",
    items.map((item) => h("li", item)),
  );
export const meter = (share) => h(".meter", { "--share": Math.max(0, Math.min(1, share || 0)) });

/** Rows of `[label, value]`, each with a bar. */
export function bars(rows, { most = Math.max(...rows.map(([, value]) => value)), format = number, style } = {}) {
  const row = ([label, value]) => h("li", h("span", label), h("span.number.faint", format(value)), meter(value / most));
  return h("ul.bars", { class: style }, rows.map(row));
}

/** A column whose name starts with "#" holds numbers. */
export function table(name, columns, rows) {
  const style = (index) => ({ class: columns[index].startsWith("#") ? "number" : null });
  const head = h(
    "tr",
    columns.map((column, index) => h("th", { scope: "col", ...style(index) }, column.replace(/^#/, ""))),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      cells.map((cell, index) => h("td", style(index), cell)),
    ),
  );
  return h(
    ".scroll",
    { role: "group", "aria-label": name, tabindex: 0 },
    h("table", h("thead", head), h("tbody", body)),
  );
}

/** Links of `[href, content, isCurrent]`. */
export function tabs(name, links) {
  const tab = ([href, content, isCurrent]) =>
    h("a", { href, "aria-current": isCurrent ? "page" : null, "data-key": href }, content);
  return h("nav", { "aria-label": name }, h(".tabs", links.filter(Boolean).map(tab)));
}

/** Text with the `[start, end]` spans marked. The spans count code points, as the server does. */
export function highlighted(text, spans) {
  const letters = [...text];
  const edges = [0, ...spans.flat(), letters.length];
  return edges.slice(1).map((end, index) => {
    const piece = letters.slice(edges[index], end).join("");
    return index % 2 ? h("mark", piece) : piece;
  });
}

/** A part of a page that may come later than the rest, or fail without the rest. */
export function later(promise, draw, text = "Loading…") {
  const place = h(".stack", waiting(text));
  promise.then(draw).then(
    (content) => fill(place, content),
    (error) => fill(place, problem(error)),
  );
  return place;
}

/** A fold whose content is made when it is first opened. */
export function onOpening(title, draw) {
  const element = fold(title);
  element.addEventListener("toggle", () => fill(element.lastChild, draw()), { once: true });
  return element;
}

/** The first items of a long list, and a button for more. */
export function gradually(list, items, draw, step = 20) {
  const more = h("button", { type: "button", onclick: () => extend()?.querySelector("a, button, summary")?.focus() });
  let shown = 0;
  function extend() {
    const added = items.slice(shown, (shown += step)).map(draw);
    list.append(...added);
    more.hidden = shown >= items.length;
    fill(more, `Show more (${number(items.length - shown)} left)`);
    return added[0];
  }
  extend();
  return [list, items.length > step && h(".row", more)];
}
