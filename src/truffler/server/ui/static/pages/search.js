// Searching and browsing. The address holds the whole search, so it can be bookmarked and sent.

import { mayActAs } from "../api.js";
import { chips, empty, facts, fold, highlighted, linkButton, outside } from "../kit/blocks.js";
import { button, toast } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { go, withQuery } from "../kit/router.js";
import { address, count, kind, number, origin, titleOf } from "../kit/wording.js";
import { exportMenu } from "../parts/exporting.js";
import { facetPanel, filterChips } from "../parts/facets.js";
import { phraseChip, wholeQuery } from "../parts/filters.js";
import { searchBox } from "../parts/searchbox.js";
import { vacancy } from "../parts/vacancy.js";

const PAGE = 10;
const TIPS = [
  ["kiwi nest", "Either word, or what they mean together"],
  ["kiwi AND nest", "Both words"],
  ['"new zealand"', "Exactly this phrase"],
  ["kiwi -fruit", "The first word without the second"],
  ["migrat*", "Words that begin so"],
  ["title:kiwi", "The word in the title"],
  ["after:2021", "Dated 2021 or later"],
  ["wingspan:>2", "Any attribute, by its value"],
];

export default async function search({ collection, query }) {
  const [words, filters, like] = [query.get("q") ?? "", query.getAll("filter"), parseInt(query.get("like")) || null];
  const page = Math.max(1, parseInt(query.get("page")) || 1);
  const whole = wholeQuery(words, filters);
  const link = (changes) => withQuery(collection.page(), { q: words, filter: filters, like, ...changes });
  const asked = { query: whole, limit: PAGE, offset: (page - 1) * PAGE };
  const [found, frequent, model] = await Promise.all([
    like ? collection.get(`/documents/${like}/like`, asked) : collection.get("/search", { ...asked, facets: true }),
    whole || like ? {} : collection.get("/queries", { limit: 8 }),
    like && collection.get(`/documents/${like}`),
  ]);
  const title = model ? `Similar to ${titleOf(model.document)}` : words || "Search";
  if (!found.total && !whole && !like) {
    return {
      title,
      content: h(".stack.wide", h("h1", collection.name), vacancy(collection, await collection.get("/status"))),
    };
  }
  if (found.total && !found.hits.length) return { redirect: link({ page: Math.ceil(found.total / PAGE) }) };

  const clusters = found.facets.cluster ? await collection.get("/clusters") : [];
  const withFilters = (filter) => link({ filter });
  const box = searchBox({
    words,
    label: `Search ${collection.name}`,
    complete: (typed) => collection.get("/completions", { query: typed, limit: 8 }),
    search: (q) => go(link({ q }), { stay: true }),
  });
  const order = like ? `similar to “${titleOf(model.document)}”` : !words && "newest first";
  const summary = h(
    ".row",
    h("p.faint", { role: "status" }, count(found.total, whole || like ? "result" : "document"), order && `, ${order}`),
    like && h("a.chip.good", { href: link({ like: null }) }, "Search everything"),
    filterChips(filters, withFilters, clusters),
  );
  const save = () =>
    collection.post("/alerts", { query: whole }).then(() => toast("The search is saved. See Watch for new matches."));
  const saving = whole && !like && mayActAs("editor") && button("Save as an alert", save, { style: ".small.quiet" });
  const results = h(
    ".stack.wide",
    h(".row", h(".grow", summary), saving, found.total > 0 && !like && exportMenu(collection, whole, ".small")),
    found.suggestion && suggestion(found.suggestion, filters, link),
    found.total
      ? h(
          "ol.hits",
          found.hits.map((hit) => result(collection, hit)),
        )
      : nothing(filters.length && withFilters([])),
    pager(page, Math.ceil(found.total / PAGE), link),
  );
  const tips = h(".small", fold("Search tips", facts(TIPS.map(([example, meaning]) => [h("code", example), meaning]))));
  const often = Object.keys(frequent).map((text) => phraseChip(collection, text));
  const content = h(
    ".search",
    h("h1.unseen", `Search ${collection.name}`),
    h(".asking.stack", box, often.length > 0 && h(".row", h("span.small.faint", "Often searched"), chips(often))),
    h(
      "aside.stack.wide",
      { "aria-label": "Filters and tips" },
      facetPanel(found, filters, withFilters, clusters),
      tips,
    ),
    h(".results", results),
  );
  return { title, content };
}

function result(collection, hit) {
  const similar = withQuery(collection.page(), { like: hit.id });
  const page = (id) => collection.page(`/documents/${id}`);
  const headings = hit.headings.filter((heading) => !titleOf(hit).startsWith(heading));
  const [, paged] = /#page=(\d+)$/.exec(hit.link) ?? [];
  const place = [...headings, ...(paged ? [`page ${paged}`] : [])].join(" › ");
  const copy = (id, n) => h("li", h("a", { href: page(id) }, address(hit.copy_urls[n]) || `Document ${id}`));
  const copies = `${count(hit.copies.length, "copy", "copies")} folded in`;
  return h(
    "li",
    h("h2", { dir: "auto" }, h("a", { href: withQuery(page(hit.id), { section: headings.at(-1) }) }, titleOf(hit))),
    place && h("p.small", { dir: "auto" }, outside(hit.link, place)),
    h("p.snippet", { dir: "auto" }, highlighted(hit.snippet.text, hit.snippet.highlights)),
    h(
      "p.row.small.faint",
      hit.type !== "html" && h("span.chip.warm", kind(hit.type)),
      h("span.clip", outside(hit.link, origin(hit))),
      h("span", "· ", h("a", { href: similar, "aria-label": `Similar to ${titleOf(hit)}` }, "Similar")),
    ),
    hit.copies.length > 0 && h(".small", fold(copies, h("ul.lines", hit.copies.map(copy)))),
  );
}

function suggestion(corrected, filters, link) {
  const q = filters.reduceRight((text, own) => text.replace(` ${own}`, ""), corrected);
  return h("p", "Did you mean ", h("a", { href: link({ q }) }, h("strong", q)), "?");
}

function nothing(unfiltered) {
  const action = unfiltered ? linkButton(unfiltered, null, "Search without the filters") : null;
  return empty("search", "Nothing found", "Try fewer or more general words, or another spelling.", action);
}

function pager(page, pages, link) {
  const step = (to, text) =>
    to >= 1 && to <= pages ? linkButton(link({ page: to > 1 ? to : null }), null, text) : h("span");
  const place = h("span.small.faint", `Page ${number(page)} of ${number(pages)}`);
  return (
    pages > 1 &&
    h("nav.pager", { "aria-label": "Pages of results" }, step(page - 1, "Previous"), place, step(page + 1, "Next"))
  );
}
