// What one turn of watching found.

import { card, gradually, outside, part } from "../kit/blocks.js";
import { h } from "../kit/dom.js";
import { withQuery } from "../kit/router.js";
import { moment, number, origin, percent, titleOf } from "../kit/wording.js";
import { plainReason } from "./states.js";

const SECTIONS = { new: "New", changed: "Changed", gone: "Gone", off_topic: "No longer on the topic" };

export function digestCard(collection, digest, shown = 5) {
  const sections = [
    ...Object.entries(digest.matches).map(([query, found]) => [`New matches for ${query}`, found]),
    ...Object.entries(SECTIONS).map(([name, title]) => [title, digest[name]]),
  ].filter(([, found]) => found.length);
  const list = (found) => gradually(h("ul.lines"), found, (news) => line(collection, news), shown);
  const sites = Object.entries(digest.unreadable).map(([site, reason]) => h("li", `${site}: ${plainReason(reason)}`));
  const unsent = ({ channel, problem }) => problem && h("p.notice", `Not sent by ${channel}: ${problem}.`);
  return card(
    h("a.plain", { href: collection.page(`/watch/${digest.id}`) }, moment(digest.ended_at)),
    digest.is_quiet && h("p", "Nothing was new."),
    sections.map(([title, found]) => part(`${title} (${number(found.length)})`, list(found))),
    sites.length > 0 && part("Could not be read", h("ul.lines.small", sites)),
    digest.deliveries.map(unsent),
  );
}

function line(collection, news) {
  const page = collection.page(`/documents/${news.id}`);
  const title = titleOf(news);
  const history = { href: withQuery(page, { view: "history" }), "aria-label": `History of ${title}` };
  const sentence = (label, tag) => (text) => h("p.small", { dir: "auto" }, h("span.faint", label), h(tag, text));
  return h(
    "li.stack.close",
    h("a", { href: page, dir: "auto" }, title),
    h(
      ".row.small.faint",
      news.score !== null && h("span.chip", { title: "How well it fits the topic" }, percent(news.score)),
      outside(news.url, origin(news), "plain"),
      h("a", history, "History"),
    ),
    news.sentence && h("p.small", { dir: "auto" }, news.sentence),
    news.added.map(sentence("Added: ", "span")),
    news.removed.map(sentence("Removed: ", "del")),
  );
}
