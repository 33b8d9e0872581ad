// A filter is a piece of a query, such as `tag:"to read"`. The address keeps filters apart from the typed words.

import { h } from "../kit/dom.js";
import { withQuery } from "../kit/router.js";

// A query reads all of these as one quotation mark, which is written twice within a filter's quotes.
const QUOTES = /["“”„«»＂「」]/g;
const inQuotes = (text) => `"${text.replace(QUOTES, '""')}"`;
const quoted = (text) => (/^[\p{L}\p{N}._-]+$/u.test(text) ? text : inQuotes(text));

export const filter = (name, value) => `${name}:${quoted(String(value))}`;

/** The name and value in a filter, and whether it names an attribute. Null for any other piece of a query. */
export function readFilter(text) {
  const [, name, value] = /^("(?:[^"]|"")+"|[^\s":]+):=?("(?:[^"]|"")*"|[^\s"]+)$/s.exec(text) ?? [];
  const bare = (part) => (part.startsWith('"') ? part.slice(1, -1).replaceAll('""', '"') : part);
  return name ? { name: bare(name), value: bare(value), isAttribute: name.startsWith('"') } : null;
}

export const wholeQuery = (words, filters) => [filters.length ? closed(words) : words, ...filters].join(" ").trim();

/** The words, with nothing left open that would take in a filter after them: an operator, a phrase or a bracket. */
function closed(words) {
  const quotes = [...words.matchAll(QUOTES)];
  const paired = quotes.length % 2 ? words.split("").with(quotes.at(-1).index, " ").join("") : words;
  // Operators on their own are words.
  const ended = paired.replace(/(?:(?:^|\s+)(?:AND|OR|NOT))+\s*$/, "") || paired.toLowerCase();
  const outside = ended.split(QUOTES).filter((_, place) => place % 2 === 0);
  const open = [...outside.join("")].reduce((n, sign) => Math.max(0, n + (sign === "(") - (sign === ")")), 0);
  return ended + ")".repeat(open);
}

export const filtered = (collection, name, value) => withQuery(collection.page(), { filter: filter(name, value) });
/** The search for just this value of an attribute, whatever its name and whatever signs it holds. */
export const withAttribute = (collection, name, value) =>
  withQuery(collection.page(), { filter: `${inQuotes(name)}:=${inQuotes(value)}` });
export const searching = (collection, words) => withQuery(collection.page(), { q: words });
export const phraseChip = (collection, phrase) => h("a.chip", { href: searching(collection, phrase) }, phrase);
