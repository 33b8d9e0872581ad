// The lists on the crawl's page.

import { mayActAs } from "../api.js";
import { bars, card, fold, outside, part, table } from "../kit/blocks.js";
import { fill, h, redrawing } from "../kit/dom.js";
import { address, capital, moment, number, origin, percent, size, titleOf } from "../kit/wording.js";
import { forBrowsers } from "./remedies.js";
import { plainReason } from "./states.js";
import { thumbs } from "./thumbs.js";

const FINDS = 10;
const SITES = 12;

export function finds(collection, { latest, isRunning }, onMark) {
  if (!latest.length)
    return h(
      "p.faint",
      isRunning ? "Nothing yet. The first finds can take a minute." : "No page has been kept.",
    );
  return [
    mayActAs("editor") && h("p.hint", "A thumb up or down keeps or drops a page, and teaches a crawl with a topic at once."),
    h(
      "ul.lines.finds",
      latest.slice(0, FINDS).map((find) => findLine(collection, find, onMark)),
    ),
  ];
}

export const findLine = (collection, find, onMark) =>
  h(
    "li.row.tight",
    { class: find.mark === false ? "dropped" : null },
    h(
      ".grow",
      h(
        "a.plain.clip",
        { href: collection.page(`/documents/${find.id}`), "data-key": `find ${find.id}` },
        titleOf(find),
      ),
      h("span.hint.clip", origin(find)),
    ),
    find.score !== null && h("span.small.faint", { title: "How well it fits the topic" }, percent(find.score)),
    mayActAs("editor") && thumbs(collection, find, onMark),
  );

export function sites(tallies) {
  if (!tallies.length) return h("p.faint", "No site has been asked yet.");
  const row = ({ site, requests, kept, problem }) => [
    [address(site), problem && h("span.hint", `Waiting: ${plainReason(problem)}`)],
    number(requests),
    number(kept),
    requests ? percent(kept / requests) : "–",
  ];
  const shown = tallies.filter(({ problem }, index) => problem || index < SITES);
  return table("Sites", ["Richest first", "#Fetched", "#Kept", "#Rate"], shown.map(row));
}

/** A function that draws the reasons and the latest examples in `element`. */
export function losses(element) {
  const [summary, list] = [h(".stack"), h("ul.lines.small")];
  const examples = fold("The latest addresses", list);
  const reasons = (title, counts, style) =>
    Object.keys(counts).length > 0 &&
    part(
      title,
      bars(
        Object.entries(counts).map(([reason, times]) => [plainReason(reason), times]),
        { style },
      ),
    );
  const drawSummary = redrawing(summary, ({ skipped, failed }) => {
    const parts = [reasons("Failed", failed, "warm"), reasons("Skipped", skipped)];
    return parts.some(Boolean) ? parts : h("p.faint", "Nothing so far.");
  });
  const example = ({ url, reason, detail }) =>
    h(
      "li",
      h(".clip", outside(url, address(url), "plain")),
      h("span.hint", plainReason(reason), detail && ` (${forBrowsers(detail)})`),
    );
  const drawList = redrawing(list, (latest) => latest.map(example));
  fill(element, summary, examples);
  return ({ skipped, failed }, latest) => {
    drawSummary({ skipped, failed });
    drawList(latest);
    examples.hidden = !latest.length;
  };
}

export function devices(paired) {
  const row = ({ name, state, seen_at, items, bytes_seen, bytes_sent, saving }) => [
    h("strong", name),
    h(
      "span.chip",
      { class: state === "connected" ? "good" : null, title: `Last seen ${moment(seen_at)}` },
      capital(state),
    ),
    number(items),
    size(bytes_seen),
    size(bytes_sent),
    bytes_seen ? percent(saving) : "–",
  ];
  const columns = ["Device", "State", "#Items", "#Looked at", "#Sent", "#Saved"];
  const lead = h("p.hint", "Each device judges its own files and pages, and sends only what fits the topic.");
  return paired.length > 0 && card("Devices", lead, table("Devices", columns, paired.map(row)));
}
