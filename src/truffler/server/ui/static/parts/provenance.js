// How a document came into the collection, and how it has changed since.

import { bars, fold, outside, part } from "../kit/blocks.js";
import { fill, h } from "../kit/dom.js";
import { button } from "../kit/controls.js";
import { withQuery } from "../kit/router.js";
import { address, capital, moment, origin, percent } from "../kit/wording.js";

const WAYS = {
  seed: "Started here",
  link: "Followed a link",
  redirect: "Was sent on",
  sitemap: "Listed in the sitemap",
  feed: "Listed in a feed",
};

export function path(trace) {
  const step = ({ url, via, anchor, score }) =>
    h(
      "li",
      h("div", WAYS[via] ?? capital(via), anchor && [": ", h("strong", `“${anchor}”`)]),
      h(".small.faint", outside(url, address(url)), score !== null && ` · ${percent(score)} match`),
    );
  const reasons = trace.page_signals
    .map(({ reason, value, weight }) => [capital(reason), value * weight])
    .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a));
  const weighed = (title, rows, style) =>
    rows.length > 0 &&
    part(title, bars(rows.slice(0, 5), { most: Math.abs(reasons[0][1]), format: (value) => value.toFixed(1), style }));
  const [favour, against] = [1, -1].map((sign) =>
    reasons.map(([text, value]) => [text, sign * value]).filter(([, value]) => value >= 0.05),
  );
  return [
    trace.path.length > 0 && h("ol.path", trace.path.map(step)),
    h("p", h("strong", `${capital(trace.state)}`), trace.reason && `: ${trace.reason}`, "."),
    reasons.length > 0 &&
      fold(
        "What was weighed",
        h(".columns", { "--least": "15rem" }, weighed("For", favour), weighed("Against", against, "warm")),
      ),
  ];
}

export const added = (document) =>
  h(
    "p",
    document.via === "device" ? "Sent by " : "Added as ",
    h("strong", origin(document)),
    ` on ${moment(document.found_at)}.`,
  );

export function versions(collection, { document, versions: all }) {
  const route = `/documents/${document.id}`;
  const changes = h("div");
  async function compare(version) {
    const { diff } = await collection.get(`${route}/diff`, { version });
    const line = (text) => h({ "+": "ins", "-": "del" }[text[0]] ?? "span", text);
    const lines = diff
      .split("\n")
      .slice(2)
      .map((text) => (text.startsWith("@@") ? "…" : text));
    fill(
      changes,
      part(
        `Since version ${version}`,
        lines.length ? h("pre.changes", lines.map(line)) : h("p", "The text is the same."),
      ),
    );
  }
  const line = ({ number, fetched_at }, index) =>
    h(
      "li.row",
      h(
        ".grow",
        h("a", { href: withQuery(collection.page(route), { version: index ? number : null }) }, `Version ${number}`),
        h("span.hint", moment(fetched_at), !index && " · current"),
      ),
      index > 0 && button("What changed", () => compare(number), { style: ".small" }),
      button("Download", () => collection.download(`${route}/original`, { version: number }), {
        style: ".small",
        "aria-label": `Download version ${number}`,
      }),
    );
  return [h("ul.lines", all.toReversed().map(line)), changes];
}
