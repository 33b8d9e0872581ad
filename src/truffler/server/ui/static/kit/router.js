// Real addresses for every view. A page is a function from its address to `{title, content}`.

import { fill, refocus } from "./dom.js";

const main = document.getElementById("main");
let render;
let visit = new AbortController();
let shown;

export function start(renderer) {
  render = renderer;
  history.scrollRestoration = "manual";
  addEventListener("click", follow);
  addEventListener(
    "popstate",
    () => shown !== location.pathname + location.search && show({ top: history.state?.top }),
  );
  addEventListener("pagehide", rememberScroll);
  // A page that the browser kept whole may be from before a logout.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  return show({ top: history.state?.top, first: true });
}

/** With `stay`, the scroll position and the focus are kept, as when a filter is ticked. */
export function go(url, { replace = false, stay = false } = {}) {
  rememberScroll();
  const same = url === location.pathname + location.search;
  history[replace || same ? "replaceState" : "pushState"](null, "", url);
  return show({ stay });
}

export const reload = () => show({ stay: true });

/** An address with a query, without the values that are empty. */
export function withQuery(path, values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const query = new URLSearchParams(pairs.filter(([, value]) => (value ?? "") !== "")).toString();
  return query ? `${path}?${query}` : path;
}

/** The values of a pattern's `:names` in a path, or null if it does not match. */
export function match(pattern, path) {
  const found = new RegExp(`^${pattern.replace(/:(\w+)/g, "(?<$1>[^/]+)")}/?$`).exec(path);
  if (!found) return null;
  try {
    return Object.fromEntries(
      Object.entries(found.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]),
    );
  } catch {
    return null;
  }
}

async function show({ top = 0, stay = false, first = false }) {
  visit.abort();
  const { signal } = (visit = new AbortController());
  shown = location.pathname + location.search;
  document.body.classList.add("loading");
  const page = await render({ path: location.pathname, query: new URLSearchParams(location.search), signal });
  if (signal.aborted) return;
  if (page.redirect) return go(page.redirect, { replace: true });
  const key = document.activeElement?.dataset.key;
  if (!stay) document.querySelector("dialog")?.close();
  document.title = `${page.title} · truffler`;
  fill(document.getElementById("masthead"), page.masthead);
  main.replaceChildren(page.content);
  document.body.classList.remove("loading");
  if (!(stay && refocus(main, key))) {
    const target = main.querySelector("[data-autofocus]") ?? (first ? null : main.querySelector("h1"));
    if (target?.tagName === "H1") target.tabIndex = -1;
    target?.focus({ preventScroll: true });
  }
  if (!stay) scrollTo(0, top);
  if (!stay && !top) main.querySelector("[data-autofocus=section]")?.scrollIntoView({ block: "center" });
}

function follow(event) {
  const link = event.target.closest("a[href]");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const href = link.getAttribute("href");
  if (!href.startsWith("/") || href.startsWith("/api/") || link.hasAttribute("target")) return;
  event.preventDefault();
  go(href, { stay: "stay" in link.dataset });
}

function rememberScroll() {
  history.replaceState({ top: scrollY }, "");
}
