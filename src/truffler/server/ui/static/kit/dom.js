// Builds elements. Strings only ever become text nodes, so nothing that was crawled can become markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.button.small", {href, onclick}, "Text", child)`. The attributes may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElement(tag || "div"), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElementNS(SVG, tag), classes, rest);
}

/** Replaces an element's children. If one had the focus, its successor with the same `data-key` gets it. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  element.replaceChildren(...nodes(children));
  if (focused && !focused.isConnected && !refocus(element, focused.dataset.key) && element.isConnected) {
    element.tabIndex = -1;
    element.focus({ preventScroll: true });
  }
  return element;
}

export function refocus(within, key) {
  const successor = key && within.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (!successor) return false;
  successor.focus({ preventScroll: true });
  successor.setSelectionRange?.(successor.value.length, successor.value.length);
  return true;
}

/** A function that redraws `element` from a value, unless the value is as it was. Polling then disturbs no reader. */
export function redrawing(element, draw) {
  let last;
  return (value) => {
    const now = JSON.stringify(value);
    if (now !== last) fill(element, draw(value));
    last = now;
  };
}

export const isWebAddress = (url) => /^https?:\/\//i.test(url ?? "");

let ids = 0;
export const newId = () => `id-${++ids}`;

function furnish(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || (value === false && !name.startsWith("aria-"))) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name === "class") element.classList.add(value);
    else if (name === "href" && !isWebAddress(value) && !/^\/(?![/\\])/.test(value)) continue;
    else element.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : value);
  }
  element.append(...nodes(rest));
  return element;
}

function nodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => child !== null && child !== undefined && child !== false && child !== "");
}
