// What a check for changes found.

import { card, fold, outside } from "../kit/blocks.js";
import { h } from "../kit/dom.js";
import { address, count, number } from "../kit/wording.js";

const KINDS = { changed: "changed", new: "new", gone: "gone", failed: "did not answer" };
const LISTED = 100;

export function changes(result) {
  const line = (url) => h("li.clip", outside(url, address(url), "plain"));
  const groups = Object.entries(KINDS)
    .filter(([name]) => result[name].length)
    .map(([name, words]) =>
      fold(`${number(result[name].length)} ${words}`, h("ul.lines.small", result[name].slice(0, LISTED).map(line))),
    );
  const same = `${count(result.unchanged, "page is", "pages are")} as before.`;
  return card("Changes", h("p", groups.length ? same : `Nothing has changed. ${same}`), groups);
}
