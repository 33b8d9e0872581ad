// Which page answers which address, and who may see it.

import { Collection, mayActAs, refreshSession, session } from "./api.js";
import { empty, linkButton } from "./kit/blocks.js";
import { button } from "./kit/controls.js";
import { h } from "./kit/dom.js";
import { match, start, withQuery } from "./kit/router.js";
import { masthead } from "./parts/masthead.js";

// Address, module, least role, and the tab that it belongs to.
const PAGES = [
  ["/(login|register|setup)", "entrance"],
  ["(/collections)?", "collections", "reader"],
  ["/account", "account", "reader"],
  ["/admin", "admin", "admin"],
  ["/collections/:name", "search", "reader", "Search"],
  ["/collections/:name/dropped", "dropped", "reader", "Search"],
  ["/collections/:name/documents/:id", "document", "reader"],
  ["/collections/:name/crawl", "crawl", "reader", "Crawl"],
  ["/collections/:name/start", "start", "editor", "Crawl"],
  ["/collections/:name/upload", "upload", "editor", "Upload"],
  ["/collections/:name/watch", "watch", "reader", "Watch"],
  ["/collections/:name/watch/:id", "watch", "reader", "Watch"],
  ["/collections/:name/explore", "overview", "reader", "Explore"],
  ["/collections/:name/concepts", "concepts", "reader", "Explore"],
  ["/collections/:name/clusters", "clusters", "reader", "Explore"],
  ["/collections/:name/services", "services", "reader", "Explore"],
  ["/collections/:name/evaluation", "evaluation", "reader", "Explore"],
];

start(async (place) => {
  const [pattern, module, role, tab] = PAGES.find(([pattern]) => match(pattern, place.path)) ?? [];
  const params = pattern ? match(pattern, place.path) : {};
  const collection = params.name && new Collection(params.name, place.signal);
  const page = await build(module, role, { ...place, params, collection }).catch(failure);
  const title = [page.title, collection?.name].filter(Boolean).join(" · ");
  return { ...page, title, masthead: role && session.user ? masthead(collection, tab) : null };
});

async function build(module, role, place) {
  if (!module) return deadEnd("Not found", "There is no page at this address.");
  const [page] = await Promise.all([import(`./pages/${module}.js`), session.user ?? refreshSession()]);
  if (role && !session.user) return toLogin();
  if (role && !mayActAs(role))
    return deadEnd("Not for your role", `This page is for ${role}s. Ask an admin if you need it.`);
  return page.default(place);
}

function toLogin() {
  const next = location.pathname + location.search;
  session.user = null;
  return { redirect: withQuery("/login", { next: next === "/" ? null : next }) };
}

function failure(error) {
  if (error.loggedOut) return toLogin();
  if (error.status === undefined) console.error(error);
  if (error.status === 404) return deadEnd("Not found", error.message);
  return deadEnd(
    "This page could not be shown",
    error.message,
    button("Try again", () => location.reload()),
  );
}

function deadEnd(title, advice, action) {
  const content = empty("alert", title, advice, action, linkButton("/", "books", "All collections"));
  return { title, content: h(".narrow", h("h1.unseen", title), content) };
}
