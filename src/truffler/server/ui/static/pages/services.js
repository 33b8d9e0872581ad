// The catalogue of the web services that the collection's documents describe.

import { mayActAs } from "../api.js";
import { chips, empty, facts, fold, gradually, linkButton, outside } from "../kit/blocks.js";
import { h } from "../kit/dom.js";
import { go, withQuery } from "../kit/router.js";
import { address, count, origin } from "../kit/wording.js";
import { explorePage } from "../parts/explore.js";
import { filtered } from "../parts/filters.js";
import { orRefusal, searchBox } from "../parts/searchbox.js";

export default async function services({ collection, query }) {
  const words = query.get("q") ?? "";
  const hits = words
    ? await orRefusal(collection.get("/services/search", { query: words, limit: 50 }))
    : (await collection.get("/services")).map((service) => ({ service }));
  if (!hits.length && !words) {
    const advice =
      "Descriptions of web services, in OpenAPI or WSDL, are catalogued here when they are uploaded or a crawl looks for them.";
    const action = mayActAs("editor") && linkButton(collection.page("/upload"), "upload", "Upload descriptions");
    return explorePage(collection, "Services", null, null, empty("plug", "No web services yet", advice, action));
  }
  const search = (q) => go(withQuery(collection.page("/services"), { q }), { stay: true });
  const box = searchBox({ words, label: "What should it do?", search, refusal: hits.refusal });
  if (hits.refusal)
    return explorePage(collection, "Services", "Search the catalogue by what a service does.", null, box);
  const found = hits.length
    ? gradually(h("ul.stack"), hits, (hit) => entry(collection, hit))
    : empty("search", "Nothing found", "Say in other words what the service should do.");
  return explorePage(
    collection,
    "Services",
    `${count(hits.length, "web service")} ${words ? "found" : "in the catalogue"}.`,
    null,
    box,
    found,
  );
}

const labelOf = ({ method, path, name }) => (method ? `${method} ${path}` : name);

function entry(collection, { service, operation: best }) {
  const {
    id,
    name,
    version,
    format,
    description,
    provider,
    endpoints,
    authentication,
    documentation,
    operations,
    concepts,
  } = service;
  const title = h("h2", h("a.plain", { href: collection.page(`/documents/${id}`) }, name || origin(service)));
  return h(
    "li.card.stack",
    h(".row", title, h("span.chip.warm", format), version && h("span.small.faint", `Version ${version}`)),
    description && h("p.abridged", description),
    facts([
      ["Best match", best && h("code", labelOf(best))],
      ["Provider", provider],
      ["Address", endpoints.slice(0, 3).join(", ")],
      ["Login", authentication.join(", ")],
      ["Manual", documentation && outside(documentation, address(documentation))],
    ]),
    concepts.length > 0 &&
      chips(concepts.map(({ label }) => h("a.chip.good", { href: filtered(collection, "concept", label) }, label))),
    operations.length > 0 &&
      fold(count(operations.length, "operation"), gradually(h("ul.lines"), operations, operationLine)),
  );
}

function operationLine(operation) {
  const names = (verb, parameters) =>
    parameters.length > 0 && h("span.hint", `${verb} ${parameters.map(({ name }) => name).join(", ")}`);
  return h(
    "li",
    h("code", labelOf(operation)),
    h("p.abridged", operation.description),
    names("Takes", operation.inputs),
    names("Gives", operation.outputs),
  );
}
