// A filter is a piece of a query, such as `tag:"to read"`. The address keeps filters apart from the typed words.

import { h } from "../kit/dom.js";
import { withQuery } from "../kit/router.js";

// The query syntax has no escape for a quotation mark.
const quoted = (text) => (/^[\p{L}\p{N}._-]+$/u.test(text) ? text : `"${text.replace(/["“”„«»＂「」]/g, " ")}"`);

export const filter = (name, value) => `${quoted(name)}:${quoted(String(value))}`;
export const wholeQuery = (words, filters) =>
  [filters.length && /\bOR\b/.test(words) ? `(${words})` : words, ...filters].join(" ").trim();

export const filtered = (collection, name, value) => withQuery(collection.page(), { filter: filter(name, value) });
export const searching = (collection, words) => withQuery(collection.page(), { q: words });
export const phraseChip = (collection, phrase) => h("a.chip", { href: searching(collection, phrase) }, phrase);
