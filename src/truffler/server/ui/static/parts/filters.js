// A filter is a piece of a query, such as `tag:"to read"`. The address keeps filters apart from the typed words.

import { h } from "../kit/dom.js";
import { withQuery } from "../kit/router.js";

// The query syntax has no escape for a quotation mark.
const QUOTES = /["“”„«»＂「」]/g;
const quoted = (text) => (/^[\p{L}\p{N}._-]+$/u.test(text) ? text : `"${text.replace(QUOTES, " ")}"`);
export const isQuotable = (text) => !text.match(QUOTES);

export const filter = (name, value) => `${quoted(name)}:${quoted(String(value))}`;
export const wholeQuery = (words, filters) => [filters.length ? closed(words) : words, ...filters].join(" ").trim();

/** The words, with nothing left open that would take in a filter after them: an operator, a phrase or an OR. */
function closed(words) {
  const ended = words.replace(/(?:(?:^|\s+)(?:AND|OR|NOT))+\s*$/, "");
  const quotes = [...ended.matchAll(QUOTES)];
  const paired = quotes.length % 2 ? ended.split("").with(quotes.at(-1).index, " ").join("") : ended;
  return /\bOR\b/.test(paired) ? `(${paired})` : paired;
}

export const filtered = (collection, name, value) => withQuery(collection.page(), { filter: filter(name, value) });
export const searching = (collection, words) => withQuery(collection.page(), { q: words });
export const phraseChip = (collection, phrase) => h("a.chip", { href: searching(collection, phrase) }, phrase);
