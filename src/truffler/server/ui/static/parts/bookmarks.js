// Importing bookmarks, and the list of those that are imported.

import { gradually, later, linkButton, onOpening, outside, problem } from "../kit/blocks.js";
import { filePicker, input } from "../kit/controls.js";
import { fill, h } from "../kit/dom.js";
import { address, count, number } from "../kit/wording.js";
import { pickedFiles } from "./dropped.js";
import { latestJob, sent } from "./jobs.js";
import { forBrowsers } from "./remedies.js";

export function bookmarks(collection) {
  const imported = h(".small");
  const offerList = () =>
    fill(
      imported,
      onOpening("The imported bookmarks", () => later(collection.get("/bookmarks"), list)),
    );
  function draw({ result }) {
    const told = `${count(result.new, "new bookmark")}, ${number(result.known)} known, ${number(result.skipped)} without a web address.`;
    const next = linkButton(collection.page("/start?bookmarks=1"), "trail", "Crawl from them");
    return [
      result.problems.map((text) => problem(forBrowsers(text))),
      h("p.notice", { class: result.new + result.known > 0 ? "good" : null }, told),
      result.new + result.known > 0 && h(".row", next),
    ];
  }
  const latest = latestJob(collection, ["bookmarks"], draw, offerList);
  const bring = (files) => latest.start((place) => sent(collection, "/bookmarks", pickedFiles(files), place));
  return [
    h("p.faint", "Export them from your browser or bookmark service. A crawl can start from those that fit its topic."),
    h(".row", filePicker("Choose a bookmarks file", bring, { multiple: true, name: "bookmarks" })),
    latest.element,
    offerList(),
  ];
}

function list(all) {
  if (!all.length) return h("p.faint", "There are none yet.");
  const details = ({ url, folders, tags }) => [address(url), folders.join(" › "), tags.join(", ")].filter(Boolean);
  const line = (one) =>
    h("li", outside(one.url, one.title || address(one.url)), h("span.hint", details(one).join(" · ")));
  const [shown, label] = [h(".stack"), "Find a bookmark"];
  function draw(wanted) {
    const found = all.filter((one) => [one.title, ...details(one)].join(" ").toLowerCase().includes(wanted));
    return fill(shown, h("p.faint", count(found.length, "bookmark")), gradually(h("ul.lines"), found, line));
  }
  const oninput = ({ target }) => draw(target.value.trim().toLowerCase());
  return [input("bookmark", { type: "search", placeholder: label, "aria-label": label, oninput }), draw("")];
}
