// What a check for changes found.

import { card, fold, outside } from "../kit/blocks.js";
import { h } from "../kit/dom.js";
import { address, count, number } from "../kit/wording.js";

const KINDS = {
  changed: "changed",
  new: "new",
  gone: "gone",
  off_topic: "left the topic",
  failed: "could not be read",
};
const LISTED = 100;

export function changes(result) {
  const cause = (url) => (result.causes[url] ? `${result.causes[url]}: ` : "");
  const line = (url) => h("li.clip", cause(url), outside(url, address(url), "plain"));
  const groups = Object.entries(KINDS)
    .filter(([name]) => result[name].length)
    .map(([name, words]) =>
      fold(`${number(result[name].length)} ${words}`, h("ul.lines.small", result[name].slice(0, LISTED).map(line))),
    );
  const sentences = [
    !groups.length && !result.not_compared && "Nothing has changed.",
    `${count(result.unchanged, "page is", "pages are")} as before.`,
    result.not_kept && `${count(result.not_kept, "other address gave", "other addresses gave")} no page to keep.`,
    result.not_compared && `The check stopped before ${count(result.not_compared, "page was", "pages were")} compared.`,
  ];
  return card("Changes", h("p", sentences.filter(Boolean).join(" ")), groups);
}
