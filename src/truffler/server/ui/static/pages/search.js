// Searching and browsing. The address holds the whole search, so it can be bookmarked and sent.

import { mayActAs } from "../api.js";
import { chips, empty, facts, fold, highlighted, linkButton, outside, tabs } from "../kit/blocks.js";
import { button, toast } from "../kit/controls.js";
import { h } from "../kit/dom.js";
import { markdown } from "../kit/markdown.js";
import { go, reload, withQuery } from "../kit/router.js";
import { address, count, kind, origin, titleOf } from "../kit/wording.js";
import { exportMenu } from "../parts/exporting.js";
import { facetPanel, filterChips } from "../parts/facets.js";
import { phraseChip, wholeQuery } from "../parts/filters.js";
import { droppedPage } from "../parts/dropping.js";
import { pageNumber, pager } from "../parts/pager.js";
import { orRefusal, searchBox } from "../parts/searchbox.js";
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
  ["wingspan:>2", "An attribute or a named field, by its value"],
];

export default async function search({ collection, query }) {
  const [words, filters, like] = [query.get("q") ?? "", query.getAll("filter"), parseInt(query.get("like")) || null];
  const [page, whole] = [pageNumber(query), wholeQuery(words, filters)];
  const passages = (words && !like && query.has("passages") && 1) || null;
  const link = (changes) => withQuery(collection.page(), { q: words, filter: filters, like, passages, ...changes });
  const asked = { query: whole, limit: PAGE, offset: (page - 1) * PAGE };
  const [found, frequent, model] = await Promise.all([
    orRefusal(
      like
        ? collection.get(`/documents/${like}/like`, asked)
        : collection.get("/search", { ...asked, [passages ? "passages" : "facets"]: true }),
    ),
    // A log that cannot be read must not cost the search.
    whole || like ? [] : collection.get("/completions", { limit: 8 }).catch(() => []),
    like && collection.get(`/documents/${like}`),
  ]);
  const title = model ? `Similar to ${titleOf(model.document)}` : words || "Search";
  const toDropped = h("a", { href: droppedPage(collection) }, "Dropped documents");
  if (found.total === 0 && !whole && !like) {
    const status = await collection.get("/status");
    const note = status.documents > 0 && h("p.notice", "Nothing that was read is kept. ", toDropped);
    return { title, content: h(".stack.wide", h("h1", collection.name), note, vacancy(collection, status)) };
  }
  const lastPage = Math.ceil(found.total / PAGE);
  if (lastPage && page > lastPage) return { redirect: link({ page: lastPage }) };

  const clusters = found.facets?.cluster || whole.includes("cluster:") ? await collection.get("/clusters") : [];
  const withFilters = (filter) => link({ filter });
  const box = searchBox({
    words,
    label: `Search ${collection.name}`,
    complete: (typed) => collection.get("/completions", { query: typed, limit: 8 }),
    search: (q) => go(link({ q }), { stay: true }),
    refusal: found.refusal,
  });
  const order = like ? `similar to “${titleOf(model.document)}”` : !words && "newest first";
  const unit = passages ? "passage" : whole || like ? "result" : "document";
  const summary = h(
    ".row",
    !found.refusal && h("p.faint", { role: "status" }, count(found.total, unit), order && `, ${order}`),
    like && h("a.chip.good", { href: link({ like: null }) }, "Search everything"),
    filterChips(filters, withFilters, clusters),
  );
  const save = () =>
    collection.post("/alerts", { query: whole }).then(() => toast("The search is saved. See Watch for new matches."));
  const saving = whole && !like && !found.refusal && mayActAs("editor") && button("Save as an alert", save, { style: ".small.quiet" });
  const units = [
    [link({ passages: null }), "Documents", !passages],
    [link({ passages: 1 }), "Passages", passages],
  ];
  const results = h(
    ".stack.wide",
    words && !like && tabs("What to find", units),
    h(
      ".row",
      h(".grow", summary),
      saving,
      found.total > 0 && !like && !passages && exportMenu(collection, whole, ".small"),
    ),
    found.pending > 0 && unread(found.pending),
    found.suggestion && suggestion(found.suggestion, filters, link),
    found.total > 0 &&
      h(
        "ol.hits",
        found.hits.map((hit) => result(collection, hit)),
      ),
    found.total === 0 && nothing(filters.length && withFilters([]), droppedPage(collection, { q: words })),
    pager(page, lastPage, link),
  );
  const tips = h(".small", fold("Search tips", facts(TIPS.map(([example, meaning]) => [h("code", example), meaning]))));
  const often = frequent.map((text) => phraseChip(collection, text));
  const content = h(
    ".search",
    h("h1.unseen", `Search ${collection.name}`),
    h(".asking.stack", box, often.length > 0 && h(".row", h("span.small.faint", "Often searched"), chips(often))),
    h(
      "aside.stack.wide",
      { "aria-label": "Filters and tips" },
      !found.refusal && facetPanel(found, filters, withFilters, clusters),
      tips,
      h("p.small", toDropped),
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
    hit.passage?.text.trim().length > [...hit.headings.slice(-1), hit.snippet.text].join(" ").length &&
      h(".small", fold("The whole passage", h(".prose", { dir: "auto" }, markdown(hit.passage.markdown)))),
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

const unread = (documents) =>
  h(
    ".notice.row.apart",
    h("p", `${count(documents, "document is", "documents are")} not yet searched in full.`),
    button("Search on", reload, { style: ".small", "data-key": "search on" }),
  );

function nothing(unfiltered, dropped) {
  const actions = [
    unfiltered ? linkButton(unfiltered, null, "Search without the filters") : null,
    linkButton(dropped, null, "Look among the dropped documents"),
  ];
  return empty("search", "Nothing found", "Try fewer or more general words, or another spelling.", actions);
}
